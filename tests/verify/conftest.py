import shutil
import sys

import pytest

from prgate.git import Clone
from prgate.pipeline import parse_config
from prgate.pipeline.run_tests import run_tests
from tests.verify.projects import FEES, OLD_TESTS, QUICK_SUITE


@pytest.fixture
def verify(repo):
    """Commits `after` on a branch from `before`, and verifies it."""

    def verify(after, title="Fix the fee", before=None, config=QUICK_SUITE):
        if after is not None:
            base = {"fees.py": FEES, "tests/test_fees.py": OLD_TESTS} | (before or {})
            repo.propose({path: text for path, text in base.items() if text is not None}, after, title)
        clone = Clone(repo.path)
        return run_tests(clone, clone.change("main", "topic"), parse_config(config.encode()), print)

    return verify


@pytest.fixture
def python_on_path(monkeypatch):
    monkeypatch.setenv("PATH", sys.executable.rpartition("/")[0], prepend=":")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def needs():
    def needs(program):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")

    return needs
