"""The few statistics that the report's claims rest on."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from scipy import special  # scipy.stats alone would take a third of an offline run to import

CONFIDENCE = 0.95


def upper_bound(errors: int, trials: int) -> float:
    """The exact (Clopper-Pearson) one-sided bound on a rate."""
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
    """That luck alone gives the positives so many of the approvals: Fisher's exact test, one-sided."""
    good, bad, approved = len(positives), len(negatives), sum(positives) + sum(negatives)
    leads = range(sum(positives), min(good, approved) + 1)
    ways = [_log_ways(good, lead) + _log_ways(bad, approved - lead) for lead in leads]
    return math.exp(special.logsumexp(ways) - _log_ways(good + bad, approved))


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
    return bool(gain > special.ndtri(CONFIDENCE) * math.sqrt(variance))


def _log_ways(of: int, choose: int) -> float:
    return float(-math.log(of + 1) - special.betaln(of - choose + 1, choose + 1))
