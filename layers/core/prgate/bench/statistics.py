"""Intervals and tests, all at 95%. A count may be fractional, as the mean of a case's runs is."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)
_DRAWS = 10_000


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float


def wilson(hits: float, trials: float) -> Estimate | None:
    if not trials:
        return None
    share, pull = hits / trials, _Z**2 / trials
    spread = _Z * math.sqrt(max(0, share * (1 - share)) / trials + pull / (4 * trials))
    low, high = ((share + pull / 2 + sign * spread) / (1 + pull) for sign in (-1, 1))
    return Estimate(share, max(0, low), min(1, high))


def youden(buggy_flagged: float, buggy: int, clean_flagged: float, clean: int) -> Estimate | None:
    """The difference of the two shares, with Newcombe's hybrid score interval."""
    first, second = wilson(buggy_flagged, buggy), wilson(clean_flagged, clean)
    if first is None or second is None:
        return None
    value = first.value - second.value
    return Estimate(
        value,
        value - math.hypot(first.value - first.low, second.high - second.value),
        value + math.hypot(first.high - first.value, second.value - second.low),
    )


def permutation_p(differences: Sequence[float]) -> float:
    """Two-sided, for paired differences: were the two alike, each sign would be a coin's toss."""
    # Exact: means over a few runs are simple fractions, so their sums take few values.
    fractions = [Fraction(difference).limit_denominator(1000) for difference in differences if difference]
    unit = math.lcm(*(fraction.denominator for fraction in fractions))
    steps = [int(fraction * unit) for fraction in fractions]
    chances = {0: 1.0}
    for step in steps:
        following: dict[int, float] = defaultdict(float)
        for total, chance in chances.items():
            following[total - step] += chance / 2
            following[total + step] += chance / 2
        chances = following
    observed = abs(sum(steps))
    return min(1.0, sum(chance for total, chance in chances.items() if abs(total) >= observed))


def bootstrap_sum(differences: Sequence[float]) -> Estimate:
    """The percentile interval, over cases drawn again. Seeded, so a comparison repeats."""
    dice = random.Random(0)
    sums = sorted(sum(dice.choices(differences, k=len(differences))) for _ in range(_DRAWS))
    return Estimate(sum(differences), sums[_DRAWS // 40], sums[-1 - _DRAWS // 40])
