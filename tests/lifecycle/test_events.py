import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prgate.aws.allow_list import AllowList
from prgate.domain.config import CONFIG_PATH
from prgate.github import app
from prgate.lifecycle import events
from prgate.lifecycle.events import job_for
from prgate.lifecycle.jobs import parse_job
from tests.fakes.stack import CONFIG, GOOD

RECORDED = {
    "check_run.completed.no-prs": "commit_checked",
    "check_run.rerequested": "commit_rerun",
    "check_suite.completed.no-prs": "commit_checked",
    "check_suite.rerequested": "commit_rerun",
    "installation.created": None,
    "issue_comment.created.on-issue": None,
    "issue_comment.edited.on-pr": None,
    "merge_group.checks_requested": "merge_group",
    "ping": None,
    "pull_request.closed": "pull",
    "pull_request.edited.base": "retarget",
    "pull_request.edited.title": "pull",
    "pull_request.opened": "pull",
    "pull_request.opened.null-body": "pull",
    "pull_request.ready_for_review": "pull",
    "pull_request.synchronize.fork": "pull",
    "pull_request_review.approved": "review",
    "pull_request_review.dismissed": "review",
    "status.null-author": "commit_checked",
}


@pytest.fixture
def shop(github):
    return github.repo("octo/shop", {"app.txt": "one\n"})


def test_every_recorded_payload_is_handled_or_deliberately_ignored(test_data):
    jobs = {
        path.stem: job_for(path.name.partition(".")[0], json.loads(path.read_text()))
        for path in (test_data / "github/webhooks").glob("*.json")
    }

    assert {name: job and job.kind for name, job in jobs.items()} == RECORDED
    assert all(parse_job(job.to_json()) == job for job in jobs.values() if job)
    assert (jobs["merge_group.checks_requested"].number, jobs["merge_group.checks_requested"].branch) == (
        104,
        "main",
    )
    assert jobs["pull_request_review.approved"].sha == ""  # it names no commit, so it signs none off


def job_of(event):
    return job_for(event.name, event.payload)


def test_prgates_own_writes_ask_for_no_work(github, shop):
    pull = shop.open_pull(GOOD)
    github.take_events()
    shop.ci(pull.head, "prgate (release/1.0)", "failure", github.app)
    shop.set_status(pull.head, "prgate", "failure")
    pull.comment("maintainer", f"<!-- prgate -->\n/prgate override {pull.head} quoted")
    pull.comment(github.app.login, "/prgate rejudge")
    pull.review(github.app.login, "COMMENTED")
    pull.emit("labeled")

    assert [job_of(event) for event in github.take_events()] == [None] * 6


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("/prgate rejudge", "rejudge"),
        ("/prgate  rejudge please\r\nThanks", "rejudge"),
        ("/prgate rejudged", None),
        ("/prgates rejudge", None),
        ("    /prgate rejudge", None),
        ("\n/prgate rejudge", None),
        ("/prgate", None),
        ("/prgate override abcdef0 " + "long " * 20_000, "override"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_command_is_the_start_of_the_first_line(github, shop, body, kind):
    shop.open_pull(GOOD).comment("maintainer", body)
    job = job_of(github.events[-1])

    assert (job and job.kind) == kind
    assert job is None or len(job.to_json()) < 1000


def test_a_push_is_suspected_of_changing_the_config_unless_its_list_is_whole(github, shop):
    def suspected(sha):
        shop.move("main", sha)
        return bool(job_of(github.events[-1]).before)

    start = many = shop.branches["main"]
    for number in range(25):
        many = shop.commit(many, {"n.txt": str(number)})

    assert suspected(many)
    assert not suspected(shop.commit("main", GOOD))
    assert suspected(shop.commit("main", {CONFIG: ""}))
    assert suspected(shop.commit("main", {CONFIG: None}))
    assert suspected(shop.commit(start, GOOD))


def test_no_damage_to_a_payload_raises_or_makes_a_job_that_cannot_travel(github, shop):
    pull = shop.open_pull(GOOD)
    pull.push(GOOD), pull.review("reviewer"), pull.comment("maintainer", "/prgate override abcdef0 why")
    (
        shop.push(GOOD),
        shop.enqueue(pull),
        shop.ci(pull.head, "tests"),
        shop.set_status(pull.head, "ci", "error"),
    )
    junk = [None, True, -1, 1.5, "", "\ud800\0", [], [None], [[]], {}, {"a": None}]

    def damaged(value, rng):
        if rng.random() < 0.04:
            return rng.choice(junk)
        if isinstance(value, dict):
            return {key: damaged(item, rng) for key, item in value.items()}
        return [damaged(item, rng) for item in value] if isinstance(value, list) else value

    @settings(max_examples=300)
    @given(st.sampled_from(github.events), st.randoms(use_true_random=True))
    def survives(event, rng):
        job = job_for(event.name, damaged(event.payload, rng))
        assert job is None or (parse_job(job.to_json()) == job and job.group.encode())

    survives()


@pytest.mark.parametrize(
    ("owners", "repositories", "allowed"),
    [
        ("", "", ["octo/shop", "octo/bank", "octopus/shop"]),
        ("Octo", "", ["octo/shop", "octo/bank"]),
        ("", "octo/Shop, octopus/shop", ["octo/shop", "octopus/shop"]),
        ("octopus", "octo/bank", ["octo/bank", "octopus/shop"]),
    ],
)
def test_the_allow_list_takes_whole_names_in_any_case(owners, repositories, allowed):
    names = ["octo/shop", "octo/bank", "octopus/shop"]
    assert list(filter(AllowList.of(owners, repositories).allows, names)) == allowed


def test_what_is_said_twice_to_keep_the_webhook_light_agrees():
    assert (events.CONFIG_PATH, sorted(events.EVENTS)) == (CONFIG_PATH, sorted(app.EVENTS))


def test_mapping_an_event_imports_neither_pydantic_nor_httpx():
    code = "import sys, prgate.lifecycle.events; sys.exit(bool({'pydantic', 'httpx'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "text", ["[]", "1", "{}", '{"format": 1, "kind": "new", "repo": "o/r"}', '{"format": 1, "kind": "pull"}']
)
def test_a_message_that_is_not_a_job_is_refused(text):
    with pytest.raises(ValueError, match="not a job"):
        parse_job(text)
