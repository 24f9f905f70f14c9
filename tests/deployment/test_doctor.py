"""The checks one by one. tests/e2e runs them together, against a deployed stack."""

import io
import json
import re
from functools import partial
from types import SimpleNamespace

import boto3
import pytest

from prgate.aws.github_access import GITHUB_PROBE_EVENT, GitHubAccess
from prgate.aws.secrets import Secrets
from prgate.cli.main import main
from prgate.deployment import aws_checks, github_checks, judge_checks
from prgate.deployment.approving_review_checks import check_review
from prgate.deployment.diagnosis import diagnose
from prgate.deployment.org_checks import check_org_config
from prgate.deployment.stack import Stack
from prgate.domain.config import Calibration, Config
from prgate.github import hooks
from prgate.github.org_file import org_file_of
from prgate.policy import questions_hash

URL = "https://hooks.example.com/webhook"
ENFORCE = Config(mode="enforce")


def found(check, *args):
    result = diagnose("check", partial(check, *args), "the usual fix")
    assert bool(result.fix) == (result.status != "ok")
    return f"{result.status}: {result.detail} | {result.fix}"


@pytest.mark.parametrize(
    ("status", "expected"),
    [("UPDATE_COMPLETE", "ok"), ("UPDATE_ROLLBACK_COMPLETE", "warn"), ("UPDATE_ROLLBACK_FAILED", "fail")],
)
def test_a_stack_is_judged_by_its_last_deploy(status, expected):
    assert found(aws_checks.check_stack, Stack("prgate", status, boto3.Session(), {}, {})).startswith(
        expected
    )


def test_the_workers_own_route_to_github_is_checked(github):
    def network(url, **parameters):
        def invoke(Payload, **_):
            assert json.loads(Payload) == GITHUB_PROBE_EVENT
            return {"Payload": io.StringIO(json.dumps(GitHubAccess(url, None).probe()))}

        session = SimpleNamespace(client=lambda *_, **__: SimpleNamespace(invoke=invoke))
        stack = Stack("prgate", "", session, {"GitHubApiUrl": url} | parameters, {"WorkerFunctionName": "w"})
        return found(aws_checks.check_network, stack)

    assert network(github.url).startswith("ok")
    assert re.match("fail: from the worker, .* deploy with SubnetIds", network("http://127.0.0.1:9"))
    assert "routes of its SubnetIds" in network("http://127.0.0.1:9", SubnetIds="subnet-1")


def test_a_rotation_that_was_cut_short_is_pointed_out():
    secrets = Secrets(webhook_secret="new", previous_webhook_secret="old", github_token="token")
    assert found(aws_checks.check_secret, secrets).startswith("warn: a rotation")


def test_missing_events_and_unaccepted_permissions_are_named(github):
    github.app.events.remove("merge_group")
    assert "fail: the App does not get events: merge_group" in found(
        github_checks.check_app, github.app_client()
    )
    github.app.accepted = github.app.permissions | {"pull_requests": "read"}
    installations = partial(found, github_checks.check_installations, github.app_client())
    assert "not accepted permissions: pull_requests (write)" in installations()
    github.app.installed_on = set()
    assert "/installations/new" in installations()


def test_an_outage_is_not_blamed_on_the_set_up(github):
    github.rate_limit()
    assert found(github_checks.check_app, github.app_client()).endswith("try again in a minute.")


def test_deliveries_fail_on_the_last_and_warn_on_a_lost_one_but_ignore_pings(github):
    deliveries = partial(found, github_checks.check_app_deliveries, github.app_client())
    assert deliveries("https://elsewhere.example.com").startswith(f"fail: the App sends its events to {URL}")
    github.log_delivery(github.emit("ping", {}), 401)
    assert deliveries(URL).startswith("ok")
    github.log_delivery(lost := github.emit("push", {}), 0)
    assert deliveries(URL).startswith("fail: the last delivery failed: timed out")
    github.log_delivery(github.emit("push", {}))
    assert deliveries(URL).startswith("warn: 1 of the last 2")
    github.log_delivery(lost)
    assert deliveries(URL).startswith("ok")


def test_a_plain_webhook_must_exist_with_every_event(github):
    shop = github.repo()
    deliveries = partial(
        found, github_checks.check_repo_deliveries, repo := github.client().repo(shop.name), URL
    )
    assert deliveries().startswith("fail: no active webhook")
    hooks.put_repo_hook(repo, URL, "secret")
    assert deliveries().startswith("ok")
    shop.hooks[0]["events"].remove("pull_request_review")
    assert "pull_request_review" in deliveries()
    unprivileged = github.client("author").repo(shop.name)
    assert found(github_checks.check_repo_deliveries, unprivileged, URL).startswith("warn")


@pytest.mark.parametrize(
    ("config", "pinned_to", "queue", "app_id", "expected"),
    [
        (Config(), "absent", False, 7, "ok: prgate is not required on main; shadow"),
        (ENFORCE, "absent", False, 7, "fail: .github/prgate.toml says enforce"),
        (ENFORCE, None, False, 7, "warn: anyone who can write"),
        (ENFORCE, 7, True, 7, "ok: prgate is required"),
        (Config(), 8, False, 7, "fail: the required check prgate is pinned to another App"),
        (ENFORCE, None, False, None, "ok: prgate is required"),
        (ENFORCE, None, True, None, "fail: a plain webhook cannot serve the merge queue"),
    ],
)
def test_the_required_check_must_fit_the_mode_and_the_way_in(
    github, config, pinned_to, queue, app_id, expected
):
    shop = github.repo()
    if pinned_to != "absent":
        shop.require("prgate", app_id=pinned_to)
    if queue:
        shop.rules["main"].append({"type": "merge_queue"})
    repo = github.client().repo(shop.name)
    branch, _ = github_checks.default_branch(repo)
    assert found(github_checks.check_rules, repo, branch, config, app_id).startswith(expected)


