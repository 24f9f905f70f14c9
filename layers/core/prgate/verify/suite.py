"""Runs one suite's command on some test files, and reads what it reported."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from prgate.domain.diff import decode
from prgate.domain.verify import SuiteConfig, VerifyError
from prgate.facts.testcases.outline import Declaration, TestOutline
from prgate.verify.checkout import Checkout, Overlay
from prgate.verify.coverage import LineHits, read_coverage
from prgate.verify.declarations import declaration_of, locate, outline_of
from prgate.verify.failures import (
    NODE_LOAD_FAILURE,
    TestFailure,
    describe_failure,
    describe_node_load_failure,
)
from prgate.verify.junit import ReportedCase, TestStatus, read_go_json, read_junit, with_failed_parents
from prgate.verify.selection import Selection

_MAX_REPORT_BYTES = 64 << 20
_WORST_LAST = ("skipped", "passed", "failed")
# prgate's own keys and tokens, and the files through which a step could steer the later steps of its job.
_WITHHELD = re.compile(
    r"(?:PRGATE|INPUT|ACTIONS)_.*|(?:OPENROUTER|TYPESAFE|ANTHROPIC|OPENAI|AZURE_OPENAI)_API_KEY"
    r"|(?:GH|GITHUB)_(?:\w+_)?TOKEN|ANTHROPIC_AUTH_TOKEN|GITHUB_(?:OUTPUT|ENV|PATH|STATE|STEP_SUMMARY)"
    r"|AWS_(?:ACCESS_KEY_ID|SECRET_ACCESS_KEY|\w+_TOKEN\w*|BEARER_\w+|CONTAINER_\w+)"
)


class SuiteTimeout(VerifyError):
    """A run took longer than the suite's limit, or than what is left of the budget."""


@dataclass(frozen=True, slots=True)
class TestResult:
    path: str  # empty if the report does not say, and no file that was run declares the test
    status: TestStatus
    declaration: Declaration | None = None
    failure: TestFailure | None = None


@dataclass(slots=True)
class SuiteRun:
    results: dict[str, TestResult] = field(default_factory=dict)  # by `path::name`
    unloaded: dict[str, TestFailure] = field(default_factory=dict)  # files that did not import or compile
    coverage: dict[str, LineHits] = field(default_factory=dict)

    def passed(self, test: str) -> bool:
        return test in self.results and self.results[test].status == "passed"

    def failure(self, test: str, path: str) -> TestFailure | None:
        """Why the test or its whole file failed. None if it passed, was skipped or was not reached."""
        return self.results[test].failure if test in self.results else self.unloaded.get(path)


