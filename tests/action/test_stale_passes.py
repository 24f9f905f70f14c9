"""No pass outlives its reason, though GitHub holds a run back, deletes old ones or rewrites the base."""

import pytest

SENSITIVE = {".github/workflows/ci.yml": "on: push\n"}


def conclusion(pull):
    run = pull.repo.check(pull.head)
    return run and run.conclusion


def say(jobs, pull, user, text):
    pull.comment(user, text)
    jobs.run("issue_comment", jobs.last("issue_comment"))


@pytest.mark.parametrize("signed_off", [False, True])
def test_a_commit_that_main_drops_ends_the_pass(jobs, model, signed_off):
    model.answers["breaks"] = lambda body: 0.9 if "RISKY" in str(body["state"]) else 0.02
    before = jobs.shop.branches["main"]
    jobs.shop.push({"dropped.txt": "RISKY\n"})
    pull = jobs.shop.open_pull(SENSITIVE if signed_off else {"cart.py": "total = 2\n"})
    jobs.judge()
    pull.review("reviewer" if signed_off else "stranger"), jobs.wake(pull)
    assert conclusion(pull) == "success"

    jobs.shop.move("main", before)
    jobs.run("push", jobs.last("push"))

    assert conclusion(pull) == "action_required"
    assert ("Approve again" in pull.comments[0].body) is signed_off


def test_an_ordinary_push_to_main_asks_github_nothing(jobs, github):
    jobs.shop.open_pull(SENSITIVE), jobs.shop.push({"more.txt": "\n"})

    assert (jobs.run("push", jobs.last("push")).code, github.requests) == (0, [])


def test_only_an_override_passes_a_first_time_contributors_fork_whose_dismissal_would_go_unseen(jobs):
    pull = jobs.shop.open_pull(SENSITIVE, fork=True, association="FIRST_TIME_CONTRIBUTOR")
    jobs.judge()
    pull.review("reviewer"), jobs.wake(pull)
    assert (conclusion(pull), "/prgate override" in pull.comments[0].body) == ("action_required", True)

    say(jobs, pull, "maintainer", f"/prgate override {pull.head} Read it all")
    assert conclusion(pull) == "success"


def test_the_comment_on_any_other_fork_says_how_to_report_a_review_whose_run_waits(jobs):
    pull = jobs.shop.open_pull(SENSITIVE, fork=True)
    jobs.judge()
    assert "/prgate rejudge" in pull.comments[0].body

    review = pull.review("reviewer")
    say(jobs, pull, "reviewer", "/prgate rejudge")
    assert conclusion(pull) == "success"

    pull.dismiss(review)
    say(jobs, pull, "reviewer", "/prgate rejudge")
    assert conclusion(pull) == "action_required"


def test_a_review_after_the_check_run_has_expired_brings_a_new_verdict_and_says_to_approve_again(jobs):
    pull = jobs.shop.open_pull(SENSITIVE)
    jobs.judge(), jobs.shop.expire_checks()

    pull.review("reviewer")
    jobs.run("workflow_run", jobs.woken_by(pull))
    assert (conclusion(pull), "Approve again" in pull.comments[0].body) == ("action_required", True)

    pull.review("reviewer"), jobs.wake(pull)
    assert conclusion(pull) == "success"


def test_an_outage_does_not_soften_a_deny_that_expired_with_its_check_run(jobs, model):
    model.answers["malicious"] = 0.9
    pull = jobs.shop.open_pull(SENSITIVE)
    jobs.judge(), jobs.shop.expire_checks()
    model.fail(400)

    say(jobs, pull, "author", "/prgate rejudge")
    pull.review("reviewer"), jobs.wake(pull)

    assert (conclusion(pull), "may have expired" in pull.comments[0].body) == ("action_required", True)


def test_whoever_made_the_head_cannot_approve_it_after_the_check_run_has_expired(jobs):
    pull = jobs.shop.open_pull(SENSITIVE)
    pull.push({"more.py": "\n"}, by="reviewer")
    jobs.judge(), jobs.shop.expire_checks()

    say(jobs, pull, "reviewer", "/prgate rejudge")
    pull.review("reviewer"), jobs.wake(pull)

    assert conclusion(pull) == "action_required"


@pytest.mark.parametrize(("path", "status"), [("/pulls/1$", 404), ("/compare/", 422), ("/branches/", 401)])
def test_a_brief_refusal_does_not_hold_the_pull_request(jobs, github, path, status):
    pull = jobs.shop.open_pull({"cart.py": "total = 2\n"})
    github.fail("GET", path, status)
    jobs.judge()

    assert conclusion(pull) == "success"
