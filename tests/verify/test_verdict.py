import json

import pytest

from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import ConfigError
from prgate.domain.record import Record
from prgate.domain.verify import VerifyReport
from prgate.pipeline import parse_config
from prgate.pipeline.tests_report import as_evidence
from prgate.policy import decide
from prgate.policy.fixable import fixable_items
from prgate.render import check_output, comment
from prgate.render.sarif import sarif_log
from tests.verify.projects import FEES, FIX, FIXED, NEW_TEST, NEW_TESTS, OLD_TESTS, QUICK_SUITE, kinds, suite

TESTS = "tests/test_fees.py"


@pytest.fixture
def judge(prgate, repo, model, tmp_path):
    """Judges a fix. `report` is laid over an empty report for that change, or is the file's bytes."""
    change = repo.propose({"fees.py": FEES, TESTS: OLD_TESTS, CONFIG_PATH: QUICK_SUITE}, FIX, "Fix the fee")

    def judge(*args, report=None):
        if isinstance(report, dict):
            shas = {"head_sha": change.subject.head_sha, "base_sha": change.subject.base_sha}
            report = json.dumps(shas | report).encode()
        if report is not None:
            (tmp_path / "report.json").write_bytes(report)
            args = (*args, "--tests-report", tmp_path / "report.json")
        result = prgate("judge", repo.path, "--no-referee", "--json", *args, env=model.env)
        return Record.model_validate_json(result.out)

    return judge


def held(record):
    return [reason.rule for reason in record.reasons if reason.effect != "note"]


def finding(kind, **fields):
    return {
        "findings": [{"kind": kind, "test": NEW_TEST, "path": TESTS, "line": 8, "detail": "5 == 0"} | fields]
    }


def test_judge_runs_the_suites_and_shows_the_tests_that_pin_the_fix(judge):
    record = judge("--verify")
    assert (record.verdict, record.tests.fail_before) == ("approve", (NEW_TEST,))
    assert "1 test fails on the old code and passes on the new." in comment(record)


def test_the_file_of_verify_is_read_by_judge(judge, prgate, repo, tmp_path):
    repo.commit({TESTS: NEW_TESTS.replace("fee(100) == 0", "True")})
    result = prgate("verify", repo.path, "--out", tmp_path / "out.json")
    assert (result.code, f"proves-nothing  {NEW_TEST}\n" in result.out) == (1, True)
    assert held(judge("--tests-report", tmp_path / "out.json")) == ["proves_nothing"]


def test_the_suites_come_from_the_base_branch(judge, prgate, repo):
    repo.commit({CONFIG_PATH: suite(["no-such-runner", "{junit}"])})
    assert prgate("verify", repo.path, "--json").json()["fail_before"] == [NEW_TEST]


def test_without_suites_verify_says_how_to_get_them(prgate, repo):
    repo.propose({"fees.py": FEES}, {"fees.py": FIXED})
    result = prgate("verify", repo.path)
    assert (result.code, "`prgate init` proposes them" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("report", "title", "rules"),
    [
        (finding("failing-test"), "Fix it", ["failing_test"]),
        (finding("proves-nothing"), "Fix it", ["proves_nothing"]),
        (finding("untested-change"), "Fix it", []),
        (finding("expectation-changed"), "Fix it", []),
        (finding("expectation-changed"), "refactor: tidy", ["not_a_refactor"]),
        (finding("expectation-changed", follows_rename=True), "refactor: tidy", []),
        ({"errors": ["it timed out"]}, "Fix it", ["tests_error"]),
        ({"head_sha": "f" * 40}, "Fix it", ["tests_error"]),
        ({"base_sha": "f" * 40}, "Fix it", ["tests_error"]),
        ({"notes": ["x" * (1 << 20)]}, "Fix it", ["tests_error"]),
        (finding("all-is-well"), "Fix it", ["tests_error"]),
        (b"", "Fix it", ["tests_error"]),
        (b"[" * 100_000, "Fix it", ["tests_error"]),
    ],
    ids=range(13),
)
def test_what_a_report_holds(judge, report, title, rules):
    record = judge("--title", title, report=report)
    assert held(record) == rules
    assert decide(record, record.config).reasons == record.reasons


