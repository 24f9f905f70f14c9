"""Undoes each hunk of source in turn, to find the ones that no test notices."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from prgate.domain.verify import HunkCounts, VerifyError, VerifyFinding
from prgate.languages import language_of
from prgate.verify.canary import require_this_checkout
from prgate.verify.comparison import Comparison, failing_test
from prgate.verify.hunks import SourceHunk, source_hunks, undone
from prgate.verify.plan import VerifyPlan
from prgate.verify.related import RelatedTests
from prgate.verify.selection import Selection
from prgate.verify.suite import SuiteRun, SuiteRunner, SuiteTimeout

_RELATED_FILES = 20
HunkOutcome = Literal["noticed", "inseparable", "unnoticed", "uncovered", "unchecked"]


@dataclass(slots=True)
class TestedSuite:
    runner: SuiteRunner
    related: RelatedTests
    comparison: Comparison
    baselines: dict[Selection, SuiteRun] = field(default_factory=dict)  # on the new code


class HunkChecker:
    def __init__(self, plan: VerifyPlan, suites: Sequence[TestedSuite]) -> None:
        self._plan = plan
        self._suites = suites
        self._deadline = time.monotonic() + plan.config.budget_seconds
        self._new = plan.new_source
        self._outcomes: dict[SourceHunk, HunkOutcome] = {}
        self._files_run: dict[str, int] = {}
        self._broken: dict[str, VerifyFinding] = {}  # related tests that pass only without a hunk
        self.errors: list[str] = []

    def check(self) -> tuple[list[VerifyFinding], HunkCounts]:
        self._outcomes = dict.fromkeys(source_hunks(self._plan), "unchecked")
        try:
            # The changed tests notice most hunks, and are far quicker than all the related ones.
            for hunk in self._outcomes:
                self._try_changed_tests(hunk)
            for path in self._new:
                hunks = [
                    h for h, state in self._outcomes.items() if h.file.path == path and state == "unchecked"
                ]
                if hunks:
                    self._try_related_tests(hunks)
        except SuiteTimeout:
            pass  # the budget is spent, and the rest stay unchecked
        except VerifyError as error:
            self.errors.append(str(error))
        counts = Counter("unnoticed" if state == "uncovered" else state for state in self._outcomes.values())
        missed = [(h, state) for h, state in self._outcomes.items() if state in ("unnoticed", "uncovered")]
        findings = [*self._broken.values(), *(self._finding(hunk, state) for hunk, state in missed)]
        return findings, HunkCounts.model_validate(counts)

    def _suites_for(self, hunk: SourceHunk) -> list[TestedSuite]:
        path = hunk.file.path
        suites = [suite for suite in self._suites if language_of(path) in suite.related.languages]
        return [s for s in suites if path.startswith(s.runner.suite.directory.strip("./") + "/")] or suites

    def _try_changed_tests(self, hunk: SourceHunk) -> None:
        for suite in self._suites_for(hunk):
            tests = suite.comparison.selection
            if not tests.files:
                continue
            suite.baselines[tests] = suite.comparison.baseline
            outcome = self._undo(suite, tests, [hunk])
            if outcome in ("noticed", "inseparable"):
                self._outcomes[hunk] = outcome
                return

    def _try_related_tests(self, hunks: list[SourceHunk]) -> None:
        """`hunks` are of one file. They are untested only if every suite in their language misses them."""
        file, suites = hunks[0].file, self._suites_for(hunks[0])
        missed: dict[SourceHunk, HunkOutcome] = dict.fromkeys(hunks, "uncovered")
        for suite in suites:
            files = sorted({*suite.related.of(file, _RELATED_FILES), *suite.comparison.selection.files})
            tests = Selection(tuple(files))
            self._files_run[file.path] = self._files_run.get(file.path, 0) + len(files)
            if not files:
                return
            outcomes = {hunk: self._undo(suite, tests, [hunk]) for hunk in missed}
            # A finding must repeat. One run without all of the unnoticed hunks usually shows that.
            unnoticed = [hunk for hunk in missed if outcomes[hunk] == "unnoticed"]
            if unnoticed and (again := self._undo(suite, tests, unnoticed)) != "unnoticed":
                outcomes |= {h: self._undo(suite, tests, [h]) if unnoticed[1:] else again for h in unnoticed}
            for hunk, outcome in outcomes.items():
                if outcome == "unnoticed":
                    missed[hunk] = outcome
                elif outcome != "uncovered":
                    self._outcomes[hunk] = outcome
                    del missed[hunk]
            if missed and not suite.comparison.runs_this_checkout:
                require_this_checkout(self._plan, suite.runner, tests, suite.baselines[tests])
        if suites:
            self._outcomes |= missed

    def _undo(self, suite: TestedSuite, tests: Selection, hunks: list[SourceHunk]) -> HunkOutcome:
        if (baseline := suite.baselines.get(tests)) is None:
            baseline = suite.runner.run(tests, {}, "on the new code", self._deadline)
            suite.baselines[tests] = baseline
        passing = {test: r.path for test, r in baseline.results.items() if r.status == "passed"}
        if not (passing or any(result.failure for result in baseline.results.values())):
            return "unchecked"
        hits = baseline.coverage.get(hunks[0].file.path, {})
        ran = [hits[line] for hunk in hunks for line in hunk.new_lines if line in hits]
        if ran and not any(ran):
            return "uncovered"
        try:
            run = suite.runner.run(tests, undone(hunks, self._new), "with a hunk undone", self._deadline)
        except SuiteTimeout:
            raise
        except VerifyError:
            return "inseparable"
        if mended := [t for t, result in baseline.results.items() if result.failure and run.passed(t)]:
            self._find_broken(suite, tests, hunks, mended)
        if any(test in self._broken for test in mended):
            return "noticed"
        if not passing:
            return "unchecked"
        failures = [run.failure(test, path) for test, path in passing.items() if not run.passed(test)]
        suite.comparison.runs_this_checkout |= bool(failures)
        if run.unloaded.keys() - baseline.unloaded.keys():
            return "inseparable"
        return "noticed" if failures else "unnoticed"

    def _find_broken(
        self, suite: TestedSuite, tests: Selection, hunks: list[SourceHunk], mended: list[str]
    ) -> None:
        """The `mended` tests failed on the new code, and passed without `hunks`. That must repeat."""
        known = {*self._broken, *suite.comparison.flaky, *(f.test for f in suite.comparison.findings)}
        if not (mended := [test for test in mended if test not in known]):
            return
        # In the other order, so that a test which alternates is seen to be flaky.
        without = suite.runner.run(tests, undone(hunks, self._new), "with a hunk undone", self._deadline)
        again = suite.runner.run(tests, {}, "on the new code", self._deadline)
        for test in mended:
            if without.passed(test) and (result := again.results.get(test)) and result.failure:
                suite.comparison.runs_this_checkout = True
                self._broken[test] = failing_test(test, result)
            else:
                suite.comparison.flaky.add(test)

    def _finding(self, hunk: SourceHunk, outcome: HunkOutcome) -> VerifyFinding:
        count = self._files_run[hunk.file.path]
        what = "no test runs these lines" if outcome == "uncovered" else "no test notices when this is undone"
        detail = f"{what} ({count} related test file{'s' * (count != 1)} ran)"
        return VerifyFinding(kind="untested-change", path=hunk.file.path, line=hunk.line, detail=detail)
