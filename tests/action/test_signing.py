import math
import secrets

import pytest

from prgate.action.memory import pack, unpack
from prgate.domain.evidence import ChangedFile
from tests.fakes.github.accounts import FakeApp

SENSITIVE = {".github/workflows/ci.yml": "on: push\n"}


@pytest.fixture(params=["the clock runs", "the clock stands"])
def clock(request, github):
    """GitHub's times are in whole seconds, so two acts may or may not share one."""
    github.time = 1_800_000_000
    if request.param == "the clock runs":
        github.on_request = lambda _: setattr(github, "time", github.time + 1)


@pytest.fixture
def held(jobs):
    pull = jobs.shop.open_pull(SENSITIVE, fork=True, author="kim")
    jobs.judge()
    return pull


def passes(pull, name="prgate"):
    return pull.repo.check(pull.head, name).conclusion == "success"


def test_an_approval_passes_a_forks_check_and_outlives_an_edit(clock, jobs, held):
    held.review("reviewer")
    job = jobs.wake(held)
    assert (passes(held), job.code, job.outputs["decision"]) == (True, 0, "needs-human")
    assert "reviewer" in held.comments[0].body

    held.edit(body="More words")
    jobs.judge()
    assert (passes(held), len(held.comments)) == (True, 1)


@pytest.mark.parametrize("user", ["kim", "stranger", "helper[bot]", "pusher", None])
def test_the_author_a_stranger_a_bot_and_the_pusher_cannot_approve(jobs, github, held, user):
    jobs.shop.collaborators |= dict.fromkeys(["kim", "helper[bot]", "pusher"], "write")
    held.push({"more.py": "\n"}, by="pusher")
    jobs.judge()
    held.review(user)
    github.requests.clear()
    jobs.wake(held)

    assert (passes(held), github.writes) == (False, [])


@pytest.mark.parametrize("act", ["dismiss", "object", "push", "rebase", "away and back", "retarget and back"])
def test_an_approval_is_void_after(clock, jobs, held, act):
    review, signed = held.review("reviewer"), held.head
    jobs.wake(held)
    match act:
        case "dismiss":
            held.dismiss(review), jobs.wake(held)
        case "object":
            held.review("maintainer", "CHANGES_REQUESTED"), jobs.wake(held)
        case "push":
            held.push({"more.py": "\n"}), jobs.judge()
        case "rebase":
            held.rebase(), jobs.judge()
            assert review.commit_id == held.head
        case "away and back":
            held.push({"more.py": "\n"}), held.move_to(signed), jobs.judge()
        case "retarget and back":
            jobs.shop.push(branch="release")
            held.retarget("release"), jobs.judge()
            assert not passes(held, "prgate (release)")
            held.retarget("main"), jobs.judge()
    jobs.wake(held)
    assert not passes(held)

    held.review("maintainer"), jobs.wake(held)
    assert passes(held)


def test_a_move_whose_run_was_dropped_still_voids_an_approval(jobs, github, held):
    signed = held.head
    held.review("reviewer"), jobs.wake(held)
    github.time = github.now() + 5
    held.rebase(), held.move_to(signed), held.edit(body="More"), jobs.judge()

    assert not passes(held)


def test_an_approval_that_comes_before_the_verdict_counts_once_there_is_one(jobs, github):
    pull = jobs.shop.open_pull(SENSITIVE)
    github.time = github.now() + 5
    pull.review("reviewer")
    assert (jobs.wake(pull).outputs["decision"], github.writes) == ("needs-human", [])

    jobs.judge()
    assert passes(pull)


def test_a_run_that_is_run_again_keeps_the_approval(clock, jobs, held):
    held.push({"more.py": "\n"}), jobs.judge()
    held.review("reviewer"), jobs.wake(held), jobs.judge()

    assert passes(held)


def test_the_verdict_comes_from_no_comment_and_no_other_apps_check(jobs, model, held):
    mild = jobs.shop.check(held.head).text
    model.answers["malicious"] = 0.9
    jobs.judge()
    held.edit_comment(held.comments[0], f"<!-- prgate -->\napprove\n{mild}", by="kim")
    jobs.shop.ci(held.head, "prgate", "failure", app=FakeApp(9, "other")).text = mild
    held.review("reviewer")

    assert (jobs.wake(held).outputs["decision"], passes(held)) == ("deny", False)


