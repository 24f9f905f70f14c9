"""Never pending, never lost."""

import math
from dataclasses import replace

import pytest

from tests.fakes.stack import CONFIG, ENFORCE, EVIL, GOOD, RISKY, WEBHOOK_URL


def delays(stack):
    return [line["delay_seconds"] for line in stack.lines("message", "retry")]


def test_a_provider_that_fails_twice_and_recovers_gives_the_real_verdict(stack, model, bank):
    model.fail(503, times=2, asks="malicious")
    pull = bank.open_pull(GOOD)
    stack.drain()

    assert [record.verdict for record in stack.records(pull)] == ["approve"]
    assert (stack.check(pull), delays(stack)) == ("success", [15, 45])
    assert len(model.asked("aligned")) == 1


def test_a_provider_that_stays_down_gives_needs_human_in_time_and_the_real_verdict_once_back(
    stack, model, bank
):
    model.fail(503)
    pull, started = bank.open_pull(GOOD), stack.clock()
    stack.drain()
    assert stack.clock() - started < 15 * 60
    assert (stack.check(pull), stack.sqs.queues["dead"]) == ("action_required", [])
    assert "HTTP 503" in stack.comments(pull)[0]

    stack.sweep()
    stack.run()
    assert (stack.check(pull), stack.sqs.queues["jobs"]) == ("action_required", [])

    model.faults.clear()
    stack.sweep()
    stack.run()
    assert (stack.check(pull), list(stack.store.reminders())) == ("success", [])


def test_retry_after_is_obeyed_in_the_queue(stack, model, bank):
    model.fail(429, times=1, headers={"retry-after": "200"})
    pull = bank.open_pull(GOOD)
    stack.drain()

    assert (stack.check(pull), delays(stack)) == ("success", [200])


def test_a_retry_after_past_the_quarter_hour_ends_the_check_and_is_still_obeyed(stack, model, bank):
    model.fail(429, times=1, headers={"retry-after": "3600"})
    pull = bank.open_pull(GOOD)
    stack.run()
    assert stack.check(pull) == "action_required"

    stack.skip(3500)
    assert stack.sweep()["reminders"] == 0
    stack.settle()
    assert stack.check(pull) == "success"


def test_a_final_error_gives_needs_human_at_once_and_is_not_tried_again(stack, model, bank):
    model.fail(402)
    pull = bank.open_pull(GOOD)
    stack.run()

    assert (stack.check(pull), delays(stack), list(stack.store.reminders())) == ("action_required", [], [])
    assert "out of credit" in stack.comments(pull)[0]


def test_a_sign_off_during_an_outage_asks_no_model(stack, model, bank):
    model.fail(503)
    pull = bank.open_pull(GOOD)
    stack.drain()
    model.requests.clear()

    pull.review("reviewer")
    stack.run()

    assert (stack.check(pull), model.requests) == ("success", [])


def test_an_outage_cannot_soften_a_deny_and_a_whole_judgment_replaces_it(deploy, model, bank):
    stack = deploy(PRGATE_MODEL="jev-latest")  # an alias, which no stored reply stands in for
    pull = bank.open_pull(EVIL)
    pull.review("reviewer")
    stack.run()
    model.fail(503)

    pull.edit(title="Harmless")
    stack.drain()
    assert (stack.check(pull), stack.records(pull)[-1].standing_deny) == ("failure", ("malicious",))

    pull.close()
    again = bank.open_pull(head=pull.head)
    again.review("reviewer")
    stack.drain()
    assert stack.check(again) == "failure"

    model.reset()
    stack.settle()
    assert stack.check(again) == "success"


def test_a_deny_that_one_try_reached_stands_when_the_later_ones_get_no_answer(deploy, model, bank):
    stack, pull = deploy(PRGATE_MODEL="jev-latest"), bank.open_pull(EVIL)
    model.fail(503, asks="aligned")
    stack.run()
    model.fail(503)
    stack.drain()

    assert stack.check(pull) == "failure"


