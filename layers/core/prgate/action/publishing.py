"""The check and the comment. What the token may not write is a warning: the summary says it all anyway."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from prgate.action.inputs import Inputs
from prgate.action.memory import Memory, own_runs, pack
from prgate.action.retry import with_retries
from prgate.action.run_result import RunResult
from prgate.domain.errors import GitHubError
from prgate.github import ApiError, Repo, read_change
from prgate.github.checks import CheckOutput, put_check
from prgate.github.comments import find_sticky
from prgate.github.pulls import Pull
from prgate.lifecycle import check_content
from prgate.lifecycle.comments import Commenter
from prgate.lifecycle.items import CheckClaim, CheckTarget
from prgate.render import MARKER


def show_check(
    repo: Repo,
    place: CheckTarget,
    claims: Sequence[CheckClaim],
    outcome: RunResult,
    memory: Memory | None = None,
) -> RunResult:
    """Only ever a completed run: a job can be killed, and nothing would come to end a pending one."""
    report = (check_content.worst(claims) or (0, outcome.report))[1]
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
        with_retries(write)
    except GitHubError as error:
        read_only = isinstance(error, ApiError) and error.status == 403 and error.forbidden
        return replace(_warned(outcome, f"the check was not written: {error}"), lost=not read_only)
    return outcome


def write_remarks(repo: Repo, pull: Pull, outcome: RunResult, notice: str, inputs: Inputs) -> RunResult:
    if (record := outcome.record) is None:
        return outcome
    config = record.config.model_copy(update={"comment": inputs.comment or record.config.comment})
    commenter, shown = Commenter(repo, pull.number), record.model_copy(update={"config": config})
    try:
        with_retries(lambda: commenter.write_comment(shown, notice))
        if config.comment != "never" and (
            comment := with_retries(lambda: find_sticky(repo, pull.number, MARKER))
        ):
            outcome = replace(outcome, comment_url=comment.html_url)
        with_retries(
            lambda: commenter.write_findings(shown, cache(lambda: read_change(repo, pull, failed=()).files))
        )
        with_retries(lambda: commenter.write_labels(shown, pull))
    except GitHubError as error:
        return _warned(outcome, f"the comment or the labels were not written: {error}")
    return outcome


def _warned(outcome: RunResult, text: str) -> RunResult:
    return replace(outcome, warnings=(*outcome.warnings, text))
