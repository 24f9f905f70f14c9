"""The jobs that travel on the queue, one class for each kind. Field names are the keys of their JSON.

The webhook function imports this module, so it uses the standard library alone.
"""

import json
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, Self

FORMAT = 1
ORG_REPOSITORY = ".github"  # repeated from `domain.organisation`, which imports pydantic


@dataclass(frozen=True, kw_only=True)
class QueueJob:
    kind: ClassVar[str]

    repo: str
    repo_id: int = 0  # survives a rename. The first release and the command line send none
    installation: int | None = None
    delivery: str = ""  # GitHub's id of the webhook delivery that caused it
    deaths: int = 0  # how often the sweeper has found it dead or unfinished

    @property
    def group(self) -> str:
        """The FIFO group. Jobs of one group run one at a time, so a pull request has a single writer."""
        return f"{self.repo_id or self.repo.lower()}#{self._subject}"

    @property
    def label(self) -> str:
        """Names the job's pull request or commit in a log."""
        return f"{self.repo.lower()}#{self._subject}"

    @property
    def owner(self) -> str:
        return self.repo.lower().partition("/")[0]

    @property
    def origin(self) -> dict[str, Any]:
        """The fields that a job passes on to those that it causes."""
        return {"repo": self.repo, "repo_id": self.repo_id, "installation": self.installation}

    @property
    def _subject(self) -> object:
        return getattr(self, "number", None) or getattr(self, "sha", "")

    def to_json(self) -> str:
        given = {key: value for key, value in asdict(self).items() if value}
        return json.dumps({"format": FORMAT, "kind": self.kind} | given)


@dataclass(frozen=True, kw_only=True)
class PullJob(QueueJob):
    """Asks the worker to read one pull request's present state. Some kinds also carry a fact."""

    number: int
    base: str = ""  # the base branch that the event named, so that the worker can read it early


@dataclass(frozen=True, kw_only=True)
class PullChanged(PullJob):
    """The pull request may have changed. After a push, `by` moved `branch` from `before` to `sha`."""

    kind = "pull"
    at: str = ""  # the pull request's `updated_at`, as the event gave it
    closed: bool = False  # so the worker reads nothing early
    recheck: bool = False  # nothing in the pull request shows whether GitHub's read has caught up
    before: str = ""
    sha: str = ""
    branch: str = ""
    by: str = ""


@dataclass(frozen=True, kw_only=True)
class Retargeted(PullJob):
    """Its base branch changed."""

    kind = "retarget"
    at: str = ""  # by GitHub's clock


@dataclass(frozen=True, kw_only=True)
class Rejudge(PullJob):
    """Gather the evidence again. If comment `id` asked for that, its author `by` needs write access."""

    kind = "rejudge"
    by: str = ""
    id: int = 0


@dataclass(frozen=True, kw_only=True)
class Reviewed(PullJob):
    """The reviews changed. After an approval, review `id` of `by` approved `sha` into `branch`."""

    kind = "review"
    at: str = ""  # by GitHub's clock
    id: int = 0
    by: str = ""
    sha: str = ""
    branch: str = ""


@dataclass(frozen=True, kw_only=True)
class Override(PullJob):
    """Comment `id` of `by` signs off the commit `sha`, for the reason in `text`."""

    kind = "override"
    id: int = 0
    by: str = ""
    sha: str = ""
    text: str = ""
    at: str = ""  # by GitHub's clock


@dataclass(frozen=True, kw_only=True)
class OtherCheckEnded(PullJob):
    """Another check on its head ended."""

    kind = "checks"
    tests: bool = False  # it was the `prgate verify` job
    failed: bool = False


@dataclass(frozen=True, kw_only=True)
class PusherKnown(PullJob):
    """It is now known who pushed its head. That person's approval does not count."""

    kind = "pushed"


@dataclass(frozen=True, kw_only=True)
class GroupMember(PullJob):
    """It is in the merge group with the commit `sha`, which merges into `branch`."""

    kind = "group_member"
    sha: str = ""
    branch: str = ""
    before: str = ""  # the commit that the group builds on
    text: str = ""  # the group's own branch


@dataclass(frozen=True, kw_only=True)
class GroupQueued(GroupMember):
    """It is the last pull request of a new merge group, and must enqueue a job for each of the others."""

    kind = "merge_group"


# The jobs below name no pull request. The worker finds theirs, and enqueues a `PullJob` for each.


@dataclass(frozen=True, kw_only=True)
class CommitChecked(QueueJob):
    """A check of the App `id` ended on the commit `sha`."""

    kind = "commit_checked"
    sha: str
    tests: bool = False  # it was the `prgate verify` job
    failed: bool = False
    id: int = 0


@dataclass(frozen=True, kw_only=True)
class CommitRerun(QueueJob):
    """Someone pressed "Re-run" on prgate's check of the commit `sha`."""

    kind = "commit_rerun"
    sha: str


@dataclass(frozen=True, kw_only=True)
class BranchPushed(QueueJob):
    """`by` pushed `sha` to `branch`."""

    kind = "push"
    sha: str
    branch: str = ""
    by: str = ""
    before: str = ""  # the branch's previous commit, given only if the push may have changed the config
    forced: bool = False


@dataclass(frozen=True, kw_only=True)
class RejudgeRepository(QueueJob):
    """Gather the evidence again for every open pull request."""

    kind = "repository"


@dataclass(frozen=True, kw_only=True)
class RepositoryChanged(QueueJob):
    """It has another default branch, or it was renamed or transferred. Then `repo` is its old name."""

    kind = "repository_changed"
    new_default_branch: bool = False
    new_owner: bool = False


@dataclass(frozen=True, kw_only=True)
class OrgChanged(QueueJob):
    """The config in `repo`, which is an owner's `.github`, may have changed."""

    kind = "org_changed"
    pushed: bool = False  # an event of that repository says so

    @classmethod
    def of(cls, owner: str, installation: int | None, *, pushed: bool = False) -> Self:
        return cls(repo=f"{owner}/{ORG_REPOSITORY}".lower(), installation=installation, pushed=pushed)

    @classmethod
    def caused_by(cls, job: QueueJob) -> Self | None:
        """The job to enqueue beside this one, if its event may have changed an owner's config."""
        is_org = job.repo.lower().partition("/")[2] == ORG_REPOSITORY
        changes = is_org and isinstance(job, BranchPushed | RepositoryChanged)
        return cls.of(job.owner, job.installation, pushed=True) if changes else None


@dataclass(frozen=True, kw_only=True)
class OrgConfigApplies(QueueJob):
    """Its owner's config has changed, so its open pull requests are to be judged again."""

    kind = "org_config_applies"


def parse_job(text: str) -> QueueJob:
    """Raises `ValueError` for anything but a job in this format."""
    try:
        data = json.loads(text)
        if data["format"] == FORMAT:
            kind = _KINDS[data["kind"]]
            return kind(**{field.name: data[field.name] for field in fields(kind) if field.name in data})
    except (KeyError, TypeError):
        pass
    raise ValueError(f"not a job in format {FORMAT}")


def _kinds(base: type[QueueJob]) -> dict[str, type[QueueJob]]:
    below = {name: kind for each in base.__subclasses__() for name, kind in _kinds(each).items()}
    return below | ({base.kind: base} if hasattr(base, "kind") else {})


_KINDS = _kinds(QueueJob)
