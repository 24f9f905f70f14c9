"""Which approvals are of this very commit and base. A workflow is not told, and `commit_id` can move."""

from datetime import datetime
from functools import cache, partial

from prgate.action.inputs import Inputs
from prgate.action.memory import Memory
from prgate.domain.frozen import Frozen
from prgate.github import ApiError, Repo
from prgate.github.pulls import Pull, User, issue_events, permission_of
from prgate.github.reviews import PullReview, list_reviews
from prgate.lifecycle import signoffs
from prgate.lifecycle.items import SignoffEvent
from prgate.lifecycle.jobs import Job
from prgate.masking import mask

EARLIER = "it was given before the last push or change of base"


class _Event(Frozen):
    action: str = ""
    pull_request: Pull | None = None
    changes: dict[str, object] | None = None
    sender: User | None = None


def weigh(
    repo: Repo, pull: Pull, memory: Memory, self_override: bool, inputs: Inputs | None = None
) -> tuple[Memory, signoffs.SignoffStatus]:
    """Adds the approvals that are new to `memory`, and says who has signed. `inputs` are a judging run's."""
    reviews = list_reviews(repo, pull.number)
    approvals = [
        _word(review, memory)
        for review in reviews
        if review.state.upper() == "APPROVED" and review.commit_id == pull.head.sha
        if review.user and not review.user.is_bot
    ]
    if inputs:
        memory = _arrived(memory, pull, approvals, _Event.model_validate(inputs.payload))
    authors = {login.lower() for login in (pull.author, *memory.pushers)}
    people = signoffs.Signers(authors, cache(partial(permission_of, repo)), self_override)
    known = {word.id for word in memory.words if word.kind == "approval"}
    new = [w for w in approvals if w.id not in known and not people.made_it(w.by) and people.writes(w.by)]
    words = [*memory.words, *new]
    if not all(word.void for word in words):
        # A run that would have seen a move can be dropped from its queue, so GitHub's own log is read too.
        moved = _last_move(repo, pull)
        words = [_voided(word, EARLIER if word.at and word.at < moved else "") for word in words]
        words = [_voided(word, signoffs.why_refused(word, people, "")) for word in words]
    return memory.model_copy(update={"words": tuple(words)}), signoffs.standing(words, reviews, people)


def with_override(memory: Memory, command: Job) -> Memory:
    if any(word.id == command.id and word.kind == "override" for word in memory.words):
        return memory
    word = SignoffEvent(
        kind="override",
        id=command.id,
        by=command.by,
        head_sha=memory.head_sha,
        base_ref=memory.base_ref,
        reason=mask(command.text),
        at=command.at,
        # Earlier heads are not known here, and a few digits can be forged to match one.
        void=signoffs.why_malformed(
            command.sha if len(command.sha) >= 40 else "", command.text, memory.head_sha, ()
        ),
    )
    return memory.model_copy(update={"words": (*memory.words, word)})


def _arrived(memory: Memory, pull: Pull, approvals: list[SignoffEvent], event: _Event) -> Memory:
    """On the first run here, and after each push or change of base, what was said before is void."""
    then = event.pull_request
    if then and (then.number, then.head.sha, then.base.ref) != (pull.number, pull.head.sha, pull.base.ref):
        then = None  # the pull request has moved on since
    pushed = then and event.action == "synchronize"
    retargeted = then and event.action == "edited" and "base" in (event.changes or {})
    at = _stamp(then.updated_at) if then else ""
    arrival = f"{event.action} {at}"
    if memory.arrival and (memory.arrival == arrival or not (pushed or retargeted)):
        return memory

    def earlier(word: SignoffEvent) -> bool:
        return not at or word.at <= at  # only what is provably later counts, as when someone approves at once

    said = {(word.kind, word.id): word for word in (*filter(earlier, approvals), *memory.words)}
    words = tuple(_voided(word, EARLIER if earlier(word) else "") for word in said.values())
    pushers = (*memory.pushers, event.sender.login) if pushed and event.sender else memory.pushers
    return memory.model_copy(update={"arrival": arrival, "pushers": pushers, "words": words})


def _word(review: PullReview, memory: Memory) -> SignoffEvent:
    return SignoffEvent(
        kind="approval",
        id=review.id,
        by=review.user.login if review.user else "",
        head_sha=memory.head_sha,
        base_ref=memory.base_ref,
        at=_stamp(review.submitted_at),
    )


def _voided(word: SignoffEvent, why: str) -> SignoffEvent:
    return word.model_copy(update={"void": why}) if why and not word.void else word


def _last_move(repo: Repo, pull: Pull) -> str:
    try:
        events = issue_events(repo, pull.number)
    except ApiError as error:
        if error.absent:
            return ""
        raise
    moves = ("head_ref_force_pushed", "base_ref_changed", "automatic_base_change_succeeded")
    return max((_stamp(event.created_at) for event in events if event.event in moves), default="")


def _stamp(time: datetime | None) -> str:
    """As GitHub writes it, so that it sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time else ""
