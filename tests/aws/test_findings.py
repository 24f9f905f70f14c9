"""The line reviewer's findings, on their lines and in the comment."""

import threading

import pytest

from tests.fakes.chat import claim

LINES = [f"total_{n} = price_{n} - tax_{n}" for n in range(7)]
FILES = {"till.py": "\n".join(LINES) + "\n"}


@pytest.fixture
def stack(deploy, chat):
    chat.findings = [claim("till.py", n + 1, line, f"Tax {n} is taken off.") for n, line in enumerate(LINES)]
    return deploy(**chat.env)


@pytest.fixture(autouse=True)
def every_finding_is_shown(shop, bank):
    for repo in (shop, bank):
        text = 'mode = "enforce"\nallow_uncalibrated = true\n' * (repo is bank)
        repo.push({".github/prgate.toml": text + "[reviewer]\nask_decision_model = false\n"})


def test_five_go_on_their_lines_as_one_review_and_all_are_in_the_comment(stack, github, bank):
    pull = bank.open_pull(FILES)
    stack.run()
    pull.comment("reviewer", "/prgate rejudge")
    stack.run()

    assert ([review.state for review in pull.reviews], len(pull.review_comments)) == (["COMMENTED"], 5)
    assert all(f"Tax {n} is" in stack.comments(pull)[0] for n in range(7))
    assert stack.check(pull) == "success"


def test_shadow_mode_opens_no_thread(stack, shop):
    pull = shop.open_pull(FILES)
    stack.run()

    assert pull.reviews == []
    assert "Tax 0 is" in stack.comments(pull)[0]


def test_none_is_posted_twice_across_pushes(stack, chat, bank):
    pull = bank.open_pull(FILES)
    stack.run()
    chat.findings = [each | {"start_line": n + 2, "end_line": n + 2} for n, each in enumerate(chat.findings)]
    pull.push({"till.py": "import os\n" + FILES["till.py"]})
    stack.run()

    bodies = [comment.body for comment in pull.review_comments]
    assert len(bodies) == len(set(bodies)) == 7


def test_a_review_that_failed_but_landed_is_not_posted_again(stack, github, bank):
    github.fail("POST", "/reviews", landed=True)
    pull = bank.open_pull(FILES)
    stack.drain()

    assert (len(pull.reviews), len(pull.review_comments)) == (1, 5)


def test_a_review_that_failed_is_posted_by_the_next_try_with_no_model_call(stack, github, chat, bank):
    github.fail("POST", "/reviews")
    pull = bank.open_pull(FILES)
    stack.drain()

    assert (len(pull.review_comments), len(chat.requests)) == (5, 1)


def test_an_anchor_that_github_refuses_loses_no_finding_and_no_verdict(stack, github, bank):
    github.fail("POST", "/reviews", 422, times=99, body={"errors": ["Line could not be resolved"]})
    pull = bank.open_pull(FILES)
    stack.settle()

    assert all(f"Tax {n} is" in stack.comments(pull)[0] for n in range(7))
    assert (stack.check(pull), len(stack.records(pull))) == ("success", 1)


def test_a_slow_reviewer_delays_the_check_and_not_the_comment(stack, github, chat, bank):
    commented, meanwhile, step = threading.Event(), [], github.on_request

    def on_request(request):
        step(request)
        if request.method == "POST" and request.path.endswith("/comments"):
            meanwhile.append((stack.check(pull) in (None, "pending"), b"still running" in request.raw))
            commented.set()

    github.on_request = on_request
    chat.reply = lambda _: commented.wait(20) and {"findings": chat.findings}
    pull = bank.open_pull(FILES)
    stack.run()

    [comment] = stack.comments(pull)
    assert meanwhile == [(True, True)]
    assert "still running" not in comment
    assert ("Tax 0 is" in comment, stack.check(pull)) == (True, "success")
