"""A merge group passes only if each of its pull requests does."""

from prgate.action import verdicts
from prgate.action.inputs import Inputs
from prgate.action.memory import name_of, own_runs, recall
from prgate.action.publishing import show_check
from prgate.action.pulls import standing_of
from prgate.action.retry import with_retries
from prgate.action.run_result import RunResult
from prgate.domain.errors import ConfigError, GitHubError
from prgate.github import Repo
from prgate.github.branches import get_branch
from prgate.github.checks import check_name
from prgate.github.merge_queue import MergeGroup, pulls_in_group
from prgate.github.pulls import RepoInfo, get_pull
from prgate.lifecycle import check_content
from prgate.lifecycle.items import CheckClaim, CheckTarget


def judge_group(repo: Repo, inputs: Inputs) -> RunResult:
    group = MergeGroup.model_validate(inputs.payload.get("merge_group"))
    default_branch = RepoInfo.model_validate(inputs.payload.get("repository")).default_branch
    check = check_name(group.base_branch, default_branch)
    place = CheckTarget(sha=group.head_sha, base_ref=group.base_branch, check=check)
    try:
        outcomes = with_retries(
            lambda: {n: _member(repo, n, group, inputs) for n in pulls_in_group(repo, group)}
        )
    except GitHubError as error:
        return show_check(repo, place, [], RunResult(check_content.UNREAD_GROUP, warnings=(str(error),)))
    # The lines of an annotation are elsewhere in the group's commit.
    claims = [
        CheckClaim(number=number, place=place, report=outcome.report.model_copy(update={"annotations": ()}))
        for number, outcome in outcomes.items()
    ]
    worst = check_content.worst(claims)
    assert worst
    return show_check(repo, place, claims, RunResult(worst[1], outcomes[worst[0]].record))


def _member(repo: Repo, number: int, group: MergeGroup, inputs: Inputs) -> RunResult:
    pull = get_pull(repo, number)
    if pull.merged_at:
        return RunResult(check_content.MERGED)
    if not pull.is_open or pull.base_branch != group.base_branch:
        return RunResult(check_content.OUT_OF_GROUP)
    memory = recall(own_runs(repo, pull.head.sha, name_of(pull)), pull).get(number)
    outcome = standing_of(repo, pull, memory, inputs)[1]
    if outcome.record is None and _in_shadow(repo, group, inputs):
        return RunResult(outcome.report.model_copy(update={"result": "neutral"}))
    return outcome


def _in_shadow(repo: Repo, group: MergeGroup, inputs: Inputs) -> bool:
    try:
        return verdicts.config_of(repo, get_branch(repo, group.base_branch), inputs).mode == "shadow"
    except ConfigError:
        return False
