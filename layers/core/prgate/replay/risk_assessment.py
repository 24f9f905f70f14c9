"""Fits the risk estimate on older pull requests, and decides the newer ones with it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal

from prgate.domain.config import Config
from prgate.domain.record import Verdict
from prgate.domain.risk import RiskFeature, RiskFit
from prgate.policy import is_complete
from prgate.policy.risk import (
    ANSWERS,
    chance,
    features_of,
    referee_ran,
    source_of_answers,
    why_never_low_risk,
)
from prgate.replay.history.labels import FIX_WINDOW, ClosedPull
from prgate.replay.judged_pull import Sample, decider
from prgate.replay.risk_fit import OF_THE_DIFF, Candidate, fit_weights, highest_limit

MIN_BAD = 5
_SHORT_HISTORY = 500  # pull requests
# The fit aims at this part of `--max-fixed`. From 0.8 the development repositories' newer parts went over it.
ROOM = 0.75
# The estimate counts as this many pull requests beside the labels, so that a few lucky ones set no limit.
_TRUST = 100
_ALL_LOW = RiskFit(limit=1, bias=0, weights={})


@dataclass(frozen=True, slots=True)
class DateSplit:
    older: dict[Sample, bool]  # whether each was known to be bad when the newer part began
    newer: list[Sample]


def split_by_date(samples: Sequence[Sample]) -> DateSplit:
    """Two parts of about equal size, with 90 days between them: no fix of the newer labels the older."""
    ordered = sorted(samples, key=lambda sample: sample.pr.closed_at)
    if (cut := _start_of_newer([sample.pr for sample in ordered])) is None:
        return DateSplit({}, ordered)
    older = (sample for sample in ordered if sample.pr.closed_at < cut - FIX_WINDOW)
    known = {s: any(at and at < cut for at in (s.pr.fixed_at, s.pr.reverted_at)) for s in older}
    return DateSplit(known, [sample for sample in ordered if sample.pr.closed_at >= cut])


def worth_judging(prs: list[ClosedPull]) -> list[ClosedPull]:
    """Without those between the two parts. A short history keeps them, in case it gets no fit."""
    if len(prs) < _SHORT_HISTORY or (cut := _start_of_newer(prs)) is None:
        return prs
    return [pr for pr in prs if not cut - FIX_WINDOW <= pr.closed_at < cut]


def _start_of_newer(prs: Sequence[ClosedPull]) -> datetime | None:
    """The date that makes the smaller part largest. None if they span too little for two parts."""
    dates = sorted(pr.closed_at for pr in prs)

    def smaller_part(cut: datetime) -> int:
        return min(bisect_left(dates, cut - FIX_WINDOW), len(dates) - bisect_left(dates, cut))

    cut = max(dates, key=smaller_part, default=None)
    return cut if cut and smaller_part(cut) else None


def added_code(sample: Sample) -> int:
    """The baseline's one feature."""
    return sum(file.added for file in sample.evidence.files if file.role == "code")


def is_approved(verdict: Verdict) -> bool:
    """An approval on the score does not count: enforcing that needs a calibration of its own."""
    return verdict.basis in ("proof", "risk")


class RiskTrial:
    """Fits and decides under one config, with low risk switched on."""

    def __init__(self, config: Config, older: dict[Sample, bool], with_model: bool, max_fixed: float) -> None:
        self.low_risk: Literal["with-model", "always"] = "with-model" if with_model else "always"
        self._config = config
        self._max_fixed = max_fixed
        usable = {s: bad for s, bad in older.items() if s.evidence.files and not s.evidence.failures}
        self.older = {s: bad for s, bad in usable.items() if is_complete(s.evidence) or not with_model}
        self._sources = {source_of_answers(s.evidence) for s in self.older} if with_model else set()
        self.at_any_limit = self.decider(_ALL_LOW)
        self._without_proofs = self.decider(_ALL_LOW, proofs=False)

    def decider(self, fit: RiskFit | None, *, proofs: bool = True) -> Callable[[Sample], Verdict]:
        kinds = self._config.approve.proofs if proofs else ()
        approve = self._config.approve.model_copy(update={"low_risk": self.low_risk, "proofs": kinds})
        verdict_of = decider(self._config.model_copy(update={"approve": approve, "risk": fit}), None)
        return cache(lambda sample: verdict_of(sample.evidence))

    def why_no_fit(self, bad: int) -> str | None:
        """`bad` counts the whole history. It only shows that the label finds this team's fixes at all."""
        if not self.older:
            return (
                f"it needs judged pull requests that span more than {FIX_WINDOW.days} days, "
                f"and {FIX_WINDOW.days} more days of history after them"
            )
        if bad < MIN_BAD:
            return f"it needs {MIN_BAD} pull requests that were fixed or reverted, and found {bad}"
        if len(self._sources) > 1:
            return f"the answers come from several models: {'; '.join(sorted(self._sources))}"
        return None

    def _features(self) -> list[RiskFeature]:
        """Those of the diff, and whichever answers and witnesses every older pull request has."""
        evidence = [sample.evidence for sample in self.older]
        names = [*OF_THE_DIFF, *(name for name in ANSWERS if all(name in each.answers for each in evidence))]
        return [*names, "witness"] if all(map(referee_ran, evidence)) else names

    def fit(self) -> RiskFit:
        names = self._features()
        source = min(self._sources) if set(names) & set(ANSWERS) else None
        rows = {sample: features_of(sample.evidence, source) for sample in self.older}
        # The label misses most faults of infrastructure and dependencies, which would make small changes of
        # code look safer than they are. Low risk never approves those, so the weights leave them out.
        judged = [sample for sample in self.older if not why_never_low_risk(sample.evidence)]
        fit = fit_weights([rows[s] for s in judged], [self.older[s] for s in judged], names)
        candidates = (
            Candidate(0.0 if self.at_any_limit(sample).basis == "proof" else chance(fit, rows[sample]), bad)
            for sample, bad in self.older.items()
            if is_approved(self.at_any_limit(sample))
        )
        limit = highest_limit(candidates, self._max_fixed * ROOM, _TRUST)
        return fit.model_copy(update={"limit": limit or 0.0, "answers_from": source})

    def baseline_may_approve(self, sample: Sample) -> bool:
        """The baseline has no proofs, and the same holds and exceptions as low risk."""
        return self._without_proofs(sample).basis == "risk"

    def baseline_lines(self) -> int:
        """The most added lines of code that the baseline approves, or -1."""
        rows = (
            Candidate(added_code(s), bad) for s, bad in self.older.items() if self.baseline_may_approve(s)
        )
        limit = highest_limit(rows, self._max_fixed)
        return -1 if limit is None else int(limit)
