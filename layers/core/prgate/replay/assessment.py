"""Fits the score's thresholds on older pull requests, tests them on newer ones, and advises."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from prgate.domain.frozen import Frozen
from prgate.domain.record import Decision
from prgate.replay.history.labels import Label
from prgate.replay.judged_pull import Sample, versions_of
from prgate.replay.score_fit import (
    MIN_NEGATIVES,
    FitLimits,
    cut,
    highest_deny_at,
    lowest_approve_at,
    most_lines,
)
from prgate.replay.statistics import beats_chance, beats_rival, trials_short, upper_bound


class Fit(Frozen):
    approve_at: float
    deny_at: float
    baseline_lines: int  # the size baseline approves a diff of up to so many lines
    positives: int
    negatives: int

    def band(self, sample: Sample) -> Decision:
        if sample.score is None or self.deny_at < sample.score < self.approve_at:
            return "needs-human"
        return "approve" if sample.score >= self.approve_at else "deny"

    def by_size(self, sample: Sample) -> Decision:
        return (
            "approve" if sample.score is not None and sample.lines <= self.baseline_lines else "needs-human"
        )


@dataclass(frozen=True, slots=True)
class Split:
    older: Sequence[Sample]  # with the listed ones
    newer: Sequence[Sample]  # all of the history if there is no fit
    fit: Fit | None
    no_fit: str | None = None


class Tally(Frozen):
    """Only fully answered pull requests are positives or negatives: counting errors would lower the bound."""

    pulls: int
    approved: int
    denied: int
    positives: int
    true_approvals: int
    false_denials: int
    negatives: int
    false_approvals: int
    false_approve_bound: float


class Assessment(Frozen):
    enforce: bool
    why: str
    more_negatives: int  # how many more, none approved, would bring the bound down to the limit
    max_false_approve: float
    max_false_deny: float
    model_versions: list[str]
    fit: Fit | None
    unwritable: str | None  # why `--write` would store nothing
    gate: Tally
    score_alone: Tally | None
    size_baseline: Tally | None


def split(samples: Sequence[Sample], limits: FitLimits) -> Split:
    """`samples` are oldest first. Listed ones are no part of the history, so they are never tested on."""
    listed = [sample for sample in samples if sample.pr.listed_as]
    history = [sample for sample in samples if not sample.pr.listed_as]
    negative = [sample.label == "negative" and sample.score is not None for sample in history]
    at = cut(negative, len(answered(listed, "negative")))
    if at is None:
        found = len(answered(samples, "negative"))
        why = f"it needs {MIN_NEGATIVES} fully answered negatives, and there {_are(found)}"
        return Split(listed, history, None, why)
    older = listed + history[:at]
    good, bad = answered(older, "positive"), answered(older, "negative")
    aim = limits.aim
    approve_at = lowest_approve_at(scores(bad), aim)
    if approve_at > 1:
        return Split(listed, history, None, f"more than {percent(aim)} of the older negatives score a full 1")
    fit = Fit(
        approve_at=approve_at,
        deny_at=highest_deny_at(scores(good), limits.false_deny, approve_at),
        baseline_lines=most_lines([sample.lines for sample in bad], aim),
        positives=len(good),
        negatives=len(bad),
    )
    return Split(older, history[at:], fit)


def assess(parts: Split, verdict: Callable[[Sample], Decision], limits: FitLimits) -> Assessment:
    fit, gate = parts.fit, _tally(parts.newer, verdict)
    versions = versions_of([*parts.older, *parts.newer])
    unwritable = _why_unwritable(parts, versions)
    if fit:
        more = trials_short(gate.false_approvals, gate.negatives, limits.false_approve)
    else:
        found = len(answered([*parts.older, *parts.newer], "negative"))
        more = max(fewest_negatives(limits.false_approve) - found, 0)
    objection = _objection(gate, fit, unwritable, more, limits)
    return Assessment(
        enforce=objection is None,
        why=objection or _support(gate, limits),
        more_negatives=more,
        max_false_approve=limits.false_approve,
        max_false_deny=limits.false_deny,
        model_versions=versions,
        fit=fit,
        unwritable=unwritable,
        gate=gate,
        score_alone=_tally(parts.newer, fit.band) if fit else None,
        size_baseline=_tally(parts.newer, fit.by_size) if fit else None,
    )


def fewest_negatives(limit: float) -> int:
    """The fewest negatives with which a history can both be fitted and meet the limit."""
    tested = trials_short(0, 0, limit)
    return max(MIN_NEGATIVES + tested, 2 * tested - 1)


def answered(samples: Sequence[Sample], label: Label) -> list[Sample]:
    return [sample for sample in samples if sample.label == label and sample.score is not None]


def scores(samples: Sequence[Sample]) -> list[float]:
    return [sample.score for sample in samples if sample.score is not None]


def percent(share: float) -> str:
    return f"{share * 100:.2g}%" if 0 < share < 0.01 else f"{share * 100:.1f}".removesuffix(".0") + "%"


def at_most(bound: float) -> str:
    """Rounded up, so that a bound which misses its limit never reads as the limit."""
    step = 1e-4 if bound < 0.01 else 1e-3
    return percent(math.ceil(round(bound / step, 6)) * step)


def _are(count: int) -> str:
    return "is 1" if count == 1 else f"are {count}"


def _tally(samples: Sequence[Sample], verdict: Callable[[Sample], Decision]) -> Tally:
    everything = [verdict(sample) for sample in samples]
    good = [verdict(sample) for sample in answered(samples, "positive")]
    bad = [verdict(sample) for sample in answered(samples, "negative")]
    return Tally(
        pulls=len(samples),
        approved=everything.count("approve"),
        denied=everything.count("deny"),
        positives=len(good),
        true_approvals=good.count("approve"),
        false_denials=good.count("deny"),
        negatives=len(bad),
        false_approvals=bad.count("approve"),
        false_approve_bound=upper_bound(bad.count("approve"), len(bad)),
    )


def _why_unwritable(parts: Split, versions: list[str]) -> str | None:
    if (fit := parts.fit) is None:
        return f"there is no fit, since {parts.no_fit}"
    if len(versions) > 1:
        return f"the fit rests on several versions of the model: {', '.join(versions)}"

    def approvals(samples: Sequence[Sample], label: Label) -> list[tuple[bool, bool]]:
        return [(fit.band(s) == "approve", fit.by_size(s) == "approve") for s in answered(samples, label)]

    good, bad = approvals(parts.newer, "positive"), approvals(parts.newer, "negative")
    # Where all diffs are of a size, the baseline approves nothing, and even noise would beat that.
    every_bad = bad + approvals(parts.older, "negative")
    if beats_rival(good, bad) and beats_chance([ours for ours, _ in good], [ours for ours, _ in every_bad]):
        return None
    return "the fit does no better than the size baseline, or the newer pull requests are too few to show it"


def _support(gate: Tally, limits: FitLimits) -> str:
    said = (
        f"The bound meets the limit of {percent(limits.false_approve)}, and the score beats the diff's size."
    )
    if gate.false_denials > limits.false_deny * gate.positives:
        share, limit = percent(gate.false_denials / gate.positives), percent(limits.false_deny)
        return (
            f"{said} But {share} of the positives would be denied, against an aim of {limit}: read those "
            "first."
        )
    return said


def _objection(gate: Tally, fit: Fit | None, flaw: str | None, more: int, limits: FitLimits) -> str | None:
    limit = percent(limits.false_approve)
    said = [f"{flaw[0].upper()}{flaw[1:]}."] if flaw else []
    if more and fit is None:
        said.append(f"To fit and then show a rate under {limit} would take at least {more:,} more negatives.")
    elif more:
        said.append(
            f"The bound is above the limit of {limit}. Meeting it would take {more:,} more "
            f"negative{'s' * (more > 1)} among the newer pull requests, none of them approved. "
            "Since half go to the fit, that is about twice as many in all."
        )
        if gate.false_approvals > limits.false_approve * gate.negatives / 2:
            said.append(
                "At the rate seen, more history will hardly do that: try a lower --fit-false-approve."
            )
    elif not flaw and gate.true_approvals <= gate.false_approve_bound * gate.positives:
        said.append("The holds leave next to nothing approved, so every pull request would need a sign-off.")
    return " ".join(said) or None
