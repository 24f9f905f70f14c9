"""Check runs and commit statuses: ours to write, and other people's to read."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from prgate.domain.frozen import Frozen
from prgate.github.client import Repo
from prgate.github.text import fit
from prgate.render.check_run import MAX_ANNOTATIONS
from prgate.render.check_run import Annotation as Annotation
from prgate.render.check_run import CheckOutput as CheckOutput

CHECK = "prgate"
PASSING = ("success", "neutral", "skipped")  # each of these satisfies a required check

Conclusion = Literal["success", "neutral", "failure", "action_required", "cancelled"]
State = Literal["pending", "success", "failure", "error"]


class CheckApp(Frozen):
    id: int
    slug: str = ""


class CheckText(Frozen):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class CheckRun(Frozen):
    id: int
    name: str
    head_sha: str = ""
    status: str
    conclusion: str | None = None
    external_id: str | None = None
    details_url: str | None = None
    html_url: str | None = None
    started_at: datetime | None = None
    app: CheckApp | None = None
    output: CheckText | None = None

    @property
    def completed(self) -> bool:
        return self.status == "completed"


class CommitStatus(Frozen):
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None


def check_name(base_branch: str, default_branch: str) -> str:
    """The branch is in the name, so that a pass earned against one never counts for another."""
    return CHECK if base_branch == default_branch else f"{CHECK} ({base_branch})"


def is_our_check(name: str) -> bool:
    return name == CHECK or (name.startswith(f"{CHECK} (") and name.endswith(")"))


def list_check_runs(repo: Repo, sha: str, name: str | None = None, *, latest: bool = True) -> list[CheckRun]:
    """Newest first. `latest` keeps one run for each name and App."""
    params = {"filter": "latest" if latest else "all", **({"check_name": name} if name else {})}
    runs = repo.pages(f"/commits/{sha}/check-runs", CheckRun, params, key="check_runs")
    named = [run for run in runs if name in (None, run.name)]
    return latest_runs(named) if latest else sorted(named, key=lambda run: -run.id)


def latest_runs(runs: Iterable[CheckRun]) -> list[CheckRun]:
    """One for each name and App, newest first. GitHub keeps one for each suite, so for each workflow run."""
    latest = {(run.name, run.app and run.app.id): run for run in sorted(runs, key=lambda run: run.id)}
    return sorted(latest.values(), key=lambda run: -run.id)


def find_check(repo: Repo, sha: str, name: str, app_id: int) -> CheckRun | None:
    """That App's newest run of this name. Look here before repeating a write that failed."""
    return next((run for run in list_check_runs(repo, sha, name) if run.app and run.app.id == app_id), None)


def put_check(
    repo: Repo,
    sha: str,
    name: str,
    conclusion: Conclusion | None,
    output: CheckOutput,
    *,
    run: CheckRun | None = None,
    external_id: str | None = None,
    details_url: str | None = None,
    text: str | None = None,
) -> CheckRun:
    """Shows the check as running (no conclusion) or as completed.

    `run` is our newest run of this name. It is updated while unfinished; a completed one cannot be
    reopened, so a new run takes its place.
    """
    shown: dict[str, object] = {"title": fit(output.title, 255), "summary": fit(output.summary)}
    if text is not None:
        shown["text"] = fit(text)
    if conclusion and output.annotations:
        shown["annotations"] = [_annotation(each) for each in output.annotations[:MAX_ANNOTATIONS]]
    fields = {"conclusion": conclusion, "external_id": external_id, "details_url": details_url}
    body = {
        "status": "completed" if conclusion else "in_progress",
        "output": shown,
        **{key: value for key, value in fields.items() if value is not None},
    }
    if run and not run.completed:
        return repo.call("PATCH", f"/check-runs/{run.id}", body, CheckRun)
    return repo.call("POST", "/check-runs", {"name": name, "head_sha": sha, **body}, CheckRun)


def list_statuses(repo: Repo, sha: str) -> list[CommitStatus]:
    """The newest status of each context."""
    return list(repo.pages(f"/commits/{sha}/status", CommitStatus, key="statuses"))


def put_status(
    repo: Repo, sha: str, context: str, state: State, description: str, target_url: str | None = None
) -> CommitStatus:
    # GitHub refuses a description with a character outside the Basic Multilingual Plane.
    plain = "".join(c for c in description if ord(c) <= 0xFFFF)
    body = {"context": context, "state": state, "description": fit(plain, 140), "target_url": target_url}
    return repo.call("POST", f"/statuses/{sha}", body, CommitStatus)


def _annotation(annotation: Annotation) -> dict[str, object]:
    line = max(annotation.line or 1, 1)
    return {
        "path": fit(annotation.path),
        "start_line": line,
        "end_line": line,
        "annotation_level": annotation.level,
        "title": fit(annotation.title, 255),
        "message": fit(annotation.message or annotation.title),
    }
