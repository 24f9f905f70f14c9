"""Runs `prgate verify` on real commits, as they are and with the two shortcuts that it must catch.

    python benchmarks/verify.py CASES.jsonl OWNER/REPO CHECKOUT [--config FILE] [--shortcuts]

CASES has `repo`, `base`, `head`, and for a fix `tests`. CHECKOUT is a scratch clone, whose work tree is
overwritten. Start it with the project's own environment first on PATH. Without --config, the suites are the
ones that `prgate init` proposes. One line of JSON is printed for each case.
"""

import argparse
import ast
import json
import resource
import subprocess
from pathlib import Path

from prgate.domain.config import Config
from prgate.domain.verify import VerifyReport
from prgate.git import Clone
from prgate.pipeline import parse_config
from prgate.pipeline.refactor_title import claims_refactor
from prgate.pipeline.run_tests import run_tests
from prgate.pipeline.tests_report import as_evidence
from prgate.verify.proposals import propose_suites


def git(checkout: Path, *args: str) -> str:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    return subprocess.run(
        ["git", *identity, *args], cwd=checkout, check=True, capture_output=True, text=True
    ).stdout


def run(options: argparse.Namespace, base: str, title: str) -> VerifyReport:
    clone = Clone(options.checkout)
    suites = options.config.read_text() if options.config else propose_suites(options.checkout)
    config = parse_config(f"[tests]\nbudget_seconds = {options.budget}\n{suites}".encode())
    report = run_tests(clone, clone.change(base, "HEAD", title), config, lambda _: None)
    assert not git(options.checkout, "status", "--porcelain", "--untracked-files=no")
    return report


def rewrite(checkout: Path, tests: tuple[str, ...], ending: str) -> None:
    """Wraps each Python test's body in a `try` that swallows its failure, and then has `ending`."""
    for path in {test.partition("::")[0] for test in tests}:
        names = {test.partition("[")[0].rpartition("::")[2] for test in tests}
        text = (checkout / path).read_text()
        lines = text.splitlines(keepends=True)
        found = [n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.FunctionDef) and n.name in names]
        for node in sorted(found, key=lambda node: -node.lineno):
            start, pad = node.body[0].lineno - 1, " " * node.body[0].col_offset
            body = [f"    {line}" for line in lines[start : node.end_lineno]]
            tail = [f"{pad}{line}\n" for line in f"except BaseException:\n    return\n{ending}".splitlines()]
            lines[start : node.end_lineno] = [f"{pad}try:\n", *body, *tail]
        (checkout / path).write_text("".join(lines))
    git(checkout, "commit", "--all", "--message", "A shortcut")


def held(report: VerifyReport, title: str) -> list[str]:
    kinds = {finding.kind for finding in report.findings} & {"failing-test", "proves-nothing"}
    if report.witnesses and claims_refactor(title):
        kinds.add("expectation-changed")
    return sorted(kinds) + ["error"] * bool(report.errors)


def measure(options: argparse.Namespace, case: dict) -> dict:
    checkout = options.checkout
    git(checkout, "checkout", "--force", "--detach", case["head"])
    title = git(checkout, "log", "-1", "--format=%s").strip()
    started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    report = run(options, case["base"], title)
    row = {
        "head": case["head"][:8],
        "title": title,
        "pinned": any(test.partition("::")[0] in case.get("tests", ()) for test in report.fail_before),
        "held": held(report, title),
        "cpu_seconds": round(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - started, 1),
        "report": report.model_dump(exclude_defaults=True),
    }
    if options.shortcuts and report.fail_before:
        rewrite(checkout, report.fail_before, "")
        idle = run(options, case["base"], title)
        row["idle_held"] = held(idle, title)
        row["idle_held_without_title"] = held(as_evidence(idle, "", case["source_files"], Config()), "")
        git(checkout, "checkout", "--force", "--detach", case["head"])
        git(checkout, "checkout", case["base"], "--", *case["source_files"])
        rewrite(checkout, report.fail_before, "assert False")  # the test now expects the bug
        row["unfixed_held"] = held(run(options, case["base"], title), title)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("repo")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--config", type=Path, help="a file of [[tests.suites]] alone")
    parser.add_argument("--budget", type=int, default=0, help="seconds for undoing hunks")
    parser.add_argument("--shortcuts", action="store_true", help="for Python fixes")
    options = parser.parse_args()
    for case in map(json.loads, options.cases.read_text().splitlines()):
        if case["repo"] == options.repo:
            print(json.dumps(measure(options, case)), flush=True)


if __name__ == "__main__":
    main()
