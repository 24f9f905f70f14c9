"""The steps of action.yml as a runner takes them, in bash, on recorded events."""

import json
import os
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from prgate.action import next_steps, workflow_files, workflows
from prgate.action.inputs import Inputs
from prgate.action.workflow_files import VERIFY_WORKFLOW
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import InputError

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
INSTALL, JUDGE = (step for step in ACTION["runs"]["steps"] if "run" in step)
SENSITIVE = {".github/workflows/ci.yml": "on: push\n"}
CART = "def is_free(total: int) -> bool:\n    return total >= 50\n"


def run_step(step, context, env, cwd):
    def filled(text):
        return re.sub(r"\$\{\{ (\S+) }}", lambda found: filled(context[found[1]]), text)

    env = env | {name: filled(value) for name, value in step["env"].items()}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, env=os.environ | env, cwd=cwd, capture_output=True, text=True)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    """`make test-action` really installs. Otherwise the development environment stands in."""
    temp, workspace = tmp_path_factory.mktemp("runner"), tmp_path_factory.mktemp("workspace")
    for module in ("prgate", "pip", "venv", "sysconfig", "httpx"):
        (workspace / f"{module}.py").write_text("raise SystemExit('a checked-out file was run')")
    env = {
        "RUNNER_TEMP": str(temp),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_SERVER_URL": "https://example.com",
    }
    if os.environ.get("PRGATE_TEST_INSTALL"):
        done = run_step(INSTALL, {"steps.python.outputs.python-path": sys.executable}, env, workspace)
        assert done.returncode == 0, done.stderr
    else:
        (temp / "prgate-venv").symlink_to(sys.prefix)
    return env, workspace


