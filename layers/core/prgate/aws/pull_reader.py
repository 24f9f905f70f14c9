"""What one job reads of its pull request on GitHub: each thing once, and as early as it can."""

import hashlib
import json
from concurrent.futures import Executor

from prgate.domain.change import Change, Subject
from prgate.domain.config import CONFIG_PATH, Config
from prgate.github import GitHubTree, Repo, read_change
from prgate.github.branches import Branch, get_branch
from prgate.github.pulls import Pull, get_pull
from prgate.pipeline import load_config


class PullReader:
    def __init__(self, repo: Repo, number: int, likely_base: str, pool: Executor) -> None:
        self._repo = repo
        self._pool = pool
        self._ahead = {likely_base: pool.submit(get_branch, repo, likely_base)} if likely_base else {}
        self._change: Change | None = None
        self.pull = get_pull(repo, number)
        self.config: Config | None = None  # while it is unread, or if it is broken

    @property
    def subject(self) -> Subject:
        pull = self.pull
        return Subject(
            repo=self._repo.name, number=pull.number, base_ref=pull.base_branch, head_sha=pull.head.sha
        )

    @property
    def is_resting(self) -> bool:
        """A draft that the config is known to leave unjudged."""
        return bool(self.pull.draft and self.config and not self.config.judge_drafts)

    def change(self) -> Change:
        if self._change is None:
            branch = self._branch()
            ahead = self._pool.submit(self._tip.read, [CONFIG_PATH])
            self._change = read_change(self._repo, self.pull, branch=branch, failed=())
            ahead.exception()  # the client now has the config in memory, or its reader will meet the error
        return self._change

    def inputs(self) -> str:
        """Reads the config. Gives a hash of what evidence depends on, the base's new commits aside."""
        loaded = load_config(self._tip)
        self.config = loaded.config or self.config
        return hashlib.sha256(json.dumps([*_judged_part(self.pull), loaded.digest]).encode()).hexdigest()

    def is_overtaken(self) -> bool:
        """Whether the pull request has changed since it was read."""
        before, self.pull = self.pull, get_pull(self._repo, self.pull.number)
        return _judged_part(before) != _judged_part(self.pull)

    def _branch(self) -> Branch:
        name = self.pull.base_branch
        if name not in self._ahead:
            self._ahead[name] = self._pool.submit(get_branch, self._repo, name)
        return self._ahead[name].result()

    @property
    def _tip(self) -> GitHubTree:
        return GitHubTree(self._repo, self._branch().sha)


def _judged_part(pull: Pull) -> tuple[object, ...]:
    return pull.is_open, pull.head.sha, pull.base.ref, pull.base_branch, pull.title, pull.body or ""
