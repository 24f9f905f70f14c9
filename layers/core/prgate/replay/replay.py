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
from prgate.replay.archive import Archive
from prgate.replay.assessment import answered
from prgate.replay.dataset.replies import ParquetReplies
from prgate.replay.dataset.store import LISTS, DataSet
from prgate.replay.estimate import Estimate, tokens_and_cost
from prgate.replay.history.hosted import HostedHistory
from prgate.replay.history.labels import Fate, Scheme, caveats, label_of
from prgate.replay.history.main_line import MainLine
from prgate.replay.judging import Judging, pinned, spread
from prgate.replay.parallel import Work
from prgate.replay.perturb import perturb
from prgate.replay.report.building import Run
from prgate.replay.report.figures import pull_of
from prgate.replay.sample import Sample


@dataclass(frozen=True, slots=True)
class Settings:
    scheme: Scheme = "strict"
    since: datetime | None = None
    most: int | None = None
    budget_usd: float = 2.0
    offline: bool = False
    rescore: bool = False
    lists: bool = False
    perturb: int = 0  # how many good pull requests to spoil


class Replay:
    """Without a `history`, it is the one from GitHub that the data set holds."""

    def __init__(
        self,
        repo: str,
        history: MainLine | HostedHistory | None,
        data: DataSet,
        settings: Settings,
        work: Work,
    ) -> None:
        self._repo = repo
        self._history = history
        self._data = data
        self._shelf = data.shelf(repo)
        self._settings = settings
        self._work = work
        self._budget = RunBudget(settings.budget_usd)
        self._started = time.monotonic()

    def committed_config(self) -> bytes | None:
        """Today's, from the default branch: that is what the next pull request would be judged by."""
        if self._history is None:
            return self._shelf.config()
        content = self._history.config()
        if isinstance(self._history, HostedHistory):
            self._shelf.put_config(content)
        return content

    def estimate(self, config: Config, models: Models, runner: Runner | None) -> Estimate:
        settings, archive, fates = self._settings, self._archive(config, models, runner), self._fates()
        at_hand = filter(archive.can_judge, self._labelled(fates))
        new = [fate for fate in at_hand if settings.rescore or not archive.answered(fate, None)]
        measured, tokens, cost = tokens_and_cost(archive, new, self._work)
        notes = [*self._notes(), *caveats(fates)]
        if models.chat and config.reviewer.enabled:
            notes.append("The line reviewer's chat model comes on top of this.")
        if settings.perturb:
            notes.append(f"Perturbing adds about five times the cost of {settings.perturb} pull requests.")
        return Estimate(
            repo=self._repo,
            labels="clone" if isinstance(self._history, MainLine) else settings.scheme,
            pulls=[pull_of(fate, settings.scheme) for fate in fates],
            to_judge=len(new),
            measured=measured,
            input_tokens=tokens,
            cost_usd=cost,
            budget_usd=settings.budget_usd,
            notes=notes,
        )

    def run(self, config: Config, models: Models, runner: Runner | None) -> Run:
        settings, archive, fates = self._settings, self._archive(config, models, runner), self._fates()
        judging = Judging(archive, self._work, offline=settings.offline, rescore=settings.rescore)
        judged = judging.run(self._labelled(fates))
        samples = [
            archive.scorer.sample(
                fate, label_of(fate, settings.scheme).label, archive.evidence(found), found.patterns
            )
            for fate in fates
            if (found := judged.get(fate.key))
        ]
        notes = [*self._notes(), *judging.notes]
        if runner and config.referee.enabled and (unrun := _without_referee(samples)):
            notes.append(f"Stored without the referee, which cannot run on a stored diff: {unrun:,}.")
        perturbations = None
        if settings.perturb and (judging.stopped or not models.decision):
            notes.append("Nothing was perturbed, since the model could not be asked.")
        elif settings.perturb:
            good = spread(answered(samples, "positive"), settings.perturb)
            perturbations = perturb(archive, good, self._work)
        return Run(
            repo=self._repo,
            source="clone" if isinstance(self._history, MainLine) else "github",
            scheme=settings.scheme,
            config=config,
            fates=fates,
            samples=samples,
            notes=notes,
            skipped=dict(judging.skipped),
            stopped=judging.stopped,
            perturbations=perturbations,
            calls=self._budget.calls,
            cost_usd=self._budget.spent_usd,
            seconds=time.monotonic() - self._started,
        )

    def _archive(self, config: Config, models: Models, runner: Runner | None) -> Archive:
        replies = ParquetReplies(self._data, afresh=self._settings.rescore)
        gateway = Gateway(pinned(models), replies, self._budget, RETRY_SECONDS)
        return Archive(self._data, config, gateway, runner, self._history.change if self._history else None)

    def _notes(self) -> list[str]:
        return self._history.notes if isinstance(self._history, MainLine) else []

    def _labelled(self, fates: Sequence[Fate]) -> list[Fate]:
        return [fate for fate in fates if label_of(fate, self._settings.scheme).label]

    def _fates(self) -> list[Fate]:
        """Oldest first, then the listed ones, whose label wins over the history's."""
        listed = list(self._data.shelf(LISTS).fates.values()) if self._settings.lists else []
        if self._settings.lists and not listed:
            raise InputError(
                "no list is stored: add one with `prgate data pull --list FILE --label negative`"
            )
        taken = {(fate.repo.lower(), fate.number) for fate in listed}
        history = [fate for fate in self._closed() if (fate.repo.lower(), fate.number) not in taken]
        return history + sorted(listed, key=lambda fate: (fate.closed_at, fate.key))

    def _closed(self) -> list[Fate]:
        history, since, most = self._history, self._settings.since, self._settings.most
        if isinstance(history, HostedHistory):
            return history.fates(history.closed(since, most), self._shelf.fates, self._shelf.put_fates)
        if history:
            self._shelf.put_fates(fates := history.fates(since, most))
            return fates
        if not (fates := [fate for fate in self._shelf.fates.values() if fate.source == "github"]):
            raise InputError(f"nothing is stored of {self._repo}: replay it once without --offline")
        recent = (fate for fate in fates if since is None or fate.closed_at >= since)
        return sorted(recent, key=lambda fate: (fate.closed_at, fate.number))[-(most or 0) :]


def _without_referee(samples: Sequence[Sample]) -> int:
    return sum(s.evidence.stages["referee"].status == "off" and bool(s.evidence.files) for s in samples)
