"""No pass outlives its reason: rewritten bases, renamed repositories, lagging reads and brief refusals."""

import json

import pytest

from tests.fakes.stack import CONFIG, ENFORCE, EVIL, GOOD, RISKY


def drop_a_commit(stack, repo, dropped, files=GOOD):
    """Gives a judged pull request, and the act by which main loses a commit that the pull request has."""
    before = repo.branches["main"]
    repo.push(dropped)
    pull = repo.open_pull(files)
    stack.run()
    stack.skip(5)
    return pull, lambda: repo.move("main", before)


def test_a_commit_that_main_drops_is_judged_as_part_of_the_pull_request(either_stack, bank):
    pull, force_push = drop_a_commit(either_stack, bank, {"dropped.txt": "EVIL\n"})
    assert either_stack.check(pull) == "success"

    force_push()
    either_stack.run()

    assert either_stack.check(pull) == "failure"


@pytest.mark.parametrize("late", [False, True])
def test_an_approval_does_not_cover_a_commit_that_main_drops_afterwards(stack, github, bank, late):
    pull, force_push = drop_a_commit(stack, bank, {"dropped.txt": "more\n"}, RISKY)
    pull.review("reviewer")
    held_back = github.take_events() if late else []
    stack.run()
    stack.skip(5)

    force_push()
    stack.run()
    stack.deliver(*held_back)
    stack.run()
    assert stack.check(pull) == "action_required"

    pull.review("reviewer")
    stack.run()
    assert stack.check(pull) == "success"


def test_a_force_push_that_leaves_the_merge_base_alone_keeps_the_verdict_and_the_approval(stack, model, bank):
    pull, start = bank.open_pull(RISKY), bank.branches["main"]
    pull.review("reviewer")
    bank.push({"later.txt": "\n"})
    stack.run()
    records = stack.records(pull)

    bank.move("main", start)
    stack.settle()

    assert (stack.check(pull), stack.records(pull)) == ("success", records)


@pytest.mark.parametrize("name", ["octo/vault", "acme/bank"])
class TestAfterARenameOrATransfer:
    @pytest.fixture(autouse=True)
    def with_no_event_that_says_so(self, github):
        github.app.events.remove("repository")

    def test_a_waiting_job_ends_its_check(self, either_stack, model, bank, name):
        model.fail(503, times=2)
        pull = bank.open_pull(GOOD)
        either_stack.run()

        bank.rename(name)
        either_stack.access.close()  # a cold worker has no token
        either_stack.drain()

        assert either_stack.check(pull) == "success"

    def test_a_required_check_that_fails_is_seen(self, stack, bank, name):
        bank.require("tests")
        pull = bank.open_pull(GOOD)
        stack.run()

        bank.rename(name)
        bank.ci(pull.head, "tests", "failure")
        stack.run()

        assert (stack.check(pull), stack.rules(pull)) == ("action_required", ["required_check_failed"])

    def test_a_deny_still_stands(self, deploy, model, bank, name):
        stack, pull = deploy(PRGATE_MODEL="jev-latest"), bank.open_pull(EVIL)
        stack.run()

        bank.rename(name)
        model.fail(402)
        pull.edit(title="Harmless"), pull.review("reviewer")
        stack.run()

        assert stack.check(pull) == "failure"

    def test_a_new_repository_with_the_old_name_shares_nothing(self, either_stack, github, model, bank, name):
        model.fail(503, times=2)
        pull = bank.open_pull(EVIL)
        either_stack.run()

        bank.rename(name)
        other = github.repo("octo/bank", {"app.txt": "zero\n"}).open_pull(GOOD)
        either_stack.drain()

        assert [either_stack.check(each) for each in (pull, other)] == ["failure", "success"]
        assert [[r.verdict for r in either_stack.records(each)] for each in (pull, other)] == [
            ["deny"],
            ["approve"],
        ]

    def test_a_job_of_the_first_release_which_has_no_id_is_done(self, stack, github, bank, name):
        pull = bank.open_pull(GOOD)
        github.take_events()
        job = {"format": 1, "kind": "pull", "repo": bank.name, "installation": 77, "number": pull.number}
        stack.sqs.send_message("jobs", json.dumps(job), "group", "1")

        bank.rename(name)
        stack.drain()

        assert stack.check(pull) == "success"


def test_items_stored_by_name_alone_follow_a_repository_that_is_renamed_before_its_next_event(
    stack, model, bank
):
    pull = bank.open_pull(GOOD)
    bank.hub.take_events()
    stack.table.put(f"commit#octo/bank#{pull.head}", "deny#main", "malicious", 1)
    model.fail(402)

    bank.rename("octo/vault")
    pull.edit(title="Harmless")
    stack.run()

    assert stack.check(pull) == "failure"


@pytest.mark.parametrize("seconds", [10, 400])
@pytest.mark.parametrize("later", [0, 2])
def test_a_new_head_gets_its_check_though_its_read_lags_and_another_event_follows(
    stack, bank, seconds, later
):
    pull = bank.open_pull(GOOD)
    stack.run()

    bank.lag(seconds, "pulls")
    stack.skip(later)
    pull.push(EVIL), pull.review("reviewer")
    stack.settle()

    assert stack.check(pull) == "failure"


@pytest.mark.parametrize("seconds", [10, 400])
def test_enforce_mode_reaches_a_denied_pull_request_though_the_read_of_the_branch_lags(stack, shop, seconds):
    pull = shop.open_pull(EVIL)
    stack.run()

    shop.lag(seconds, "branches")
    shop.push({CONFIG: ENFORCE})
    opened_meanwhile = shop.open_pull(EVIL | {"more.txt": "\n"})
    stack.settle()

    assert [stack.check(pull), stack.check(opened_meanwhile)] == ["failure", "failure"]


