"""Stores a pull request's approvals and overrides as they arrive, and works out which of them count."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from prgate.github import Repo
from prgate.github.pulls import Pull, permission_of
from prgate.github.reviews import PullReview, list_reviews
from prgate.lifecycle import signoffs
from prgate.lifecycle.fingerprint import place_of
from prgate.lifecycle.items import CheckPlace, SignoffEvent
from prgate.lifecycle.jobs import Override
from prgate.lifecycle.store import StateStore
from prgate.masking import mask


class SignoffLog:
    """Make one for each job or run, since it remembers users' permissions."""

    def __init__(self, store: StateStore, repo: Repo, pull: Pull) -> None:
        self._store = store
        self._repo = repo
        self._pull = pull
        self._permission = cache(partial(permission_of, repo))

    def can_write(self, login: str) -> bool:
        return self._permission(login) in signoffs.WRITERS

    def add(self, event: SignoffEvent) -> None:
        """Asks GitHub nothing, so that an outage cannot lose the event."""
        self._store.put_signoff_event(self._pull.number, event, only_new=True)

    def add_override(self, command: Override, earlier_heads: Iterable[str] | None, void: str = "") -> None:
        """If the earlier heads are unknown (None), the command must give the whole SHA."""
        head = self._pull.head.sha
        self.add(
            SignoffEvent(
                kind="override",
                id=command.id,
                by=command.by,
                head_sha=head,
                base_ref=self._pull.base_branch,
                reason=mask(command.text),
                at=command.at,
                void=void or signoffs.why_malformed(command.sha, command.text, head, earlier_heads),
            )
        )

    def events(self, place: CheckPlace | None = None) -> list[SignoffEvent]:
        """Those given on one commit and base: by default, the pull request's present ones."""
        place = place or place_of(self._pull)
        events = self._store.signoff_events(self._pull.number)
        return [each for each in events if (each.head_sha, each.base_ref) == (place.sha, place.base_ref)]

    def void(
        self, why: str, place: CheckPlace | None = None, only: Callable[[SignoffEvent], bool] | None = None
    ) -> None:
        for event in filter(only, self.events(place)):
            self._void(event, why)

    def signers(self, self_override: bool = False) -> signoffs.Signers:
        pushers = self._store.pushers(self._pull.head.sha, self._pull.head.ref)
        authors = {login.lower() for login in (self._pull.author, *pushers)}
        return signoffs.Signers(authors, self._permission, self_override)

    def status(
        self, self_override: bool, retargeted_at: str = "", reviews: Sequence[PullReview] | None = None
    ) -> signoffs.SignoffStatus:
        """The sign-offs that count now. `reviews` saves a request if the caller has listed them."""
        if not (events := self.events()):
            return signoffs.SignoffStatus()
        signers = self.signers(self_override)
        if reviews is None and any(event.kind == "approval" and not event.void for event in events):
            reviews = list_reviews(self._repo, self._pull.number)
        # A refused override stays refused, even if the config or its author's role changes later.
        events = [self._void(event, signoffs.why_refused(event, signers, retargeted_at)) for event in events]
        return signoffs.status_of(events, reviews or (), signers)

    def _void(self, event: SignoffEvent, why: str) -> SignoffEvent:
        if why and not event.void:
            event = event.model_copy(update={"void": why})
            self._store.put_signoff_event(self._pull.number, event)
        return event
