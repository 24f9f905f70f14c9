"""The organisation's config in the Action."""

import math

import pytest

from prgate.action.memory import unpack
from prgate.domain.config import CONFIG_PATH
from tests.action.conftest import ENFORCE
from tests.action.test_stale_passes import conclusion

ORG = "prgate-org.toml"
STRICT = 'locked = ["mode", "sensitive_paths"]\nsensitive_paths = ["cart.py", "falcon/"]\n' + ENFORCE


@pytest.fixture
def pull(jobs):
    jobs.shop.push({CONFIG_PATH: 'mode = "shadow"\n'})
    return jobs.shop.open_pull({"cart.py": "total = 2\n"})


@pytest.mark.parametrize("source", ["a public repository", "a private one", "a file"])
def test_the_organisations_locks_hold_and_a_private_file_stays_out_of_the_check(
    jobs, github, pull, tmp_path, source
):
    (tmp_path / ORG).write_text(STRICT)
    github.repo("octo/.github", {ORG: STRICT}, private=source != "a public repository")
    inputs = {"a private one": {"org_config_token": github.token}, "a file": {"org_config": tmp_path / ORG}}
    given = inputs.get(source, {})

    assert jobs.judge(**given).outputs["hard-rule-hits"] == "sensitive_path"
    assert conclusion(pull) == "action_required"
    assert ("falcon" in str(unpack(jobs.shop.check(pull.head).text))) is (not given)

    asked = len(jobs.model.requests)
    pull.review("reviewer"), jobs.run("workflow_run", jobs.woken_by(pull), **given)
    assert (conclusion(pull), len(jobs.model.requests)) == ("success", asked)
    assert ("falcon" in str(unpack(jobs.shop.check(pull.head).text))) is (not given)


@pytest.mark.parametrize(
    "cause", ["required", "a blind token", "no such file", "in the checkout", "an outage"]
)
def test_a_config_that_should_be_there_and_cannot_be_used_holds(jobs, github, pull, repo, cause):
    github.repo("octo/.github", {ORG: ""}, private=True)
    repo.commit({ORG: ""}), repo.git("remote", "add", "origin", "https://github.example.com/fork/shop")
    if cause == "an outage":
        github.graphql = False
        github.fail("GET", r"/\.github", times=math.inf)
    inputs = {
        "required": {"require_org_config": "true"},
        "a blind token": {"org_config_token": github.user_token("stranger")},
        "no such file": {"org_config": repo.path.parent / ORG},
        "in the checkout": {"org_config": repo.path / ORG},
    }
    hits = jobs.judge(**inputs.get(cause, {})).outputs["hard-rule-hits"]

    assert (conclusion(pull), hits) == (
        "action_required",
        "config_invalid" if cause in inputs else "github_error",
    )


def test_an_input_does_not_get_around_a_lock(jobs, github, pull):
    github.repo("octo/.github", {ORG: 'locked = ["approve_at", "comment"]'})
    jobs.judge(profile="docs", comment="never")

    assert (unpack(jobs.shop.check(pull.head).text).record.profile, len(pull.comments)) == ("balanced", 1)


@pytest.mark.parametrize("event", ["schedule", "repository_dispatch"])
def test_a_run_with_no_pull_request_judges_again_those_whose_config_has_changed(jobs, github, pull, event):
    home = github.repo("octo/.github", {ORG: ""})
    jobs.judge()
    asked = len(jobs.model.requests)
    jobs.run(event, {})
    assert (conclusion(pull), len(jobs.model.requests)) == ("success", asked)

    home.push({ORG: STRICT}), jobs.run(event, {})
    assert conclusion(pull) == "action_required"
