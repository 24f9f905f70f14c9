"""A merge group passes only if each of its pull requests does."""

from prgate.action import verdicts
from prgate.action.inputs import Inputs
from prgate.action.memory import name_of, own_runs, recall
from prgate.action.outcome import Outcome
from prgate.action.patience import patiently
from prgate.action.publishing import show_check
from prgate.action.pulls import standing_of
from prgate.aws import reports
from prgate.aws.items import Claim, Place
from prgate.domain.errors import ConfigError, GitHubError
from prgate.github import Repo
from prgate.github.branches import get_branch
from prgate.github.checks import check_name
from prgate.github.pulls import RepoInfo, get_pull
from prgate.github.queue import MergeGroup, pulls_in_group


def judge_group(repo: Repo, inputs: Inputs) -> Outcome:
    group = MergeGroup.model_validate(inputs.payload.get("merge_group"))
    default_branch = RepoInfo.model_validate(inputs.payload.get("repository")).default_branch
    check = check_name(group.base_branch, default_branch)
    place = Place(sha=group.head_sha, base_ref=group.base_branch, check=check)
    try:
        outcomes = patiently(
            lambda: {n: _member(repo, n, group, inputs) for n in pulls_in_group(repo, group)}
        )
    except GitHubError as error:
        return show_check(repo, place, [], Outcome(reports.UNREAD_GROUP, warnings=(str(error),)))
    # The lines of an annotation are elsewhere in the group's commit.
    claims = [
        Claim(number=number, place=place, report=outcome.report.model_copy(update={"annotations": ()}))
        for number, outcome in outcomes.items()
    ]
    worst = reports.worst(claims)
    assert worst
    return show_check(repo, place, claims, Outcome(worst[1], outcomes[worst[0]].record))


def _member(repo: Repo, number: int, group: MergeGroup, inputs: Inputs) -> Outcome:
    pull = get_pull(repo, number)
    if pull.merged_at:
        return Outcome(reports.MERGED)
    if not pull.is_open or pull.base_branch != group.base_branch:
        return Outcome(reports.OUT_OF_GROUP)
    memory = recall(own_runs(repo, pull.head.sha, name_of(pull)), pull).get(number)
    outcome = standing_of(repo, pull, memory, inputs)[1]
    if outcome.record is None and _in_shadow(repo, group, inputs):
        return Outcome(outcome.report.model_copy(update={"result": "neutral"}))
    return outcome


def _in_shadow(repo: Repo, group: MergeGroup, inputs: Inputs) -> bool:
    try:
        return verdicts.config_of(repo, get_branch(repo, group.base_branch), inputs).mode == "shadow"
    except ConfigError:
        return False
