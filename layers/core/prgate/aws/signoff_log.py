"""What people said and did on a pull request: kept as it arrives, and weighed when it is needed."""

from functools import cache, partial

from prgate.aws.items import PullState
from prgate.aws.store import Store
from prgate.github import Repo
from prgate.github.pulls import Pull, permission_of
from prgate.github.reviews import list_reviews
from prgate.lifecycle import signoffs
from prgate.lifecycle.items import CheckTarget, SignoffEvent
from prgate.lifecycle.jobs import Job
from prgate.masking import mask


class SignoffLog:
    """For one job."""

    def __init__(self, store: Store, repo: Repo, pull: Pull) -> None:
        self._store = store
        self._repo = repo
        self._pull = pull
        self._permission = cache(partial(permission_of, repo))

    def writes(self, login: str) -> bool:
        return self._permission(login) in signoffs.WRITERS

    def keep(self, job: Job, state: PullState) -> None:
        """Store what the event alone knows. It asks GitHub nothing, so that no outage can lose it."""
        head, base = self._pull.head.sha, self._pull.base_branch
        if job.kind == "pull" and job.by and job.sha:
            self._store.put_pusher(job.repo, job.sha, job.branch, job.by)
        elif job.kind == "review" and job.sha:
            self._put(
                SignoffEvent(kind="approval", id=job.id, by=job.by, head_sha=job.sha, base_ref=job.branch)
            )
        elif job.kind == "override":
            void = signoffs.why_malformed(job.sha, job.text, head, state.heads)
            if state.place and state.place.base_ref != base:
                void = signoffs.RETARGETED
            self._put(
                SignoffEvent(
                    kind="override",
                    id=job.id,
                    by=job.by,
                    head_sha=head,
                    base_ref=base,
                    reason=mask(job.text),
                    at=job.at,
                    void=void,
                )
            )

    def void(self, place: CheckTarget) -> None:
        for word in self._at(place):
            self._void(word, "the pull request has been pushed to or retargeted since")

    def weigh(self, place: CheckTarget, retargeted_at: str, self_override: bool) -> signoffs.SignoffStatus:
        words = self._at(place)
        if not words:
            return signoffs.SignoffStatus()
        pushers = self._store.pushers(self._repo.name, place.sha, self._pull.head.ref)
        authors = {login.lower() for login in (self._pull.author, *pushers)}
        people = signoffs.Signers(authors, self._permission, self_override)
        approved = any(word.kind == "approval" and not word.void for word in words)
        reviews = list_reviews(self._repo, self._pull.number) if approved else []
        # An override that is refused once stays refused, whatever the config or its author's role becomes.
        words = [self._void(word, signoffs.why_refused(word, people, retargeted_at)) for word in words]
        return signoffs.standing(words, reviews, people)

    def _at(self, place: CheckTarget) -> list[SignoffEvent]:
        words = self._store.words(self._repo.name, self._pull.number)
        return [word for word in words if (word.head_sha, word.base_ref) == (place.sha, place.base_ref)]

    def _put(self, word: SignoffEvent) -> None:
        self._store.put_word(self._repo.name, self._pull.number, word, only_new=True)

    def _void(self, word: SignoffEvent, why: str) -> SignoffEvent:
        if why and not word.void:
            word = word.model_copy(update={"void": why})
            self._store.put_word(self._repo.name, self._pull.number, word)
        return word
