import pytest

from tests.fakes.stack import CONFIG, ENFORCE, EVIL, RISKY


@pytest.fixture
def held(stack, bank):
    pull = bank.open_pull(RISKY)
    stack.run()
    return pull


@pytest.fixture
def denied(stack, bank):
    pull = bank.open_pull(EVIL)
    stack.run()
    return pull


def test_an_approval_passes_a_fork_with_no_model_call_and_is_named(either_stack, model, bank):
    stack = either_stack
    pull = bank.open_pull(RISKY, fork=True)
    stack.run()
    model.requests.clear()

    pull.review("reviewer")
    stack.run()

    record = stack.records(pull)[-1]
    assert (stack.check(pull), model.requests) == ("success", [])
    assert (record.verdict, [each.by for each in record.signoffs]) == ("needs-human", ["reviewer"])
    assert "reviewer" in stack.comments(pull)[0]


@pytest.mark.parametrize("who", ["author", "stranger", "triager", "helper[bot]"])
def test_an_approval_by_the_author_a_reader_or_a_bot_does_not_count(stack, bank, held, who):
    bank.collaborators |= {"triager": "triage", "helper[bot]": "admin"}
    held.review(who)
    stack.run()

    assert stack.check(held) == "action_required"


@pytest.mark.parametrize("order", [1, -1])
def test_whoever_pushed_the_commit_cannot_approve_it_whichever_event_comes_first(stack, github, held, order):
    held.push({"more.txt": "x"}, by="reviewer")
    held.review("reviewer")
    stack.deliver(*github.take_events()[::order])
    stack.run()

    assert stack.check(held) == "action_required"


@pytest.mark.parametrize("order", [1, -1])
def test_whoever_pushed_the_branch_before_it_was_opened_cannot_approve_it(stack, github, bank, order):
    bank.push(RISKY, branch="topic", by="reviewer")
    pull = bank.open_pull(head="topic")
    pull.review("reviewer")
    for event in github.take_events()[::order]:
        stack.deliver(event)
        stack.run()

    assert stack.check(pull) == "action_required"


VOIDING = {
    "a push": lambda pull, review: pull.push({"more.txt": "x"}),
    "a dismissal": lambda pull, review: pull.dismiss(review),
    "their own request for changes": lambda pull, review: pull.review("reviewer", "CHANGES_REQUESTED"),
    "another's request for changes": lambda pull, review: pull.review("maintainer", "CHANGES_REQUESTED"),
    "another base": lambda pull, review: (pull.repo.push(branch="release"), pull.retarget("release")),
}


@pytest.mark.parametrize("what", VOIDING)
def test_an_approval_is_voided_and_a_redelivery_does_not_bring_it_back(stack, github, held, what):
    review = held.review("reviewer")
    [submitted] = github.take_events()
    stack.deliver(submitted)
    stack.run()
    assert stack.check(held) == "success"

    VOIDING[what](held, review)
    stack.run()
    stack.deliver(submitted)
    stack.run()

    assert stack.check(held) == "action_required"


def test_pushing_the_approved_commit_back_does_not_bring_the_approval_back(stack, held):
    approved = held.head
    held.review("reviewer")
    stack.run()
    held.push({"more.txt": "x"})
    stack.run()

    held.move_to(approved)
    stack.run()

    assert stack.check(held) == "action_required"


def test_a_comment_a_strangers_objection_and_an_earlier_one_leave_an_approval_standing(stack, held):
    held.review("maintainer", "CHANGES_REQUESTED")
    held.review("reviewer")
    held.review("reviewer", "COMMENTED")
    held.review("stranger", "CHANGES_REQUESTED")
    stack.run()

    assert stack.check(held) == "success"


def test_a_signed_check_stays_passed_all_through_another_judgment(stack, model, bank, held):
    held.review("reviewer")
    stack.run()
    signed = bank.check(held.head).id
    model.fail(503)

    held.edit(title="Another title")
    stack.run()
    assert stack.check(held) == "success"
    stack.drain()

    assert {run.conclusion for run in bank.check_runs if run.id >= signed} == {"success"}


