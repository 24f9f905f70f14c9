"""The doctor's check that GitHub lets the Action's workflows run."""

from pathlib import Path

from prgate.action.workflow_files import ALLOW_EVENTS, JUDGE_WORKFLOW, TRIGGERS
from prgate.deployment.diagnosis import CheckFailed, CheckWarning
from prgate.deployment.github_checks import default_branch
from prgate.github import ApiError, Repo
from prgate.github.actions_policies import allowed_events
from prgate.github.pulls import get_repo


def check_action(repo: Repo) -> str:
    """A workflow in this folder counts too, since it may be about to be merged."""
    is_used = Path(JUDGE_WORKFLOW).exists() or JUDGE_WORKFLOW in default_branch(repo)[1].entries()
    return check_policies(repo) if is_used else "it is not set up there"


def check_policies(repo: Repo) -> str:
    blocked_by_default = not get_repo(repo).private and "/api/v3" not in repo.github.api_url
    try:
        policies = {workflow: allowed_events(repo, workflow) for workflow in TRIGGERS}
    except ApiError as error:
        if not (error.absent or error.forbidden):
            raise
        if not blocked_by_default:
            return "pull_request_target is not blocked by default here; the policies could not be read"
        raise CheckWarning(
            "GitHub blocks pull_request_target in public repositories unless a policy allows it, "
            "and only an admin's token can read the policies",
            ALLOW_EVENTS,
        ) from error
    for workflow, triggers in TRIGGERS.items():
        for name, events in policies[workflow].items():
            if blocked := ", ".join(event for event in triggers if event not in events):
                raise CheckFailed(f"the policy {name} blocks {blocked} for {workflow}", "Allow that in it.")
        if blocked_by_default and "pull_request_target" in triggers and not policies[workflow]:
            raise CheckFailed(
                "GitHub blocks pull_request_target in public repositories, so nothing is judged", ALLOW_EVENTS
            )
    return "the events that start its workflows are allowed"
