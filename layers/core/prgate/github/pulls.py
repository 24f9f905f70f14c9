"""Pull requests, the people around them, and what happened to them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal
from urllib.parse import quote

from pydantic import AliasPath, Field

from prgate.domain.frozen import Frozen
from prgate.github.client import Repo
from prgate.github.errors import ApiError

Permission = Literal["admin", "write", "read", "none"]
_PERMISSIONS: dict[str, Permission] = {
    "admin": "admin",
    "maintain": "write",
    "write": "write",
    "triage": "read",
    "read": "read",
}


class User(Frozen):
    login: str
    id: int = 0
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.login.endswith("[bot]")


class RepoInfo(Frozen):
    id: int
    full_name: str = ""
    default_branch: str = ""
    private: bool = False


class Side(Frozen):
    ref: str
    sha: str = ""  # of a base: neither the branch's tip nor the merge base, since it lags
    repo: RepoInfo | None = None  # None once a fork is deleted


class PullStack(Frozen):
    base: Side | None = None


class PullLabel(Frozen):
    name: str


class Pull(Frozen):
    """The same shape in lists and in webhooks, which leave the counts out."""

    number: int
    state: str
    title: str = ""
    body: str | None = None
    draft: bool = False
    user: User | None = None
    head: Side
    base: Side
    stack: PullStack | None = None
    labels: tuple[PullLabel, ...] = ()
    html_url: str = ""
    author_association: str = "NONE"  # no permission: ask `permission_of`
    created_at: datetime | None = None
    updated_at: datetime | None = None
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    merged_by: User | None = None
    merge_commit_sha: str | None = None  # newer API versions drop it
    changed_files: int | None = None
    additions: int | None = None
    deletions: int | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def author(self) -> str:
        return self.user.login if self.user else "ghost"

    @property
    def base_branch(self) -> str:
        """The branch whose rules and config apply: for a stacked pull request, the stack's own base."""
        return self.stack.base.ref if self.stack and self.stack.base else self.base.ref

    @property
    def default_branch(self) -> str:
        return self.base.repo.default_branch if self.base.repo else ""

    def owner(self, repo: Repo) -> str:
        """Who owns its repository now. `repo` may have been reached by the name from before a transfer."""
        return ((self.base.repo and self.base.repo.full_name) or repo.name).partition("/")[0]

    @property
    def from_fork(self) -> bool:
        return self.head.repo is None or self.base.repo is None or self.head.repo.id != self.base.repo.id


class IssueEvent(Frozen):
    """Such as closed, merged, labeled, renamed, head_ref_force_pushed or base_ref_changed."""

    id: int = 0
    event: str
    actor: User | None = None
    created_at: datetime | None = None
    commit_id: str | None = None
    label: PullLabel | None = None
    old_title: str | None = Field(None, validation_alias=AliasPath("rename", "from"))


_HEADS_QUERY = """
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    databaseId
    defaultBranchRef { name }
    pullRequests(states: OPEN, first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { number baseRefName headRefName headRefOid }
    }
  }
}
"""


class _HeadNode(Frozen):
    number: int
    base: str = Field(validation_alias="baseRefName")
    branch: str = Field(validation_alias="headRefName")
    sha: str = Field(validation_alias="headRefOid")


class _HeadsPage(Frozen):
    id: int = Field(validation_alias="databaseId")
    default_branch: str = Field(validation_alias=AliasPath("defaultBranchRef", "name"))
    more: bool = Field(validation_alias=AliasPath("pullRequests", "pageInfo", "hasNextPage"))
    cursor: str | None = Field(validation_alias=AliasPath("pullRequests", "pageInfo", "endCursor"))
    nodes: tuple[_HeadNode, ...] = Field(validation_alias=AliasPath("pullRequests", "nodes"))


class _Access(Frozen):
    permission: str


def get_repo(repo: Repo) -> RepoInfo:
    return repo.get("", RepoInfo)


def current_name(repo: Repo, repo_id: int) -> str:
    """The name that the repository with this id has now. GitHub redirects an old name to this path."""
    return repo.github.get(f"/repositories/{repo_id}", RepoInfo).full_name


def get_pull(repo: Repo, number: int) -> Pull:
    try:
        return repo.get(f"/pulls/{number}", Pull)
    except ApiError as error:
        if not error.absent:
            raise
        hidden = "it is private: set GITHUB_TOKEN" if repo.github.anonymous else "the token cannot see it"
        raise ApiError(f"there is no pull request {repo.name}#{number}, or {hidden}", error.status) from None


def open_pulls(repo: Repo, base: str | None = None) -> list[Pull]:
    """`base` leaves out stacked pull requests that reach that branch through another."""
    return list(repo.pages("/pulls", Pull, {"state": "open", **({"base": base} if base else {})}))


def open_pull_heads(repo: Repo) -> list[Pull]:
    """The open pull requests through GraphQL, with only what it takes to find their checks."""
    owner, name = repo.name.split("/")
    pulls: list[Pull] = []
    cursor = None
    while True:
        variables = {"owner": owner, "name": name, "after": cursor}
        page = repo.github.graphql(_HEADS_QUERY, variables, dict[str, _HeadsPage])["repository"]
        info = RepoInfo(id=page.id, default_branch=page.default_branch)
        pulls += (
            Pull(
                number=n.number,
                state="open",
                head=Side(ref=n.branch, sha=n.sha),
                base=Side(ref=n.base, repo=info),
            )
            for n in page.nodes
        )
        if not page.more or page.cursor == cursor:
            return pulls
        cursor = page.cursor


def pulls_at(repo: Repo, head_sha: str) -> list[Pull]:
    """The open pull requests with this head. GitHub's own look-up by commit misses forks."""
    return [pull for pull in open_pulls(repo) if pull.head.sha == head_sha]


def closed_pulls(repo: Repo, sort: Literal["updated", "created"] = "updated") -> Iterator[Pull]:
    """Newest first, merged ones too. Pages are read as they are taken."""
    return repo.pages("/pulls", Pull, {"state": "closed", "sort": sort, "direction": "desc"})


def issue_events(repo: Repo, number: int) -> list[IssueEvent]:
    return list(repo.pages(f"/issues/{number}/events", IssueEvent))


def permission_of(repo: Repo, login: str) -> Permission:
    try:
        access = repo.get(f"/collaborators/{quote(login, safe='')}/permission", _Access)
    except ApiError as error:
        if error.absent:
            return "none"
        raise
    return _PERMISSIONS.get(access.permission, "none")


def can_write(repo: Repo, login: str) -> bool:
    return permission_of(repo, login) in ("admin", "write")
