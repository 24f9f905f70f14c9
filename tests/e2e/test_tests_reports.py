import pytest

from prgate.lifecycle.report_inbox import artifact_name
from tests.fakes.github.api_actions import report_tests, upload
from tests.verify.projects import FEES, FIXED, NEW_TESTS, OLD_TESTS, QUICK_SUITE

pytestmark = pytest.mark.e2e

CONFIG = f'mode = "enforce"\nallow_uncalibrated = true\nreferee.enabled = false\n{QUICK_SUITE}'


def test_a_late_report_holds_an_approved_change_and_a_forged_or_stale_one_lifts_nothing(
    stack, shop, repo, prgate, tmp_path
):
    shop.push({".github/prgate.toml": CONFIG, "fees.py": FEES, "tests/test_fees.py": OLD_TESTS})
    idle = NEW_TESTS.replace("fee(100) == 0", "True")
    pull = shop.open_pull({"fees.py": FIXED, "tests/test_fees.py": idle}, "Fix the fee")
    stack.deliver()
    assert shop.check(pull.head).conclusion == "success"

    shop.clone(tmp_path / "origin")
    repo.git("fetch", str(tmp_path / "origin"), "refs/heads/*:refs/remotes/origin/*")
    repo.git("checkout", "--quiet", pull.head)
    report = prgate("verify", repo.path, "--base", "origin/main", "--json").out
    honest = upload(shop, pull.head, artifact_name(pull.head), report)
    shop.ci(pull.head, "prgate verify")
    stack.deliver()
    assert shop.check(pull.head).conclusion == "action_required"

    shop.artifacts.remove(honest)
    for forgery in (
        {"fail_before": ["tests/test_fees.py::test_free_from_100"]},
        {"head_sha": pull.merge_base},
    ):
        report_tests(pull, **forgery)
        stack.deliver()
        assert shop.check(pull.head).conclusion == "action_required"
        assert "proves_nothing" in pull.comments[0].body
