"""Adapt scikit-learn-compatible classifiers to the `Learner` interface.

The libraries are imported only when one is fitted.
"""

import inspect
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from cawnb.features.framing import LARGEST_NUMBER, Framer, Framing
from cawnb.features.scaling import Scaler, Scaling
from cawnb.learners.learner import Fit, ScalerName
from cawnb.notes import info
from cawnb.table.sample import Columns, Sample


def import_object(path: str) -> Any:
    """Return what lies at an import path, written `module.name` or `module:name`."""
    module, _, name = path.replace(":", ".").rpartition(".")
    return getattr(import_module(module), name)


@dataclass(frozen=True)
class ExternalModel:
    """A fitted third-party classifier. `shift` is added to the log-odds of its probabilities."""

    features_of: Callable[[Columns], Any]
    estimator: Any
    shift: float

    def log_odds(self, columns: Columns) -> np.ndarray:
        """Return the log-odds, or failing that the decision function, with shape (1, row)."""
        features = self.features_of(columns)
        if hasattr(self.estimator, "predict_proba"):
            p = self.estimator.predict_proba(features)[:, 1]
        elif hasattr(self.estimator, "decision_function"):
            return self.estimator.decision_function(features)[None]
        else:
            p = self.estimator.predict(features).astype(float)
        with np.errstate(divide="ignore"):
            return (np.log(p) - np.log1p(-p) + self.shift)[None]