def test_an_outage_does_not_soften_a_deny_into_something_to_approve(jobs, model, held):
    model.answers["malicious"] = 0.9
    jobs.judge()
    held.review("reviewer")
    model.fail(400)
    for keyless in (False, True):
        assert (jobs.judge(keyless=keyless).outputs["decision"], passes(held)) == ("deny", False)

    model.reset(), jobs.judge()
    assert passes(held)


def test_a_dismissal_that_cannot_be_read_does_not_leave_the_pass(jobs, github, held):
    review = held.review("reviewer")
    jobs.wake(held), held.dismiss(review)
    github.fail("GET", "/reviews", times=math.inf)
    jobs.wake(held)

    assert not passes(held)


def test_only_an_admins_override_of_the_whole_head_lifts_a_deny(jobs, model, held):
    def say(user, text):
        held.comment(user, text)
        jobs.run("issue_comment", jobs.last("issue_comment"))
        return passes(held)

    model.answers["malicious"] = 0.9
    jobs.judge()
    asked = len(model.requests)
    assert not say("stranger", "/prgate rejudge")
    assert not say("reviewer", f"/prgate override {held.head} It is fine")
    assert not say("maintainer", f"/prgate override {held.head[:7]} It is fine")
    assert not say("maintainer", f"Maybe\n/prgate override {held.head} It is fine")
    assert say("maintainer", f"/prgate override {held.head} It is a honeypot")
    assert ("honeypot" in held.comments[0].body, len(model.requests)) == (True, asked)

    assert say("reviewer", "/prgate rejudge")
    assert len(model.requests) > asked


@pytest.mark.parametrize(("malicious", "signed_off"), [(0.0, True), (0.9, False)])
def test_evidence_too_large_to_keep_can_be_signed_off_but_keeps_its_deny(
    jobs, model, held, malicious, signed_off
):
    model.answers["malicious"] = malicious
    jobs.judge()
    run = jobs.shop.check(held.head)
    memory = unpack(run.text)
    files = tuple(ChangedFile(path=secrets.token_hex(40)) for _ in range(3000))
    run.text = pack(memory.model_copy(update={"record": memory.record.model_copy(update={"files": files})}))
    assert len(run.text) < 60_000

    jobs.wake(held)
    assert not passes(held)
    held.review("reviewer"), jobs.wake(held)
    assert passes(held) is signed_off


@pytest.mark.parametrize("text", ["", "<!-- prgate memory AAAA -->", "<!-- prgate memory A -->"])
def test_a_memory_that_cannot_be_read_is_none(text):
    assert unpack(text) is None


def test_a_review_after_a_change_of_config_has_the_pull_request_judged_again(jobs, model):
    pull = jobs.shop.open_pull({"cart.py": "total = 2\n"})
    jobs.judge()
    model.answers["malicious"] = 0.9
    jobs.shop.push({".github/prgate.toml": 'mode = "enforce"\nallow_uncalibrated = true\nlabels = true\n'})
    pull.review("reviewer")

    assert jobs.run("workflow_run", jobs.woken_by(pull)).outputs["decision"] == "deny"


def test_a_deny_stands_for_another_pull_request_on_the_same_commit(jobs, model, held):
    model.answers["malicious"] = 0.9
    jobs.judge(), held.close()
    model.fail(400)
    jobs.shop.open_pull(head=held.head)

    assert jobs.judge().outputs["decision"] == "deny"


def test_the_approving_review_follows_the_verdict(jobs):
    config = 'mode = "enforce"\nallow_uncalibrated = true\n[approve]\nreview = true\n'
    jobs.shop.push({".github/prgate.toml": config})
    pull = jobs.shop.open_pull({"notes.txt": "fine\n"})
    jobs.judge()
    assert [(review.state, review.commit_id) for review in pull.reviews] == [("APPROVED", pull.head)]
    pull.push(SENSITIVE)
    jobs.judge()
    assert ([review.state for review in pull.reviews], passes(pull)) == (["DISMISSED"], False)
