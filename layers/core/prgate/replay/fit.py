"""Thresholds from labelled scores, and where a history is cut into older and newer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

MIN_NEGATIVES = 20
STEP = 1e-6  # a score has six places
NEVER = -1.0  # as a deny_at


@dataclass(frozen=True, slots=True)
class Limits:
    false_approve: float = 0.05
    false_deny: float = 0.01
    fit_false_approve: float | None = None  # a stricter aim for the fit, which leaves the bound room


def lowest_approve_at(negatives: Sequence[float], share: float) -> float:
    """Above 1 if too many negatives have the top score."""
    ranked = sorted(negatives, reverse=True)
    return round(ranked[_allowed(ranked, share)] + STEP, 6)


def highest_deny_at(positives: Sequence[float], share: float, approve_at: float) -> float:
    if not positives:
        return NEVER
    ranked = sorted(positives)
    deny_at = round(min(ranked[_allowed(ranked, share)], approve_at) - STEP, 6)
    return deny_at if deny_at >= 0 else NEVER


def most_lines(negatives: Sequence[int], share: float) -> int:
    """The baseline's own fit: it approves a diff of up to so many lines."""
    ranked = sorted(negatives)
    return ranked[_allowed(ranked, share)] - 1


def cut(negative: Sequence[bool], listed_negatives: int = 0) -> int | None:
    """How many of the oldest pull requests go to the fit, or None if it cannot have enough negatives.

    Half of the negatives, or more if the fit needs them. No score has a say, so the bound stays exact.
    """
    places = [at for at, is_negative in enumerate(negative) if is_negative]
    wanted = max(len(places) // 2, MIN_NEGATIVES - listed_negatives)
    if wanted > len(places):
        return None
    return places[wanted - 1] + 1 if wanted else len(negative) // 2


def _allowed(ranked: Sequence[float], share: float) -> int:
    # 0.29 * 100 is a hair below 29.
    return min(math.floor(round(share * len(ranked), 9)), len(ranked) - 1)