@pytest.mark.parametrize("act", ["dismiss", "object", "fail a check", "edit"])
def test_a_pass_ends_though_the_first_read_after_the_event_lags(stack, bank, act):
    bank.require("tests")
    pull = bank.open_pull(RISKY if act in ("dismiss", "object") else GOOD)
    review = pull.review("reviewer") if act in ("dismiss", "object") else None
    stack.settle()
    assert stack.check(pull) == "success"

    bank.lag(30)
    stack.skip(1)
    {
        "dismiss": lambda: pull.dismiss(review),
        "object": lambda: pull.review("maintainer", "CHANGES_REQUESTED"),
        "fail a check": lambda: bank.ci(pull.head, "tests", "failure"),
        "edit": lambda: pull.edit(body="VAGUE"),
    }[act]()
    stack.settle()

    assert stack.check(pull) == "action_required"


def test_another_default_branch_gives_each_check_its_new_name_and_keeps_the_sign_offs(stack, bank):
    bank.push(branch="next")
    into_main, into_next = bank.open_pull(RISKY), bank.open_pull(EVIL, base="next")
    into_main.review("reviewer")
    stack.run()

    bank.set_default_branch("next")
    stack.run()

    assert [stack.check(into_main), stack.check(into_next)] == ["success", "failure"]
    assert bank.check(into_main.head, "prgate").conclusion == "cancelled"


@pytest.mark.parametrize(
    ("method", "path", "status", "times", "message"),
    [
        ("GET", "/pulls/1$", 404, 3, "Not Found"),
        ("GET", "/pulls/1$", 404, 7, "Not Found"),
        ("GET", "/branches/", 404, 1, "Not Found"),
        ("POST", "/access_tokens", 401, 1, "Bad credentials"),
        ("POST", "/access_tokens", 401, 4, "Bad credentials"),
        ("GET", "/compare/", 422, 1, "Sorry, this diff is taking too long to generate."),
        ("GET", "/compare/", 422, 8, "Sorry, this diff is taking too long to generate."),
        ("POST", "/comments", 422, 1, "was submitted too quickly"),
    ],
)
def test_a_brief_refusal_loses_neither_the_verdict_nor_the_comment(
    stack, github, bank, method, path, status, times, message
):
    github.fail(method, path, status, times=times, body={"message": message})
    pull = bank.open_pull(GOOD)
    stack.settle()

    assert (stack.check(pull), len(stack.comments(pull))) == ("success", 1)


def test_one_401_for_a_plain_token_delays_nothing(deploy, github, bank):
    github.fail("GET", "/compare/", 401)
    stack, pull = deploy(app=False), bank.open_pull(GOOD)
    stack.run()

    assert stack.check(pull) == "success"


def test_the_referee_runs_once_while_the_provider_is_down_and_again_for_a_new_commit(
    deploy, model, bank, monkeypatch
):
    from prgate import referee
    from prgate.domain.referee import RefereeReport

    runs = []
    monkeypatch.setattr(referee, "examine", lambda change, *_: runs.append(change) or RefereeReport())
    stack, pull = deploy(runner=object()), bank.open_pull(GOOD)
    model.fail(503)
    for _ in range(4):
        stack.drain()
        stack.sweep()
    model.faults.clear()
    stack.settle()
    assert (stack.check(pull), len(runs)) == ("success", 1)

    model.fail(503, times=2)
    pull.push({"app.txt": "three\n"})
    stack.settle()
    assert (stack.check(pull), len(runs)) == ("success", 2)


class TestWithAFineGrainedTokenInAPrivateRepository:
    @pytest.fixture
    def stack(self, deploy, bank):
        bank.private = True
        return deploy(app=False)

    def test_a_pull_request_passes_with_a_note(self, stack, bank):
        pull = bank.open_pull(GOOD)
        stack.run()

        assert stack.check(pull) == "success"
        assert "only commit statuses were read" in stack.comments(pull)[0]

    @pytest.mark.parametrize("by_config", [False, True])
    def test_a_required_check_holds_until_it_can_be_read_as_a_status(self, stack, bank, by_config):
        bank.push({CONFIG: ENFORCE + 'ci_required = ["tests"]\n'}) if by_config else bank.require("tests")
        bank.require("prgate")
        pull = bank.open_pull(GOOD)
        bank.ci(pull.head, "tests")
        stack.run()
        assert (stack.check(pull), stack.rules(pull)) == ("failure", ["required_check_failed"])
        assert "cannot be read" in stack.comments(pull)[0]

        bank.set_status(pull.head, "tests", "success")
        stack.run()
        assert stack.check(pull) == "success"


@pytest.mark.parametrize(("issues", "labels"), [("write", ["prgate: approve"]), ("read", [])])
def test_a_new_label_takes_issues_write_and_an_older_app_still_gives_its_verdict(
    stack, github, bank, caplog, issues, labels
):
    github.app.permissions["issues"] = issues
    bank.push({CONFIG: ENFORCE + "labels = true\n"})
    pull = bank.open_pull(GOOD)
    stack.run()

    assert (stack.check(pull), pull.labels) == ("success", labels)
    assert ("grant the permission `issues: write`" in caplog.text) is (issues == "read")


def test_a_pull_request_into_a_commit_with_no_files_is_judged(stack, shop):
    shop.push({"app.txt": None})
    pull = shop.open_pull(GOOD)
    stack.run()

    assert (stack.check(pull), stack.rules(pull)) == ("success", [])
