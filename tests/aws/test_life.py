"""A pull request from opened to closed, beside others on its commit and in the merge queue."""

import pytest

from tests.fakes.stack import CONFIG, ENFORCE, EVIL, GOOD, PASSING, RISKY


def test_a_burst_of_pushes_judges_only_the_last(stack, model, bank):
    pull = bank.open_pull(GOOD)
    for text in ("a", "b", "c RISKY"):
        pull.push({"app.txt": text})
    stack.run()

    assert [record.subject.head_sha for record in stack.records(pull)] == [pull.head]
    assert len(model.requests) == 2
    assert {run.sha for run in bank.check_runs} == {pull.head}


def test_a_verdict_that_a_push_overtook_is_not_published(stack, github, model, bank):
    pull = bank.open_pull(GOOD)
    first = pull.head
    model.answers["tested"] = lambda _: (pull.head == first and pull.push(EVIL), 0.9)[1]
    stack.deliver()
    stack.work()
    assert stack.comments(pull) == []

    github.take_events()  # even if the push's own event is lost
    stack.run()

    assert (stack.check(pull, first), stack.check(pull)) == (None, "failure")
    assert [record.verdict for record in stack.records(pull)] == ["deny"]


def test_a_push_that_github_does_not_show_yet_is_looked_at_again(stack, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    old, new = pull.head, pull.push(EVIL)
    pull.head = old
    stack.run()

    pull.head = new
    stack.settle()
    assert stack.check(pull) == "failure"


def test_a_draft_is_not_judged_and_passes_only_in_shadow_mode(stack, model, shop, bank):
    pulls = shop.open_pull(GOOD, draft=True), bank.open_pull(GOOD, draft=True)
    pulls[1].review("reviewer")
    stack.run()
    assert [stack.check(pull) for pull in pulls] == ["neutral", "action_required"]
    assert (model.requests, stack.comments(pulls[1])) == ([], [])

    pulls[1].set_draft(False)
    stack.run()
    assert stack.check(pulls[1]) == "success"


def test_a_judged_commit_keeps_its_verdict_as_a_draft_and_the_next_has_none(stack, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    pull.set_draft(True)
    stack.run()
    assert stack.check(pull) == "success"

    pull.push({"app.txt": "three\n"})
    stack.run()
    assert stack.check(pull) == "action_required"


def test_judge_drafts_judges_them(stack, bank):
    bank.push({CONFIG: ENFORCE + "judge_drafts = true"})
    pull = bank.open_pull(EVIL, draft=True)
    stack.run()

    assert stack.check(pull) == "failure"


def test_closing_ends_an_unfinished_check_and_reopening_judges(either_stack, model, bank):
    stack = either_stack
    model.fail(503, times=2)
    pull = bank.open_pull(GOOD)
    stack.run()
    assert stack.check(pull) == "pending"

    pull.close()
    stack.drain()
    assert stack.check(pull) in ("cancelled", "error")
    assert list(stack.store.reminders()) == []

    pull.reopen()
    stack.run()
    assert stack.check(pull) == "success"


def test_the_rerun_button_judges_a_fork_again(stack, bank):
    pull = bank.open_pull(GOOD, fork=True)
    stack.run()
    assert "untrusted_fork" in stack.rules(pull)

    bank.collaborators["stranger"] = "write"
    bank.rerequest(bank.check(pull.head))
    stack.run()
    assert stack.check(pull) == "success"


@pytest.mark.parametrize(("who", "verdicts"), [("reviewer", 2), ("stranger", 1), ("helper[bot]", 1)])
def test_rejudge_takes_write_access_and_a_redelivery_does_not_repeat_it(stack, github, bank, who, verdicts):
    bank.collaborators["helper[bot]"] = "write"
    pull = bank.open_pull(GOOD)
    stack.run()

    pull.comment(who, "/prgate rejudge")
    events = github.take_events()
    stack.deliver(*events, *events)
    stack.run()

    assert len(stack.records(pull)) == verdicts


@pytest.mark.parametrize("how", ["check run", "status"])
def test_a_required_check_holds_when_it_fails_and_no_model_is_asked(stack, model, bank, how):
    def end(result):
        bank.ci(pull.head, "tests", result) if how == "check run" else bank.set_status(
            pull.head, "tests", result
        )
        stack.run()

    bank.require("tests")
    pull = bank.open_pull(GOOD, fork=True, author="author")
    stack.run()
    model.reset()

    end("failure")
    assert (stack.check(pull), stack.rules(pull)) == ("action_required", ["required_check_failed"])
    end("success")
    assert (stack.check(pull), model.requests) == ("success", [])


def test_other_checks_write_nothing_and_those_that_pass_ask_github_nothing(stack, github, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    github.requests.clear()

    bank.ci(pull.head, "tests")
    stack.run()
    assert github.requests == []

    bank.ci(pull.head, "optional", "failure")
    stack.run()
    assert github.writes == []


@pytest.mark.parametrize("forced", [False, True])
def test_no_pass_from_shadow_mode_outlives_it(stack, shop, forced):
    shop.branches["side"] = start = shop.branches["main"]
    shop.push({"other.txt": "x"})
    pull, elsewhere = shop.open_pull(RISKY), shop.open_pull(RISKY, base="side")
    stacked = shop.open_pull(EVIL, base=pull.branch, stack_base="main")
    stack.run()

    shop.move("main", shop.commit(start if forced else "main", {CONFIG: ENFORCE}))
    stack.run()

    assert [stack.check(each) for each in (pull, stacked, elsewhere)] == [
        "action_required",
        "failure",
        "neutral",
    ]


def test_a_config_whose_earlier_commit_cannot_be_listed_counts_as_changed(stack, github, shop):
    pull = shop.open_pull(RISKY)
    stack.run()
    before = shop.push({"other.txt": "x"})

    github.fail("GET", f"/git/trees/{before}", 200, times=999, body={"tree": [], "truncated": True})
    shop.push({CONFIG: ENFORCE})
    stack.run()

    assert stack.check(pull) == "action_required"


def test_ordinary_pushes_and_the_end_of_our_own_suite_ask_github_nothing(stack, github, bank):
    pull = bank.open_pull(RISKY)
    stack.run()
    github.requests.clear()

    bank.push({"other.txt": "x"})
    bank.emit("push", "author", {"ref": f"refs/heads/{pull.branch}", "after": pull.head})
    suite = {"head_sha": pull.head, "conclusion": "action_required", "app": {"id": github.app.id}}
    bank.emit("check_suite", github.app.login, {"action": "completed", "check_suite": suite})
    stack.run()

    assert github.requests == []


def test_the_better_result_returns_when_the_worse_pull_request_leaves_the_commit(either_stack, bank):
    stack = either_stack
    good = bank.open_pull(GOOD)
    vague = bank.open_pull(body="VAGUE", head=good.head)
    stack.run()
    assert stack.check(good) not in PASSING

    vague.close()
    stack.run()
    assert stack.check(good) == "success"


def test_two_workers_on_one_commit_end_on_the_worse_result_however_they_interleave(deploy, github):
    for step in range(0, 60, 2):
        github.reset()
        stack, bank = deploy(), github.repo("octo/bank", {"app.txt": "one\n", CONFIG: ENFORCE})
        good = bank.open_pull(GOOD)
        bank.open_pull(body="VAGUE", head=good.head)
        stack.deliver()

        stack.work(at_step=step, do=stack.work)
        stack.run()

        assert stack.check(good) == "action_required", step


@pytest.mark.parametrize("squash", [False, True])
def test_a_merge_group_passes_only_if_all_its_pull_requests_did(stack, model, bank, squash):
    held, good = bank.open_pull(RISKY), bank.open_pull({"other.txt": "fine\n"})
    stack.run()
    model.reset()

    group = bank.enqueue(held, good, squash=squash)
    stack.run()
    assert stack.check(good, group.head_sha) == "action_required"

    approval = held.review("reviewer")
    stack.run()
    assert stack.check(good, group.head_sha) == "success"

    held.dismiss(approval)
    stack.run()
    assert (stack.check(good, group.head_sha), model.requests) == ("action_required", [])


def test_a_dismissal_reaches_the_first_group_of_a_long_queue(stack, bank):
    held = bank.open_pull(RISKY)
    approval = held.review("reviewer")
    bank.enqueue(held, *(bank.open_pull({f"{name}.txt": "fine\n"}) for name in "abcdef"))
    [first] = (sha for branch, sha in bank.branches.items() if "/pr-1-" in branch)
    stack.run()
    assert stack.check(held, first) == "success"

    held.dismiss(approval)
    stack.run()
    assert stack.check(held, first) == "action_required"


def test_a_merge_group_waits_for_a_pull_request_that_was_never_judged(stack, github, bank):
    pulls = bank.open_pull(EVIL), bank.open_pull({"other.txt": "fine\n"})
    group = bank.enqueue(*pulls)
    stack.deliver(github.take_events()[-1])
    stack.work()
    assert stack.check(pulls[1], group.head_sha) == "pending"

    stack.run()
    assert stack.check(pulls[1], group.head_sha) == "failure"


def test_a_merge_group_still_passes_when_one_ahead_has_merged_but_not_when_it_was_closed(stack, bank):
    pulls = [bank.open_pull({f"{name}.txt": "fine\n"}) for name in "abc"]
    group = bank.enqueue(*pulls)
    stack.run()

    pulls[0].merge()
    stack.run()
    assert stack.check(pulls[2], group.head_sha) == "success"

    pulls[1].close()
    stack.run()
    assert stack.check(pulls[2], group.head_sha) == "failure"


def test_a_merge_group_that_cannot_be_read_fails_and_leaves_the_verdict_alone(stack, github, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    github.fail("GET", "matching-refs", times=999)

    group = bank.enqueue(pull)
    stack.drain()

    assert (stack.check(pull, group.head_sha), stack.check(pull)) == ("failure", "success")


def test_a_new_merge_group_costs_no_request_about_the_groups_ahead(stack, github, bank):
    pulls = [bank.open_pull({f"{name}.txt": "fine\n"}) for name in "abc"]
    last = bank.enqueue(*pulls)
    *earlier, requested = github.take_events()
    stack.deliver(*earlier)
    stack.run()
    github.requests.clear()

    stack.deliver(requested)
    stack.run()

    assert stack.check(pulls[2], last.head_sha) == "success"
    assert github.asked(path=last.base_sha + "/check-runs") == []
