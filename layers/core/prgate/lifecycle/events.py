"""Turns a webhook event into a job. The webhook function imports this: standard library only."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

from prgate.lifecycle import jobs
from prgate.lifecycle.jobs import QueueJob

# Repeated from `domain.config`, which imports pydantic.
CONFIG_PATH = ".github/prgate.toml"
MAX_REASON_CHARACTERS = 500
# A push event lists only so many commits: 20 on older servers.
LISTED_COMMITS = 20

PULL_ACTIONS = {"opened", "reopened", "ready_for_review", "converted_to_draft", "closed", "edited", "stacked"}
PASSING = {"success", "neutral", "skipped"}
REPO = re.compile(r"[\w.-]{1,100}/[\w.-]{1,100}", re.ASCII)
SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
VERIFY_JOB = "prgate verify"  # the name of the CI job that reports on the tests, and of its workflow
OWN_CHECK = re.compile(r"prgate( \(.+\))?")
QUEUE_BRANCH = re.compile(r"/pr-([0-9]{1,10})-[0-9a-f]+$")


@dataclass(frozen=True, slots=True)
class _Payload:
    """Reads by dotted path. What is absent, null or of another type reads as empty."""

    data: object

    def get(self, path: str) -> Any:
        value = self.data
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def text(self, path: str) -> str:
        value = self.get(path)
        return value if isinstance(value, str) else ""

    def number(self, path: str) -> int:
        value = self.get(path)
        return value if type(value) is int and value > 0 else 0

    def items(self, path: str) -> list[Any]:
        value = self.get(path)
        return value if isinstance(value, list) else []

    def sha(self, path: str) -> str:
        return self.text(path) if SHA.fullmatch(self.text(path)) else ""

    def person(self, path: str) -> str:
        """The login of a user who is no bot."""
        login = self.text(f"{path}.login")
        return "" if self.text(f"{path}.type") == "Bot" or login.endswith("[bot]") else login


class _Origin(TypedDict):
    """The fields that every job has."""

    repo: str
    repo_id: int
    installation: int | None
    delivery: str


def job_for(event: str, payload: object, delivery: str = "") -> QueueJob | None:
    """The work that an event asks for, or None. It never raises, whatever the payload."""
    read, data = _READERS.get(event), _Payload(payload)
    repo = data.text("repository.full_name")
    if read is None or not REPO.fullmatch(repo):
        return None
    installation = data.number("installation.id") or None
    repo_id = data.number("repository.id")
    job = read(data, _Origin(repo=repo, repo_id=repo_id, installation=installation, delivery=delivery[:64]))
    return None if isinstance(job, jobs.PullJob) and not job.number else job


def _base_branch(data: _Payload) -> str:
    return data.text("pull_request.stack.base.ref") or data.text("pull_request.base.ref")


def _pull_request(data: _Payload, origin: _Origin) -> QueueJob | None:
    number, action = data.number("pull_request.number"), data.text("action")
    base = "" if action == "closed" else _base_branch(data)
    at = data.text("pull_request.updated_at")[:32]
    if action == "synchronize":
        return jobs.PullChanged(
            **origin,
            number=number,
            base=base,
            at=at,
            before=data.sha("before"),
            sha=data.sha("after") or data.sha("pull_request.head.sha"),
            branch=data.text("pull_request.head.ref"),
            by=data.person("sender"),
        )
    if action == "edited" and data.get("changes.base"):
        return jobs.Retargeted(**origin, number=number, base=base, at=at)
    if action not in PULL_ACTIONS:
        return None
    return jobs.PullChanged(**origin, number=number, base=base, at=at, closed=action == "closed")


def _review(data: _Payload, origin: _Origin) -> QueueJob | None:
    number = data.number("pull_request.number")
    action, state = data.text("action"), data.text("review.state").lower()
    if action == "dismissed" or (action, state) == ("submitted", "changes_requested"):
        return jobs.Reviewed(**origin, number=number)
    if (action, state) != ("submitted", "approved") or not data.person("review.user"):
        return None
    # The commit is taken now: after a force-push, GitHub may list the review against the new head.
    return jobs.Reviewed(
        **origin,
        number=number,
        at=data.text("review.submitted_at")[:32],
        id=data.number("review.id"),
        by=data.person("review.user"),
        sha=data.sha("review.commit_id"),
        branch=_base_branch(data),
    )


def _comment(data: _Payload, origin: _Origin) -> QueueJob | None:
    by = data.person("comment.user")
    if data.text("action") != "created" or data.get("issue.pull_request") is None or not by:
        return None
    # prgate's own comments open with its marker, so none is a command, even under a person's token.
    line = data.text("comment.body").partition("\n")[0]
    if not line.startswith("/prgate"):
        return None
    number, comment_id = data.number("issue.number"), data.number("comment.id")
    match line.split(maxsplit=3):
        case ["/prgate", "rejudge", *_]:
            return jobs.Rejudge(**origin, number=number, by=by, id=comment_id)
        case ["/prgate", "override", *rest]:
            sha, reason = [*rest, "", ""][:2]
            return jobs.Override(
                **origin,
                number=number,
                by=by,
                id=comment_id,
                sha=sha.strip("`").lower()[:64],
                text=reason.strip()[:MAX_REASON_CHARACTERS],
                at=data.text("comment.created_at"),
            )
    return None


def _check(key: str, data: _Payload, origin: _Origin) -> QueueJob | None:
    sha, action = data.sha(f"{key}.head_sha"), data.text("action")
    if sha and action == "rerequested":
        return jobs.CommitRerun(**origin, sha=sha)
    if sha and action == "completed" and not OWN_CHECK.fullmatch(data.text(f"{key}.name")):
        failed = data.text(f"{key}.conclusion") not in PASSING
        tests = VERIFY_JOB in data.text(f"{key}.name")
        return jobs.CommitChecked(
            **origin, sha=sha, failed=failed, tests=tests, id=data.number(f"{key}.app.id")
        )
    return None


def _status(data: _Payload, origin: _Origin) -> QueueJob | None:
    if not data.sha("sha") or data.text("state") == "pending" or OWN_CHECK.fullmatch(data.text("context")):
        return None
    return jobs.CommitChecked(**origin, sha=data.sha("sha"), failed=data.text("state") != "success")


def _merge_group(data: _Payload, origin: _Origin) -> QueueJob | None:
    last, sha = QUEUE_BRANCH.search(data.text("merge_group.head_ref")), data.sha("merge_group.head_sha")
    if data.text("action") != "checks_requested" or not last or not sha:
        return None
    return jobs.GroupQueued(
        **origin,
        number=int(last[1]),
        sha=sha,
        before=data.sha("merge_group.base_sha"),
        branch=data.text("merge_group.base_ref").removeprefix("refs/heads/"),
        text=data.text("merge_group.head_ref"),
    )


def _push(data: _Payload, origin: _Origin) -> QueueJob | None:
    ref, sha, before = data.text("ref"), data.sha("after"), data.sha("before")
    if not ref.startswith("refs/heads/") or ref.startswith("refs/heads/gh-readonly-queue/"):
        return None
    if not sha.strip("0"):  # the branch was deleted
        return None
    commits = [_Payload(commit) for commit in data.items("commits")]
    paths = [path for c in commits for how in ("added", "modified", "removed") for path in c.items(how)]
    lists_all = paths and len(commits) < LISTED_COMMITS and not data.get("forced")
    return jobs.BranchPushed(
        **origin,
        sha=sha,
        branch=ref.removeprefix("refs/heads/"),
        by=data.person("sender"),
        before="" if (lists_all and CONFIG_PATH not in paths) or not before.strip("0") else before,
        forced=data.get("forced") is True,
    )


def _repository(data: _Payload, origin: _Origin) -> QueueJob | None:
    owner, _, name = origin["repo"].partition("/")
    match data.text("action"):
        case "edited" if data.get("changes.default_branch"):
            return jobs.RepositoryChanged(**origin, new_default_branch=True)
        case "renamed":
            name = data.text("changes.repository.name.from")
        case "transferred":
            owner = data.text("changes.owner.from.organization.login") or data.text(
                "changes.owner.from.user.login"
            )
        case _:
            return None
    # The worker ties the old name to the id, and so finds items that were stored before it knew the id.
    origin["repo"] = f"{owner}/{name}"
    moved = data.text("action") == "transferred"
    return jobs.RepositoryChanged(**origin, new_owner=moved) if REPO.fullmatch(origin["repo"]) else None


_READERS: dict[str, Callable[[_Payload, _Origin], QueueJob | None]] = {
    "pull_request": _pull_request,
    "pull_request_review": _review,
    "issue_comment": _comment,
    "check_run": partial(_check, "check_run"),
    "check_suite": partial(_check, "check_suite"),
    "status": _status,
    "merge_group": _merge_group,
    "push": _push,
    "repository": _repository,
}
EVENTS = tuple(_READERS)
