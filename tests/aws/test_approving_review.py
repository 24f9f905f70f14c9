import pytest

from tests.fakes.stack import CONFIG, ENFORCE, RISKY

REVIEW = "[approve]\nreview = true\n"
GOOD = {"app.txt": "good\n"}


@pytest.fixture
def bank(github):
    return github.repo("octo/bank", {"app.txt": "one\n", CONFIG: ENFORCE + REVIEW})


def states(pull):
    return [review.state for review in pull.reviews]


def test_an_approve_gets_one_review_on_its_commit_with_its_basis(either_stack, bank):
    pull = bank.open_pull(GOOD)
    either_stack.run()
    bank.ci(pull.head, "lint", "failure")
    either_stack.run()
    [review] = pull.reviews
    assert (review.state, review.commit_id) == ("APPROVED", pull.head)
    assert "Approved on the model" in review.body
    assert either_stack.records(pull)[-1].signoffs == ()


@pytest.mark.parametrize("config", [ENFORCE, REVIEW])
def test_there_is_no_review_unless_it_is_asked_for_and_enforced(stack, github, config):
    pull = github.repo("octo/shop", {"app.txt": "one\n", CONFIG: config}).open_pull(GOOD)
    stack.run()
    assert (stack.check(pull), pull.reviews) == ("success", [])


def test_a_person_who_signs_off_a_hold_brings_no_review_from_prgate(stack, bank):
    pull = bank.open_pull(RISKY)
    pull.review("reviewer")
    stack.run()
    assert (stack.check(pull), [review.user for review in pull.reviews]) == ("success", ["reviewer"])


@pytest.mark.parametrize("lag", [0, 50])
def test_a_new_verdict_on_the_same_commit_dismisses_it_and_it_never_counts_as_a_sign_off(
    either_stack, bank, lag
):
    pull = bank.open_pull(GOOD)
    bank.lag(lag, "reviews")
    either_stack.run()
    pull.edit(body="VAGUE")
    either_stack.run()
    assert (either_stack.check(pull) == "success", states(pull)) == (False, ["DISMISSED"])
    either_stack.skip(lag)
    pull.edit(body="")
    either_stack.settle()
    assert states(pull) == ["DISMISSED", "APPROVED"]


def test_a_push_dismisses_it_before_the_new_commit_has_a_verdict(stack, bank, model):
    pull = bank.open_pull(GOOD)
    stack.run()
    model.fail(503)
    pull.push({"app.txt": "fine\n"})
    stack.deliver()
    stack.work()
    assert (stack.check(pull), states(pull)) == ("pending", ["DISMISSED"])


def test_switching_it_off_dismisses_the_reviews_that_stand(stack, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    bank.push({CONFIG: ENFORCE})
    stack.run()
    assert states(pull) == ["DISMISSED"]


def test_a_review_that_a_person_dismissed_is_not_submitted_again(stack, bank):
    pull = bank.open_pull(GOOD)
    stack.run()
    pull.dismiss(pull.reviews[0])
    stack.settle()
    assert states(pull) == ["DISMISSED"]


def test_a_dismissal_that_github_refuses_fails_the_check_and_is_tried_again(stack, bank, github):
    pull = bank.open_pull(GOOD)
    stack.run()
    github.fail("PUT", "/dismissals", 403, times=99, body={"message": "Forbidden"})
    pull.push(RISKY)
    stack.run()
    assert (stack.check(pull), states(pull)) == ("action_required", ["APPROVED"])
    github.faults.clear()
    stack.skip(300)
    stack.sweep()
    stack.run()
    assert states(pull) == ["DISMISSED"]
