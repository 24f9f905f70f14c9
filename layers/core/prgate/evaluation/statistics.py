"""The few statistics that the report's claims rest on."""

import math
from collections.abc import Sequence

from scipy import stats

CONFIDENCE = 0.95


def upper_bound(errors: int, trials: int) -> float:
    """The exact (Clopper-Pearson) one-sided bound on a rate."""
    return 1.0 if errors >= trials else float(stats.beta.ppf(CONFIDENCE, errors + 1, trials - errors))


def trials_short(errors: int, trials: int, limit: float) -> int:
    """How many more trials, none of them an error, would bring the bound down to `limit`."""
    if upper_bound(errors, trials) <= limit:
        return 0
    # The bound is at most the limit exactly when so few errors are that unlikely at the limit's rate.
    return int(stats.nbinom.ppf(CONFIDENCE, errors + 1, limit)) + errors + 1 - trials


def auc(high: Sequence[float], low: Sequence[float]) -> float | None:
    """The chance that one of `high` is above one of `low`. A tie counts half."""
    if not (high and low):
        return None
    ranks = float(stats.rankdata([*high, *low])[: len(high)].sum())
    return (ranks - len(high) * (len(high) + 1) / 2) / (len(high) * len(low))


def beats_chance(positives: Sequence[bool], negatives: Sequence[bool]) -> bool:
    """Whether positives are approved more often than negatives, by Fisher's exact test at 1%."""
    table = [[sum(group), len(group) - sum(group)] for group in (positives, negatives)]
    return bool(positives and negatives and stats.fisher_exact(table, "greater").pvalue < 0.01)


def beats_rival(positives: Sequence[tuple[bool, bool]], negatives: Sequence[tuple[bool, bool]]) -> bool:
    """Each pair says whether we, and a rival, approve one pull request. Are we better, beyond luck?

    Better is a higher share of positives approved less the share of negatives approved (Youden's J).
    As in McNemar's test, only the pull requests on which the two differ add to the variance.
    """
    gain = variance = 0.0
    for pairs, sign in ((positives, 1), (negatives, -1)):
        gain += sign * sum(ours - theirs for ours, theirs in pairs) / max(len(pairs), 1)
        variance += sum(ours != theirs for ours, theirs in pairs) / max(len(pairs), 1) ** 2
    return bool(gain > stats.norm.ppf(CONFIDENCE) * math.sqrt(variance))
