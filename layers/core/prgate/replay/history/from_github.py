"""A repository's closed pull requests, from GitHub."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from threading import Event, Lock
from typing import get_args

from prgate.domain.change import Change
from prgate.domain.config import CONFIG_PATH
from prgate.domain.errors import GitHubError, InputError
from prgate.domain.organisation import OrgFile
from prgate.github import ApiError, GitHub, GitHubTree, Repo, read_change
from prgate.github.branches import Branch, get_branch
from prgate.github.commits import branch_commits
from prgate.github.org_file import org_file_of
from prgate.github.pulls import Pull, User, can_write, closed_pulls, get_pull, get_repo
from prgate.masking import mask
from prgate.replay.history.labels import ClosedPull, Label, Token
from prgate.replay.history.read_closed_pull import closed_at, read_closed_pull
from prgate.replay.history.reverts import Landing, find_reverts
from prgate.replay.parallel import Workers

_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_ANONYMOUS_WAIT = 120  # an hour's wait for 60 more requests would never end
_MAX_WAIT = 3700


def wait_out_limits(github: GitHub, work: Workers) -> GitHub:
    def wait(error: GitHubError) -> None:
        seconds = max(error.retry_after or 0, 0.1)
        if seconds > (_ANONYMOUS_WAIT if github.anonymous else _MAX_WAIT):
            raise error
        work.say(f"{error}: waiting")
        if work.abandoned.wait(seconds):
            raise error

    github.on_limit = wait
    return github


class GitHubHistory:
    def __init__(self, repo: Repo, work: Workers) -> None:
        self.api = repo
        self.repo = repo.name
        self._work = work
        self._pulls: dict[int | None, Pull] = {}
        self._writers: dict[str, bool] = {}
        self._asking = Lock()
        self._by_association = Event()

    @cached_property
    def branch(self) -> str:
        with self._explaining_absence():
            return get_repo(self.api).default_branch

    def org_file(self) -> OrgFile:
        with self._explaining_absence():
            return org_file_of(self.api)

    @contextmanager
    def _explaining_absence(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            if not error.absent:
                raise
            hint = (
                "it is private: set GITHUB_TOKEN" if self.api.github.anonymous else "the token cannot see it"
            )
            raise InputError(
                f"{self.repo} is no folder here and no repository on GitHub, or {hint}"
            ) from None

    def config(self) -> bytes | None:
        return (
            GitHubTree(self.api, get_branch(self.api, self.branch).sha).read([CONFIG_PATH]).get(CONFIG_PATH)
        )

    def closed(self, since: datetime | None, most: int | None) -> list[Pull]:
        """Oldest first."""
        pulls: dict[int, Pull] = {}
        newest: list[datetime] = []
        for pull in closed_pulls(self.api):
            # They come by their last update, which is never before their closing.
            floor = newest[0] if len(newest) == most else since
            if floor and pull.updated_at and pull.updated_at < floor:
                break
            if pull.number not in pulls and (since is None or closed_at(pull) >= since):
                pulls[pull.number] = pull
                (heapq.heappushpop if len(newest) == most else heapq.heappush)(newest, closed_at(pull))
                if len(pulls) % 2000 == 0:
                    self._work.say(
                        f"{len(pulls):,} closed pull requests so far: --since or --max-prs bounds them"
                    )
        return sorted(pulls.values(), key=lambda pull: (closed_at(pull), pull.number))[-(most or 0) :]

    def prs(
        self,
        pulls: Sequence[Pull],
        known: Mapping[str, ClosedPull],
        keep: Callable[[list[ClosedPull]], None],
        later: Sequence[Pull] = (),
    ) -> list[ClosedPull]:
        """`later` are more pull requests that may hold a revert. `keep` is given each as it is read."""
        self._pulls |= {pull.number: pull for pull in pulls}
        reverts = self._reverts([*pulls, *(pull for pull in later if pull.number not in self._pulls)])
        stored = {pr.number: pr for pr in known.values() if pr.source == "github"}

        def read(pull: Pull) -> ClosedPull:
            pr = stored.get(pull.number)
            if not (pr and self._still_holds(pr, pull)):
                pr = self._read(pull)
            revert = reverts.get(pull.number)
            undone = {"reverted_at": revert and revert.at, "reverted_by": revert.name if revert else ""}
            keep([pr := pr.model_copy(update=undone)])
            return pr

        return self._work.each("labelling", read, pulls)

    def listed(self, number: int, label: Label) -> ClosedPull:
        pull = self._pulls[number] = get_pull(self.api, number)
        return self._read(pull).model_copy(update={"source": "list", "listed_as": label})

    def change(self, pr: ClosedPull) -> Change:
        assert pr.number
        pull = self._pulls.get(pr.number) or get_pull(self.api, pr.number)
        untrusted = None if pr.maintainer is None else pull.from_fork and not pr.maintainer
        branch = None if pull.is_open else Branch(name=pull.base_branch, sha=pull.base.sha)
        change = read_change(self.api, pull, branch=branch, failed=(), untrusted_fork=untrusted)
        # Linked issues come from today's description, so they count only if that is unedited.
        issues = change.issue_titles if mask(change.description) == pr.description else ()
        return replace(change, title=pr.title, description=pr.description, issue_titles=issues)

    def _read(self, pull: Pull) -> ClosedPull:
        return read_closed_pull(self.api, pull, self._can_write).model_copy(
            update={"token": self._token(pull)}
        )

    def _still_holds(self, pr: ClosedPull, pull: Pull) -> bool:
        """Whether the stored copy is valid: nothing changed since, and this token would see no more."""
        if not pr.updated_at or (pr.updated_at, pr.closed_at) != (pull.updated_at, closed_at(pull)):
            return False
        rank = get_args(Token).index
        return pr.token in (None, "write") or rank(pr.token) >= rank(self._token(pull))

    def _token(self, pull: Pull) -> Token:
        if self.api.github.anonymous:
            return "none"
        if pull.user:  # only asking shows whether this token may ask
            self._can_write(pull.user, pull.author_association)
        return "read" if self._by_association.is_set() else "write"

    def _can_write(self, user: User, association: str) -> bool:
        with self._asking:
            if user.login not in self._writers and not self._by_association.is_set():
                try:
                    self._writers[user.login] = can_write(self.api, user.login)
                except ApiError as error:
                    if not error.forbidden:
                        raise
                    self._by_association.set()
            return self._writers.get(user.login, association in _INSIDERS)

    def _reverts(self, pulls: Sequence[Pull]) -> dict[int | None, Landing]:
        landings = [
            Landing(
                f"#{pull.number}",
                pull.merged_at,
                pull.number,
                pull.title,
                [sha for sha in (pull.merge_commit_sha, pull.head.sha) if sha],
                [f"{pull.title}\n\n{pull.body or ''}"],
            )
            for pull in sorted(pulls, key=lambda pull: pull.number)
            if pull.merged_at
        ]
        if landings:
            since = min(landing.at for landing in landings)
            landings += (
                Landing(commit.sha[:10], commit.date, None, "", [], [commit.message])
                for commit in branch_commits(self.api, self.branch, since)
                if commit.date and "revert" in commit.message.lower()
            )
        landings.sort(key=lambda landing: landing.at)
        return {landings[place].number: by for place, by in find_reverts(landings, self.repo).items()}