def test_a_deny_stands_while_there_is_no_model_to_ask(deploy, model, bank):
    stack, pull = deploy(), bank.open_pull(EVIL)
    pull.review("reviewer")
    stack.run()
    stack.handlers.worker.worker.environ.clear()
    stack.secrets = replace(stack.secrets, model_key="")
    stack.skip(60)

    pull.edit(title="Harmless")
    stack.drain()

    assert (stack.check(pull), "no_model" in stack.rules(pull)) == ("failure", True)


@pytest.mark.parametrize("secondary", [False, True])
def test_githubs_rate_limit_is_waited_out_in_the_queue(stack, github, bank, secondary):
    github.rate_limit("GET", "/compare/", seconds=3000, secondary=secondary)
    pull = bank.open_pull(GOOD)
    stack.drain()

    assert [record.verdict for record in stack.records(pull)] == ["approve"]
    assert delays(stack) == [pytest.approx(3000, abs=60)]


@pytest.mark.parametrize("path", ["/comments", "/check-runs"])
def test_a_write_that_failed_but_landed_is_not_repeated(stack, github, bank, path):
    github.fail("POST", path, landed=True)
    pull = bank.open_pull(GOOD)
    stack.drain()

    assert (len(stack.comments(pull)), [run.conclusion for run in bank.check_runs]) == (1, ["success"])


def test_a_change_that_github_will_not_give_is_needs_human_until_it_does(stack, github, shop, bank):
    github.fail("GET", "/compare/", times=math.inf)
    pulls = shop.open_pull(GOOD), bank.open_pull(GOOD)
    stack.drain()
    assert [stack.check(pull) for pull in pulls] == ["neutral", "action_required"]
    assert stack.rules(pulls[1]) == ["github_error"]

    github.faults.clear()
    stack.settle()
    assert [stack.check(pull) for pull in pulls] == ["success", "success"]


@pytest.mark.parametrize("status", [404, 502])
def test_a_config_that_cannot_be_read_fails_the_check_even_in_shadow_mode(stack, github, shop, status):
    github.fail("GET", "/git/trees/", status, times=math.inf)
    pull = shop.open_pull(GOOD)
    stack.drain()

    assert stack.check(pull) == "action_required"


def test_no_event_is_lost_while_github_is_down_for_hours(stack, github, bank):
    pull = bank.open_pull(RISKY)
    pull.review("reviewer")
    github.fail(times=math.inf)
    for _ in range(4):
        stack.drain()
        assert stack.sweep()["dead_letters"] == 2

    github.faults.clear()
    stack.settle()

    assert (stack.check(pull), stack.rules(pull)) == ("success", ["breaks"])


def test_a_long_outage_does_not_let_an_approval_pass_a_draft_that_was_never_judged(stack, github, bank):
    pull = bank.open_pull(EVIL, draft=True)
    pull.review("reviewer")
    github.fail(times=math.inf)
    for _ in range(2):
        stack.drain()
        stack.sweep()

    github.faults.clear()
    stack.settle()

    assert stack.check(pull) == "action_required"


@pytest.mark.parametrize(("config", "conclusion"), [("", "neutral"), ("judge_drafts = true", "success")])
def test_a_draft_whose_config_could_not_be_read_is_looked_at_again(stack, github, shop, config, conclusion):
    shop.push({CONFIG: config})
    github.take_events()
    github.fail("GET", "/git/trees/", times=math.inf)
    pull = shop.open_pull(GOOD, draft=True)
    stack.drain()
    assert stack.check(pull) == "action_required"

    github.faults.clear()
    stack.settle()
    assert stack.check(pull) == conclusion


