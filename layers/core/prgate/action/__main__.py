"""The Action's entry point: reads the event, and does the work that it asks for."""

import os
import sys

from prgate.action.inputs import Inputs
from prgate.action.many_pulls import take_back, update_branch, update_one, update_open, update_run
from prgate.action.merge_groups import judge_group
from prgate.action.pulls import fail_pull, judge_pull, update_signoffs
from prgate.action.retry import with_retries
from prgate.action.run_result import RunResult, finish, log
from prgate.domain.errors import GitHubError, InputError, PrgateError, log_unexpected
from prgate.github import GitHub, Repo
from prgate.github.hosts import PUBLIC_API
from prgate.github.pulls import Pull, can_write, get_pull
from prgate.lifecycle.events import job_for
from prgate.lifecycle.jobs import BranchPushed, Override, Rejudge


def main() -> int:
    try:
        inputs = Inputs.from_env(os.environ)
        with GitHub(os.environ.get("GITHUB_API_URL") or PUBLIC_API, inputs.token) as github:
            if inputs.verify:
                from prgate.action.verify_job import verify_job

                return verify_job(github.repo(inputs.repo), inputs)
            result = _handle_event(github.repo(inputs.repo), inputs)
    except PrgateError as error:
        log(str(error), "error")
        return 2
    except Exception as error:
        log(log_unexpected(error, "the Action"), "error")
        return 2
    if result is None:
        log("this event asks for nothing")
        return 0
    return finish(result, inputs)


def _handle_event(repo: Repo, inputs: Inputs) -> RunResult | None:
    payload = inputs.payload
    if inputs.event == "merge_group":
        return judge_group(repo, inputs)
    if inputs.event == "pull_request_review":
        return _after_review(repo, inputs)
    if inputs.after_review or inputs.after_verify:
        return update_run(repo, inputs)
    if inputs.number:
        return judge_pull(repo, _pull_of(repo, inputs), inputs)
    if inputs.event == "push":
        return _after_push(repo, inputs)
    if inputs.event in (
        "schedule",
        "repository_dispatch",
    ):  # no other event follows the organisation's config
        return update_open(repo, inputs, lambda _: True)
    if inputs.event == "issue_comment":
        return _run_command(repo, inputs)
    if inputs.event == "workflow_run":
        # A pull request can give its own copy of the review workflow any trigger.
        return None
    if "pull_request" not in payload:
        raise InputError(f"a {inputs.event} event names no pull request: give the input pr-number")
    if payload.get("action") == "closed":
        return None
    try:
        pull = _pull_of(repo, inputs)
    except GitHubError as error:
        return fail_pull(repo, Pull.model_validate(payload["pull_request"]), error, inputs)
    return judge_pull(repo, pull, inputs)


def _after_review(repo: Repo, inputs: Inputs) -> RunResult:
    try:
        pull = _pull_of(repo, inputs)
    except GitHubError as error:
        return take_back(repo, Pull.model_validate(inputs.payload["pull_request"]), str(error), inputs)
    return update_one(repo, pull, inputs)


def _after_push(repo: Repo, inputs: Inputs) -> RunResult | None:
    """A force-push can change the merge bases of the pull requests into its branch."""
    push = job_for(inputs.event, inputs.payload)
    return (
        update_branch(repo, push.branch, inputs) if isinstance(push, BranchPushed) and push.forced else None
    )


def _pull_of(repo: Repo, inputs: Inputs) -> Pull:
    number = inputs.number or inputs.payload["pull_request"]["number"]
    return with_retries(lambda: get_pull(repo, number))


def _run_command(repo: Repo, inputs: Inputs) -> RunResult | None:
    command = job_for(inputs.event, inputs.payload)
    if not isinstance(command, Rejudge | Override) or not with_retries(lambda: can_write(repo, command.by)):
        return None
    pull = with_retries(lambda: get_pull(repo, command.number))
    if isinstance(command, Rejudge):
        return judge_pull(repo, pull, inputs)
    return update_signoffs(repo, pull, inputs, command) if pull.is_open else None


if __name__ == "__main__":
    sys.exit(main())
