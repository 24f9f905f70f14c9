"""Reads one closed pull request from GitHub: its reviews, who closed it, and its text at the time."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Literal, TypeVar

from pydantic import AliasPath, Field

from prgate.domain.errors import GitHubError
from prgate.domain.frozen import Frozen
from prgate.github import ApiError, Repo
from prgate.github.comments import list_comments
from prgate.github.pulls import IssueEvent, Pull, User, issue_events
from prgate.github.reviews import PullReview, standing_reviews
from prgate.masking import mask
from prgate.replay.history.labels import ClosedPull

T = TypeVar("T")
CanWrite = Callable[[User, str], bool]  # given also the association that GitHub shows beside the name

_CLOSE = re.compile(r"^/close(?:[ \t]|\r?$)", re.IGNORECASE | re.MULTILINE)
_STALE = re.compile(
    r"(?<![a-z])(?<!not[ -])(?<!no[ -])(?<!never[ -])(?:stale|rotten|inactiv|abandoned)", re.IGNORECASE
)
_ROBOT = re.compile(r"(?:[-_]bot|robot)$", re.IGNORECASE)  # Prow's accounts are ordinary users
_PROMPTLY = timedelta(minutes=10)
_EDITS = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) { userContentEdits(first: 100) { nodes { editedAt diff } } }
  }
}
"""


class _Review(PullReview):
    author_association: str = "NONE"


class _ClosedIssue(Frozen):
    closed_by: User | None = None


class _Edit(Frozen):
    at: datetime = Field(validation_alias="editedAt")
    diff: str | None = None  # despite its name, the whole text after the edit


class _Edits(Frozen):
    edits: tuple[_Edit, ...] = Field(
        validation_alias=AliasPath("repository", "pullRequest", "userContentEdits", "nodes")
    )


def closed_at(pull: Pull) -> datetime:
    when = pull.merged_at or pull.closed_at or pull.updated_at or pull.created_at
    if when is None:
        raise GitHubError(f"GitHub gives no date for pull request {pull.number}")
    return when


def read_closed_pull(repo: Repo, pull: Pull, can_write: CanWrite) -> ClosedPull:
    """Leaves `reverted_at` unset, since only later history shows a revert."""
    end = closed_at(pull)
    given = _unless_absent(lambda: list(repo.pages(f"/pulls/{pull.number}/reviews", _Review))) or []
    reviews = [review for review in given if (review.submitted_at or end) <= end]
    last = {review.id for review in standing_reviews(reviews).values()}
    standing = [review for review in reviews if review.id in last]
    events = _unless_absent(lambda: issue_events(repo, pull.number)) or []
    renames = (e.old_title for e in events if e.old_title and (e.created_at or end) > end)
    approvers = ((r.user, r.author_association) for r in standing if r.user and r.state.upper() == "APPROVED")
    return ClosedPull(
        repo=repo.name,
        source="github",
        number=pull.number,
        title=mask(next(renames, pull.title)),
        description=mask(_description_at(repo, pull, end)),
        url=pull.html_url,
        author=pull.author,
        bot=_is_robot(pull.user),
        maintainer=bool(pull.user and can_write(pull.user, pull.author_association)),
        base_ref=pull.base_branch,
        base_sha=pull.base.sha,
        head_sha=pull.head.sha,
        merge_sha=(pull.merge_commit_sha or "") if pull.merged_at else "",
        closed_at=end,
        updated_at=pull.updated_at,
        merged=pull.merged_at is not None,
        approved=any(can_write(user, association) for user, association in approvers),
        changes_requested=any(review.state.upper() == "CHANGES_REQUESTED" for review in standing),
        lgtm=any(label.name.lower() == "lgtm" for label in pull.labels),
        closed_by="unknown" if pull.merged_at or pull.is_open else _closer(repo, pull, events),
    )


def _closer(
    repo: Repo, pull: Pull, events: Sequence[IssueEvent]
) -> Literal["author", "other", "stale", "unknown"]:
    end = closed_at(pull)
    actor = next((event.actor for event in reversed(events) if event.event == "closed"), None)
    if actor is None and (issue := _unless_absent(lambda: repo.get(f"/issues/{pull.number}", _ClosedIssue))):
        actor = issue.closed_by
    if actor and actor.login == pull.author:
        return "author"
    # A bot may act on `/close` much later. When a person closes, only the last minutes' comments count.
    reopened = [e.created_at for e in events if e.event == "reopened" and e.created_at]
    start = max(reopened, default=None) if actor is None or _is_robot(actor) else end - _PROMPTLY
    comments = [
        comment
        for comment in _unless_absent(lambda: list_comments(repo, pull.number)) or []
        if start is None or start <= (comment.created_at or end)
        if (comment.created_at or end) <= end
    ]
    actor = next((c.user for c in reversed(comments) if _CLOSE.search(c.body or "")), actor)
    if actor is None:
        return "unknown"
    if actor.login == pull.author:
        return "author"
    parting = [c.body or "" for c in comments if c.user and c.user.login == actor.login][-1:]
    stale = any(_STALE.search(text) for text in (*parting, *(label.name for label in pull.labels)))
    return "stale" if stale or _is_robot(actor) else "other"


def _description_at(repo: Repo, pull: Pull, end: datetime) -> str:
    """An edit such as "reverted in #12" would give the label away."""
    edited = pull.updated_at and pull.updated_at > end and not repo.github.anonymous
    edits = _edits(repo, pull.number) if edited else ()
    if not any(edit.at > end for edit in edits):
        return pull.body or ""
    earlier = [edit for edit in edits if edit.at <= end]
    return (max(earlier, key=lambda edit: edit.at).diff or "") if earlier else ""


def _edits(repo: Repo, number: int) -> Sequence[_Edit]:
    owner, name = repo.name.split("/")
    try:
        return repo.github.graphql(_EDITS, {"owner": owner, "name": name, "number": number}, _Edits).edits
    except GitHubError as error:
        if error.transient:  # or today's text would be stored for good
            raise
        return ()  # a server without GraphQL keeps no edits for us


def _is_robot(user: User | None) -> bool:
    return bool(user and (user.is_bot or _ROBOT.search(user.login)))


def _unless_absent(read: Callable[[], T]) -> T | None:
    """Issues can be off or hidden from the token, and a listed pull request can be gone, as spam is."""
    try:
        return read()
    except ApiError as error:
        if not error.absent:
            raise
        return None
