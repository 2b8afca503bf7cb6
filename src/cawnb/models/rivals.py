"""Other people's methods, from scikit-learn and imbalanced-learn, on the scaled features.

The libraries are imported only when one is fitted.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from cawnb.data.sample import Columns, Sample
from cawnb.prepare.scale import Scaler, Scaling


def import_class(path: str) -> Any:
    module, _, name = path.replace(":", ".").rpartition(".")
    return getattr(import_module(module), name)


@dataclass(frozen=True)
class RivalModel:
    scaler: Scaler
    estimator: Any
    shift: float
    converged: np.ndarray
    remarks: list[str]

    def log_odds(self, columns: Columns) -> np.ndarray:
        # Trees work in single precision, which a far outlier would overflow.
        features = np.clip(self.scaler.features(columns).T, -1e30, 1e30)
        if hasattr(self.estimator, "predict_proba"):
            p = self.estimator.predict_proba(features)[:, 1]
        elif hasattr(self.estimator, "decision_function"):
            return self.estimator.decision_function(features)[None]
        else:
            p = self.estimator.predict(features).astype(float)
        with np.errstate(divide="ignore"):
            return (np.log(p) - np.log1p(-p) + self.shift)[None]


@dataclass(frozen=True)
class RivalLearner:
    """`params` override `defaults`. `shifts_odds` makes the classes cost the same after the fit."""

    estimator: str = ""
    defaults: dict[str, Any] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    scaler: str = "standard"
    missing_as_category: bool = False
    shifts_odds: bool = False
    most_rows: int | None = None
    shrinks_leaves: bool = False

    @property
    def preparation(self) -> Scaling:
        return Scaling(self.scaler, 1, self.missing_as_category)

    def build(self, seed: int) -> Any:
        params = self.defaults | self.params
        if isinstance(params.get("class_weight"), dict):
            # A config's keys are text, and the classes are 0 and 1.
            params["class_weight"] = {int(k): v for k, v in params["class_weight"].items()}
        estimator = import_class(self.estimator)(**params)
        unset = [
            k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
        ]
        return estimator.set_params(**dict.fromkeys(unset, seed))

    def fit(
        self, sample: Sample, prepared: Scaler, balances: Sequence[float], seed: int
    ) -> RivalModel:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.utils.validation import has_fit_parameter

        estimator, remarks, weights = self.build(seed), [], {}
        random = np.random.default_rng(seed)
        if self.most_rows and len(sample) > self.most_rows:
            sample = sample.take(np.sort(random.choice(len(sample), self.most_rows, replace=False)))
            remarks.append(f"was trained on {self.most_rows:,} random rows")
        if np.ptp(sample.weight) and has_fit_parameter(estimator, "sample_weight"):
            weights = {"sample_weight": sample.weight}
        elif np.ptp(sample.weight):
            sample = sample.take(_repeated(sample.weight, random))
            remarks.append("takes no weights, so rows were repeated in proportion")
        if self.shrinks_leaves and "min_samples_leaf" not in self.params:
            # Leaves of 20 rows cannot single out a rare class in a hundred rows.
            estimator.set_params(min_samples_leaf=min(max(len(sample) // 20, 1), 20))
        if getattr(estimator, "n_neighbors", 0) > len(sample):
            estimator.set_params(n_neighbors=len(sample))
            remarks.append("used fewer neighbours, for lack of rows")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            estimator.fit(prepared.features(sample.columns).T, sample.label.astype(int), **weights)
        converged = not any(issubclass(w.category, ConvergenceWarning) for w in caught)
        shift = np.log((~sample.label).sum() / sample.label.sum()) if self.shifts_odds else 0.0
        return RivalModel(prepared, estimator, shift, np.array([converged]), remarks)


def _repeated(weight: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Whole weights repeat rows exactly; others are scaled to a mean of 1 and rounded at random."""
    if (weight % 1).any() or weight.mean() > 10:
        weight = np.floor(weight / weight.mean() + random.random(len(weight)))
    return np.repeat(np.arange(len(weight)), weight.astype(int))