def test_config_can_raise_an_untested_change_to_a_hold(judge):
    record = judge(report=finding("untested-change"))
    assert held(decide(record, parse_config(b'[rules.untested_change]\neffect = "hold"'))) == [
        "untested_change"
    ]


@pytest.mark.parametrize("question", ["undisclosed_behaviour", "test_deletion_unjustified"])
def test_the_model_is_asked_about_a_changed_expectation(judge, model, question):
    judge(report=finding("expectation-changed"))
    asked = model.requests[-1]
    assert question in asked["questions"]
    assert asked["state"]["witnesses"] == [f"expectation-changed in {NEW_TEST}: 5 == 0"]


def test_a_finding_is_at_its_line_in_the_check_the_page_sarif_and_the_authors_list(judge, tmp_path):
    record = judge("--html", tmp_path / "page.html", report=finding("failing-test"))
    (result,) = sarif_log(record)["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("failing_test", "warning")
    for (item,) in (check_output(record).annotations, fixable_items(record)):
        assert (item.path, item.line) == (TESTS, 8)
    assert "5 == 0" in (tmp_path / "page.html").read_text("utf-8")


def test_uncommitted_work_is_what_runs_when_it_is_what_is_judged(judge, repo):
    (repo.path / "fees.py").write_text(FEES + "# Not fixed yet.\n")
    assert held(judge("--verify", "--worktree")) == ["failing_test"]
    assert (repo.path / "fees.py").read_text().endswith("yet.\n")


def test_a_glowing_report_lifts_nothing(judge, model):
    model.answers["breaks"] = 0.9
    assert held(judge(report={"fail_before": [NEW_TEST], "verdict": "approve"})) == held(judge()) != []


def test_a_reports_text_stays_text_and_annotates_only_changed_files(judge):
    record = judge(report=finding("failing-test", path="", detail="<img src=x> @octocat"))
    assert "`<img` `src=x>` `@octocat`" in comment(record)
    assert check_output(record).annotations == ()


def test_an_excluded_test_is_not_quoted():
    report = VerifyReport.model_validate(finding("expectation-changed"))
    (found,) = as_evidence(report, "Fix", [], parse_config(b'exclude = ["tests/"]')).findings
    assert (found.test, found.detail) == ("", "the file is excluded by the config")


def test_a_flood_of_notes_does_not_push_out_a_hold():
    flood = [{"kind": "untested-change", "line": n} for n in range(999)] + finding("failing-test")["findings"]
    report = as_evidence(VerifyReport.model_validate({"findings": flood}), "Fix", [], parse_config(b""))
    assert (len(report.findings), kinds(report)[-1]) == (41, "failing-test")


@pytest.mark.parametrize(
    ("title", "path", "is_fix"),
    [
        ("fix(cart): free shipping from 100", "fees.py", True),
        ("Fix rounding and add tests", "fees.py", True),
        ("Handle an empty cart", "fees.py", True),
        ("Fixed #3272", TESTS, True),
        ("Fix a typo", "fees.py", False),
        ("Fix mypy errors", "fees.py", False),
        ("test: cover the fixed fee", "fees.py", False),
        ("Add a regression test for #12", TESTS, False),
        ("Extract a helper", "fees.py", False),
    ],
)
def test_which_titles_call_a_change_a_fix(title, path, is_fix):
    assert (
        bool(as_evidence(VerifyReport(idle=(NEW_TEST,)), title, [path], parse_config(b"")).findings) == is_fix
    )


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (suite(["pytest", "{files}"]), "must write its JUnit report"),
        (suite(["sh", "-c", "pytest --junitxml={junit} {files}"]), "an argument of its own"),
        (suite(["pytest", "{junit}"], 'directory = "../x"'), "inside the repository"),
        (
            '[[tests.suites]]\npaths = ["t/"]\ncommand = "pytest"',
            "line 3: tests.suites.0.command should be a list",
        ),
        (suite(["pytest", "{junit}"], "timeout = 5"), "the nearest valid one is timeout_seconds"),
        ("[tests]\nrequired = true", "needs at least one"),
    ],
)
def test_a_suite_that_cannot_work_is_refused_when_the_config_loads(config, said):
    with pytest.raises(ConfigError, match=said):
        parse_config(config.encode())
