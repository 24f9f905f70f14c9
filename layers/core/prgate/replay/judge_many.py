"""Judges many pull requests, newest first, until the budget is spent or the provider is down."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from prgate.domain.change import Subject
from prgate.domain.errors import BudgetError, GitHubError, InputError, ModelError
from prgate.models import Gateway, Models, ask
from prgate.models.gateway import served_key
from prgate.replay.dataset.store import StoredJudgment
from prgate.replay.evidence_store import EvidenceStore
from prgate.replay.history.labels import ClosedPull
from prgate.replay.parallel import Workers, spread
from prgate.rubric.state import Request

UNREADABLE = (GitHubError, InputError)
_FIRST_CALL_TRIES = 4  # a provider can refuse one diff for its content
_FAILURES_IN_A_ROW = 8


def pinned(models: Models) -> Models:
    """Lets replies of an alias be cached, since a run's first call shows which version it names."""
    return Models(
        models.decision and replace(models.decision, pinned=True),
        tuple(replace(endpoint, pinned=True) for endpoint in models.chat),
        models.embedding,
    )


class Batch:
    def __init__(self, store: EvidenceStore, work: Workers, *, offline: bool, rescore: bool) -> None:
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.stopped: str | None = None
        self._store = store
        self._work = work
        self._offline = offline
        self._rescore = rescore
        self._known_good: tuple[Subject, Request] | None = None
        self._refusal: str | None = None
        self._failures = 0

    def run(self, prs: Sequence[ClosedPull]) -> dict[str, StoredJudgment]:
        newest_first = prs[::-1]
        asking = self._store.gateway.models.decision is not None
        if asking:
            self._first_call(newest_first)
        trusted = not self._rescore and (self._version() is not None or self._offline or not asking)
        stored = (self._store.answered(pr, self._version()) if trusted else None for pr in prs)
        done = {pr.key: judgment for pr, judgment in zip(prs, stored, strict=True) if judgment}
        if self._version() is None and any(judgment.record.answers for judgment in done.values()):
            self.notes.append(
                "No model answered in this run, so nothing shows that its stored version is still served."
            )
        elif not asking:
            self.notes.append("No model is set, so none was asked: set PRGATE_PROVIDER.")
        if done:
            self._work.say(f"{len(done):,} of {len(prs):,} are in the data set already")
        rest = [pr for pr in newest_first if pr.key not in done]
        for pr, result in self._judge_all(rest):
            if isinstance(result, str):
                self.skipped[result] += 1
            else:
                done[pr.key] = result
        if self._version() is None and rest:
            self.stopped = self.stopped or self._refusal
        return done

    def _version(self) -> str | None:
        gateway = self._store.gateway
        endpoint = gateway.models.decision
        return gateway.cache.served(served_key(endpoint)) if endpoint and gateway.cache else None

    def _first_call(self, prs: Sequence[ClosedPull]) -> None:
        """Learns the model's version with a live call. It is a real request, so the reply is not wasted."""
        for subject, request in islice(self._some_requests(prs), _FIRST_CALL_TRIES):
            try:
                _send(replace(self._store.gateway, retry_seconds=2), subject, request)
            except ModelError as error:
                self._refusal = str(error)
            except BudgetError as error:
                self.stopped = str(error)
                return
            else:
                self._known_good = subject, request
                return

    def _some_requests(self, prs: Sequence[ClosedPull]) -> Iterator[tuple[Subject, Request]]:
        config, models = self._store.config, self._store.gateway.models
        for pr in (*spread(prs, _FIRST_CALL_TRIES), *prs[:20]):
            with suppress(*UNREADABLE):
                snapshot = self._store.snapshot(pr)
                for request in snapshot.requests(config, models)[:1] if snapshot else ():
                    yield Subject(repo=pr.repo, number=pr.number, head_sha=pr.head_sha), request

    def _judge_all(self, prs: Sequence[ClosedPull]) -> Iterator[tuple[ClosedPull, StoredJudgment | str]]:
        """Threads suit a run that waits for a model or GitHub. One that only computes needs processes."""
        if prs and all(map(self._store.needs_only_git, prs)):
            for pr, result in self._store.judge_from_git(prs, self._work):
                yield pr, self._unreadable(pr, result) if isinstance(result, InputError) else result
        else:
            yield from zip(prs, self._work.each("judging", self._judge, prs), strict=True)

    def _unreadable(self, pr: ClosedPull, error: Exception) -> str:
        self._work.say(f"{pr.name} is left out: {error}")
        return "it could not be read"

    def _judge(self, pr: ClosedPull) -> StoredJudgment | str:
        """The judgment, or the reason why the pull request is left out."""
        if self.stopped:
            return "the run stopped first"
        try:
            judgment = self._store.judge(pr)
        except UNREADABLE as error:
            if error.retry_after is not None:  # a rate limit too long to wait for
                self.stopped = str(error)
            return self._unreadable(pr, error)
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
        """After many failures, repeats a request that worked. If that fails too, the provider is down."""
        self._failures = 0
        try:
            if self._known_good:
                _send(replace(self._store.gateway, cache=None), *self._known_good)
            elif self._version() is None:
                self.stopped = self._refusal
        except (ModelError, BudgetError) as error:
            self.stopped = str(error)


def _send(gateway: Gateway, subject: Subject, request: Request) -> None:
    ask(gateway.session(subject), request.state, request.questions, "questions")