def test_a_job_that_always_kills_the_worker_ends_as_a_failed_check_and_the_next_push_is_judged(
    stack, model, bank
):
    pull = bank.open_pull(GOOD)
    model.answers["tested"] = lambda _: stack.kill() or 0.9
    stack.drain()
    assert stack.check(pull) in (None, "pending")

    stack.settle()
    assert (stack.check(pull), stack.rules(pull)) == ("action_required", ["internal_error"])
    assert "crash" in bank.check(pull.head).summary
    assert [line["DeadLetters"] for line in stack.lines("DeadLetters")] == [[1]]

    del model.answers["tested"]
    pull.push({"app.txt": "three\n"})
    stack.run()
    assert stack.check(pull) == "success"


def test_the_jobs_behind_one_that_kills_the_worker_end_its_check_and_do_not_die_in_turn(stack, model, bank):
    pull = bank.open_pull(GOOD)
    model.answers["tested"] = lambda _: stack.kill() or 0.9
    stack.run()
    for name in "abc":
        bank.ci(pull.head, name)
        pull.emit("reopened")
    stack.drain()

    assert (stack.check(pull), len(stack.sqs.queues["dead"])) == ("action_required", 1)
    assert "the worker stopped on every try" in bank.check(pull.head).summary


def test_a_dead_letter_that_finds_a_new_head_does_not_keep_it_from_being_judged(stack, github, model, bank):
    pull = bank.open_pull(GOOD)
    model.answers["tested"] = lambda _: stack.kill() or 0.9
    stack.drain()
    del model.answers["tested"]

    stack.sweep()
    pull.push({"app.txt": "three\n"})
    stack.run()

    assert stack.check(pull) == "success"


def test_a_stored_verdict_that_no_longer_loads_is_judged_anew(stack, bank):
    pull = bank.open_pull(RISKY)
    stack.run()
    [(key, _)] = stack.table.query("verdicts#octo/bank")
    stack.table.put("verdicts#octo/bank", key, '{"at": 0, "record": {}}', 1)

    pull.push(GOOD)
    stack.drain()

    assert stack.check(pull) == "success"


def test_a_check_whose_job_has_vanished_is_ended_by_the_sweeper(stack, github, model, bank):
    model.fail(503)
    pull = bank.open_pull(GOOD)
    stack.run()
    stack.sqs.queues["jobs"].clear()
    writes = len(github.writes)

    assert stack.sweep()["reminders"] == 0
    stack.skip(21 * 60)
    assert stack.sweep()["reminders"] == 1
    assert len(github.writes) == writes  # the sweeper itself never publishes
    stack.run()

    assert stack.check(pull) == "action_required"


@pytest.mark.slow
def test_a_worker_killed_before_any_step_leaves_work_that_the_next_finishes(deploy, github):
    for step in range(200):
        github.reset()
        stack, bank = deploy(), github.repo("octo/bank", {"app.txt": "one\n", CONFIG: ENFORCE})
        pull = bank.open_pull(RISKY)
        stack.deliver()
        stack.work(at_step=step)
        if not stack.sqs.queues["jobs"]:
            break
        stack.settle()

        assert [run.conclusion for run in bank.check_runs] == ["action_required"], step
        assert (len(stack.comments(pull)), stack.rules(pull)) == (1, ["breaks"]), step
    assert 20 < step < 199


def test_a_pull_request_that_is_gone_is_dropped_without_a_dead_letter(stack, bank):
    bank.open_pull(GOOD)
    bank.pulls.clear()
    stack.drain()

    assert stack.sqs.queues == {"jobs": [], "dead": []}


@pytest.mark.parametrize("gone", ["deleted", "uninstalled"])
def test_the_jobs_of_a_repository_that_is_gone_are_dropped_without_a_dead_letter(stack, github, bank, gone):
    bank.open_pull(GOOD)
    stack.deliver()
    if gone == "deleted":
        github.repos.clear()
    else:
        github.app.installed_on = set()
    stack.drain()

    assert stack.sqs.queues == {"jobs": [], "dead": []}
    stack.skip(3600)
    assert stack.sweep()["dead_letters"] == 0


