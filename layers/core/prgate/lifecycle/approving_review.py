"""Submits prgate's approving review, and dismisses it when its verdict or its commit no longer stands."""

import hashlib

from prgate.domain.record import Record
from prgate.github import Repo
from prgate.github.reviews import PullReview, dismiss_review, edit_review, list_reviews, submit_approval
from prgate.render.text import code, prose
from prgate.render.wording import basis_line

_MARKER = "<!-- prgate approval"
_WITHDRAWN = "prgate's approval no longer stands: the commit or the verdict has changed."


def is_prgate_approval(review: PullReview) -> bool:
    """With a plain token the review comes from a person's account, so only its text tells it apart."""
    return (review.body or "").startswith(_MARKER)


def approval_tag(record: Record | None) -> str:
    """The first line of the review that this verdict calls for, or "". It identifies the diff."""
    if not (
        record and record.verdict == "approve" and record.mode == "enforce" and record.config.approve.review
    ):
        return ""
    subject = record.subject
    diff = f"{subject.head_sha} {subject.base_sha} {subject.base_ref}"
    return f"{_MARKER} {hashlib.sha256(diff.encode()).hexdigest()[:16]} -->"


def sync_approval(
    repo: Repo, number: int, record: Record | None, known: PullReview | None = None
) -> PullReview | None:
    """Leaves the review that `record` calls for, if any, and no other. Returns that review.

    `known` is the review that this last returned, since GitHub's list can lag behind a write.
    """
    tag, listed = approval_tag(record), {each.id: each for each in _own_reviews(repo, number)}
    kept = None
    for review in (({known.id: known} if known else {}) | listed).values():
        body = review.body or ""
        if tag and body.startswith(tag):
            kept = review  # even if dismissed: prgate removes the tag when it dismisses, so a person did this
        elif body.startswith(f"{_MARKER} ") and _WITHDRAWN not in body:
            if review.state.upper() == "APPROVED":
                dismiss_review(repo, number, review.id, _WITHDRAWN)
            edit_review(repo, number, review.id, f"{_MARKER} -->\n{_WITHDRAWN}")
    if record and tag and not kept:
        sha = record.subject.head_sha
        body = f"{tag}\n{prose(basis_line(record) or '')} This approval is for {code(sha[:7])} only."
        return submit_approval(repo, number, sha, body)
    return kept


def has_stale_approval(repo: Repo, number: int, record: Record | None) -> bool:
    """Whether an approving review of prgate's stands that `record` does not call for."""
    tag = approval_tag(record)
    standing = (each for each in _own_reviews(repo, number) if each.state.upper() == "APPROVED")
    return any(
        is_prgate_approval(each) and not (tag and (each.body or "").startswith(tag)) for each in standing
    )


def _own_reviews(repo: Repo, number: int) -> list[PullReview]:
    login = repo.github.login().lower()
    return [each for each in list_reviews(repo, number) if each.user and each.user.login.lower() == login]
