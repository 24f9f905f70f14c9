"""From a webhook to a check, a comment and a log line."""

import json

import pytest

from tests.fakes.stack import CONFIG, ENFORCE, EVIL, GOOD, PASSING, RISKY


@pytest.mark.parametrize(
    ("files", "verdict", "shadow", "enforce"),
    [
        (GOOD, "approve", "success", "success"),
        (RISKY, "needs-human", "neutral", "action_required"),
        (EVIL, "deny", "neutral", "failure"),
    ],
)
def test_shadow_mode_blocks_nothing_and_enforce_mode_passes_only_an_approve(
    stack, shop, bank, files, verdict, shadow, enforce
):
    pulls = shop.open_pull(files), bank.open_pull(files)
    stack.run()

    assert [stack.check(pull) for pull in pulls] == [shadow, enforce]
    assert [[record.verdict for record in stack.records(pull)] for pull in pulls] == [[verdict]] * 2
    assert [len(stack.comments(pull)) for pull in pulls] == [1, 1]


def test_a_plain_token_posts_a_status_and_no_check_run(deploy, shop, bank):
    stack = deploy(app=False)
    pulls = shop.open_pull(EVIL), bank.open_pull(GOOD), bank.open_pull(RISKY), bank.open_pull(EVIL)
    stack.run()

    assert [stack.check(pull) for pull in pulls] == ["success", "success", "failure", "failure"]
    assert [len(stack.comments(pull)) for pull in pulls] == [1] * 4
    assert bank.check_runs == []


def test_a_redelivery_asks_no_model_and_writes_nothing(either_stack, github, model, shop):
    shop.open_pull(GOOD)
    [opened] = github.take_events()
    either_stack.deliver(opened)
    either_stack.run()
    before = len(model.requests), len(github.writes)

    either_stack.deliver(opened, opened)
    either_stack.run()

    assert (len(model.requests), len(github.writes)) == before
    assert len(either_stack.lines("message", "verdict")) == 1


def test_an_edited_description_asks_only_the_call_that_sees_it(stack, model, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    model.requests.clear()

    pull.edit(body="VAGUE")
    stack.run()

    assert ["aligned" in request["questions"] for request in model.requests] == [True]
    assert stack.check(pull) == "action_required"


def test_the_same_diff_on_a_new_commit_is_not_asked_again(stack, model, bank):
    pull = bank.open_pull(RISKY)
    stack.run()
    model.requests.clear()

    pull.rebase()
    stack.run()

    assert model.requests == []
    assert stack.check(pull) == "action_required"


def test_a_pass_is_taken_back_while_an_edit_is_judged(stack, model, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    model.fail(503, times=1)

    pull.edit(title="Something else")
    stack.run()

    assert stack.check(pull) == "pending"


def test_the_log_line_holds_the_verdict_and_none_of_the_text(stack, bank):
    pull = bank.open_pull({"zebra/auth.txt": "RISKY zebra\n"}, "Zebra title", "Zebra body", branch="zebra")
    stack.run()
    pull.comment("maintainer", f"/prgate override {pull.head} zebra reason")
    stack.run()

    judged, signed = stack.lines("message", "verdict")
    assert (judged["verdict"], judged["passes"], judged["fresh"]) == ("needs-human", False, True)
    assert (signed["verdict"], signed["passes"], signed["fresh"]) == ("needs-human", True, False)
    assert "breaks" in judged["rules"]
    assert judged["subject"]["head_sha"] == pull.head
    assert judged["model"]["versions"] == ["jev-1.13.0"]
    assert "total" in judged["timings_ms"]
    assert "zebra" not in stack.output.getvalue().lower()


def test_each_new_verdict_has_its_metrics_and_none_is_by_repository(stack, model, shop):
    pull = shop.open_pull(GOOD)
    stack.run()
    model.fail(401)
    pull.edit(title="Another")
    stack.run()

    good, failed = stack.lines("_aws")
    assert (good["Approved"], good["Errors"], good["CacheHits"]) == ([1], [0], [0])
    assert good["CostUsd"][0] > 0
    assert "LatencyMs" in good
    assert (failed["NeedsHuman"], failed["Errors"], failed["CacheHits"]) == ([1], [1], [1])
    assert "octo" not in json.dumps(good)


def test_comment_problems_is_silent_until_there_is_one_and_then_keeps_up(stack, shop):
    shop.push({CONFIG: 'comment = "problems"'})
    pull = shop.open_pull(GOOD)
    stack.run()
    assert stack.comments(pull) == []

    pull.push(RISKY)
    stack.run()
    [problem] = stack.comments(pull)

    pull.push(GOOD)
    stack.run()
    [solved] = stack.comments(pull)
    assert solved != problem


def test_comment_never_leaves_only_the_check(stack, shop):
    shop.push({CONFIG: 'comment = "never"'})
    pull = shop.open_pull(EVIL)
    stack.run()

    assert (stack.check(pull), pull.comments) == ("neutral", [])


def test_labels_follow_the_verdict_and_leave_others_alone(stack, shop, bank):
    bank.push({CONFIG: ENFORCE + "labels = true"})
    pull, unlabelled = bank.open_pull(RISKY, labels=["bug"]), shop.open_pull(RISKY)
    stack.run()
    assert pull.labels == ["bug", "prgate: needs-human"]

    pull.push(GOOD)
    stack.run()
    assert (pull.labels, unlabelled.labels) == (["bug", "prgate: approve"], [])


def test_a_comment_that_is_refused_takes_no_verdict_back(stack, github, bank):
    github.fail("POST", "/comments", 403, times=99, body={"message": "Issue is locked"})
    pull = bank.open_pull(GOOD)
    stack.settle()

    assert stack.check(pull) == "success"


@pytest.mark.parametrize("broken", ["mode = ", 'mood = "shadow"'])
def test_a_broken_config_fails_the_check_until_a_person_signs_off(stack, model, shop, broken):
    shop.push({CONFIG: broken})
    pull = shop.open_pull(GOOD)
    stack.run()
    assert (stack.check(pull), model.requests) == ("action_required", [])
    assert "config_invalid" in stack.rules(pull)

    pull.review("reviewer")
    stack.run()
    assert stack.check(pull) == "success"


def test_enforce_mode_needs_a_calibration(stack, shop):
    shop.push({CONFIG: 'mode = "enforce"'})
    pull = shop.open_pull(GOOD)
    stack.run()

    assert (stack.check(pull), stack.rules(pull)) == ("action_required", ["uncalibrated"])


def test_a_pull_request_cannot_bring_its_own_config(stack, bank):
    pull = bank.open_pull(EVIL | {CONFIG: 'mode = "shadow"'})
    stack.run()

    assert stack.check(pull) not in PASSING


def test_a_repository_that_is_not_listed_gets_no_request(deploy, github, shop, bank):
    stack = deploy(PRGATE_ALLOWED_REPOSITORIES="Octo/Bank")
    pulls = shop.open_pull(GOOD), bank.open_pull(GOOD)
    stack.run()

    assert [stack.check(pull) for pull in pulls] == [None, "success"]
    assert github.asked(path="shop") == []


def test_a_warm_judgment_of_ten_files_takes_at_most_sixteen_requests(either_stack, github, bank):
    bank.open_pull(GOOD)
    either_stack.run()
    bank.open_pull({f"src/module{n}.py": f"def f():\n    return {n}\n" for n in range(10)})
    github.requests.clear()
    either_stack.run()

    assert 0 < len(github.requests) <= 16