@pytest.fixture
def steps(jobs, runner):
    def run(event, payload, keyless=False, read_only=False, **inputs):
        context = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
        context |= {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
        context |= {"github.action_repository": "octo/prgate", "github.action_ref": "1" * 40}
        context["steps.python.outputs.python-path"] = sys.executable
        context["github.token"] = jobs.token(read_only)
        done = run_step(JUDGE, context, runner[0] | jobs.env(event, payload, keyless), runner[1])
        return jobs.result(done.returncode, done.stdout + done.stderr)

    return run


@pytest.fixture
def recorded(jobs, github, test_data):
    """A recorded event, and a pull request in the fake that stands where the event's did."""

    def load(name, files, **more):
        text = (test_data / "github/webhooks" / name).read_text()
        event = json.loads(text)
        then = event["pull_request"]
        start = github.objects.read(github.objects.files(jobs.shop.branches["main"])[CONFIG_PATH][1])[1]
        base = event["repository"]["default_branch"]
        jobs.shop = github.repo(event["repository"]["full_name"], {CONFIG_PATH: start}, default_branch=base)
        jobs.shop.issues = dict.fromkeys(range(1, then["number"]), "")
        pull = jobs.shop.open_pull(files, then["title"], then["body"], author=then["user"]["login"], **more)
        return pull, json.loads(text.replace(then["head"]["sha"], pull.head))

    return load


@pytest.mark.slow
def test_a_branch_is_judged(steps, recorded):
    pull, event = recorded("pull_request.opened.json", {"cart.txt": "total = 2\n"})
    job = steps("pull_request_target", event)

    assert (job.code, job.outputs["decision"], job.outputs.keys()) == (0, "approve", ACTION["outputs"].keys())
    assert (pull.repo.check(pull.head).conclusion, len(pull.comments)) == ("success", 1)


@pytest.mark.slow
def test_a_fork_is_held_until_its_approval_wakes_the_judge(steps, recorded, jobs, model):
    pull, event = recorded("pull_request.synchronize.fork.json", {"cart.txt": "total = 2\n"}, fork=True)
    job = steps("pull_request_target", event, fail_on="none")
    assert (job.code, job.outputs["hard-rule-hits"]) == (0, "untrusted_fork")
    assert f"https://example.com/octo/prgate/blob/{'1' * 40}/docs/rules.md" in pull.comments[0].body

    asked = len(model.requests)
    pull.review("reviewer")
    steps("workflow_run", jobs.woken_by(pull))
    assert [run.conclusion for run in pull.repo.check_runs] == ["action_required", "success"]
    assert len(model.requests) == asked


@pytest.mark.slow
def test_a_review_event_itself_passes_the_check_where_its_token_may_write(steps, recorded, jobs):
    pull, event = recorded("pull_request_review.approved.json", SENSITIVE)
    jobs.judge()
    pull.review("reviewer")

    assert (steps("pull_request_review", event).code, pull.repo.check(pull.head).conclusion) == (0, "success")


@pytest.mark.slow
def test_a_forks_own_run_has_no_key_and_writes_only_its_summary(steps, recorded, github):
    _, event = recorded("pull_request.synchronize.fork.json", {"notes.md": "Hello\n"}, fork=True)
    job = steps("pull_request", event, keyless=True, read_only=True)

    assert (job.code, job.outputs.get("decision"), github.writes) == (1, "needs-human", []), job.log
    assert "no model key" in job.summary


@pytest.mark.slow
def test_the_referees_job_fails_on_a_finding_and_writes_nothing_though_it_could(steps, jobs, github, sandbox):
    jobs.shop.push({"cart.py": CART})
    jobs.shop.open_pull({"cart.py": CART.replace(">=", ">")})
    job = steps(
        "pull_request", jobs.last("pull_request"), keyless=True, fail_on="none", fail_on_finding="true"
    )

    assert (job.code, "is_free(50)" in job.summary, github.writes) == (1, True, []), job.log + job.summary


@pytest.mark.slow
def test_the_job_that_publishes_holds_a_false_refactor(steps, jobs, sandbox):
    jobs.shop.push({"cart.py": CART})
    pull = jobs.shop.open_pull({"cart.py": CART.replace(">=", ">")}, "refactor: tidy")
    job = steps("pull_request_target", jobs.last("pull_request"))

    assert job.outputs["hard-rule-hits"] == "not_a_refactor", job.log
    assert (jobs.shop.check(pull.head).conclusion, "is_free(50)" in pull.comments[0].body) == (
        "action_required",
        True,
    )


@pytest.mark.parametrize(
    ("event", "env", "referees"),
    [
        ("pull_request", {}, True),
        *((event, {}, False) for event in ("pull_request_target", "workflow_run", "issue_comment")),
        *(
            ("pull_request", {name: "key"}, False)
            for name in ("INPUT_TYPESAFE_API_KEY", "OPENROUTER_API_KEY")
        ),
        ("pull_request", {"PRGATE_CHAT_KEY": "key"}, False),
        ("pull_request", {"INPUT_PROVIDER": "bedrock", "AWS_REGION": "us-east-1"}, False),
        ("pull_request", {"INPUT_PROVIDER": "openai", "INPUT_MODEL_KEY": "key"}, False),
    ],
)
def test_a_job_publishes_nothing_only_without_a_key_and_without_the_bases_rights(jobs, event, env, referees):
    assert Inputs.from_env(jobs.env(event, {}, keyless=True) | env).referees is referees


@pytest.mark.parametrize("step", [INSTALL, JUDGE], ids=["install", "judge"])
def test_python_is_told_where_its_library_is_as_a_self_hosted_runner_needs(tmp_path, step):
    for python in (tmp_path / "tool/bin/python", tmp_path / "prgate-venv/bin/python"):
        python.parent.mkdir(parents=True)
        python.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"; exit 1\n')
        python.chmod(0o755)
    context = defaultdict(str, {"steps.python.outputs.python-path": str(tmp_path / "tool/bin/python")})
    done = run_step(step, context, {"RUNNER_TEMP": str(tmp_path), "LD_LIBRARY_PATH": "/own"}, tmp_path)

    assert done.stdout == f"{tmp_path}/tool/lib:/own\n"


def test_no_expression_is_pasted_into_a_script_and_every_action_is_pinned():
    texts = [path.read_text() for path in (ROOT / "action.yml", *ROOT.glob(".github/workflows/*.yml"))]
    verify = workflows(names=(VERIFY_WORKFLOW,))
    files = [yaml.safe_load(text) for text in (*texts, *workflows().values(), *verify.values())]
    steps = [
        step for f in files for job in f.get("jobs", {"": f.get("runs")}).values() for step in job["steps"]
    ]

    assert [step for step in steps if "${{" in step.get("run", "")] == []
    assert [step for step in steps if "uses" in step and not re.search("@[0-9a-f]{40}$", step["uses"])] == []


def test_the_actions_pins_hold_every_dependency_that_is_not_left_out_on_purpose():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = re.findall(r"^([\w-]+)==", (ROOT / "requirements/action.txt").read_text(), re.MULTILINE)

    assert {re.match(r"[\w-]+", each)[0] for each in wanted} - set(pinned) == {"boto3", "pyjwt", "typer"}


def test_the_review_workflow_has_no_rights_and_wakes_the_judge_which_checks_nothing_out():
    uses = f"octo/prgate@{'a' * 40}"
    judge, review = map(yaml.safe_load, workflows(uses).values())
    (step,) = judge["jobs"]["judge"]["steps"]

    assert judge[True]["workflow_run"]["workflows"] == [
        review["name"],
        "prgate verify",
    ]  # YAML reads `on` as true
    assert (review["permissions"], "permissions" in review["jobs"]["wake"]) == ({}, False)
    assert (step["uses"], step["with"].keys() <= ACTION["inputs"].keys()) == (uses, True)


def test_the_action_is_named_by_a_commit_or_left_for_the_user_to_name():
    with pytest.raises(InputError, match="whole SHA"):
        workflows("octo/prgate@v1")
    assert "replace OWNER/prgate@" in next_steps()[0]


def test_an_install_from_github_pins_the_action_to_its_own_commit(tmp_path, monkeypatch):
    source = {"url": "ssh://git@github.com/octo/prgate.git", "vcs_info": {"commit_id": "a" * 40}}
    installed = tmp_path / "prgate-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: prgate\nVersion: 1\n")
    (installed / "direct_url.json").write_text(json.dumps(source))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(workflow_files, "origin", workflow_files.origin.__wrapped__)  # without its cache

    assert f"uses: octo/prgate@{'a' * 40}" in workflows()[".github/workflows/prgate.yml"]
    assert not any("replace" in step for step in next_steps())
