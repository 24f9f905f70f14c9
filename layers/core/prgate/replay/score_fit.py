"""Thresholds from labelled scores, and where a history is cut into older and newer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

MIN_NEGATIVES = 20
STEP = 1e-6  # a score has six places
NEVER = -1.0  # as a deny_at


@dataclass(frozen=True, slots=True)
class FitLimits:
    false_approve: float = 0.05
    false_deny: float = 0.01
    fit_false_approve: float | None = None

    @property
    def aim(self) -> float:
        """What the fit aims at. A fit that aimed at the limit itself would leave the bound no room."""
        return self.false_approve / 5 if self.fit_false_approve is None else self.fit_false_approve


def lowest_approve_at(negatives: Sequence[float], share: float) -> float:
    """The lowest threshold that approves at most `share` of the negatives. Above 1 if none does."""
    ranked = sorted(negatives, reverse=True)
    return round(ranked[_allowed(ranked, share)] + STEP, 6)


def highest_deny_at(positives: Sequence[float], share: float, approve_at: float) -> float:
    if not positives:
        return NEVER
    ranked = sorted(positives)
    deny_at = round(min(ranked[_allowed(ranked, share)], approve_at) - STEP, 6)
    return deny_at if deny_at >= 0 else NEVER


def most_lines(negatives: Sequence[int], share: float) -> int:
    """Fits the size baseline: the most lines that a diff may have and be approved."""
    ranked = sorted(negatives)
    return ranked[_allowed(ranked, share)] - 1


def cut(negative: Sequence[bool], listed_negatives: int = 0) -> int | None:
    """How many of the oldest pull requests go to the fit, or None if it cannot have enough negatives.

    The fit gets half of the negatives, and at least 20. Scores play no part, which keeps the bound exact.
    """
    places = [at for at, is_negative in enumerate(negative) if is_negative]
    wanted = max(len(places) // 2, MIN_NEGATIVES - listed_negatives)
    if wanted > len(places):
        return None
    return places[wanted - 1] + 1 if wanted else len(negative) // 2


def _allowed(ranked: Sequence[float], share: float) -> int:
    # Rounded first, since 0.29 * 100 is 28.999... in floating point.
    return min(math.floor(round(share * len(ranked), 9)), len(ranked) - 1)
