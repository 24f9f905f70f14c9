"""Whose word counts. Pure, but for the permissions, which are asked only of those who could count."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from prgate.domain.record import Signoff
from prgate.github.pulls import Permission
from prgate.github.reviews import PullReview, standing_reviews
from prgate.lifecycle.items import SignoffEvent

SHORTEST_SHA = 7
WRITERS = ("admin", "write")
RETARGETED = "the base branch changed before it was read"


@dataclass(frozen=True, slots=True)
class Signers:
    authors: Collection[str]  # the author and whoever pushed the head, in lower case
    permission: Callable[[str], Permission]
    self_override: bool

    def writes(self, login: str) -> bool:
        return self.permission(login) in WRITERS

    def made_it(self, login: str) -> bool:
        return login.lower() in self.authors


@dataclass(frozen=True, slots=True)
class SignoffStatus:
    signoffs: tuple[Signoff, ...] = ()
    notice: str = ""  # why the last override did nothing


def standing(words: Sequence[SignoffEvent], reviews: Sequence[PullReview], people: Signers) -> SignoffStatus:
    """`words` are those on one commit and base, as each arrived. A listed review's commit can move."""
    commands = sorted((word for word in words if word.kind == "override"), key=lambda word: word.id)
    approvals = [word for word in words if word.kind == "approval" and not word.void]
    signed = [
        Signoff(kind="approval", by=word.by, head_sha=word.head_sha, base_ref=word.base_ref)
        for word in approvals
        if not people.made_it(word.by) and _still_approves(word, reviews, people)
    ] + [
        Signoff(
            kind="override" if people.permission(word.by) == "admin" else "self_override",
            by=word.by,
            head_sha=word.head_sha,
            base_ref=word.base_ref,
            reason=word.reason,
        )
        for word in commands
        if not word.void
    ]
    # A stranger cannot make prgate say anything.
    last = next((word for word in reversed(commands) if people.writes(word.by)), None)
    notice = f"The override by {last.by} did not count: {last.void}." if last and last.void else ""
    return SignoffStatus(tuple({(each.kind, each.by): each for each in signed}.values()), notice)


def why_malformed(sha: str, reason: str, head: str, earlier_heads: Iterable[str]) -> str:
    if len(sha) < SHORTEST_SHA or not head.startswith(sha):
        return f"it must name the head, as in /prgate override {head} REASON"
    # Seven digits can be forged in seconds, by an author who pushes just before the comment is made.
    if any(other != head and other.startswith(sha) for other in earlier_heads):
        return "an earlier head starts with the same digits, so give the whole SHA"
    return "" if reason else "it needs a reason after the SHA"


def why_refused(word: SignoffEvent, people: Signers, retargeted_at: str) -> str:
    if word.kind != "override" or word.void:
        return ""
    # A comment names no base, so one that is older than the last change of base meant another.
    if word.at and word.at < retargeted_at:
        return RETARGETED
    if people.made_it(word.by) and people.writes(word.by):
        return "" if people.self_override else "signing off one's own work takes self_override = true"
    return "" if people.permission(word.by) == "admin" else "it takes a repository admin"


def _still_approves(word: SignoffEvent, reviews: Sequence[PullReview], people: Signers) -> bool:
    index = next((index for index, review in enumerate(reviews) if review.id == word.id), None)
    if index is None or reviews[index].state.upper() != "APPROVED":
        return False
    since = {by: review.state.upper() for by, review in standing_reviews(reviews[index + 1 :]).items()}
    objectors = (by for by, state in since.items() if state == "CHANGES_REQUESTED")
    withdrawn = any(
        review.user
        and review.user.login == word.by
        and review.state.upper() in ("CHANGES_REQUESTED", "DISMISSED")
        for review in reviews[index + 1 :]
    )
    return not withdrawn and people.writes(word.by) and not any(map(people.writes, objectors))
