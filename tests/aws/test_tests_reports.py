"""The report of the `prgate verify` job, from its artifact to the stack's check."""

import pytest

from prgate.deployment.diagnosis import CheckWarning
from prgate.deployment.github_checks import check_app, check_installations
from prgate.lifecycle.report_inbox import artifact_name
from tests.fakes.github.api_actions import report_tests, upload
from tests.fakes.stack import CONFIG, ENFORCE
from tests.verify.projects import QUICK_SUITE

FAILING = [{"kind": "failing-test", "test": "tests/test_a.py::test_a", "detail": "assert 1 == 2"}]
CHANGED = [FAILING[0] | {"kind": "expectation-changed"}]
REQUIRED = "[tests]\nrequired = true\n"


@pytest.fixture
def opened(stack):
    def opened(tests="", title="Fix it"):
        bank = stack.github.repo(
            "octo/bank", {"a.txt": "1\n", CONFIG: ENFORCE + tests + QUICK_SUITE}, private=True
        )
        pull = bank.open_pull({"a.txt": "2\n"}, title)
        stack.run()
        return pull

    return opened


def result(stack, pull):
    stack.run()
    return stack.check(pull), [
        reason.rule for reason in stack.records(pull)[-1].reasons if reason.effect != "note"
    ]


def test_a_late_report_turns_an_approve_into_a_hold_without_asking_the_model_again(stack, opened):
    pull = opened()
    assert result(stack, pull) == ("success", [])
    asked = len(stack.model.requests)
    report_tests(pull, findings=FAILING)
    assert result(stack, pull) == ("action_required", ["failing_test"])
    assert (len(stack.model.requests), "test_a.py::test_a" in pull.comments[0].body) == (asked, True)


def test_a_late_witness_is_shown_to_the_model(stack, opened):
    pull = opened()
    stack.model.answers["undisclosed_behaviour"] = 0.9
    report_tests(pull, findings=CHANGED)
    assert result(stack, pull) == ("action_required", ["undisclosed_behaviour"])


@pytest.mark.parametrize("first", [{"findings": FAILING}, {"errors": ["it timed out"]}])
def test_a_second_report_lifts_nothing_even_if_the_first_is_deleted(stack, opened, first):
    pull = opened()
    honest = report_tests(pull, **first)
    held = result(stack, pull)
    pull.repo.artifacts.remove(honest)
    report_tests(pull, fail_before=["tests/test_a.py::test_a"])
    assert result(stack, pull) == held
    pull.edit(body="Now with a description")
    assert result(stack, pull) == held == ("action_required", held[1])


def test_an_error_verdict_keeps_what_the_tests_found(stack, opened):
    pull = opened()
    honest = report_tests(pull, findings=FAILING)
    stack.run()
    pull.repo.artifacts.remove(honest)
    pull.repo.push({CONFIG: "not toml"})
    pull.edit(body="While the config is broken")
    assert "config_invalid" in result(stack, pull)[1]
    pull.repo.push({CONFIG: ENFORCE + QUICK_SUITE})
    pull.edit(body="Once it is mended")
    assert result(stack, pull) == ("action_required", ["failing_test"])


def test_a_push_starts_afresh(stack, opened):
    pull = opened()
    report_tests(pull, findings=FAILING)
    stack.run()
    pull.push({"a.txt": "3\n"})
    assert result(stack, pull) == ("success", [])


def test_a_required_report_keeps_the_check_pending_until_it_arrives(stack, opened):
    pull = opened(REQUIRED)
    assert (stack.check(pull), pull.comments) == ("pending", [])
    report_tests(pull)
    assert result(stack, pull) == ("success", [])


def test_a_required_report_that_is_late_holds_with_the_cause_until_it_arrives(stack, opened):
    pull = opened(REQUIRED)
    for minutes, check in ((29, "pending"), (2, "action_required")):
        stack.skip(60 * minutes)
        stack.sweep()
        assert result(stack, pull) == (check, ["tests_missing"])
    assert "sent none within 30 minutes" in pull.comments[0].body
    report_tests(pull)
    assert result(stack, pull) == ("success", [])


@pytest.mark.parametrize("other", ["head_sha", "base_sha", "run_for"])
def test_a_report_about_another_change_or_from_another_run_does_not_count(stack, opened, other):
    pull = opened(REQUIRED)
    report_tests(pull, **{other: "f" * 40})
    assert result(stack, pull) == ("action_required", ["tests_missing"])


@pytest.mark.parametrize(
    ("content", "packed"),
    [(b"{", False), (b" " * (2 << 20), False), (b"no zip", True)],
    ids=["json", "size", "zip"],
)
def test_an_artifact_that_cannot_be_used_holds(stack, opened, content, packed):
    pull = opened()
    upload(pull.repo, pull.head, artifact_name(pull.head), content, packed=packed)
    pull.repo.ci(pull.head, "prgate verify")
    assert result(stack, pull) == ("action_required", ["tests_error"])


def test_a_report_that_expired_unread_holds(stack, opened):
    pull = opened()
    report_tests(pull, findings=FAILING).expired = True
    assert result(stack, pull) == ("action_required", ["tests_missing"])


def test_a_download_that_keeps_failing_never_leaves_a_pass(stack, opened):
    pull = opened()
    stack.github.fail("GET", "/_storage/", 503, times=1000)
    report_tests(pull, findings=FAILING)
    stack.drain()
    assert result(stack, pull) == ("action_required", ["github_error"])


@pytest.mark.parametrize(("tests", "check"), [("", "success"), (REQUIRED, "action_required")])
def test_an_app_without_the_new_permission_keeps_working_and_says_so(stack, opened, tests, check):
    del stack.github.app.permissions["actions"]
    pull = opened(tests)
    assert (stack.check(pull), "actions: read" in pull.comments[0].body) == (check, True)


def test_the_doctor_names_the_permission_for_the_app_and_for_an_installation(github):
    older = {name: level for name, level in github.app.permissions.items() if name != "actions"}
    github.repo()
    github.app.accepted = older
    assert "the permission actions (read)" in check_installations(github.app_client())
    github.app.permissions = older
    with pytest.raises(CheckWarning, match=r"works, but cannot read the reports .* actions \(read\)"):
        check_app(github.app_client())


@pytest.mark.parametrize(("tests", "meanwhile"), [("", "success"), (REQUIRED, "action_required")])
def test_a_report_that_github_lists_late_is_still_read(stack, opened, tests, meanwhile):
    pull = opened(tests)
    report = report_tests(pull, findings=FAILING)
    pull.repo.artifacts.remove(report)
    assert result(stack, pull)[0] == meanwhile
    pull.repo.artifacts.append(report)
    stack.skip(300)
    stack.sweep()
    assert result(stack, pull) == ("action_required", ["failing_test"])


@pytest.mark.parametrize(("findings", "rules"), [(FAILING, ["tests_missing"]), ([], [])])
def test_a_problem_found_on_another_merge_base_holds_until_a_new_report_comes(stack, opened, findings, rules):
    pull = opened()
    stale = report_tests(pull, findings=findings, base_sha="f" * 40)
    assert result(stack, pull)[1] == rules
    pull.repo.artifacts.remove(stale)
    pull.edit(body="Now with a description")
    assert result(stack, pull)[1] == rules
    report_tests(pull)
    assert result(stack, pull) == ("success", [])
