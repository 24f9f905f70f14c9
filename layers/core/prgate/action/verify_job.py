"""The Action with `verify: true`: runs the project's tests, in a job that has nothing worth stealing."""

import os
from dataclasses import replace
from pathlib import Path

from prgate.action.inputs import Inputs
from prgate.action.organisation import org_file_for
from prgate.action.retry import with_retries
from prgate.action.run_result import log
from prgate.domain.errors import InputError
from prgate.domain.verify import VerifyReport
from prgate.git import Clone
from prgate.github import ApiError, Repo
from prgate.github.pulls import Pull
from prgate.lifecycle.report_inbox import artifact_name
from prgate.pipeline.run_tests import run_tests
from prgate.render.tests_report import report_lines

# GitHub does not tell a token its permissions. It checks them before it reads a request's body, so an empty
# POST is refused with 403 if the token cannot write and with 422 if it can. Neither creates anything.
_PROBES = {
    "checks": "/check-runs",
    "contents": "/git/blobs",
    "pull-requests": "/pulls/{pull.number}/comments",
    "issues": "/labels",
    "statuses": "/statuses/{pull.head.sha}",
    "deployments": "/deployments",
}
_ADVICE = "Give it a job of its own, with `permissions: contents: read` and no secrets"


def verify_job(repo: Repo, inputs: Inputs) -> int:
    """Writes the report for the upload step. Findings are the gate's to act on, so only an error fails."""
    if inputs.event != "pull_request":
        raise InputError(f"verify runs a pull request's code, so it refuses the event {inputs.event}")
    pull = Pull.model_validate(inputs.payload["pull_request"])
    _refuse_if_privileged(repo, inputs, pull)
    clone = Clone(os.environ.get("GITHUB_WORKSPACE", "."))
    change = clone.change(f"origin/{pull.base.ref}", pull.head.sha, pull.title, "")
    change = replace(change, org_file=lambda: with_retries(lambda: org_file_for(repo, inputs)))
    report = run_tests(clone, change, None, log)
    for line in report_lines(report):
        log(line)
    _hand_over(report)
    return 2 if report.errors else 0


def _refuse_if_privileged(repo: Repo, inputs: Inputs, pull: Pull) -> None:
    if inputs.holds_key or not inputs.keyless:
        raise InputError(f"verify refuses to run the tests in a job that holds a model key. {_ADVICE}")
    if inputs.org_config_token:
        raise InputError(f"verify refuses to run the tests in a job that holds org-config-token. {_ADVICE}")
    writable = [name for name, path in _PROBES.items() if _can_write(repo, path.format(pull=pull))]
    if os.environ.get("ACTIONS_ID_TOKEN_REQUEST_URL"):
        writable.append("id-token")
    if writable:
        names = ", ".join(writable)
        raise InputError(f"verify refuses to run the tests in a job that can write ({names}). {_ADVICE}")


def _can_write(repo: Repo, path: str) -> bool:
    def probe() -> bool:
        try:
            repo.send("POST", path, {})
        except ApiError as error:
            if error.transient or error.status == 401:
                raise
            return not (error.forbidden or error.absent)
        return True

    return with_retries(probe)


def _hand_over(report: VerifyReport) -> None:
    file = Path(os.environ["RUNNER_TEMP"], "prgate-tests.json")
    file.write_text(report.model_dump_json(), "utf-8")
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        outputs.write(f"report={file}\nartifact={artifact_name(report.head_sha)}\n")
