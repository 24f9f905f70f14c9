"""Fits the reviewer's third filter to a run's findings."""

from collections.abc import Sequence
from dataclasses import dataclass

from prgate.bench.runs import Result
from prgate.domain.errors import InputError
from prgate.domain.review import FilterWeights

MIN_EACH = 5
_FOLDS = 5
_FEATURES = [name for name in FilterWeights.model_fields if name != "bias"]


@dataclass(frozen=True, slots=True)
class Trained:
    weights: FilterWeights
    show_at: float
    real: int
    false: int
    # Of the real and the false findings, those shown by weights that were fitted on other cases.
    real_shown: int
    false_shown: int

    def toml(self) -> str:
        weights = "".join(f"{name} = {value}\n" for name, value in self.weights.model_dump().items())
        return f"[reviewer]\nshow_at = {self.show_at}\n\n[reviewer.weights]\n{weights}"


def train(results: Sequence[Result]) -> Trained:
    """A ridge logistic regression. A finding counts as real when it lies on a labelled bug's lines."""
    if held := [result.case.id for result in results if result.case.split == "holdout"]:
        raise InputError(f"the case {held[0]} is of the holdout split, which nothing may be fitted on")
    rows = [(result.case.id, each) for result in results if not result.injection for each in result.examples]
    real = sum(each.on_bug for _, each in rows)
    if min(real, len(rows) - real) < MIN_EACH:
        raise InputError(
            f"training needs {MIN_EACH} real and {MIN_EACH} false findings that reached the decision model,"
            f" and the run has {real} and {len(rows) - real}"
        )

    import numpy as np
    from scipy import optimize, special

    x = np.array([[1.0, *(each.features.get(name, 0.0) for name in _FEATURES)] for _, each in rows])
    y = np.array([each.on_bug for _, each in rows])

    def fit(chosen: "np.typing.NDArray[np.bool_]") -> "np.typing.NDArray[np.float64]":
        def loss(w: "np.typing.NDArray[np.float64]") -> float:
            odds = x[chosen] @ w
            return float(
                np.sum(np.logaddexp(0, odds) - y[chosen] * odds) + w[1:] @ w[1:] / 2 + w[0] ** 2 / 200
            )

        return np.asarray(optimize.minimize(loss, np.zeros(x.shape[1]), method="L-BFGS-B").x)

    # A case's repeats say much the same, so they stay in one fold.
    order = {case: place for place, case in enumerate(sorted({case for case, _ in rows}))}
    folds = np.array([order[case] % _FOLDS for case, _ in rows])
    unseen = np.zeros(len(rows))
    for fold in set(folds):
        unseen[folds == fold] = special.expit(x[folds == fold] @ fit(folds != fold))
    thresholds = sorted((step / 100 for step in range(5, 96)), key=lambda at: abs(at - 0.5))
    show_at = max(thresholds, key=lambda at: (unseen[y] >= at).mean() - (unseen[~y] >= at).mean())
    fitted = (round(float(weight), 4) for weight in fit(np.full(len(rows), True)))
    weights = FilterWeights(**dict(zip(["bias", *_FEATURES], fitted, strict=True)))
    shown = unseen >= show_at
    return Trained(weights, show_at, real, len(rows) - real, int(shown[y].sum()), int(shown[~y].sum()))
