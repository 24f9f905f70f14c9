"""Reads one job's pull request, base branch and config from GitHub: each once, and as early as possible."""

from concurrent.futures import Executor, Future
from dataclasses import replace

from prgate.aws.job_context import JobContext
from prgate.domain.change import Change, Subject
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.organisation import OrgFile
from prgate.github import ApiError, GitHubTree, read_change
from prgate.github.branches import Branch, get_branch
from prgate.github.pulls import get_pull
from prgate.github.snapshot import read_snapshot
from prgate.lifecycle.fingerprint import fingerprint, judged_fields, subject_of
from prgate.lifecycle.jobs import PullChanged
from prgate.pipeline import load_config


class PullReader:
    def __init__(self, context: JobContext, pool: Executor) -> None:
        job = context.job
        self._repo = repo = context.repo
        self._pool = pool
        self._ahead: dict[str, Future[Branch]] = {}
        self._organisations = context.organisations
        closed = isinstance(job, PullChanged) and job.closed
        self._org_files = {} if closed else {job.owner: pool.submit(self._read_org_file, job.owner)}
        # A plain token may not see check runs, and only REST says so plainly.
        snapshot = pool.submit(read_snapshot, repo, job.number) if context.app_id and not closed else None
        if job.base and not snapshot:
            self._ahead[job.base] = pool.submit(get_branch, repo, job.base)
        self._change: Change | None = None
        self.pull = get_pull(repo, job.number)
        if self.pull.base.repo and self.pull.base.repo.id != job.repo_id:
            raise ApiError(f"the name {repo.name} now belongs to another repository", 404)
        self.snapshot = snapshot.result() if snapshot else None
        self.config: Config | None = None  # while it is unread, or if it is broken

    @property
    def subject(self) -> Subject:
        return subject_of(self._repo.name, self.pull)

    @property
    def skips_draft(self) -> bool:
        """Whether this is a draft, and the config has been read and does not judge drafts."""
        return bool(self.pull.draft and self.config and not self.config.judge_drafts)

    @property
    def tip_sha(self) -> str:
        return self._branch().sha

    def change(self) -> Change:
        if self._change is None:
            branch = self._branch()
            ahead = self._pool.submit(self._tip.read, [CONFIG_PATH])
            linked = self.snapshot.issues if self.snapshot else None
            change = read_change(self._repo, self.pull, branch=branch, failed=(), linked=linked)
            self._change = replace(change, org_file=self.org_file)
            ahead.exception()  # the config is now cached, or `fingerprint` meets the error again
        return self._change

    def org_file(self) -> OrgFile:
        """Read once, so that the whole job uses one version of it."""
        owner = self.pull.owner(self._repo).lower()
        if owner not in self._org_files:
            self._org_files[owner] = self._pool.submit(self._read_org_file, owner)
        return self._org_files[owner].result()

    def fingerprint(self) -> str:
        """Also reads the config into `config`."""
        loaded = load_config(self._tip, self.org_file())
        self.config = loaded.config or self.config
        return fingerprint(self.pull, loaded.digest)

    def has_changed(self) -> bool:
        """Whether the pull request has changed since it was read."""
        before, self.pull = self.pull, get_pull(self._repo, self.pull.number)
        return judged_fields(before) != judged_fields(self.pull)

    def _read_org_file(self, owner: str) -> OrgFile:
        return self._organisations.read(self._repo.github.for_owner(), owner)

    def _branch(self) -> Branch:
        name = self.pull.base_branch
        if self.snapshot and self.snapshot.base.name == name:
            return self.snapshot.base
        if name not in self._ahead:
            self._ahead[name] = self._pool.submit(get_branch, self._repo, name)
        return self._ahead[name].result()

    @property
    def _tip(self) -> GitHubTree:
        return GitHubTree(self._repo, self._branch().sha)
