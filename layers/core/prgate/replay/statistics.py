"""Confidence intervals and significance tests, all at 95%, for `replay` and `bench`."""

import math
import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf(0.975)
_DRAWS = 10_000


@dataclass(frozen=True, slots=True)
class Interval:
    value: float
    low: float
    high: float


def wilson(hits: float, trials: float) -> Interval | None:
    """The counts may be fractions, such as a case's mean over its runs."""
    if not trials:
        return None
    share, pull = hits / trials, _Z**2 / trials
    spread = _Z * math.sqrt(max(0, share * (1 - share)) / trials + pull / (4 * trials))
    low, high = ((share + pull / 2 + sign * spread) / (1 + pull) for sign in (-1, 1))
    return Interval(share, max(0, low), min(1, high))


def youden(buggy_flagged: float, buggy: int, clean_flagged: float, clean: int) -> Interval | None:
    """The difference of the two shares, with Newcombe's hybrid score interval."""
    first, second = wilson(buggy_flagged, buggy), wilson(clean_flagged, clean)
    if first is None or second is None:
        return None
    value = first.value - second.value
    return Interval(
        value,
        value - math.hypot(first.value - first.low, second.high - second.value),
        value + math.hypot(first.high - first.value, second.value - second.low),
    )


def permutation_p(differences: Sequence[float]) -> float:
    """Two-sided, for paired differences: if the two were alike, each sign would be random."""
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


def bootstrap_sum(differences: Sequence[float]) -> Interval:
    """The percentile interval, over cases drawn again. Seeded, so a comparison repeats."""
    rng = random.Random(0)
    sums = sorted(sum(rng.choices(differences, k=len(differences))) for _ in range(_DRAWS))
    return Interval(sum(differences), sums[_DRAWS // 40], sums[-1 - _DRAWS // 40])


def upper_bound(errors: int, trials: int) -> float:
    """The exact (Clopper-Pearson) one-sided bound on a rate."""
    from scipy import special  # an optional dependency, which `bench` does not need

    return 1.0 if errors >= trials else float(special.betaincinv(errors + 1, trials - errors, CONFIDENCE))


def trials_short(errors: int, trials: int, limit: float) -> int:
    """How many more trials, none of them an error, would bring the bound down to `limit`."""
    plenty = math.ceil(4 * (errors + 1) / limit)
    return bisect_left(range(plenty), True, key=lambda more: upper_bound(errors, trials + more) <= limit)


def auc(high: Sequence[float], low: Sequence[float]) -> float | None:
    """The chance that one of `high` is above one of `low`. A tie counts half."""
    if not (high and low):
        return None
    ranked = sorted(low)
    return sum(bisect_left(ranked, x) + bisect_right(ranked, x) for x in high) / (2 * len(high) * len(low))


def chance_of_lead(positives: Sequence[bool], negatives: Sequence[bool]) -> float:
    """The chance that luck gives the positives this many approvals: Fisher's exact test, one-sided."""
    good, bad, approved = len(positives), len(negatives), sum(positives) + sum(negatives)
    leads = range(sum(positives), min(good, approved) + 1)
    ways = [_log_ways(good, lead) + _log_ways(bad, approved - lead) for lead in leads]
    return math.fsum(math.exp(way - _log_ways(good + bad, approved)) for way in ways)


def beats_chance(positives: Sequence[bool], negatives: Sequence[bool]) -> bool:
    return chance_of_lead(positives, negatives) < 0.01


def beats_rival(positives: Sequence[tuple[bool, bool]], negatives: Sequence[tuple[bool, bool]]) -> bool:
    """Each pair says whether we, and a rival, approve one pull request. Are we better, beyond luck?

    Better is a higher share of positives approved less the share of negatives approved (Youden's J).
    As in McNemar's test, only the pull requests on which the two differ add to the variance.
    """
    gain = variance = 0.0
    for pairs, sign in ((positives, 1), (negatives, -1)):
        gain += sign * sum(ours - theirs for ours, theirs in pairs) / max(len(pairs), 1)
        variance += sum(ours != theirs for ours, theirs in pairs) / max(len(pairs), 1) ** 2
    return bool(gain > NormalDist().inv_cdf(CONFIDENCE) * math.sqrt(variance))


def _log_ways(of: int, choose: int) -> float:
    return math.lgamma(of + 1) - math.lgamma(choose + 1) - math.lgamma(of - choose + 1)
