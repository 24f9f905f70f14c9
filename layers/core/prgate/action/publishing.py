"""The check and the comment. What the token may not write is a warning: the summary says it all anyway."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from prgate.action.inputs import Inputs
from prgate.action.memory import Memory, own_runs, pack
from prgate.action.outcome import Outcome
from prgate.action.patience import patiently
from prgate.aws import reports
from prgate.aws.comments import Remarks
from prgate.aws.items import Claim, Place
from prgate.domain.errors import GitHubError
from prgate.github import ApiError, Repo, read_change
from prgate.github.checks import CheckOutput, put_check
from prgate.github.comments import find_sticky
from prgate.github.pulls import Pull
from prgate.render import MARKER


def show_check(
    repo: Repo, place: Place, claims: Sequence[Claim], outcome: Outcome, memory: Memory | None = None
) -> Outcome:
    """Only ever a completed run: a job can be killed, and nothing would come to end a pending one."""
    report = (reports.worst(claims) or (0, outcome.report))[1]
    assert report.result != "pending"
    conclusion, text = report.result, pack(memory) if memory else None
    output = CheckOutput(report.title, report.summary, report.annotations)

    def write() -> None:
        try:
            last = next(iter(own_runs(repo, place.sha, place.check)), None)
        except GitHubError:
            last = None  # a second run of the same name does no harm
        said = last and last.output and (last.conclusion, last.output.title, last.output.text or None)
        if said != (conclusion, report.title, text):
            number = str(memory.number) if memory else None
            put_check(repo, place.sha, place.check, conclusion, output, external_id=number, text=text)

    try:
        patiently(write)
    except GitHubError as error:
        read_only = isinstance(error, ApiError) and error.status == 403 and error.forbidden
        return replace(_warned(outcome, f"the check was not written: {error}"), lost=not read_only)
    return outcome


def write_remarks(repo: Repo, pull: Pull, outcome: Outcome, notice: str, inputs: Inputs) -> Outcome:
    if (record := outcome.record) is None:
        return outcome
    config = record.config.model_copy(update={"comment": inputs.comment or record.config.comment})
    remarks, shown = Remarks(repo, pull.number), record.model_copy(update={"config": config})
    try:
        patiently(lambda: remarks.write_comment(shown, notice))
        if config.comment != "never" and (
            comment := patiently(lambda: find_sticky(repo, pull.number, MARKER))
        ):
            outcome = replace(outcome, comment_url=comment.html_url)
        patiently(
            lambda: remarks.write_findings(shown, cache(lambda: read_change(repo, pull, failed=()).files))
        )
        patiently(lambda: remarks.write_labels(shown, pull))
    except GitHubError as error:
        return _warned(outcome, f"the comment or the labels were not written: {error}")
    return outcome


def _warned(outcome: Outcome, text: str) -> Outcome:
    return replace(outcome, warnings=(*outcome.warnings, text))
