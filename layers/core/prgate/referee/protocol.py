"""The JSON that the driver and a runner exchange. It needs no library, since the referee function has none.

One job holds every language. Python's request is at the top level and its files are under `old/`, `new/`,
`both/` and `deps/`. Another language's request is under its name, and its files are under `NAME/`.
"""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from prgate.domain.runner import JOB_FORMAT, Job

# Each is a package of `prgate.referee` with a `language.py` for the driver and an `engine.py` for the runner.
PYTHON = "python"
LANGUAGES = (PYTHON, "javascript")


class FunctionRow(TypedDict):
    path: str
    name: str
    status: Literal["differs", "no-difference", "not-run"]
    reason: NotRequired[str]  # if it did run, the module for want of which some inputs did not
    inputs: NotRequired[int]


class FindingRow(TypedDict):
    kind: str  # a `FindingKind`
    path: str
    name: str
    before: str
    after: str
    line: NotRequired[int | None]
    setup: NotRequired[str]
    call: NotRequired[str]
    detail: NotRequired[str]
    disagreements: NotRequired[int]
    realistic: NotRequired[bool]


class TrialRow(TypedDict, total=False):
    """The result of one given call. It has `not_run` alone, or all the other keys."""

    not_run: str
    setup: str
    call: str
    before: str
    after: str
    differs: bool
    old_as_expected: bool
    new_as_expected: bool


class JobReply(TypedDict, total=False):
    """A job that examines a change gets `functions` and `findings`. One that tries calls gets `trials`."""

    format: int
    functions: list[FunctionRow]
    findings: list[FindingRow]
    trials: list[TrialRow]


def not_run(path: str, name: str, reason: str) -> FunctionRow:
    return {"path": path, "name": name, "status": "not-run", "reason": reason}


def join_jobs(jobs: Mapping[str, Job], seconds: float) -> Job:
    """One job that holds each language's."""
    files: dict[str, bytes] = {}
    request: dict[str, object] = {"format": JOB_FORMAT}
    for language, job in jobs.items():
        prefix = "" if language == PYTHON else f"{language}/"
        files |= {prefix + name: content for name, content in job.files.items()}
        request |= job.request if language == PYTHON else {language: job.request}
    return Job(files, request, seconds)


def split_job(job: Job) -> dict[str, Job]:
    """Each language's job, as it was given to `join_jobs`."""
    others = [language for language in LANGUAGES if language != PYTHON and language in job.request]
    jobs = {}
    if request := {key: value for key, value in job.request.items() if key not in ("format", *others)}:
        files = {name: content for name, content in job.files.items() if name.partition("/")[0] not in others}
        jobs[PYTHON] = Job(files, request, job.seconds)
    for language in others:
        prefix = f"{language}/"
        files = {name.removeprefix(prefix): job.files[name] for name in job.files if name.startswith(prefix)}
        jobs[language] = Job(files, job.request[language], job.seconds)
    return jobs
