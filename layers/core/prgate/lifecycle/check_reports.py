"""The report that a check gives for a verdict, a draft or a merge group. Pure."""

from collections.abc import Iterable
from typing import get_args

from prgate.domain.config import Mode
from prgate.domain.record import Record
from prgate.github.checks import PASSING
from prgate.lifecycle.items import CheckClaim, CheckReport, CheckResult
from prgate.render import check_output

PENDING = CheckReport(result="pending", title="Judging", summary="prgate is judging this commit.")
AWAITING_TESTS = CheckReport(
    result="pending",
    title="Waiting for the tests",
    summary="Nothing else holds this commit. The config requires the report of the `prgate verify` job.",
)
MERGED = CheckReport(result="success", title="Merged", summary="This pull request has been merged already.")
ABANDONED = CheckReport(
    result="cancelled",
    title="Not judged",
    summary="The pull request was closed, pushed to or retargeted before this commit had a verdict.",
)
RENAMED = CheckReport(
    result="cancelled",
    title="Replaced",
    summary="The default branch has changed, so this pull request's check now has another name.",
)
OUT_OF_GROUP = CheckReport(
    result="failure",
    title="No longer the change that was queued",
    summary="A pull request of this merge group was closed, pushed to or retargeted. Queue it again.",
)
UNREAD_GROUP = CheckReport(
    result="failure",
    title="The merge group could not be read",
    summary="GitHub did not say which pull requests this merge group holds. Queue the pull request again.",
)
_BEST_FIRST = get_args(CheckResult)


def of_record(record: Record) -> CheckReport:
    """GitHub counts neutral as a pass, so only shadow mode may give it."""
    if awaits_tests(record):
        return AWAITING_TESTS
    result: CheckResult = "failure" if record.verdict == "deny" else "action_required"
    if record.passes:
        result = "success"
    elif record.mode == "shadow":
        result = "neutral"
    output = check_output(record)
    return CheckReport(
        result=result, title=output.title, summary=output.summary, annotations=tuple(output.annotations)
    )


def awaits_tests(record: Record) -> bool:
    """Whether a required report that is not yet overdue is all that keeps an enforced check from passing."""
    blocking = {reason.rule for reason in record.reasons if reason.effect != "note"}
    is_due = bool(record.tests_wait and record.tests_wait.until)
    return is_due and blocking == {"tests_missing"} and record.mode == "enforce" and not record.passes


def of_draft(mode: Mode) -> CheckReport:
    return CheckReport(
        result="neutral" if mode == "shadow" else "action_required",
        title="Draft: not judged",
        summary="prgate judges this pull request once it is ready for review. `judge_drafts` changes that.",
    )


def while_judging(shown: CheckReport, mode: Mode, *, asked: bool, signed: bool) -> CheckReport:
    """What to show during a new judgment: pending only if a person asked, or if a pass may be out of date."""
    if shown.result in PASSING and signed:
        return shown
    return PENDING if asked or (mode == "enforce" and shown.result in PASSING) else shown


def for_merge_group(report: CheckReport) -> CheckReport:
    """Drops the annotations, since their lines are elsewhere in a merge group's commit."""
    return report.model_copy(update={"annotations": ()})


def worst(claims: Iterable[CheckClaim]) -> tuple[int, CheckReport] | None:
    """The report that a commit's check gives, and the pull request that it comes from."""
    reports = {claim.number: claim.report for claim in claims if claim.report}
    if not reports:
        return None
    number = max(reports, key=lambda number: (_BEST_FIRST.index(reports[number].result), number))
    report = reports[number]
    if len({each.result for each in reports.values()}) > 1:
        note = f"Several pull requests share this commit. The worst result counts, and is that of #{number}."
        title, summary = f"#{number}: {report.title}", f"{note}\n\n{report.summary}"
        report = report.model_copy(update={"title": title, "summary": summary})
    return number, report
