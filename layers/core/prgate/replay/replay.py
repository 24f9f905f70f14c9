"""A repository's history, labelled and judged."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.runner import Runner
from prgate.models import Gateway, Models
from prgate.models.budget import RunBudget
from prgate.models.gateway import RETRY_SECONDS
from prgate.replay.assessment import answered
from prgate.replay.cost_estimate import CostEstimate, tokens_and_cost
from prgate.replay.dataset.reply_cache import ParquetReplies
from prgate.replay.dataset.store import LISTS, DataSet
from prgate.replay.evidence_store import EvidenceStore
from prgate.replay.history.from_clone import CloneHistory
from prgate.replay.history.from_github import GitHubHistory
from prgate.replay.history.labels import ClosedPull, Scheme, caveats, label_of
from prgate.replay.judge_many import Batch, pinned
from prgate.replay.judged_pull import Sample
from prgate.replay.parallel import Workers, spread
from prgate.replay.perturb import perturb
from prgate.replay.report.build import JudgedHistory
from prgate.replay.report.schema import pull_of
from prgate.replay.risk_assessment import worth_judging


@dataclass(frozen=True, slots=True)
class ReplaySettings:
    scheme: Scheme = "strict"
    since: datetime | None = None
    most: int | None = None
    budget_usd: float = 2.0
    offline: bool = False
    rescore: bool = False
    lists: bool = False
    perturb: int = 0  # how many good pull requests to perturb
    no_model: bool = False  # leave out stored answers too


class Replay:
    """One run of `prgate replay`. With no `history`, it uses the GitHub history in the data set."""

    def __init__(
        self,
        repo: str,
        history: CloneHistory | GitHubHistory | None,
        data: DataSet,
        settings: ReplaySettings,
        work: Workers,
        budget: RunBudget,
    ) -> None:
        self._repo = repo
        self._history = history
        self._data = data
        self._tables = data.tables(repo)
        self._settings = settings
        self._work = work
        self._budget = budget
        self._started = time.monotonic()

    def committed_config(self) -> bytes | None:
        """Today's, from the default branch: that is what the next pull request would be judged by."""
        if self._history is None:
            return self._tables.config()
        content = self._history.config()
        if isinstance(self._history, GitHubHistory):
            self._tables.put_config(content)
        return content

    def estimate(self, config: Config, models: Models, runner: Runner | None) -> CostEstimate:
        settings, store, prs = self._settings, self._store(config, models, runner), self._prs()
        at_hand = filter(store.can_judge, self._labelled(prs))
        new = [pr for pr in at_hand if settings.rescore or not store.answered(pr, None)]
        measured, tokens, cost = tokens_and_cost(store, new, self._work)
        notes = [*self._notes(), *caveats(prs)]
        if models.chat and config.reviewer.enabled:
            notes.append("The line reviewer's chat model comes on top of this.")
        if settings.perturb:
            notes.append(f"Perturbing adds about five times the cost of {settings.perturb} pull requests.")
        return CostEstimate(
            repo=self._repo,
            labels="clone"
            if isinstance(self._history, CloneHistory) and settings.scheme != "fixed"
            else settings.scheme,
            pulls=[pull_of(pr, settings.scheme) for pr in prs],
            to_judge=len(new),
            measured=measured,
            input_tokens=tokens,
            cost_usd=cost,
            budget_usd=settings.budget_usd,
            notes=notes,
        )

    def run(self, config: Config, models: Models, runner: Runner | None) -> JudgedHistory:
        settings, store, prs = self._settings, self._store(config, models, runner), self._prs()
        judging = Batch(store, self._work, offline=settings.offline, rescore=settings.rescore)
        judged = judging.run(self._labelled(prs))
        samples = [
            store.scorer.sample(
                pr, label_of(pr, settings.scheme).label, store.evidence(found), found.patterns
            )
            for pr in prs
            if (found := judged.get(pr.key))
        ]
        notes = [*self._notes(), *(() if settings.no_model else judging.notes)]
        if runner and config.referee.enabled and (unrun := _without_referee(samples)):
            notes.append(f"Stored without the referee, which cannot run on a stored diff: {unrun:,}.")
        perturbations = None
        if settings.perturb and (judging.stopped or not models.decision):
            notes.append("Nothing was perturbed, since the model could not be asked.")
        elif settings.perturb:
            good = spread(answered(samples, "positive"), settings.perturb)
            perturbations = perturb(store, good, self._work)
        return JudgedHistory(
            repo=self._repo,
            source="clone" if isinstance(self._history, CloneHistory) else "github",
            scheme=settings.scheme,
            config=config,
            prs=prs,
            samples=samples,
            notes=notes,
            skipped=dict(judging.skipped),
            stopped=judging.stopped,
            perturbations=perturbations,
            calls=self._budget.calls,
            cost_usd=self._budget.spent_usd,
            seconds=time.monotonic() - self._started,
        )

    def _store(self, config: Config, models: Models, runner: Runner | None) -> EvidenceStore:
        replies = ParquetReplies(self._data, afresh=self._settings.rescore)
        gateway = Gateway(pinned(models), replies, self._budget, RETRY_SECONDS)
        return EvidenceStore(
            self._data,
            config,
            gateway,
            runner,
            self._history.change if self._history else None,
            self._settings.no_model,
        )

    def _notes(self) -> list[str]:
        return self._history.notes if isinstance(self._history, CloneHistory) else []

    def _labelled(self, prs: Sequence[ClosedPull]) -> list[ClosedPull]:
        labelled = [pr for pr in prs if label_of(pr, self._settings.scheme).label]
        return worth_judging(labelled) if self._settings.scheme == "fixed" else labelled

    def _prs(self) -> list[ClosedPull]:
        """Oldest first, then the listed ones, whose label wins over the history's."""
        listed = list(self._data.tables(LISTS).prs.values()) if self._settings.lists else []
        if self._settings.lists and not listed:
            raise InputError(
                "no list is stored: add one with `prgate data pull --list FILE --label negative`"
            )
        taken = {(pr.repo.lower(), pr.number) for pr in listed}
        history = [pr for pr in self._closed() if (pr.repo.lower(), pr.number) not in taken]
        return history + sorted(listed, key=lambda pr: (pr.closed_at, pr.key))

    def _closed(self) -> list[ClosedPull]:
        history, since, most = self._history, self._settings.since, self._settings.most
        if isinstance(history, GitHubHistory):
            return history.prs(history.closed(since, most), self._tables.prs, self._tables.put_prs)
        if history and self._settings.scheme == "fixed":
            self._tables.put_prs(prs := history.prs_with_fixes(since, most, self._work))
            return prs
        if history:
            self._tables.put_prs(prs := history.prs(since, most))
            return prs
        if not (prs := [pr for pr in self._tables.prs.values() if pr.source == "github"]):
            raise InputError(f"nothing is stored of {self._repo}: replay it once without --offline")
        recent = (pr for pr in prs if since is None or pr.closed_at >= since)
        return sorted(recent, key=lambda pr: (pr.closed_at, pr.number))[-(most or 0) :]


def _without_referee(samples: Sequence[Sample]) -> int:
    return sum(s.evidence.stages["referee"].status == "off" and bool(s.evidence.files) for s in samples)
