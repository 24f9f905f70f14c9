"""What the doctor says of a token, an App or an Actions policy that GitHub would refuse."""

import pytest

from prgate.action import next_steps
from prgate.action.workflow_files import JUDGE_WORKFLOW, TRIGGERS, workflows
from prgate.deployment import action_checks, github_checks
from prgate.github import GitHub
from tests.deployment.test_doctor import found

EVENTS = TRIGGERS[JUDGE_WORKFLOW]


@pytest.mark.parametrize(
    ("private", "events", "how", "login", "expected"),
    [
        (True, None, {}, "maintainer", "ok"),
        (False, None, {}, "maintainer", "fail: GitHub blocks pull_request_target"),
        (False, None, {}, "author", "warn: GitHub blocks pull_request_target"),
        (False, EVENTS, {"workflow": JUDGE_WORKFLOW}, "maintainer", "ok"),
        (False, EVENTS, {"workflow": "other.yml"}, "maintainer", "fail: GitHub blocks"),
        (False, EVENTS, {"enforcement": "disabled"}, "maintainer", "fail: GitHub blocks"),
        (False, EVENTS, {}, "maintainer", "blocks pull_request_review for"),
        (True, ["pull_request_target"], {}, "maintainer", "blocks workflow_run, issue_comment"),
    ],
)
def test_the_actions_workflows_must_be_allowed_to_run(github, private, events, how, login, expected):
    shop = github.repo(private=private)
    if events:
        shop.allow_events(*events, **how)
    said = found(action_checks.check_policies, github.client(login).repo(shop.name))

    assert said.startswith("ok") if expected == "ok" else expected in said


def test_init_names_every_event_that_the_workflows_use():
    import yaml

    assert {name: tuple(yaml.safe_load(text)[True]) for name, text in workflows().items()} == TRIGGERS
    assert any("Settings, Actions, Policies" in step and ", ".join(EVENTS) in step for step in next_steps())


def test_a_token_that_cannot_read_check_runs_is_pointed_out_with_the_checks_that_it_holds(github):
    shop = github.repo(private=True)

    def probed(token):
        with GitHub(github.url, token) as client:
            repo = client.repo(shop.name)
            return found(github_checks.check_runs_readable, repo, github_checks.default_branch(repo)[0])

    shop.require("prgate", "tests")
    assert probed(github.token).startswith("ok")
    said = probed(github.fine_grained_token("maintainer"))
    assert (said[:4], "holds until it is a commit status: tests |" in said) == ("warn", True)


def test_an_app_of_the_first_release_works_and_is_told_what_it_misses(github):
    github.app.permissions["issues"] = "read"
    github.app.events.remove("repository")
    said = found(github_checks.check_app, github.app_client())

    assert (said[:4], "issues (write)" in said, "default branch" in said) == ("warn", True, True)
    assert found(github_checks.check_installations, github.app_client()).startswith("ok")
