"""Runs that bring several pull requests up to date: after a force-push, a review or the tests' report.

Such a run may be the only one for the event that ends a pass. So where it cannot work out a pull request's
verdict, it fails the check, dismisses prgate's review, and fails the job.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from prgate.action import verdicts
from prgate.action.inputs import Inputs
from prgate.action.publishing import show_check, write_approval
from prgate.action.pulls import update_signoffs
from prgate.action.retry import with_retries
from prgate.action.run_result import RunResult
from prgate.domain.errors import GitHubError, PrgateError, log_unexpected
from prgate.github import Repo
from prgate.github.branches import get_branch
from prgate.github.checks import CHECK, PASSING, is_our_check, list_check_runs
from prgate.github.pulls import Pull, get_pull, open_pull_heads, open_pulls
from prgate.lifecycle.fingerprint import place_of
from prgate.lifecycle.items import CheckPlace, CheckReport, CheckResult

OUT_OF_DATE = CheckReport(
    result="action_required",
    title="Could not be brought up to date",
    summary="An error kept prgate from checking that its last result still stands. "
    "Re-run the failed job, or comment `/prgate rejudge`.",
)


def update_branch(repo: Repo, branch: str, inputs: Inputs) -> RunResult | None:
    """The pull requests into a branch that was force-pushed."""
    return update_open(repo, inputs, lambda pull: branch in (pull.base_branch, pull.base.ref))


def update_run(repo: Repo, inputs: Inputs) -> RunResult | None:
    """The pull requests that another run may be about. For a fork it names none, so they are matched."""
    run = inputs.payload["workflow_run"]
    sha, source = run.get("head_sha"), (run.get("head_branch"), (run.get("head_repository") or {}).get("id"))

    def is_about(pull: Pull) -> bool:
        return pull.head.sha == sha or (pull.head.ref, pull.head.repo and pull.head.repo.id) == source

    try:
        return update_open(repo, inputs, is_about)
    except GitHubError as error:
        return _take_back_commit(repo, sha, error)


def update_open(repo: Repo, inputs: Inputs, wanted: Callable[[Pull], bool]) -> RunResult | None:
    """Raises `GitHubError` only if the open pull requests cannot be listed at all."""
    try:
        pulls = with_retries(lambda: open_pulls(repo))
    except GitHubError as error:
        return _update_unlisted(repo, inputs, wanted, error)
    return _worst([update_one(repo, pull, inputs) for pull in filter(wanted, pulls)])


def update_one(repo: Repo, pull: Pull, inputs: Inputs) -> RunResult:
    try:
        return update_signoffs(repo, pull, inputs)
    except PrgateError as error:
        return take_back(repo, pull, str(error), inputs)
    except Exception as error:
        return take_back(repo, pull, log_unexpected(error, "the Action"), inputs)


def take_back(repo: Repo, pull: Pull, cause: str, inputs: Inputs) -> RunResult:
    """Ends a pass that may be out of date. The stored evidence stays, so a re-run restores the pass."""
    report = OUT_OF_DATE
    with suppress(PrgateError):  # a config that cannot be read counts as enforce
        if verdicts.in_shadow(repo, get_branch(repo, pull.base_branch), inputs):
            report = report.model_copy(update={"result": "neutral"})
    result = RunResult(report, errors=(f"#{pull.number} could not be brought up to date: {cause}",))
    return write_approval(repo, pull.number, show_check(repo, place_of(pull), [], result))


def _update_unlisted(
    repo: Repo, inputs: Inputs, wanted: Callable[[Pull], bool], unlisted: GitHubError
) -> RunResult | None:
    """Lists them through GraphQL, which fails apart from REST and has its own rate limit."""
    try:
        heads = with_retries(lambda: open_pull_heads(repo))
    except GitHubError:
        raise GitHubError(
            f"the open pull requests could not be listed, so passes may be out of date: {unlisted}. "
            "Re-run this job"
        ) from None
    results = []
    for head in heads:
        try:
            pull = get_pull(repo, head.number)
        except GitHubError as error:
            results += [take_back(repo, head, str(error), inputs)] if wanted(head) else []
        else:
            results += [update_one(repo, pull, inputs)] if wanted(pull) else []
    return _worst(results)


def _take_back_commit(repo: Repo, sha: str, error: GitHubError) -> RunResult:
    """Ends the passes on a commit whose pull requests are unknown. Each check run names its own."""
    result = RunResult(OUT_OF_DATE, errors=(str(error),))
    try:
        runs = with_retries(lambda: list_check_runs(repo, sha))
        passed = {
            r.name: r.external_id or "" for r in runs if is_our_check(r.name) and r.conclusion in PASSING
        }
    except GitHubError:
        passed = {CHECK: ""}
    for name, number in passed.items():
        result = show_check(repo, CheckPlace(sha=sha, base_ref="", check=name), [], result)
        if number.isdecimal():
            result = write_approval(repo, int(number), result)
    return result


def _worst(results: Sequence[RunResult]) -> RunResult | None:
    """The worst result, with the warnings and errors of them all."""
    if not results:
        return None
    return replace(
        max(results, key=lambda result: get_args(CheckResult).index(result.report.result)),
        warnings=tuple(text for result in results for text in result.warnings),
        errors=tuple(text for result in results for text in result.errors),
    )
