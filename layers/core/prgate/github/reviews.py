"""People's reviews, and our own: inline comments, and the opt-in approval. We never request changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from prgate.domain.change import FileChange
from prgate.domain.frozen import Frozen
from prgate.github.client import Repo
from prgate.github.errors import ApiError
from prgate.github.pulls import User
from prgate.github.text import fit


class PullReview(Frozen):
    id: int
    state: str  # upper case here, lower case in a webhook
    user: User | None = None
    body: str | None = None
    commit_id: str | None = None  # proves nothing: a force-push can move it to the new head
    submitted_at: datetime | None = None
    html_url: str = ""


class ReviewComment(Frozen):
    id: int
    path: str = ""
    line: int | None = None
    body: str = ""
    user: User | None = None


@dataclass(frozen=True, slots=True)
class InlineComment:
    path: str
    line: int
    body: str
    side: Literal["RIGHT", "LEFT"] = "RIGHT"  # LEFT for a deleted line


def list_reviews(repo: Repo, number: int) -> list[PullReview]:
    """Oldest first."""
    return list(repo.pages(f"/pulls/{number}/reviews", PullReview))


def standing_reviews(reviews: Iterable[PullReview]) -> dict[str, PullReview]:
    """Each person's latest review, by login. A review that only comments changes nothing."""
    decisive = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    return {
        review.user.login: review for review in reviews if review.user and review.state.upper() in decisive
    }


def list_review_comments(repo: Repo, number: int) -> list[ReviewComment]:
    return list(repo.pages(f"/pulls/{number}/comments", ReviewComment))


def is_anchored(comment: InlineComment, files: Iterable[FileChange]) -> bool:
    """Whether the line is inside a hunk. One that is not makes GitHub refuse the whole review."""
    right = comment.side == "RIGHT"
    return any(
        (sign != "-" and new == comment.line) if right else (sign == "-" and old == comment.line)
        for file in files
        if file.path == comment.path
        for hunk in file.hunks
        for sign, old, new, _ in hunk.numbered()
    )


def post_review(
    repo: Repo, number: int, head_sha: str, body: str, comments: Sequence[InlineComment]
) -> PullReview:
    """Posts once: if a review of ours already says `body`, that one is returned.

    So `body` should name the commit. Keep to the comments that are `is_anchored`.
    """
    body = fit(body)
    for review in list_reviews(repo, number):
        same = (review.body or "").strip() == body.strip()
        if same and review.user and review.user.login.lower() == repo.github.login().lower():
            return review
    lines = [{"path": c.path, "line": c.line, "side": c.side, "body": fit(c.body)} for c in comments]
    request = {"commit_id": head_sha, "event": "COMMENT", "body": body, "comments": lines}
    return repo.call("POST", f"/pulls/{number}/reviews", request, PullReview)


def submit_approval(repo: Repo, number: int, head_sha: str, body: str) -> PullReview:
    request = {"commit_id": head_sha, "event": "APPROVE", "body": fit(body)}
    return repo.call("POST", f"/pulls/{number}/reviews", request, PullReview)


def dismiss_review(repo: Repo, number: int, review_id: int, message: str) -> None:
    path = f"/pulls/{number}/reviews/{review_id}"
    try:
        repo.call("PUT", f"{path}/dismissals", {"message": message}, PullReview)
    except ApiError as error:
        # GitHub refuses to dismiss a review twice, and its own rule for stale reviews may have come first.
        if error.status != 422 or repo.get(path, PullReview).state.upper() != "DISMISSED":
            raise


def edit_review(repo: Repo, number: int, review_id: int, body: str) -> None:
    repo.call("PUT", f"/pulls/{number}/reviews/{review_id}", {"body": fit(body)}, PullReview)
