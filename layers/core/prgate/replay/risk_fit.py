"""Fits the risk estimate's weights, and its limit, to labelled pull requests."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from prgate.domain.risk import RiskFeature, RiskFit
from prgate.policy.risk import chance


class Prior(NamedTuple):
    usual: float
    spread: float  # how far one repository's is expected to differ
    least: float


# A repository has too few bad pull requests to fit from nothing, so the fit starts from these. The bias and
# the first three are fitted to the development repositories in benchmarks/risk.py. The others are guesses.
_BIAS = Prior(-6.4, 1.0, -50)
PRIORS: dict[RiskFeature, Prior] = {
    "changes_code": Prior(2.3, 0.4, 1.0),
    "changed_lines": Prior(0.47, 0.3, 0.2),
    "files": Prior(0.3, 0.2, 0.0),
    "needs_fix": Prior(1.5, 2.0, 0.0),
    "breaks": Prior(0.0, 1.5, 0.0),
    "witness": Prior(0.0, 0.7, 0.0),
}
OF_THE_DIFF: tuple[RiskFeature, ...] = ("changes_code", "changed_lines", "files")
MANY_LINES = 1000


class Candidate(NamedTuple):
    value: float
    bad: bool


def fit_weights(
    rows: Sequence[Mapping[RiskFeature, float]], bad: Sequence[bool], names: Sequence[RiskFeature]
) -> RiskFit:
    """A logistic regression with a normal prior on each weight. Its limit is still 0."""
    x = np.array([[1.0, *(row[name] for name in names)] for row in rows]).reshape(-1, 1 + len(names))
    y = np.array(bad, float)
    usual, spread, least = np.array([_BIAS, *(PRIORS[name] for name in names)]).T

    def loss(weights: "np.typing.NDArray[np.float64]") -> tuple[float, "np.typing.NDArray[np.float64]"]:
        odds, away = x @ weights, (weights - usual) / spread
        value = np.sum(np.logaddexp(0, odds) - y * odds) + away @ away / 2
        return float(value), x.T @ (special.expit(odds) - y) + away / spread

    bounds = [(low, 50) for low in least]
    found = optimize.minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    bias, *weights = (round(float(weight), 3) for weight in found)
    return RiskFit(limit=0, bias=bias, weights=dict(zip(names, weights, strict=True)))


def lines_within(fit: RiskFit, limit: float) -> int:
    """The most changed lines in one file of code that stay within `limit`, up to `MANY_LINES`.

    The model and the referee are taken to object to nothing.
    """

    def risk(lines: int) -> float:
        features = dict.fromkeys(fit.weights, 0.0)
        features.update({"changes_code": 1.0, "changed_lines": math.log1p(lines), "files": math.log1p(1)})
        return chance(fit, features)

    return bisect_right(range(1, MANY_LINES + 1), limit, key=risk)


def highest_limit(candidates: Iterable[Candidate], share: float, trust: int = 0) -> float | None:
    """The highest value up to which at most `share` of the approved go wrong. None if there is none.

    With `trust`, the values are chances, and their mean counts as much as that many more pull requests.
    """
    best, approved, wrong, expected = None, 0, 0, 0.0
    for value, tied in groupby(sorted(candidates), key=lambda candidate: candidate.value):
        for candidate in tied:
            approved, wrong, expected = approved + 1, wrong + candidate.bad, expected + value
        if wrong + trust * expected / approved <= share * (approved + trust):
            best = value
    return best
