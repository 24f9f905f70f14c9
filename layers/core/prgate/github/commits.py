"""Commits, and GitHub's comparison of two."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import AliasPath, Field

from prgate.domain.frozen import Frozen
from prgate.github.client import Repo

MAX_COMPARED_COMMITS = 250
MAX_COMPARED_FILES = 300  # the list stops here, and nothing in the reply says so


class ParentCommit(Frozen):
    sha: str


class Commit(Frozen):
    sha: str
    message: str = Field("", validation_alias=AliasPath("commit", "message"))
    date: datetime | None = Field(None, validation_alias=AliasPath("commit", "committer", "date"))
    author: str | None = Field(None, validation_alias=AliasPath("author", "login"))
    committer: str | None = Field(None, validation_alias=AliasPath("committer", "login"))
    parents: tuple[ParentCommit, ...] = ()


class ListedFile(Frozen):
    """What GitHub says of one changed file. It has no mode, and may have lost its patch and its counts."""

    filename: str
    previous_filename: str | None = None
    status: str = "modified"
    sha: str | None = None
    patch: str | None = None
    additions: int = 0
    deletions: int = 0


class CommitComparison(Frozen):
    merge_base: str = Field(validation_alias=AliasPath("merge_base_commit", "sha"))
    commits: tuple[Commit, ...] = ()
    files: tuple[ListedFile, ...] = ()


def compare(repo: Repo, base_sha: str, head_sha: str) -> CommitComparison:
    """Takes whole SHAs. A recent result is reused, since it never changes."""
    cache, key = repo.github.cache, (repo.name, "compare", base_sha, head_sha)
    found: CommitComparison = cache.get(key) or repo.get(
        f"/compare/{base_sha}...{head_sha}", CommitComparison
    )
    cache.put(
        key,
        found,
        sum(len(file.patch or "") for file in found.files) + 1000 * (len(found.files) + len(found.commits)),
    )
    return found


def commit_authors(repo: Repo, sha: str) -> tuple[str, ...]:
    """The logins of a commit's author and committer, where GitHub knows them."""
    commits = repo.get("/commits", list[Commit], {"sha": sha, "per_page": 1})
    return tuple(login for commit in commits for login in (commit.author, commit.committer) if login)


def branch_commits(repo: Repo, branch: str, since: datetime | None = None) -> Iterator[Commit]:
    """Newest first. Pages are read as they are taken."""
    bound = {"since": since.isoformat(timespec="seconds").replace("+00:00", "Z")} if since else {}
    return repo.pages("/commits", Commit, {"sha": branch, **bound})