class SuiteRunner:
    def __init__(
        self,
        suite: SuiteConfig,
        checkout: Checkout,
        changed_words: Set[str],
        sources: Iterable[str],
        say: Callable[[str], None],
    ) -> None:
        self._say = say
        self.suite = suite
        self.count = 0
        self._checkout = checkout
        self._changed_words = changed_words
        self._sources = list(sources)
        self._folder = checkout.root / suite.directory

    def run(self, selection: Selection, overlay: Overlay, on: str, deadline: float = inf) -> SuiteRun:
        """Runs `selection` on the new code with `overlay` on top. `on` names that state in an error."""
        if (seconds := min(deadline - time.monotonic(), self.suite.timeout_seconds)) <= 0:
            raise SuiteTimeout("the time for the runs is spent")
        self.count += 1
        self._checkout.show(overlay)
        files = selection.files
        outlines = self._outlines(files)
        program = " ".join(word for word in self.suite.command[:3] if "{" not in word)
        self._say(f"Running {len(files)} test file{'s' * (len(files) != 1)} {on}")
        with tempfile.TemporaryDirectory(prefix="prgate-verify-", ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            command, env = self._command(files, scratch), self._environment(scratch, selection.only)
            try:
                status = self._checkout.run(command, self._folder, env, scratch / "output", seconds)
            except OSError as error:
                raise VerifyError(f"`{program}` cannot start: {error.filename}: {error.strerror}") from error
            if status is None:
                raise SuiteTimeout(f"`{program}` timed out after {seconds:.0f} s {on}")
            output = decode(_tail(scratch / "output"))
            try:
                cases = self._read_report(scratch / "junit.xml", output)
            except ValueError as error:
                raise VerifyError(f"`{program}` wrote a report that cannot be read {on}: {error}") from error
            run = self._located(cases or [], files, outlines, output)
            run.coverage = read_coverage(
                scratch / "coverage", self._checkout.root, self._folder, self._sources
            )
        if not (run.results or run.unloaded):
            failure = describe_failure("", output, self._changed_words)
            if not (overlay and failure.missing_name):
                what = "wrote no report" if cases is None else "ran no test"
                raise VerifyError(f"`{program}` {what} {on}, and exited with {status}: {failure.summary}")
            run.unloaded = dict.fromkeys(files, failure)  # a shared fixture imports a name that is missing
        return run

    def _outlines(self, files: Sequence[str]) -> dict[str, TestOutline | None]:
        root = self._checkout.root
        if "{dirs}" in self.suite.command:  # the other tests of a Go package run too
            beside = (file for path in files for file in sorted((root / path).parent.glob("*_test.go")))
            files = list(dict.fromkeys([*files, *(str(file.relative_to(root)) for file in beside)]))
        return {
            path: outline_of(path, (root / path).read_bytes()) if (root / path).is_file() else None
            for path in files
        }

    def _command(self, files: Sequence[str], scratch: Path) -> list[str]:
        names = [os.path.relpath(self._checkout.root / path, self._folder) for path in files]
        lists = {
            # Runners read a first character such as "-" or "@" as an option.
            "{files}": [name if name[0].isalnum() else f"./{name}" for name in names],
            "{dirs}": list(dict.fromkeys(f"./{name.rpartition('/')[0]}" for name in names)),
        }
        return [word for part in self.suite.command for word in lists.get(part, [_filled(part, scratch)])]

    def _environment(self, scratch: Path, only: Set[str]) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if not _WITHHELD.fullmatch(name)}
        env |= {
            "CI": "true",  # Jest and Vitest then neither watch nor write snapshots
            "NO_COLOR": "1",
            "PYTHONPYCACHEPREFIX": str(self._checkout.bytecode),
            "PYTHONDONTWRITEBYTECODE": "",
            "COVERAGE_FILE": str(scratch / ".coverage"),
            **{name: _filled(value, scratch) for name, value in self.suite.env.items()},
        }
        # One file that fails to import, or a project's `-x`, would otherwise hide the other results.
        options = f"--continue-on-collection-errors --maxfail=0 -o 'cache_dir={scratch}/cache'"
        if only and all(name.isidentifier() for name in only):
            options += f" -k '{' or '.join(sorted(only))}'"
        env["PYTEST_ADDOPTS"] = f"{env.get('PYTEST_ADDOPTS', '')} {options}"
        if any("prgate_django" in word for word in self.suite.command):
            folders = (env.get("PYTHONPATH"), str(Path(__file__).with_name("django_runner")))
            env["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        return env

    def _read_report(self, junit: Path, output: str) -> list[ReportedCase] | None:
        if not junit.is_file():
            return read_go_json(output) if "-json" in self.suite.command else None
        if junit.stat().st_size > _MAX_REPORT_BYTES:
            raise ValueError(f"it is larger than the limit of {_MAX_REPORT_BYTES >> 20} MB")
        data = junit.read_bytes()
        return with_failed_parents(read_junit(data), output) if data.strip() else []

    def _located(
        self,
        cases: Iterable[ReportedCase],
        files: Sequence[str],
        outlines: dict[str, TestOutline | None],
        output: str,
    ) -> SuiteRun:
        run, unplaced = SuiteRun(), None
        for case in cases:
            path, name = locate(case, outlines, run.results)
            failure = None
            if not name and case.output.lstrip().startswith(NODE_LOAD_FAILURE):
                failure = describe_node_load_failure(output, self._changed_words)
            elif case.status == "failed":
                failure = describe_failure(case.message, case.output, self._changed_words)
            if not name or not (path or case.classname):
                if failure and path:
                    run.unloaded[path] = failure
                elif path and case.status == "skipped":  # the whole file, as by `pytest.importorskip`
                    run.results[path] = TestResult(path, "skipped")
                unplaced = unplaced or (None if path else failure)
                continue
            test, declared = f"{path or case.classname}::{name}", outlines.get(path)
            earlier = run.results.get(test)  # Vitest can run one file in several projects
            if earlier is None or _WORST_LAST.index(case.status) > _WORST_LAST.index(earlier.status):
                declaration = declaration_of(name, declared) if declared else None
                run.results[test] = TestResult(path, case.status, declaration, failure)
        if unplaced:
            reported = {result.path for result in run.results.values()}
            run.unloaded = {path: unplaced for path in files if path not in reported} | run.unloaded
        return run


def _filled(text: str, scratch: Path) -> str:
    return text.replace("{junit}", f"{scratch}/junit.xml").replace("{coverage}", f"{scratch}/coverage")


def _tail(file: Path) -> bytes:
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - _MAX_REPORT_BYTES, 0))
        return stream.read(_MAX_REPORT_BYTES)
