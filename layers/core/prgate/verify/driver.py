"""Runs every suite across a change, and puts what they show into one report."""

from collections.abc import Callable, Iterator

from prgate.domain.change import Change
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import InputError
from prgate.domain.verify import HunkCounts, VerifyConfig, VerifyError, VerifyFinding, VerifyReport
from prgate.git import Clone
from prgate.verify.checkout import borrowed
from prgate.verify.comparison import Comparison, SuiteComparer
from prgate.verify.hunks import source_hunks
from prgate.verify.plan import VerifyPlan, holds_tests
from prgate.verify.related import RelatedTests
from prgate.verify.suite import SuiteRunner
from prgate.verify.untested import HunkChecker, TestedSuite


def verify(
    clone: Clone, change: Change, config: VerifyConfig, say: Callable[[str], None], *, refactor: bool = False
) -> VerifyReport:
    """Runs the tests in `clone`'s work tree, which is restored afterwards.

    Undoing a hunk of a `refactor` should go unnoticed, so its hunks are not tried. A suite that gives no
    result is listed in `errors`. Raises `InputError` if there is no suite, or the checkout cannot be used.
    """
    if not config.suites:
        raise InputError(
            f"the base branch's {CONFIG_PATH} has no [[tests.suites]]. `prgate init` proposes them, "
            "and --config FILE tries them before they are merged"
        )
    plan = VerifyPlan(change, config)
    errors = [f"the change was not read: {change.incomplete}"] if change.incomplete else []
    found: list[Comparison] = []
    working: list[TestedSuite] = []
    untested: list[VerifyFinding] = []
    hunks, runs = HunkCounts(), 0
    with borrowed(clone, change.head, say) as checkout:
        for suite in config.suites:
            runner = SuiteRunner(suite, checkout, plan.changed_words, [f.path for f in plan.sources], say)
            related = RelatedTests(plan, suite)
            comparer = SuiteComparer(plan, runner, related)
            try:
                comparer.compare()
                working.append(TestedSuite(runner, related, comparer.found))
            except VerifyError as error:
                errors.append(str(error))
            found.append(comparer.found)
            runs += runner.count
        if not (refactor or errors):
            checker = HunkChecker(plan, working)
            untested, hunks = checker.check()
            errors += checker.errors

    fail_before = tuple(test for one in found for test in one.fail_before)
    idle = () if fail_before or errors else tuple(test for one in found for test in one.idle)
    changes_code = bool(idle) and any(source_hunks(plan))
    return VerifyReport(
        head_sha=change.subject.head_sha,
        base_sha=change.subject.base_sha,
        fail_before=fail_before,
        missing_before=tuple(test for one in found for test in one.missing_before),
        idle=idle,
        idle_added=tuple(test for one in found for test in one.idle_added if changes_code),
        findings=(*(finding for one in found for finding in one.findings), *untested),
        hunks=hunks,
        errors=tuple(errors),
        notes=tuple(_notes(plan, found)),
        runs=runs,
    )


def _notes(plan: VerifyPlan, found: list[Comparison]) -> Iterator[str]:
    if flaky := sorted(test for one in found for test in one.flaky):
        yield f"These tests are flaky, so they show nothing: {', '.join(flaky)}"
    if not_run := sorted(test for one in found for test in one.not_run):
        yield f"These new or changed tests were skipped or not collected: {', '.join(not_run)}"
    tests = (path for path, state in plan.new_tests.items() if state and holds_tests(path, state.data))
    if outside := sorted(path for path in tests if plan.suite_of(path) is None):
        yield f"These tests belong to no suite, and did not run: {', '.join(outside)}"
    swapped = {*plan.old_source, *plan.old_tests}
    if kept := sorted({file.old_path for file in (*plan.sources, *plan.tests)} - swapped):
        yield f"These are not plain files, or are very large, so no run swaps them: {', '.join(kept)}"
    if not (plan.old_source or plan.changes_only_tests) and any(one.selection.files for one in found):
        yield "Nothing ran on the old code, since manifests, lockfiles and links stay as they are"