@dataclass(frozen=True)
class ExternalLearner:
    """The learner for any scikit-learn-compatible classifier.

    `estimator` is a classifier to clone, or the import path of one, of its class or of a function
    that returns one. `params` override `defaults`. `shifts_odds` shifts the log-odds after the fit,
    so that the classes cost the same.
    """

    estimator: Any = ""
    defaults: dict[str, Any] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    features: str = "scaled"
    scaler: ScalerName = "standard"
    missing_as_category: bool = False
    shifts_odds: bool = False
    # The classifier draws equally many rows of each class, which unequal weights would undo.
    evens_rows: bool = False
    most_rows: int | None = None
    most_categories: int | None = None

    @property
    def preparation(self) -> Scaling | Framing:
        if self.features == "frame":
            return Framing(self.most_categories)
        return Scaling(self.scaler, 1, self.missing_as_category)

    def features_of(self, prepared: Scaler | Framer, columns: Columns) -> Any:
        """Return the classifier's input X: a DataFrame, or a matrix of shape (row, feature)."""
        if isinstance(prepared, Framer):
            return prepared.frame(columns)
        return np.clip(prepared.matrix(columns).T, -LARGEST_NUMBER, LARGEST_NUMBER)

    def import_libraries(self) -> None:
        """Import what a fit needs, so that its timing leaves that out."""
        import_module("sklearn.utils.validation")
        if isinstance(self.estimator, str):
            import_object(self.estimator)

    def build(self, seed: int) -> Any:
        """Return an unfitted classifier, with `seed` in every `random_state` that is unset."""
        from sklearn.base import clone

        params = self.defaults | self.params
        if isinstance(params.get("class_weight"), dict):
            # A config's keys are text, and the classes are 0 and 1.
            params["class_weight"] = {int(k): v for k, v in params["class_weight"].items()}
        given = import_object(self.estimator) if isinstance(self.estimator, str) else self.estimator
        estimator: Any
        if inspect.isclass(given):
            estimator = given(**params)
        elif hasattr(given, "fit"):
            estimator = clone(given).set_params(**params)
        else:
            # A name such as `tree__max_depth` is for a part of what the function returns.
            nested = {key: params.pop(key) for key in list(params) if "__" in key}
            estimator = clone(given(**params)).set_params(**nested)
        unset_seeds = [
            k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
        ]
        estimator.set_params(**dict.fromkeys(unset_seeds, seed))
        return estimator

    def fit(
        self, sample: Sample, prepared: Scaler | Framer, balances: Sequence[float], seed: int
    ) -> Fit:
        """Fit the classifier once, at λ = 1. If it takes no sample weights, repeat rows."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.utils.validation import has_fit_parameter

        estimator = self.build(seed)
        notes = []
        random = np.random.default_rng(seed)
        if self.most_rows and len(sample) > self.most_rows:
            sample = sample.take(np.sort(random.choice(len(sample), self.most_rows, replace=False)))
            notes.append(info("subsampled", rows=self.most_rows))
        if np.ptp(sample.weight) and has_fit_parameter(estimator, "sample_weight"):
            sample = self._with_classes_balanced(estimator, sample)
        elif np.ptp(sample.weight):
            sample = sample.take(_rows_repeated_by_weight(sample.weight, random))
            sample = replace(sample, weight=np.ones(len(sample)))
            notes.append(info("rows_repeated"))
        if getattr(estimator, "n_neighbors", 0) > len(sample):
            estimator.set_params(n_neighbors=len(sample))
            notes.append(info("fewer_neighbours"))
        # Our rows are sorted by class and value, which would ruin a classifier's own inner folds.
        sample = sample.take(random.permutation(len(sample)))
        if isinstance(prepared, Framer) and _selects_columns(estimator):
            prepared = replace(prepared, dtypes=_original_dtypes(estimator, sample.columns))
        features_of = partial(self.features_of, prepared)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            estimator = self.train(estimator, features_of, sample, seed)
        converged = not any(issubclass(w.category, ConvergenceWarning) for w in caught)
        shift = np.log((~sample.label).sum() / sample.label.sum()) if self.shifts_odds else 0.0
        return Fit(
            ExternalModel(features_of, estimator, shift), [1.0], np.array([converged]), (), notes
        )

    def train(
        self, estimator: Any, features_of: Callable[[Columns], Any], sample: Sample, seed: int
    ) -> Any:
        """Fit `estimator` and return it. Subclasses override this to tune it to the sample."""
        estimator.fit(features_of(sample.columns), sample.label.astype(int), **weights_of(sample))
        return estimator

    def _with_classes_balanced(self, estimator: Any, sample: Sample) -> Sample:
        """Make the estimator balance the classes by their total weights, and return the sample.

        Libraries balance by counting rows. This reweights the sample if `evens_rows`, and otherwise
        replaces each `class_weight="balanced"` of the estimator in place.
        """
        totals = np.bincount(sample.label, sample.weight)
        classes = sample.label.astype(int)
        if self.evens_rows:
            return replace(sample, weight=sample.weight * (np.bincount(classes) / totals)[classes])
        balanced_keys = [
            key
            for key, value in estimator.get_params().items()
            if key.endswith("class_weight") and value == "balanced"
        ]
        if balanced_keys:
            class_weights = dict(enumerate((totals.sum() / 2 / totals).tolist()))
            estimator.set_params(**dict.fromkeys(balanced_keys, class_weights))
        return sample


def _selects_columns(estimator: Any) -> bool:
    """Return whether the estimator contains others, which may select columns by dtype."""
    return any(hasattr(part, "fit") for part in estimator.get_params().values())


def _original_dtypes(estimator: Any, columns: Columns) -> list[str | None]:
    """Return each column's dtype in the user's DataFrame, or None if it had none.

    Text read from a file gets "object" if the pipeline selects columns of that dtype.
    """
    import pandas as pd
    from sklearn.compose import ColumnTransformer

    parts = [estimator, *estimator.get_params().values()]
    steps = (s for p in parts if isinstance(p, ColumnTransformer) for s in p.transformers)
    selectors = [selector for _, _, selector in steps if callable(selector)]
    probe = pd.DataFrame({"text": pd.Series(["a"], dtype=object), "kind": pd.Categorical(["a"])})
    with warnings.catch_warnings(), suppress(LookupError):
        warnings.simplefilter("ignore")
        if any(list(selector(probe)) == ["text"] for selector in selectors):
            return [c.dtype or ("object" if c.categories is not None else None) for c in columns]
    return [column.dtype for column in columns]


def weights_of(sample: Sample) -> dict[str, np.ndarray]:
    """Return the `sample_weight` keyword for a fit, or no keyword if all weights are equal."""
    return {"sample_weight": sample.weight} if np.ptp(sample.weight) else {}


def _rows_repeated_by_weight(weight: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return row indices, each repeated in proportion to its weight.

    Integer weights with a mean of up to 10 repeat rows exactly. Others are scaled to a mean of 1
    and rounded at random.
    """
    if (weight % 1).any() or weight.mean() > 10:
        weight = np.floor(weight / weight.mean() + random.random(len(weight)))
    return np.repeat(np.arange(len(weight)), weight.astype(int))
