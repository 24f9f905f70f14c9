"""Reads `prgate-org.toml` from the default branch of an owner's `.github` repository."""

from dataclasses import replace

from pydantic import AliasPath, Field

from prgate.config import MAX_CONFIG_BYTES
from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.domain.organisation import ORG_CONFIG_PATH, ORG_REPOSITORY, OrgFile
from prgate.domain.tree import EXECUTABLE, REGULAR, Entry
from prgate.github.blobs import read_blobs
from prgate.github.branches import get_branch
from prgate.github.client import GitHub, Repo
from prgate.github.errors import ApiError, NodeNotFound
from prgate.github.pulls import RepoInfo, get_repo
from prgate.github.tree import GitHubTree

UNREADABLE = "unreadable"  # the digest of a file that GitHub refuses to give
_FOLDER = "040000"
# The root is listed, since asking for the file by its path makes its absence an error like any other.
_QUERY = """
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    nameWithOwner
    isPrivate
    defaultBranchRef { target { ... on Commit { tree { entries { name mode oid size } } } } }
  }
}
"""


class _RootEntry(Frozen):
    name: str
    mode: int
    oid: str = Field(pattern="^[0-9a-f]{40}$")
    size: int


class _Root(Frozen):
    entries: tuple[_RootEntry, ...] = Field(validation_alias=AliasPath("target", "tree", "entries"))


class _OrgRepo(Frozen):
    full_name: str = Field(validation_alias="nameWithOwner")
    private: bool = Field(validation_alias="isPrivate")
    root: _Root | None = Field(validation_alias="defaultBranchRef")  # None in an empty repository


def read_org_file(github: GitHub, owner: str) -> OrgFile:
    """One GraphQL query, and one REST request for content that is not cached.

    An outage or a rate limit raises `GitHubError`. A lasting refusal is returned as the file's problem.
    """
    repo = github.repo(f"{owner}/{ORG_REPOSITORY}")
    file = no_org_file(owner)
    try:
        if (found := _find(repo)) is None:
            return replace(file, hidden=True)
        private, entry = found
        return _with_content(replace(file, private=private), repo, entry)
    except ApiError as error:
        if error.transient or error.may_be_brief:
            raise
        return file.failed(UNREADABLE, f"cannot be read: {error}")


def org_file_of(repo: Repo) -> OrgFile:
    """For a command whose output only its user sees, so an error may quote a private file."""
    owner = get_repo(repo).full_name.partition("/")[0]  # an old name may lead to another owner
    return replace(read_org_file(repo.github.for_owner(), owner), private=False)


def no_org_file(owner: str) -> OrgFile:
    return OrgFile(f"{owner}/{ORG_REPOSITORY}/{ORG_CONFIG_PATH}")


def _with_content(file: OrgFile, repo: Repo, entry: Entry | None) -> OrgFile:
    if entry is None:
        return file
    if entry.mode not in (REGULAR, EXECUTABLE):
        return file.failed(f"{entry.mode}:{entry.blob}", "must be a plain file, not a link or a folder")
    if entry.size > MAX_CONFIG_BYTES:
        return file.failed(entry.blob, f"is larger than the limit of {MAX_CONFIG_BYTES >> 10} KB")
    return replace(file, digest=entry.blob, data=read_blobs(repo, [entry])[entry.blob])


def _find(repo: Repo) -> tuple[bool, Entry | None] | None:
    """Whether the repository is private, and the file's entry. None if there is no such repository."""
    if repo.github.anonymous:
        return _find_by_rest(repo)
    owner, name = repo.name.split("/")
    try:
        found = repo.github.graphql(_QUERY, {"owner": owner, "name": name}, dict[str, _OrgRepo])["repository"]
    except NodeNotFound:
        return None
    except GitHubError:
        return _find_by_rest(repo)  # which has its own rate limit, and a status for each kind of error
    if not _is_named(repo, found):
        return None
    listed = (each for each in (found.root.entries if found.root else ()) if each.name == ORG_CONFIG_PATH)
    return found.private, next((Entry(f"{each.mode:06o}", each.oid, each.size) for each in listed), None)


def _find_by_rest(repo: Repo) -> tuple[bool, Entry | None] | None:
    try:
        info = get_repo(repo)
    except ApiError as error:
        if error.absent:
            return None
        raise
    if not _is_named(repo, info):
        return None
    try:
        branch = get_branch(repo, info.default_branch)
    except ApiError as error:
        if error.absent and _is_empty(repo):
            return info.private, None
        raise
    entries = GitHubTree(repo, branch.sha).entries()
    is_folder = any(path.startswith(f"{ORG_CONFIG_PATH}/") for path in entries)
    return info.private, Entry(_FOLDER, "") if is_folder else entries.get(ORG_CONFIG_PATH)


def _is_named(repo: Repo, found: _OrgRepo | RepoInfo) -> bool:
    """GitHub follows an old name to a renamed or transferred repository, which may be anybody's by now."""
    return found.full_name.lower() == repo.name.lower()


def _is_empty(repo: Repo) -> bool:
    """GitHub answers 409 for the commits of a repository that has none."""
    try:
        repo.get("/commits", list[object], {"per_page": 1})
    except ApiError as error:
        if error.status == 409:
            return True
        raise
    return False
