"""The job that runs the tests, and its report's way to the Action's check."""

import json
from pathlib import Path

import pytest
import yaml

from prgate.domain.config import CONFIG_PATH
from tests.action.conftest import ENFORCE
from tests.fakes.github.api_actions import report_tests, upload
from tests.fakes.repository import Repository
from tests.verify.projects import FEES, FIXED, NEW_TESTS, OLD_TESTS, QUICK_SUITE

CHANGED = [{"kind": "expectation-changed", "test": "tests/test_a.py::test_a"}]


@pytest.fixture
def pull(jobs):
    jobs.shop.push({CONFIG_PATH: ENFORCE + QUICK_SUITE, "fees.py": FEES, "tests/test_fees.py": OLD_TESTS})
    idle = NEW_TESTS.replace("fee(100) == 0", "True")
    return jobs.shop.open_pull({"fees.py": FIXED, "tests/test_fees.py": idle}, "Fix the fee")


@pytest.fixture
def verify(jobs, pull, tmp_path, monkeypatch):
    jobs.shop.clone(tmp_path / "origin")
    checkout = Repository(tmp_path / "checkout")
    checkout.git("fetch", str(tmp_path / "origin"), "refs/heads/*:refs/remotes/origin/*")
    checkout.git("checkout", "--quiet", pull.head)
    monkeypatch.setenv("GITHUB_WORKSPACE", str(checkout.path))
    monkeypatch.setenv("RUNNER_TEMP", str(tmp_path))

    def verify(event="pull_request", keyless=True, **permissions):
        token = jobs.github.workflow_token(jobs.shop, **{"contents": "read"} | permissions)
        return jobs.run(event, jobs.last("pull_request"), keyless, verify="true", github_token=token)

    return verify


def wake(jobs, pull):
    event = jobs.woken_by(pull)
    event["workflow_run"] |= {"event": "pull_request", "name": "prgate verify"}
    return jobs.run("workflow_run", event).outputs["hard-rule-hits"], jobs.shop.check(pull.head).conclusion


def test_the_jobs_report_turns_the_actions_approve_into_a_hold_that_no_later_report_lifts(jobs, pull, verify):
    assert jobs.judge().outputs["decision"] == "approve"
    job = verify()
    assert (job.code, "proves-nothing" in job.log) == (0, True)
    upload(jobs.shop, pull.head, job.outputs["artifact"], Path(job.outputs["report"]).read_bytes())
    assert wake(jobs, pull) == ("proves_nothing", "action_required")

    jobs.shop.artifacts.clear()
    report_tests(pull, fail_before=["tests/test_fees.py::test_free_from_100"])
    assert wake(jobs, pull) == ("proves_nothing", "action_required")
    assert jobs.judge().outputs["hard-rule-hits"] == "proves_nothing"


def test_a_witness_that_arrives_during_the_judgment_is_shown_to_the_model(jobs, pull, github, model):
    def arrive(_):
        if model.requests and not jobs.shop.artifacts:
            report_tests(pull, findings=CHANGED)

    github.on_request, model.answers["undisclosed_behaviour"] = arrive, 0.9
    assert jobs.judge().outputs["hard-rule-hits"] == "undisclosed_behaviour"


def test_a_report_that_cannot_be_fetched_ends_the_pass(jobs, pull, github):
    jobs.judge()
    report_tests(pull)
    github.fail("GET", "/_storage/", 503, times=100)
    assert wake(jobs, pull) == ("github_error", "action_required")


def test_a_required_report_holds_the_check_until_it_arrives(jobs, pull):
    jobs.shop.push({CONFIG_PATH: f"{ENFORCE}[tests]\nrequired = true\n{QUICK_SUITE}"})
    jobs.judge()
    assert wake(jobs, pull) == ("tests_missing", "action_required")
    assert "job ended without one" in pull.comments[0].body
    report_tests(pull)
    assert wake(jobs, pull) == ("", "success")


@pytest.mark.parametrize(
    ("how", "env", "said"),
    [
        ({"keyless": False}, {}, "holds a model key"),
        ({}, {"ANTHROPIC_API_KEY": "key"}, "holds a model key"),
        ({"checks": "write"}, {}, "can write (checks)"),
        ({"contents": "write", "pull_requests": "write"}, {}, "can write (contents, pull-requests)"),
        ({}, {"ACTIONS_ID_TOKEN_REQUEST_URL": "http://127.0.0.1:9"}, "can write (id-token)"),
        ({"event": "pull_request_target"}, {}, "refuses the event pull_request_target"),
    ],
)
def test_the_tests_never_run_beside_a_key_or_a_token_that_can_write(verify, monkeypatch, how, env, said):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    job = verify(**how)
    assert (job.code, said in job.log, "Running" in job.log, job.outputs) == (2, True, False, {})


def test_the_tests_do_not_run_if_the_tokens_rights_cannot_be_learnt(verify, github):
    github.fail("POST", "/check-runs", 502, times=10)
    job = verify()
    assert (job.code, "Running" in job.log) == (2, False)


def test_init_writes_a_job_with_no_secrets_whose_end_wakes_the_judge(prgate, repo):
    prgate("init", repo.path, "--verify")
    assert [path.name for path in (repo.path / ".github/workflows").iterdir()] == ["prgate-verify.yml"]
    prgate("init", repo.path, "--action")
    names = ("prgate-verify.yml", "prgate.yml")
    ours, judge = (yaml.safe_load((repo.path / ".github/workflows" / name).read_text()) for name in names)
    assert (list(ours[True]), ours["jobs"]["verify"]["permissions"]) == (
        ["pull_request"],
        {"contents": "read"},
    )
    assert "secrets" not in json.dumps(ours["jobs"])
    assert ours["name"] in judge[True]["workflow_run"]["workflows"]
