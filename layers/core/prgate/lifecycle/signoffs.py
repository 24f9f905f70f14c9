"""Decides which approvals and overrides count. Asks for a user's permission only when that matters."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from prgate.domain.record import Signoff
from prgate.github.pulls import Permission
from prgate.github.reviews import PullReview, standing_reviews
from prgate.lifecycle.approving_review import is_prgate_approval
from prgate.lifecycle.items import SignoffEvent

SHORTEST_SHA = 7
WRITERS = ("admin", "write")
RETARGETED = "the base branch changed before it was read"
NEW_MERGE_BASE = "the merge base has changed since, and the diff with it"


@dataclass(frozen=True, slots=True)
class Signers:
    authors: Collection[str]  # the author and whoever pushed the head, in lower case
    permission: Callable[[str], Permission]
    self_override: bool

    def can_write(self, login: str) -> bool:
        return self.permission(login) in WRITERS

    def is_author(self, login: str) -> bool:
        return login.lower() in self.authors


@dataclass(frozen=True, slots=True)
class SignoffStatus:
    signoffs: tuple[Signoff, ...] = ()
    notice: str = ""  # why the last override did nothing
    advice: str = ""  # how to sign off, for a verdict of needs-human


def status_of(
    events: Sequence[SignoffEvent], reviews: Sequence[PullReview], signers: Signers
) -> SignoffStatus:
    """`events` are those on one commit and base. `reviews` only confirm that an approval still stands."""
    commands = sorted((event for event in events if event.kind == "override"), key=lambda event: event.id)
    approvals = [event for event in events if event.kind == "approval" and not event.void]
    signed = [
        Signoff(kind="approval", by=event.by, head_sha=event.head_sha, base_ref=event.base_ref)
        for event in approvals
        if not signers.is_author(event.by) and _still_approves(event, reviews, signers)
    ] + [
        Signoff(
            kind="override" if signers.permission(event.by) == "admin" else "self_override",
            by=event.by,
            head_sha=event.head_sha,
            base_ref=event.base_ref,
            reason=event.reason,
        )
        for event in commands
        if not event.void
    ]
    # Only a writer's failed override gets a notice, so that a stranger cannot make prgate comment.
    last = next((event for event in reversed(commands) if signers.can_write(event.by)), None)
    notice = f"The override by {last.by} did not count: {last.void}." if last and last.void else ""
    return SignoffStatus(tuple({(each.kind, each.by): each for each in signed}.values()), notice)


def why_malformed(sha: str, reason: str, head: str, earlier_heads: Iterable[str] | None) -> str:
    """Why an override command is invalid, or "". With the earlier heads unknown, it needs the whole SHA."""
    if len(sha) < (len(head) if earlier_heads is None else SHORTEST_SHA) or not head.startswith(sha):
        return f"it must name the head, as in /prgate override {head} REASON"
    # Seven digits can be forged in seconds, by an author who pushes just before the comment is made.
    if any(other != head and other.startswith(sha) for other in earlier_heads or ()):
        return "an earlier head starts with the same digits, so give the whole SHA"
    return "" if reason else "it needs a reason after the SHA"


def why_refused(event: SignoffEvent, signers: Signers, retargeted_at: str) -> str:
    """Why an event can never count, or "". `retargeted_at` is when the base or merge base last changed."""
    if event.void:
        return ""
    # An event that is older than that, though it may arrive later, was about another diff.
    if event.at and event.at < retargeted_at:
        return RETARGETED
    if event.kind != "override":
        return ""
    if signers.is_author(event.by) and signers.can_write(event.by):
        return "" if signers.self_override else "signing off one's own work takes self_override = true"
    return "" if signers.permission(event.by) == "admin" else "it takes a repository admin"


def _still_approves(event: SignoffEvent, reviews: Sequence[PullReview], signers: Signers) -> bool:
    index = next((index for index, review in enumerate(reviews) if review.id == event.id), None)
    if index is None or reviews[index].state.upper() != "APPROVED" or is_prgate_approval(reviews[index]):
        return False
    since = {by: review.state.upper() for by, review in standing_reviews(reviews[index + 1 :]).items()}
    objectors = (by for by, state in since.items() if state == "CHANGES_REQUESTED")
    withdrawn = any(
        review.user
        and review.user.login == event.by
        and review.state.upper() in ("CHANGES_REQUESTED", "DISMISSED")
        for review in reviews[index + 1 :]
    )
    return not withdrawn and signers.can_write(event.by) and not any(map(signers.can_write, objectors))
