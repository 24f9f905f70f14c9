"""The titles of the issues that a pull request would close."""

from collections.abc import Sequence

from pydantic import AliasPath, Field

from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.github.client import Repo
from prgate.github.pulls import get_repo

LINKED_ISSUES = "closingIssuesReferences(first: 10) { nodes { number title repository { nameWithOwner } } }"
QUERY = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      LINKED_ISSUES
    }
  }
}
""".replace("LINKED_ISSUES", LINKED_ISSUES)


class LinkedIssue(Frozen):
    title: str
    repo: str | None = Field(None, validation_alias=AliasPath("repository", "nameWithOwner"))


class _Linked(Frozen):
    issues: tuple[LinkedIssue | None, ...] = Field(
        validation_alias=AliasPath("repository", "pullRequest", "closingIssuesReferences", "nodes")
    )


def linked_issues(
    repo: Repo, number: int, issues: Sequence[LinkedIssue | None] | None = None
) -> tuple[tuple[str, ...], str | None]:
    """The titles, and a note if some may not be read. An outage raises, since a later try can read them.

    `issues` saves the query if the caller has read them.
    """
    if repo.github.anonymous:
        return (), "Linked issues were not read: that needs a GitHub token."
    owner, name = repo.name.split("/")
    try:
        if issues is None:
            issues = repo.github.graphql(
                QUERY, {"owner": owner, "name": name, "number": number}, _Linked
            ).issues
        titles = tuple(issue.title for issue in issues if issue and _may_show(repo, issue))
    except GitHubError as error:
        if error.transient:
            raise
        return (), f"Linked issues were not read: {error}."
    return titles, "Some linked issues are private, and were not read." if len(titles) < len(issues) else None


def _may_show(repo: Repo, issue: LinkedIssue) -> bool:
    """An author can link any issue, and a personal token may see more than the author can."""
    if issue.repo is None or issue.repo.lower() == repo.name.lower():
        return True
    return not get_repo(repo.github.repo(issue.repo)).private
