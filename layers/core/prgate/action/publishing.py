"""Writes the check and the comment. A missing permission is a warning, since the summary has the verdict."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from prgate.action.inputs import Inputs
from prgate.action.memory import Memory, own_runs, pack
from prgate.action.retry import with_retries
from prgate.action.run_result import RunResult
from prgate.domain.errors import GitHubError
from prgate.domain.evidence import Stage
from prgate.github import ApiError, Repo, read_change
from prgate.github.checks import CheckOutput, put_check
from prgate.github.comments import find_sticky
from prgate.github.pulls import Pull
from prgate.lifecycle import check_reports
from prgate.lifecycle.approving_review import has_stale_approval, sync_approval
from prgate.lifecycle.comments import Commenter
from prgate.lifecycle.items import CheckClaim, CheckPlace
from prgate.render import MARKER


def show_check(
    repo: Repo,
    place: CheckPlace,
    claims: Sequence[CheckClaim],
    result: RunResult,
    memory: Memory | None = None,
) -> RunResult:
    """Writes completed runs only: if the job were killed, nothing would end a pending one."""
    report = (check_reports.worst(claims) or (0, result.report))[1]
    assert report.result != "pending"
    conclusion, text = report.result, pack(memory) if memory else None
    output = CheckOutput(report.title, report.summary, report.annotations)

    def write() -> None:
        try:
            last = next(iter(own_runs(repo, place)), None)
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
        return (_warned if read_only else _failed)(result, f"the check was not written: {error}")
    return result


def write_approval(repo: Repo, number: int, result: RunResult) -> RunResult:
    try:
        with_retries(lambda: sync_approval(repo, number, result.record))
    except GitHubError as error:
        with suppress(GitHubError):
            if not has_stale_approval(repo, number, result.record):
                return _warned(result, f"the approving review was not updated: {error}")
        advice = "If it is still there, dismiss it by hand or re-run this job"
        return _failed(result, f"prgate's approving review of #{number} was not dismissed: {error}. {advice}")
    return result


def write_comments(repo: Repo, pull: Pull, result: RunResult, inputs: Inputs) -> RunResult:
    if (record := result.record) is None:
        return result
    config = record.config
    # A config that loaded holds the input already, unless a lock refused it.
    if inputs.comment and record.stages.get("config") != Stage(status="ok"):
        config = config.model_copy(update={"comment": inputs.comment})
    commenter, shown = Commenter(repo, pull.number), record.model_copy(update={"config": config})
    try:
        with_retries(lambda: commenter.write_comment(shown, result.notice))
        if config.comment != "never" and (
            comment := with_retries(lambda: find_sticky(repo, pull.number, MARKER))
        ):
            result = replace(result, comment_url=comment.html_url)
        with_retries(
            lambda: commenter.write_findings(shown, cache(lambda: read_change(repo, pull, failed=()).files))
        )
        with_retries(lambda: commenter.write_labels(shown, pull))
    except GitHubError as error:
        return _warned(result, f"the comment or the labels were not written: {error}")
    return result


def _warned(result: RunResult, text: str) -> RunResult:
    return replace(result, warnings=(*result.warnings, text))


def _failed(result: RunResult, text: str) -> RunResult:
    return replace(result, errors=(*result.errors, text))
