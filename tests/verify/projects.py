"""A tiny project with a bug: an order of exactly 100 should ship free."""

import json
import sys
from pathlib import Path

FEES = "def fee(total):\n    return 0 if total > 100 else 5\n"
FIXED = FEES.replace(">", ">=")
OLD_TESTS = "from fees import fee\n\n\ndef test_small():\n    assert fee(10) == 5\n"
NEW_TESTS = OLD_TESTS + "\n\ndef test_free_from_100():\n    assert fee(100) == 0, 'assert 5 == 0'\n"
FIX = {"fees.py": FIXED, "tests/test_fees.py": NEW_TESTS}
NEW_TEST = "tests/test_fees.py::test_free_from_100"
QUICK = [sys.executable, "-BS", str(Path(__file__).with_name("quick_runner.py")), "{junit}", "{files}"]


def suite(command, more=""):
    return f'[[tests.suites]]\npaths = ["tests/"]\ncommand = {json.dumps(command)}\n{more}\n'


def script(code, more=""):
    """A suite whose command is this Python code, with the report's path as its first argument."""
    return suite([sys.executable, "-BS", "-c", code, "{junit}", "{files}"], more)


def kinds(report):
    return [finding.kind for finding in report.findings]


def snapshot(folder):
    """Every file's bytes and mode, and every folder, outside git's own."""
    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode) for path in paths}


QUICK_SUITE = suite(QUICK)