def test_enforce_mode_needs_a_calibration_for_these_questions_and_this_model():
    def calibrated(digest):
        fit = Calibration(approve_at=0.8, deny_at=0.2, model_version="jev-1", questions_hash=digest)
        return Config(mode="enforce", calibration=fit)

    check, current = partial(found, judge_checks.check_config), calibrated(questions_hash(ENFORCE))
    assert check(current, "jev-1").startswith("ok")
    assert check(current, "jev-2").startswith("fail: [calibration] is for jev-1")
    assert check(calibrated("other"), "jev-1") == check(ENFORCE, "jev-1")
    assert check(ENFORCE, None).startswith("fail: enforce mode has no current")
    assert check(Config(mode="enforce", approve={"proofs": ["docs"]}), None).startswith("ok")


@pytest.fixture
def doctor(moto_aws, github, sandbox, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PRGATE_CACHE_DIR", str(sandbox.cache_dir))
    monkeypatch.chdir(tmp_path)

    def run(*args, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(SystemExit) as ended:
            main(["doctor", *args])
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.mark.slow
def test_without_a_stack_it_checks_this_machine_with_one_tiny_call(doctor, github, model):
    status, out, err = doctor("--json", "--repo", github.repo().name, **model.env, **github.env())
    assert {each["check"]: each["status"] for each in json.loads(out)} == dict.fromkeys(
        ("git", "model", "sandbox", "github", "config of octo/shop", "Action of octo/shop"), "ok"
    )
    assert status == 0
    assert "no stack named prgate" in err
    [request] = model.requests
    assert len(json.dumps(request)) < 400


@pytest.mark.slow
def test_each_local_failure_is_printed_with_its_fix_and_exits_1(doctor, model, tmp_path):
    (tmp_path / ".github").mkdir()
    (tmp_path / ".github/prgate.toml").write_text('"mo\\u001bde" = "enforce"\n')
    status, out, _ = doctor("--local", **model.env | {"PRGATE_MODEL_KEY": "wrong", "GITHUB_TOKEN": "wrong"})
    lines = out.splitlines()
    failed = {
        line.split()[1]: lines[number + 1] for number, line in enumerate(lines) if line.startswith("fail")
    }
    assert (status, list(failed)) == (1, ["model:", "config:", "github:"])
    assert all(fix.startswith("      ") for fix in failed.values())
    assert "\x1b" not in out


def test_a_stack_that_was_named_and_is_missing_is_an_error(doctor):
    status, out, err = doctor("--stack", "ours")
    assert (status, out) == (2, "")
    assert "no stack named ours" in err


@pytest.mark.parametrize(
    ("required", "contents", "rule", "expected"),
    [
        (False, "write", {}, "fail: the check is not required"),
        (True, "read", {}, "fail: the App's review does not count"),
        (True, "write", {"required_approving_review_count": 2}, "warn: it counts as one of 2"),
        (True, "write", {"require_code_owner_review": True}, "warn: it counts, but a file with a code owner"),
        (True, "write", {"dismiss_stale_reviews_on_push": False}, "warn: it counts, but only prgate"),
        (True, "write", {}, "ok: it counts as the approval"),
    ],
)
def test_the_approving_review_must_count_and_the_check_be_required(
    github, required, contents, rule, expected
):
    shop = github.repo()
    if required:
        shop.require("prgate")
    usual = {"required_approving_review_count": 1, "dismiss_stale_reviews_on_push": True}
    shop.rules.setdefault("main", []).append({"type": "pull_request", "parameters": usual | rule})
    github.app.permissions = github.app.accepted = github.app.permissions | {"contents": contents}
    repo = github.client().repo(shop.name)
    branch, _ = github_checks.default_branch(repo)
    assert found(check_review, repo, branch, ENFORCE, github.app_client()).startswith(expected)


@pytest.mark.parametrize(
    ("text", "private", "installed", "expected"),
    [
        (None, False, True, r"ok: there is no octo/\.github "),
        ('locked = ["mode"]', True, True, "ok: .* is in force, and locks mode"),
        ('locked = ["mod"]', True, True, "fail: .* locked names no key.* every pull request is held"),
        ("", True, False, r"warn: .* private and out of reach.* add octo/\.github to the App's installation"),
        ("", False, False, "warn: .* the App hears of no change to it"),
    ],
)
def test_the_organisations_config_is_told_from_one_that_is_out_of_reach(
    github, text, private, installed, expected
):
    shop, app = github.repo(), github.app_client()
    if text is not None:
        github.repo("octo/.github", {"prgate-org.toml": text}, private=private)
    github.app.installed_on = None if installed else {shop.name}
    repo = app.repo(shop.name)

    assert re.match(expected, found(check_org_config, org_file_of(repo), repo, app))