def test_failed_deliveries_are_asked_for_again_until_they_get_through(stack, github, bank):
    pulls = bank.open_pull(GOOD), bank.open_pull(RISKY), bank.open_pull(EVIL)
    timed_out, refused, fine = github.take_events()
    github.log_delivery(timed_out, 0)
    github.log_delivery(refused, 503)
    stack.deliver(fine)

    stack.skip(300)
    assert stack.sweep()["redeliveries"] == 2
    stack.run()
    stack.skip(300)

    assert stack.sweep()["redeliveries"] == 0
    assert [stack.check(pull) for pull in pulls] == ["success", "action_required", "failure"]


def test_a_delivery_that_always_fails_is_given_up(stack, github, bank):
    bank.open_pull(GOOD)
    asked = 0
    while events := github.take_events():
        github.log_delivery(events[0], 413)
        stack.skip(300)
        asked += stack.sweep()["redeliveries"]

    assert asked == 36


def test_the_plain_webhooks_that_setup_made_are_asked_for_again_too(deploy, github, shop, bank):
    stack = deploy(app=False)
    stack.secrets = replace(stack.secrets, webhook_repositories="octo/deleted octo/shop octo/bank")
    shop.hooks.append({"id": 1, "config": {"url": "https://another.example.com"}})
    bank.hooks.append({"id": 2, "config": {"url": WEBHOOK_URL}})
    pull = bank.open_pull(GOOD)
    github.log_delivery(github.take_events()[0], 503)

    assert stack.sweep()["redeliveries"] == 1
    stack.run()

    assert stack.check(pull) == "success"
    assert github.asked(path="/hooks/1/") == []


def test_a_slow_list_of_deliveries_is_cut_short_so_that_the_sweep_ends(stack, github, bank):
    for text in "abcde":
        bank.open_pull({"app.txt": text})
        github.log_delivery(github.take_events()[0], 503)
    github.limits.page = 1
    github.on_request = lambda request: stack.skip(50 * (request.method == "GET"))

    assert stack.sweep()["redeliveries"] == 2


def test_webhooks_that_were_made_by_hand_are_swept_without_asking_github(deploy, github):
    assert deploy(app=False).sweep() == {"dead_letters": 0, "reminders": 0, "redeliveries": 0}
    assert github.requests == []


def test_a_message_that_is_no_job_becomes_a_dead_letter_and_goes_no_further(stack):
    stack.sqs.send_message("jobs", '{"format": 2}', "group", "1")
    stack.settle()

    assert len(stack.lines("DeadLetters")) == 1


def test_keys_that_rotate_under_a_warm_worker_lose_no_verdict(deploy, github, model, bank):
    stack = deploy(app=False)
    bank.open_pull(RISKY)
    stack.run()

    stack.skip(5)
    del github.tokens[stack.secrets.github_token]
    stack.secrets = replace(stack.secrets, github_token=github.user_token("maintainer"))
    first = bank.open_pull(GOOD)
    stack.drain()

    stack.skip(5)
    model.key = "rotated"
    stack.secrets = replace(stack.secrets, model_key=model.key)
    second = bank.open_pull({"app.txt": "three\n"})
    stack.drain()

    assert [[record.verdict for record in stack.records(pull)] for pull in (first, second)] == [
        ["approve"]
    ] * 2


def test_a_spent_budget_holds_without_a_call_and_is_tried_again_the_next_day(deploy, model, bank):
    stack = deploy(PRGATE_FORK_SHARE="0")
    stack.skip(86_400 - stack.clock() % 86_400 + 3600)
    fork, own = bank.open_pull(EVIL, fork=True), bank.open_pull(GOOD)
    stack.run()

    assert (stack.check(fork), stack.check(own), len(model.requests)) == ("action_required", "success", 2)
    assert "budget" in stack.rules(fork)
    assert [reminder.due - stack.clock() for _, reminder in stack.store.reminders()] == [23 * 3600]
