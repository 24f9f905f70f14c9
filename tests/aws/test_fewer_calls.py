"""What the stack leaves out to stay within GitHub's limits, and that no verdict suffers for it."""

import math
import time

import pytest

from prgate.aws import judgment
from prgate.domain.errors import PrgateError
from tests.fakes.stack import GOOD


def test_a_commit_takes_one_job_and_two_writes_however_many_other_checks_pass(stack, github, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    for name in "abc":
        bank.ci(pull.head, name), bank.set_status(pull.head, name, "success")
    stack.run()

    assert (stack.check(pull), next(stack.sqs.ids), len(github.writes)) == ("success", 1, 2)
    assert github.asked("GET", "/(check-runs|status|comments|branches/main)$") == []


@pytest.mark.parametrize("its_event_is_lost", [False, True])
def test_a_check_that_fails_and_then_passes_lifts_its_hold(stack, github, bank, its_event_is_lost):
    bank.require("tests")
    pull = bank.open_pull(GOOD)
    stack.run()
    bank.ci(pull.head, "tests", "failure")
    if its_event_is_lost:
        github.take_events(), pull.emit("reopened")
    stack.run()
    assert stack.check(pull) == "action_required"

    bank.ci(pull.head, "tests")
    stack.run()
    assert stack.check(pull) == "success"


def test_a_check_that_fails_between_the_first_read_and_the_claim_is_seen(stack, bank, monkeypatch):
    from prgate.aws.check_state import CheckState

    bank.require("tests")
    pull, enter = bank.open_pull(GOOD), CheckState.enter

    def fail_first(self):
        monkeypatch.undo()
        bank.ci(pull.head, "tests", "failure")
        stack.run()  # its job finds no pull request on the commit
        return enter(self)

    with monkeypatch.context() as monkeypatch:
        monkeypatch.setattr(CheckState, "enter", fail_first)
        stack.run()

    assert stack.check(pull) == "action_required"


def test_the_webhook_enqueues_a_passed_check_if_the_table_cannot_be_read(stack, bank):
    def fail():
        raise PrgateError("DynamoDB failed", transient=True)

    pull = bank.open_pull(GOOD)
    stack.run()
    bank.ci(pull.head, "tests")
    stack.table.step = fail
    stack.deliver()

    assert len(stack.sqs.queues["jobs"]) == 1


@pytest.mark.parametrize("trouble", ["no GraphQL", "an error", "a second page"])
def test_rest_finds_the_failed_check_and_the_comment_when_the_one_query_cannot(stack, github, bank, trouble):
    bank.require("tests")
    pull = bank.open_pull(GOOD)
    for name in "ab":
        bank.ci(pull.head, name), pull.comment("reviewer", name)
    stack.run()
    bank.ci(pull.head, "tests", "failure")
    github.take_events()
    if trouble == "an error":
        github.fail("POST", "/graphql", times=math.inf)
    github.graphql, github.limits.page = trouble != "no GraphQL", 2 if trouble == "a second page" else 100

    pull.emit("reopened")
    stack.run()

    assert (stack.check(pull), len(stack.comments(pull))) == ("action_required", 1)


def test_an_approval_of_an_approve_asks_github_nothing_and_counts_if_a_hold_follows(stack, github, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    github.requests.clear()
    pull.review("reviewer")
    stack.run()
    assert github.requests == []

    pull.edit(body="VAGUE")
    stack.run()
    assert (stack.check(pull), stack.records(pull)[-1].verdict) == ("success", "needs-human")


@pytest.mark.parametrize("cause", ["it is slow", "the commit has a pass"])
def test_a_first_judgment_shows_as_pending_if(either_stack, model, bank, monkeypatch, cause):
    pull, seen = bank.open_pull(GOOD), []
    if cause == "it is slow":
        monkeypatch.setattr(judgment, "PENDING_AFTER_SECONDS", 0.01)
    else:
        either_stack.run(), pull.close(), either_stack.run()
        pull = bank.open_pull(head=pull.head, title="Another")

    def wait_for_pending(_):
        deadline = time.monotonic() + 5
        while either_stack.check(pull) != "pending" and time.monotonic() < deadline:
            time.sleep(0.01)
        seen.append(either_stack.check(pull))
        return 0.97

    model.answers["aligned"] = wait_for_pending
    either_stack.run()

    assert (seen[0], either_stack.check(pull)) == ("pending", "success")
