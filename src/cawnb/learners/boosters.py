"""Wrap the gradient boosting libraries, which handle categories and missing values themselves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from cawnb.features.framing import Framer, Framing
from cawnb.features.scaling import Scaler, Scaling
from cawnb.learners.external import ExternalLearner
from cawnb.learners.learner import Fit
from cawnb.table.sample import Columns, Sample

FeaturesOf = Callable[[Columns], Any]
MOST_PAIRS = 60
RARE_ROWS_FOR_A_LEAF = 25


@dataclass(frozen=True)
class BoosterLearner(ExternalLearner):
    """The base of the boosting libraries' learners, which passes on monotone constraints."""

    features: str = "frame"
    # The library's parameter for monotone constraints.
    constraints: ClassVar[str] = "monotone_constraints"

    @property
    def keeps_directions(self) -> bool:
        return self.features == "frame" and self.constraints not in self.params

    def fit(
        self, sample: Sample, prepared: Scaler | Framer, balances: Sequence[float], seed: int
    ) -> Fit:
        directions = [column.direction for column in sample.columns]
        learner = self
        if any(directions) and self.keeps_directions:
            learner = replace(self, params=self.params | {self.constraints: directions})
        return ExternalLearner.fit(learner, sample, prepared, balances, seed)

    def features_of(self, prepared: Scaler | Framer, columns: Columns) -> Any:
        features = super().features_of(prepared, columns)
        if isinstance(prepared, Framer):
            # LightGBM refuses punctuation in names.
            features.columns = [f"x{j}" for j in range(len(columns))]
        return features

    def _set_min_leaf_size(self, estimator: Any, key: str, sample: Sample) -> None:
        """Set the minimum leaf size `key` to 5% of the rows, from 1 to 20, unless in `params`.

        The default of 20 rows cannot single out a rare class in a hundred rows.
        """
        if key not in self.params:
            estimator.set_params(**{key: min(max(len(sample) // 20, 1), 20)})


@dataclass(frozen=True)
class HistogramLearner(BoosterLearner):
    """The learner for scikit-learn's HistGradientBoostingClassifier."""

    most_categories: int | None = 255
    constraints: ClassVar[str] = "monotonic_cst"

    @property
    def preparation(self) -> Scaling | Framing:
        """Return a preparation that bins the numbers in advance, where the settings allow.

        scikit-learn would bin them much the same, but with weights that is two thirds of a fit.
        """
        if self.features == "frame" and not {"max_bins", "class_weight"} & self.params.keys():
            return Framing(self.most_categories, most_values=255)
        return super().preparation

    def features_of(self, prepared: Scaler | Framer, columns: Columns) -> Any:
        features = super().features_of(prepared, columns)
        if isinstance(prepared, Framer):
            # scikit-learn fails on a column that is empty throughout training.
            features[features.columns[prepared.empty]] = 0.0
        return features

    def train(self, estimator: Any, features_of: FeaturesOf, sample: Sample, seed: int) -> Any:
        self._set_min_leaf_size(estimator, "min_samples_leaf", sample)
        # Balancing the classes makes each rare row so heavy that default trees overfit it.
        rare_rows = min(sample.label.sum(), (~sample.label).sum())
        total_weight = sample.weight.sum() if np.ptp(sample.weight) else len(sample)
        regularisation = {
            "l2_regularization": total_weight / rare_rows,
            "max_leaf_nodes": int(np.clip(rare_rows // RARE_ROWS_FOR_A_LEAF, 4, 31)),
        }
        estimator.set_params(**{k: v for k, v in regularisation.items() if k not in self.params})
        return super().train(estimator, features_of, sample, seed)


@dataclass(frozen=True)
class CatBoostLearner(BoosterLearner):
    """The learner for CatBoost, which gets categories as integer codes, with one for missing."""

    def build(self, seed: int) -> Any:
        """Return the classifier, with only one verbosity setting, as CatBoost refuses more."""
        defaults = dict(self.defaults)
        if self.params.keys() & {"silent", "logging_level", "verbose_eval"}:
            del defaults["verbose"]
        return BoosterLearner.build(replace(self, defaults=defaults), seed)

    def features_of(self, prepared: Scaler | Framer, columns: Columns) -> Any:
        features = super().features_of(prepared, columns)
        if isinstance(prepared, Framer):
            for name in features.select_dtypes("category"):
                features[name] = features[name].cat.codes
        return features

    def train(self, estimator: Any, features_of: FeaturesOf, sample: Sample, seed: int) -> Any:
        if self.features == "frame":
            nominal = [j for j, c in enumerate(sample.columns) if c.categories is not None]
            estimator.set_params(cat_features=nominal)
        if not {"random_seed", "random_state"} & self.params.keys():
            estimator.set_params(random_seed=seed)
        return super().train(estimator, features_of, sample, seed)


@dataclass(frozen=True)
class ExplainableLearner(BoosterLearner):
    """The learner for InterpretML's explainable boosting machine."""

    def train(self, estimator: Any, features_of: FeaturesOf, sample: Sample, seed: int) -> Any:
        if "interactions" not in self.params:
            estimator.set_params(interactions=min(3 * len(sample.columns), MOST_PAIRS))
        if estimator.random_state == seed:
            # Its seed is a signed 32-bit number.
            estimator.set_params(random_state=seed % 2**31)
        return super().train(estimator, features_of, sample, seed)
