"""Runs one suite's new and old tests on the new and the old code, and compares the results."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace

from prgate.domain.verify import VerifyError, VerifyFinding
from prgate.facts.testcases.frameworks import FRAMEWORKS
from prgate.languages import language_of
from prgate.verify.canary import require_this_checkout
from prgate.verify.failures import TestFailure
from prgate.verify.hunks import adds_code
from prgate.verify.new_names import new_source_with_old_names, old_source_with_new_names
from prgate.verify.plan import VerifyPlan, holds_tests
from prgate.verify.related import RelatedTests
from prgate.verify.selection import Selection, select
from prgate.verify.suite import SuiteRun, SuiteRunner, TestResult

_RUNS_FOR_A_FIX = 5
_OLD_ON_NEW = "with the old tests on the new code"
_USERS_OF_DATA = 3  # how many test files are run for each changed snapshot, fixture or helper
_CHECKS = re.compile(
    r"(?!assert(?: True| 1\b|True\(True|\(true|\.ok\(true)|expect\(true\))"
    r"(?:assert|expect|raises|warns|require\.|\bt\.(?:Err|Fa|Run)|should|check|verify|snapshot|\(t[,)])",
    re.I,
)


@dataclass(slots=True)
class Comparison:
    fail_before: list[str] = field(default_factory=list)
    missing_before: list[str] = field(default_factory=list)
    idle: list[str] = field(default_factory=list)
    idle_added: list[str] = field(default_factory=list)  # those of `idle` that have no old version
    findings: list[VerifyFinding] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)  # new or changed tests, or whole files
    flaky: set[str] = field(default_factory=set)
    selection: Selection = field(default_factory=Selection)  # the new and changed tests
    baseline: SuiteRun = field(default_factory=SuiteRun)  # their run on the new code
    runs_this_checkout: bool = False  # a test has been seen to react to a swapped file


class SuiteComparer:
    """Fills `found` as it goes, so that what was found before a `VerifyError` is kept."""

    def __init__(self, plan: VerifyPlan, runner: SuiteRunner, related: RelatedTests) -> None:
        self._plan = plan
        self._runner = runner
        self._related = related
        self._old_on_new = SuiteRun()
        self.found = Comparison()

    def compare(self) -> None:
        plan, found, suite = self._plan, self.found, self._runner.suite
        users = self._users_of_changed_data()
        sides = (sorted({*plan.runnable(suite, side), *users}) for side in (plan.new_tests, plan.old_tests))
        found.selection, old = select(plan, *sides)
        if found.selection.files:
            found.baseline = self._runner.run(found.selection, {}, "on the new code")
            if old.only and any(result.failure for result in found.baseline.results.values()):
                # A test may need the ones before it, so every run gets whole files.
                found.selection, old = Selection(found.selection.files), Selection(old.files)
                found.baseline = self._runner.run(found.selection, {}, "on the new code")
            self._find_failing(self._is_edited)
        if old.files and plan.old_source:
            self._find_changed_expectations(old)
        elif old.files and any(
            r.failure and not self._is_edited(t) for t, r in found.baseline.results.items()
        ):
            self._old_on_new = self._runner.run(old, plan.old_tests, _OLD_ON_NEW)
        if not found.selection.files:
            return
        self._find_failing(self._is_broken_by_its_setup)
        found.not_run = self._not_run()
        if plan.old_source:
            self._run_on_old_code()
        elif plan.changes_only_tests:  # so the old code is the new code
            found.idle = [test for test in self._brought() if found.baseline.results[test].status != "failed"]
        if plan.old_source and not found.runs_this_checkout:
            try:
                require_this_checkout(plan, self._runner, found.selection, found.baseline)
            except VerifyError:
                self.found = Comparison()  # those results were about other code
                raise

    def _users_of_changed_data(self) -> set[str]:
        """An expectation can live in a snapshot or a helper, and change while its test file does not."""
        plan, users = self._plan, set()
        brings_tests = bool(plan.runnable(self._runner.suite, plan.new_tests))
        for file in plan.tests:
            if brings_tests and not file.before:
                continue  # a new fixture is for those tests
            state = plan.old_tests.get(file.old_path)
            is_helper = state and file.after and not holds_tests(file.old_path, state.data)
            # A helper that only gains lines changes no expectation, but a file of expected output does.
            is_data = language_of(file.path) not in FRAMEWORKS and not holds_tests(file.path, b"")
            counts = is_data or (is_helper and any(file.removed()))
            if counts and plan.suite_of(file.path) in (self._runner.suite, None):
                users.update(self._related.of(file, _USERS_OF_DATA))
        return users - plan.old_tests.keys()

    def _is_edited(self, test: str) -> bool:
        """Whether the change adds this test or edits its body."""
        result = self.found.baseline.results[test]
        if result.path not in self._plan.new_tests:
            return False
        # A case with no known declaration counts too, such as a failed set-up.
        return not result.declaration or (result.path, result.declaration.line) not in self._plan.unchanged[1]

    def _is_broken_by_its_setup(self, test: str) -> bool:
        """Whether a failing test fails for an edit outside its body: a new case, a fixture or a decorator."""
        old, path = self._old_on_new, self.found.baseline.results[test].path
        return any(result.path == path for result in old.results.values()) and not old.failure(test, path)

    def _not_run(self) -> list[str]:
        run = self.found.baseline
        reported = {result.path for result in run.results.values()} | run.unloaded.keys()
        silent = [path for path in self.found.selection.files if path not in reported and "" not in reported]
        return silent + [test for test in self._brought() if run.results[test].status == "skipped"]

    def _brought(self) -> list[str]:
        """The new and edited tests, and new cases of parametrised ones.

        Where a file's code changes outside its tests, as in a table of cases, all of its tests count.
        """
        results, old = self.found.baseline.results, self._old_on_new.results
        listed = {result.path for result in old.values()}
        brought = [
            test
            for test, result in results.items()
            if (self._is_edited(test) and (result.declaration or test not in old))
            or (result.path in listed and test not in old and result.path in self._plan.new_tests)
        ]
        with_edits = {results[test].path for test in brought}
        tables = {file.path for file in self._plan.tests if file.before and adds_code(file)}
        return brought + [test for test, result in results.items() if result.path in tables - with_edits]

    def _find_failing(self, counts: Callable[[str], bool]) -> None:
        found, first = self.found, self.found.baseline
        reported = {finding.test for finding in found.findings if finding.kind == "failing-test"}
        failing = {
            test: result
            for test, result in first.results.items()
            if result.failure and test not in found.flaky and counts(test)
        }
        failing |= {path: TestResult(path, "failed", None, why) for path, why in first.unloaded.items()}
        failing = {test: result for test, result in failing.items() if test not in reported}
        for _ in range(2):
            if failing:
                files = tuple(sorted({result.path for result in failing.values()}))
                again = self._runner.run(Selection(files), {}, "on the new code")
                steady = {test: r for test, r in failing.items() if _fails_again(again, test, r)}
                found.flaky |= failing.keys() - steady.keys()
                failing = steady
        found.findings += (failing_test(test, result) for test, result in failing.items())

    def _find_changed_expectations(self, tests: Selection) -> None:
        plan, run = self._plan, self._runner.run
        new_source, removed_names = new_source_with_old_names(plan)
        first = self._old_on_new = run(tests, {**new_source, **plan.old_tests}, _OLD_ON_NEW)
        failed = {result.path for result in first.results.values() if result.failure} | first.unloaded.keys()
        tests = tests._replace(files=tuple(path for path in tests.files if path in failed))
        if not tests.files:
            return
        # The repeat comes straight after the first run, so that a test which alternates is seen to be flaky.
        second = run(tests, {**new_source, **plan.old_tests}, _OLD_ON_NEW)
        on_base = run(tests, {**plan.old_source, **plan.old_tests}, "on the base")
        broken = {}
        for test, result in on_base.results.items():
            if result.status == "passed" and (failure := first.failure(test, result.path)):
                if second.failure(test, result.path):
                    if removed_names and _may_use(result, removed_names):
                        failure = replace(failure, missing_name=True)
                    broken[test] = (result, failure)
                else:
                    self.found.flaky.add(test)
        self.found.runs_this_checkout |= bool(broken)
        self.found.findings += self._expectation_findings(broken)

    def _expectation_findings(
        self, broken: dict[str, tuple[TestResult, TestFailure]]
    ) -> Iterator[VerifyFinding]:
        """One for each declared test. A file that no longer loads is blamed on its edited tests alone."""
        places = {
            test: (r.path, r.declaration.line if r.declaration else 0) for test, (r, _) in broken.items()
        }
        untouched = self._plan.unchanged[0]
        with_edits = {place[0] for place in places.values() if place not in untouched}
        seen: set[object] = set()
        for test, (result, failure) in sorted(broken.items(), key=lambda item: item[1][1].missing_name):
            place, key = places[test], places[test] if result.declaration else test
            if test not in self._old_on_new.results and (place in untouched or not result.declaration):
                if result.path in with_edits and place in untouched:
                    continue
                key = test = result.path
            if key in seen or result.path not in self._plan.change.base.entries():
                continue
            seen.add(key)
            successor = self._plan.successors.get(place)
            deleted = result.declaration and not successor and result.path in self._plan.old_tests
            how = "now fails only for a changed name or signature" if failure.missing_name else "now fails"
            what = "it is deleted, and" if deleted else "its old version"
            yield VerifyFinding(
                kind="expectation-changed",
                test=test,
                path=successor.file if successor else result.path,
                line=successor.line if successor else None,
                detail=f"passes on the base; {what} {how}: {failure.summary}",
                follows_rename=failure.missing_name,
            )

    def _run_on_old_code(self) -> None:
        found, brought = self.found, self._brought()
        results, edited = found.baseline.results, set(brought)
        old_source = old_source_with_new_names(self._plan)
        before = self._runner.run(found.selection, old_source, "on the old code")
        failures = self._failures_in(before, edited)
        # An unchanged test that the change breaks is a failing test too.
        if any(result.failure and before.passed(test) for test, result in results.items()):
            found.runs_this_checkout = True
            self._find_failing(before.passed)
        if self._runner.count < _RUNS_FOR_A_FIX or not failures:
            again = self._runner.run(found.selection, old_source, "on the old code")
            repeated = self._failures_in(again, edited)
            found.flaky |= failures.keys() ^ repeated.keys()
            failures = {test: failure for test, failure in failures.items() if test in repeated}
        found.runs_this_checkout |= bool(failures or before.unloaded.keys() - found.baseline.unloaded.keys())
        # A test with no assertion that merely imports a new name does not pin what that name does.
        pins = [test for test, why in failures.items() if not why.missing_name or _asserts(results[test])]
        found.fail_before = [test for test in pins if test not in found.flaky]
        found.missing_before = [test for test in found.fail_before if failures[test].missing_name]
        if not pins and found.flaky.isdisjoint(brought):
            reached = (t for t in brought if t in before.results or results[t].path in before.unloaded)
            found.idle = [test for test in reached if results[test].status != "failed"]
            found.idle_added = [test for test in found.idle if self._is_added(results[test])]

    def _is_added(self, result: TestResult) -> bool:
        if result.declaration is None or result.path not in self._plan.new_tests:
            return False
        return all(
            (new.file, new.line) != (result.path, result.declaration.line)
            for new in self._plan.successors.values()
        )

    def _failures_in(self, before: SuiteRun, brought: Container[str]) -> dict[str, TestFailure]:
        """The tests that pass on the new code and failed in `before`.

        When a whole file does not load, that counts only for the tests that the change brings.
        """
        return {
            test: failure
            for test, result in self.found.baseline.results.items()
            if result.status == "passed"
            and (test in before.results or test in brought)
            and (failure := before.failure(test, result.path))
        }


def failing_test(test: str, result: TestResult) -> VerifyFinding:
    assert result.failure
    return VerifyFinding(
        kind="failing-test",
        test=test,
        path=result.path,
        line=result.declaration.line if result.declaration else None,
        detail=f"fails on the new code: {result.failure.summary}",
    )


def _fails_again(run: SuiteRun, test: str, first: TestResult) -> bool:
    """A case whose name holds a random value or the time is known by its declaration."""
    if test in run.results or not first.declaration:
        return bool(run.failure(test, first.path))
    failed = {(r.path, r.declaration.line) for r in run.results.values() if r.failure and r.declaration}
    return first.path in run.unloaded or (first.path, first.declaration.line) in failed


def _may_use(result: TestResult, names: set[str]) -> bool:
    return result.declaration is None or not names.isdisjoint(re.findall(r"\w+", result.declaration.body))


def _asserts(result: TestResult) -> bool:
    return result.declaration is None or bool(_CHECKS.search(result.declaration.body))