def test_an_approval_does_not_lift_a_deny_and_an_admins_override_does(stack, denied):
    denied.review("maintainer")
    stack.run()
    assert stack.check(denied) == "failure"

    denied.comment("maintainer", f"/prgate override {denied.head[:7]} It is a test fixture\r\nThanks")
    stack.run()

    [signoff] = stack.records(denied)[-1].signoffs
    assert (stack.check(denied), signoff.by, signoff.reason) == (
        "success",
        "maintainer",
        "It is a test fixture",
    )
    assert "It is a test fixture" in stack.comments(denied)[0]


@pytest.mark.parametrize(
    ("who", "text", "told"),
    [
        ("reviewer", "/prgate override {head} Fine", "takes a repository admin"),
        ("maintainer", "/prgate override 0123456789 Fine", "must name the head"),
        ("maintainer", "/prgate override {head:.6} Fine", "must name the head"),
        ("maintainer", "/prgate override", "must name the head"),
        ("maintainer", "/prgate override {head}", "needs a reason"),
        ("stranger", "/prgate override {head} Fine", None),
        ("maintainer", "Try this:\n/prgate override {head} Fine", None),
        ("maintainer", "> /prgate override {head} Fine", None),
    ],
)
def test_an_override_that_does_not_count_tells_only_a_collaborator_why(stack, denied, who, text, told):
    [before] = stack.comments(denied)
    denied.comment(who, text.format(head=denied.head))
    stack.run()

    [after] = stack.comments(denied)
    assert stack.check(denied) == "failure"
    assert told in after if told else after == before


def test_a_command_that_is_edited_in_does_not_count(stack, denied):
    denied.edit_comment(
        denied.comment("maintainer", "Hm"), f"/prgate override {denied.head} Fine", by="author"
    )
    stack.run()

    assert stack.check(denied) == "failure"


@pytest.mark.parametrize("order", [1, -1])
def test_an_override_that_a_change_of_base_overtook_does_not_count(stack, github, bank, denied, order):
    bank.push(branch="release")
    denied.comment("maintainer", f"/prgate override {denied.head} Fine for main")
    stack.skip(5)
    denied.retarget("release")
    stack.deliver(*github.take_events()[::order])
    stack.run()
    assert stack.check(denied) == "failure"

    denied.comment("maintainer", f"/prgate override {denied.head} Fine here too")
    stack.run()
    assert stack.check(denied) == "success"


@pytest.mark.parametrize(
    ("setting", "author", "files", "conclusion"),
    [
        ("", "maintainer", RISKY, "action_required"),
        ("self_override = true", "maintainer", RISKY, "success"),
        ("self_override = true", "maintainer", EVIL, "success"),
        ("self_override = true", "author", RISKY, "success"),
        ("self_override = true", "author", EVIL, "failure"),
        ("self_override = true", "stranger", RISKY, "action_required"),
    ],
)
def test_signing_off_ones_own_work_takes_self_override(stack, bank, setting, author, files, conclusion):
    bank.push({CONFIG: ENFORCE + setting})
    pull = bank.open_pull(files, author=author)
    pull.comment(author, f"/prgate override {pull.head} I work alone")
    stack.run()

    assert stack.check(pull) == conclusion


def test_a_secret_in_an_overrides_reason_is_neither_stored_nor_shown(stack, denied):
    token = "ghp" + "_" + "Zq8Lw3Rt6Yb1Nc4Vd7Kf2Hg5Jm9Ps0AeUiOx"
    denied.comment("maintainer", f"/prgate override {denied.head} {token} was revoked")
    stack.run()

    assert stack.check(denied) == "success"
    assert token not in str(stack.table.partitions) + stack.comments(denied)[0]
