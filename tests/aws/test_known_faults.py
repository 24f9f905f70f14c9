"""Faults that other review bots have had, each by the report of it."""

import pytest

from tests.fakes.chat import claim
from tests.fakes.stack import CONFIG, ENFORCE, EVIL, GOOD, PASSING, RISKY


@pytest.mark.parametrize("order", [1, -1])
def test_two_pull_requests_on_one_commit_do_not_overwrite_each_other(either_stack, github, bank, order):
    """palantir/policy-bot#528"""
    good = bank.open_pull(GOOD)
    bank.open_pull(body="VAGUE", head=good.head)
    either_stack.deliver(*github.take_events()[::order])
    either_stack.run()

    assert either_stack.check(good) in ("action_required", "failure")


def test_a_pass_earned_against_a_lenient_base_does_not_count_after_retargeting(stack, bank):
    """palantir/policy-bot#57"""
    bank.push({CONFIG: 'mode = "shadow"'}, branch="lenient")
    pull = bank.open_pull(head=bank.commit("main", EVIL), base="lenient")
    stack.run()
    assert bank.check(pull.head, "prgate (lenient)").conclusion in PASSING

    pull.retarget("main")
    assert bank.check(pull.head, "prgate") is None
    stack.run()
    assert bank.check(pull.head, "prgate").conclusion == "failure"


def test_path_rules_see_a_renames_old_name(stack, bank):
    """palantir/policy-bot#225"""
    workflow = "on: push\njobs: {}\n"
    bank.push({".github/workflows/ci.yml": workflow})
    pull = bank.open_pull({".github/workflows/ci.yml": None, "notes/ci.txt": workflow})
    stack.run()

    assert [file.status for file in stack.records(pull)[-1].files] == ["renamed"]
    assert (stack.check(pull), "sensitive_path" in stack.rules(pull)) == ("action_required", True)


def test_an_approval_that_a_force_push_moves_to_the_new_head_does_not_count(stack, bank):
    """max-sixty/tend#884"""
    pull = bank.open_pull(RISKY)
    review = pull.review("reviewer")
    pull.rebase()
    stack.run()

    assert review.commit_id == pull.head
    assert stack.check(pull) == "action_required"


def test_a_pull_request_too_large_for_the_diff_media_type_gets_a_verdict(stack, github, bank):
    """reviewdog/reviewdog#1696"""
    pull = bank.open_pull({f"data/{n}.txt": f"{n}\n" * 4 for n in range(301)})
    stack.run()

    record = stack.records(pull)[-1]
    assert (len(record.files), record.failures, "too_large" in stack.rules(pull)) == (301, (), True)
    assert not any("diff" in request.headers["accept"] for request in github.requests)


def test_a_file_whose_patch_is_dropped_is_still_judged(stack, github, bank):
    """Aletheore/Aletheore#471"""
    github.limits.file_patch = 0
    pull = bank.open_pull(EVIL)
    stack.run()

    assert [file.get("patch") for file in pull.files()] == [None]
    assert stack.check(pull) == "failure"


def test_a_strangers_comment_with_the_marker_is_left_alone(either_stack, bank):
    """marocchino/sticky-pull-request-comment#332"""
    pull = bank.open_pull(GOOD)
    forged = pull.comment("stranger", "<!-- prgate -->\nMine")
    either_stack.run()

    assert (forged.body, len(either_stack.comments(pull))) == ("<!-- prgate -->\nMine", 1)


def test_the_comment_is_found_again_whatever_the_app_is_called_and_on_any_page(deploy, github, bank):
    """danger/danger-js#1347"""
    github.app.slug, github.limits.page = "our-own-gate", 2
    stack, pull = deploy(), bank.open_pull(GOOD)
    for text in "abcde":
        pull.comment("reviewer", text)
    stack.run()
    pull.push(RISKY)
    stack.run()

    [comment] = stack.comments(pull)
    assert "needs-human" in comment


@pytest.fixture
def wordy(stack, bank):
    """A verdict with more to say than GitHub takes, in characters of three bytes."""
    name = "/".join(["語" * 60] * 3)
    pull = bank.open_pull({f"{name}/{n}.py": f"# TODO {'語' * 150}\nbreakpoint()\n" for n in range(60)})
    stack.run()
    return stack, pull


def test_an_over_long_comment_is_cut_to_fit(wordy):
    """danger/danger#698"""
    stack, pull = wordy
    [comment] = stack.comments(pull)

    assert "left out for length" in comment
    assert len(comment.encode()) <= 60_000


def test_a_checks_output_is_cut_by_bytes(wordy):
    """SQLMesh/sqlmesh#1670"""
    _, pull = wordy
    summary = pull.repo.check(pull.head).summary

    assert "left out for length" in summary
    assert len(summary) * 1.5 < len(summary.encode()) <= 60_000


def test_an_anchor_outside_the_hunks_loses_no_other_finding(deploy, chat, bank):
    """PureWeen/PolyPilot#595"""
    old = "".join(f"line_{n} = {n}\n" for n in range(40))
    bank.push(
        {"till.py": old, CONFIG: ENFORCE + "[reviewer]\nask_decision_model = false\ncheck_quotes = false"}
    )
    chat.findings = [
        claim("till.py", 1, "line_0 = 0", "Far away."),
        claim("till.py", 41, "x = 1", "Close by."),
    ]
    stack, pull = deploy(**chat.env), bank.open_pull({"till.py": old + "x = 1\n"})
    stack.run()

    assert [(comment.line, "Close by" in comment.body) for comment in pull.review_comments] == [(41, True)]


def test_runs_do_not_pile_up_post_late_or_stay_pending(stack, github, model, bank):
    """ColeMurray/background-agents#1371"""
    pull = bank.open_pull(GOOD)
    model.fail(503, times=2)
    stack.run()
    for text in ("a", "b", "EVIL"):
        pull.push({"app.txt": text})
    stack.deliver(*github.take_events()[::-1])
    stack.work(), stack.skip(15), stack.work(at_step=20)
    stack.settle()

    assert [record.subject.head_sha for record in stack.records(pull)] == [pull.head]
    assert [run.conclusion for run in bank.check_runs] == ["cancelled", "failure"]


def test_a_merge_group_gets_its_check(stack, shop, bank):
    """cla-assistant/cla-assistant#972"""
    groups = {repo: repo.enqueue(repo.open_pull(files)) for repo, files in ((shop, EVIL), (bank, GOOD))}
    stack.run()

    assert [repo.check(group.head_sha).conclusion for repo, group in groups.items()] == ["neutral", "success"]


@pytest.mark.parametrize(
    ("association", "role", "conclusion"),
    [("NONE", "write", "success"), ("MEMBER", "read", "action_required")],
)
def test_trust_follows_the_permission_and_not_author_association(stack, bank, association, role, conclusion):
    """openwisp/openwisp-utils#732"""
    bank.collaborators["someone"] = role
    pull = bank.open_pull(GOOD, fork=True, author="someone", association=association)
    stack.run()

    assert stack.check(pull) == conclusion
