"""A merge group passes only if each of its pull requests does."""

from prgate.action import verdicts
from prgate.action.inputs import Inputs
from prgate.action.memory import CheckRunStore
from prgate.action.publishing import show_check
from prgate.action.pulls import decide_again
from prgate.action.retry import with_retries
from prgate.action.run_result import RunResult
from prgate.domain.errors import GitHubError
from prgate.github import Repo
from prgate.github.branches import get_branch
from prgate.github.checks import check_name
from prgate.github.merge_queue import MergeGroup, pulls_in_group
from prgate.github.pulls import RepoInfo, get_pull
from prgate.lifecycle import check_reports
from prgate.lifecycle.items import CheckClaim, CheckPlace


def judge_group(repo: Repo, inputs: Inputs) -> RunResult:
    group = MergeGroup.model_validate(inputs.payload.get("merge_group"))
    default_branch = RepoInfo.model_validate(inputs.payload.get("repository")).default_branch
    check = check_name(group.base_branch, default_branch)
    place = CheckPlace(sha=group.head_sha, base_ref=group.base_branch, check=check)
    try:
        results = with_retries(
            lambda: {n: _member(repo, n, group, inputs) for n in pulls_in_group(repo, group)}
        )
    except GitHubError as error:
        return show_check(repo, place, [], RunResult(check_reports.UNREAD_GROUP, warnings=(str(error),)))
    claims = [
        CheckClaim(number=number, place=place, report=check_reports.for_merge_group(result.report))
        for number, result in results.items()
    ]
    worst = check_reports.worst(claims)
    assert worst
    return show_check(repo, place, claims, RunResult(worst[1], results[worst[0]].record))


def _member(repo: Repo, number: int, group: MergeGroup, inputs: Inputs) -> RunResult:
    pull = get_pull(repo, number)
    if pull.merged_at:
        return RunResult(check_reports.MERGED)
    if not pull.is_open or pull.base_branch != group.base_branch:
        return RunResult(check_reports.OUT_OF_GROUP)
    result = decide_again(repo, pull, CheckRunStore(repo, pull), inputs)
    if result.record is None and verdicts.in_shadow(repo, get_branch(repo, group.base_branch), inputs):
        return RunResult(result.report.model_copy(update={"result": "neutral"}))
    return result
