"""An error in a run that may end a pass: the pass is taken back, the others go on, and the job fails."""

import math

import pytest

from prgate.domain.config import CONFIG_PATH
from tests.action.conftest import ENFORCE
from tests.action.test_stale_passes import conclusion

LIST = ("GET", "/pulls$")


def standing(pull):
    return conclusion(pull), [review.state for review in pull.reviews if "prgate" in review.body]


PASSED, TAKEN_BACK = ("success", ["APPROVED"]), ("action_required", ["DISMISSED"])


@pytest.fixture
def pulls(jobs, model):
    """Two approved pull requests. Main then drops a commit, which both bring back and the model holds."""
    model.answers["breaks"] = lambda body: 0.9 if "RISKY" in str(body["state"]) else 0.02
    before = jobs.shop.push({CONFIG_PATH: ENFORCE + "[approve]\nreview = true\n"})
    jobs.shop.push({"dropped.txt": "RISKY\n"})
    opened = []
    for total in (2, 3):
        opened.append(jobs.shop.open_pull({"cart.py": f"total = {total}\n"}))
        jobs.judge()
    assert list(map(standing, opened)) == [PASSED, PASSED]
    jobs.shop.move("main", before)
    return opened


def force_push(jobs):
    return jobs.run("push", jobs.last("push"), fail_on="none")


def report_tests(jobs, pull):
    payload = jobs.woken_by(pull)
    payload["workflow_run"] |= {"event": "pull_request", "name": "prgate verify"}
    return jobs.run("workflow_run", payload, fail_on="none")


def test_unreadable_memory_ends_that_pass_and_skips_no_other_pull_request(jobs, github, pulls):
    github.fail("GET", f"{pulls[0].head}/check-runs", times=math.inf)

    ran = force_push(jobs)

    assert list(map(standing, pulls)) == [TAKEN_BACK, TAKEN_BACK]
    assert "breaks" in pulls[1].comments[0].body
    assert (ran.code, "::error::prgate: #1 could not be brought up to date" in ran.log) == (1, True)


@pytest.mark.parametrize(("path", "code"), [("/pulls$", 0), (r"/pulls(/\d+)?$", 1)])
def test_graphql_finds_the_pull_requests_that_rest_does_not_list(jobs, github, pulls, path, code):
    github.limits.page = 1
    github.fail("GET", path, times=math.inf)

    assert (force_push(jobs).code, list(map(standing, pulls))) == (code, [TAKEN_BACK, TAKEN_BACK])


def test_the_job_fails_and_says_so_if_no_pull_request_can_be_found(jobs, github, pulls):
    github.fail(*LIST, times=math.inf), github.fail("POST", "/graphql", times=math.inf)

    ran = force_push(jobs)

    assert (ran.code, "passes may be out of date" in ran.log) == (2, True)


def test_a_report_ends_the_pass_on_its_commit_though_nothing_is_listed(jobs, github, pulls):
    github.fail(*LIST, times=math.inf)
    github.graphql = False

    assert (report_tests(jobs, pulls[0]).code, list(map(standing, pulls))) == (1, [TAKEN_BACK, PASSED])


def test_a_rerun_restores_a_pass_that_an_error_took_back(jobs, github):
    pull = jobs.shop.open_pull({"cart.py": "total = 2\n"})
    jobs.judge()
    github.fail("GET", "/check-runs", times=math.inf)
    assert (report_tests(jobs, pull).code, conclusion(pull)) == (1, "action_required")

    github.faults.clear()
    assert (report_tests(jobs, pull).code, conclusion(pull)) == (0, "success")


def test_an_error_blocks_nothing_in_shadow_mode(jobs, github):
    jobs.shop.push({CONFIG_PATH: ""})
    pull = jobs.shop.open_pull({"cart.py": "total = 2\n"})
    jobs.judge()
    github.fail("GET", "/check-runs", times=math.inf)

    assert (report_tests(jobs, pull).code, conclusion(pull)) == (1, "neutral")


def test_a_review_that_cannot_be_dismissed_fails_the_job_whichever_result_is_worst(jobs, github, pulls):
    github.fail("PUT", f"/pulls/{pulls[1].number}/.*/dismissals", 403, times=math.inf)

    ran = force_push(jobs)

    assert (ran.code, "review of #2 was not dismissed" in ran.log) == (1, True)
    assert list(map(standing, pulls)) == [TAKEN_BACK, ("action_required", ["APPROVED"])]
