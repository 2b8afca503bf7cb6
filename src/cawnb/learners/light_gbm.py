"""Wrap LightGBM, with early stopping, and with each parameter under one name."""

from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from cawnb.errors import quoted, suggestion
from cawnb.evaluate.splits import inner_splits
from cawnb.learners.boosters import BoosterLearner, FeaturesOf
from cawnb.learners.external import weights_of
from cawnb.table.sample import Sample

PATIENCE = 50
ROUNDS_WITHOUT_VALIDATION = 100
# DART rescales earlier trees in each round, so it cannot stop early.
DART_ROUNDS = 300


@cache
def _usual_names() -> dict[str, str]:
    """Map every name of a parameter to the one that `LGBMClassifier` has, or else its main one."""
    lightgbm = import_module("lightgbm")
    own = [*lightgbm.LGBMClassifier().get_params(), "verbose"]
    names = {name: name for name in own}
    # The package has no public list of its parameters.
    for main, aliases in lightgbm.basic._ConfigAliases._get_all_param_aliases().items():
        names |= dict.fromkeys(aliases, next((name for name in own if name in aliases), main))
    return names


def _under_usual_names(params: dict[str, Any]) -> dict[str, Any]:
    """Rename each alias, which would lose to a default in silence, and refuse unknown names."""
    given: dict[str, str] = {}
    for key in params:
        if (name := _usual_names().get(key)) is None:
            hint = suggestion(key, _usual_names(), "See its list of parameters.")
            raise ValueError(f"`params`: LightGBM has no parameter {quoted(key)}. {hint}")
        if given.setdefault(name, key) != key:
            raise ValueError(f"`params`: {given[name]} and {key} are one parameter. Keep one.")
    return {name: params[key] for name, key in given.items()}


@dataclass(frozen=True)
class LightGBMLearner(BoosterLearner):
    """The learner for LightGBM.

    It chooses the number of rounds by early stopping on the last inner fold, and then refits on all
    the rows.
    """

    def __post_init__(self) -> None:
        object.__setattr__(self, "params", _under_usual_names(self.params))

    def build(self, seed: int) -> Any:
        """Return the classifier, without those of our defaults that `params` rule out."""
        defaults = dict(self.defaults)
        if "goss" in map(self.params.get, ("boosting_type", "data_sample_strategy")):
            del defaults["subsample"], defaults["subsample_freq"]
        if self.params.get("force_row_wise"):
            del defaults["force_col_wise"]
        return BoosterLearner.build(replace(self, defaults=defaults), seed)

    def train(self, estimator: Any, features_of: FeaturesOf, sample: Sample, seed: int) -> Any:
        self._set_min_leaf_size(estimator, "min_child_samples", sample)
        if "n_estimators" not in self.params:
            estimator.set_params(
                n_estimators=self._choose_rounds(estimator, features_of, sample, seed)
            )
        return super().train(estimator, features_of, sample, seed)

    def _validation_weights(self, train: Sample, validation: Sample) -> np.ndarray:
        """Return validation weights that favour the positives as much as training does.

        Otherwise every round would seem to make the validation loss worse.
        """
        params = self.params
        factor = params.get("scale_pos_weight", 1)
        factor *= params.get("pos_bagging_fraction", 1) / params.get("neg_bagging_fraction", 1)
        if params.get("is_unbalance"):
            factor *= np.sum(~train.label) / np.sum(train.label)
        return validation.weight * np.where(validation.label, factor, 1)

    def _choose_rounds(
        self, estimator: Any, features_of: FeaturesOf, sample: Sample, seed: int
    ) -> int:
        """Return the number of rounds by early stopping, or a default where that cannot run."""
        if self.params.get("boosting_type") == "dart":
            return DART_ROUNDS
        splits = list(inner_splits(sample, seed) or ())
        if not splits or not all(map(sample.has_both_classes, splits[-1])):
            return ROUNDS_WITHOUT_VALIDATION
        train, validation = map(sample.take, splits[-1])
        estimator.fit(
            features_of(train.columns),
            train.label.astype(int),
            eval_X=features_of(validation.columns),
            eval_y=validation.label.astype(int),
            eval_sample_weight=[self._validation_weights(train, validation)],
            eval_class_weight=[estimator.class_weight],
            callbacks=[import_module("lightgbm").early_stopping(PATIENCE, verbose=False)],
            **weights_of(train),
        )
        return int(estimator.best_iteration_)
