"""What every job needs besides the pull request, in one GraphQL query in place of five requests."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AliasPath, BeforeValidator, Field

from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.github.branches import Branch
from prgate.github.checks import CheckApp, CheckRun, CommitStatus, latest_runs
from prgate.github.client import Repo
from prgate.github.comments import Comment
from prgate.github.issues import LINKED_ISSUES, LinkedIssue
from prgate.github.other_checks import CommitResults
from prgate.github.pulls import User

QUERY = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      baseRef { name target { oid } }
      commits(last: 1) { nodes { commit { oid statusCheckRollup { contexts(first: 100) {
        pageInfo { hasNextPage }
        nodes {
          ... on CheckRun { databaseId name status conclusion externalId checkSuite { app { databaseId } } }
          ... on StatusContext { context state }
        }
      } } } } }
      comments(first: 100) {
        pageInfo { hasNextPage }
        nodes { fullDatabaseId body url author { __typename login } }
      }
      LINKED_ISSUES
    }
  }
}
""".replace("LINKED_ISSUES", LINKED_ISSUES)

# GraphQL writes in upper case what REST writes in lower case.
_Lower = Annotated[str, BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)]


def _at(*path: str | int, **more: Any) -> Any:
    return Field(validation_alias=AliasPath(*path), **more)  # type: ignore[arg-type]


class _RunNode(Frozen):
    id: int = _at("databaseId")
    name: str
    status: _Lower
    conclusion: _Lower | None
    external_id: str | None = _at("externalId")
    app_id: int = _at("checkSuite", "app", "databaseId")


class _StatusNode(Frozen):
    context: str
    state: _Lower


class _Rollup(Frozen):
    more: Literal[False] = _at("contexts", "pageInfo", "hasNextPage")
    nodes: tuple[_RunNode | _StatusNode, ...] = _at("contexts", "nodes")


class _CommentNode(Frozen):
    id: int = _at("fullDatabaseId")
    body: str
    url: str
    login: str = _at("author", "login", default="ghost")
    type: str = _at("author", "__typename", default="User")

    def as_comment(self) -> Comment:
        # GraphQL leaves the suffix off a bot's login.
        login = self.login.removesuffix("[bot]") + "[bot]" * (self.type == "Bot")
        return Comment(id=self.id, body=self.body, html_url=self.url, user=User(login=login, type=self.type))


class _PullNode(Frozen):
    base: str = _at("baseRef", "name")
    tip: str = _at("baseRef", "target", "oid")
    head: str = _at("commits", "nodes", 0, "commit", "oid")
    rollup: _Rollup | None = _at("commits", "nodes", 0, "commit", "statusCheckRollup")
    more_comments: bool = _at("comments", "pageInfo", "hasNextPage")
    comments: tuple[_CommentNode, ...] = _at("comments", "nodes")
    issues: tuple[LinkedIssue | None, ...] = _at("closingIssuesReferences", "nodes")


class _SnapshotReply(Frozen):
    pull: _PullNode = _at("repository", "pullRequest")


@dataclass(frozen=True, slots=True)
class PullSnapshot:
    base: Branch  # without its protection
    head_sha: str
    results: CommitResults  # of the checks on `head_sha`
    comments: tuple[Comment, ...] | None  # None if there are more than one page holds
    issues: tuple[LinkedIssue | None, ...]


def read_snapshot(repo: Repo, number: int) -> PullSnapshot | None:
    """None on any error, and if a check is hidden or past the first page. The caller then reads by REST."""
    owner, name = repo.name.split("/")
    with suppress(GitHubError):
        pull = repo.github.graphql(
            QUERY, {"owner": owner, "name": name, "number": number}, _SnapshotReply
        ).pull
        nodes = pull.rollup.nodes if pull.rollup else ()
        runs = [CheckRun(**dict(n), app=CheckApp(id=n.app_id)) for n in nodes if isinstance(n, _RunNode)]
        statuses = [CommitStatus(**dict(node)) for node in nodes if isinstance(node, _StatusNode)]
        return PullSnapshot(
            Branch(name=pull.base, sha=pull.tip),
            pull.head,
            CommitResults(latest_runs(runs), statuses),
            None if pull.more_comments else tuple(node.as_comment() for node in pull.comments),
            pull.issues,
        )
    return None
