"""Judges many pull requests: one live call, then the newest first, while the money and the model last."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import TypeVar

from prgate.domain.change import Subject
from prgate.domain.errors import BudgetError, GitHubError, InputError, ModelError
from prgate.models import Endpoint, Gateway, Models, ask
from prgate.models.gateway import served_key
from prgate.replay.archive import Archive
from prgate.replay.dataset.store import Judgment
from prgate.replay.history.labels import Fate
from prgate.replay.parallel import Work
from prgate.rubric.state import Request

T = TypeVar("T")
UNREADABLE = (GitHubError, InputError)
_FIRST_CALL_TRIES = 4  # a provider can refuse one diff for its content
_FAILURES_IN_A_ROW = 8


@dataclass(frozen=True, slots=True)
class _Pinned(Endpoint):
    @property
    def is_alias(self) -> bool:
        return False


def pinned(models: Models) -> Models:
    """A run's first call shows which version an alias names. From then on it is as good as pinned."""
    return Models(
        models.decision and _Pinned(**asdict(models.decision)),
        tuple(_Pinned(**asdict(endpoint)) for endpoint in models.chat),
        models.embedding,
    )


class Judging:
    def __init__(self, archive: Archive, work: Work, *, offline: bool, rescore: bool) -> None:
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.stopped: str | None = None
        self._archive = archive
        self._work = work
        self._offline = offline
        self._rescore = rescore
        self._known_good: tuple[Subject, Request] | None = None
        self._refusal: str | None = None
        self._failures = 0

    def run(self, fates: Sequence[Fate]) -> dict[str, Judgment]:
        newest_first = fates[::-1]
        asking = self._archive.gateway.models.decision is not None
        if asking:
            self._first_call(newest_first)
        trusted = not self._rescore and (self._version() is not None or self._offline or not asking)
        stored = (self._archive.answered(fate, self._version()) if trusted else None for fate in fates)
        done = {fate.key: judgment for fate, judgment in zip(fates, stored, strict=True) if judgment}
        if self._version() is None and any(judgment.record.answers for judgment in done.values()):
            self.notes.append(
                "No model answered in this run, so nothing shows that its stored version is still served."
            )
        elif not asking:
            self.notes.append(
                "No model is set, so none was asked: set OPENROUTER_API_KEY or TYPESAFE_API_KEY."
            )
        if done:
            self._work.say(f"{len(done):,} of {len(fates):,} are in the data set already")
        rest = [fate for fate in newest_first if fate.key not in done]
        for fate, result in zip(rest, self._work.each("judging", self._judge, rest), strict=True):
            if isinstance(result, str):
                self.skipped[result] += 1
            else:
                done[fate.key] = result
        if self._version() is None and rest:
            self.stopped = self.stopped or self._refusal
        return done

    def _version(self) -> str | None:
        gateway = self._archive.gateway
        endpoint = gateway.models.decision
        return gateway.cache.served(served_key(endpoint)) if endpoint and gateway.cache else None

    def _first_call(self, fates: Sequence[Fate]) -> None:
        """A real request, so that nothing is wasted when its pull request is new."""
        for subject, request in islice(self._some_requests(fates), _FIRST_CALL_TRIES):
            try:
                _send(replace(self._archive.gateway, retry_seconds=2), subject, request)
            except ModelError as error:
                self._refusal = str(error)
            except BudgetError as error:
                self.stopped = str(error)
                return
            else:
                self._known_good = subject, request
                return

    def _some_requests(self, fates: Sequence[Fate]) -> Iterator[tuple[Subject, Request]]:
        for fate in (*spread(fates, _FIRST_CALL_TRIES), *fates[:20]):
            with suppress(*UNREADABLE):
                snapshot = self._archive.snapshot(fate)
                for request in snapshot.requests(self._archive.config)[:1] if snapshot else ():
                    yield Subject(repo=fate.repo, number=fate.number, head_sha=fate.head_sha), request

    def _judge(self, fate: Fate) -> Judgment | str:
        """Or else why it is left out."""
        if self.stopped:
            return "the run stopped first"
        try:
            judgment = self._archive.judge(fate)
        except UNREADABLE as error:
            if error.retry_after is not None:  # a rate limit too long to wait for
                self.stopped = str(error)
            self._work.say(f"{fate.name} is left out: {error}")
            return "it could not be read"
        if judgment is None:
            return "its diff is not stored, or was stored under another `exclude`"
        failed = {
            stage.rule: stage.cause for stage in judgment.record.stages.values() if stage.status == "failed"
        }
        if "budget" in failed:
            self.stopped = failed["budget"]
            return "the run stopped first"
        self._failures = self._failures + 1 if "model_error" in failed else 0
        if self._failures >= _FAILURES_IN_A_ROW:
            self._check_the_model()
        return judgment

    def _check_the_model(self) -> None:
        """Tells a run of refused diffs from a provider that is down, by asking what it answered before."""
        self._failures = 0
        try:
            if self._known_good:
                _send(replace(self._archive.gateway, cache=None), *self._known_good)
            elif self._version() is None:
                self.stopped = self._refusal
        except (ModelError, BudgetError) as error:
            self.stopped = str(error)


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """Up to `most` of them, evenly spaced from the first."""
    return items if len(items) <= most else [items[at * len(items) // most] for at in range(most)]


def _send(gateway: Gateway, subject: Subject, request: Request) -> None:
    ask(gateway.session(subject), request.state, request.questions, "questions")
