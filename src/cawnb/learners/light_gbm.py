"""Wrap LightGBM, with early stopping."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from cawnb.evaluate.splits import inner_splits
from cawnb.learners.boosters import BoosterLearner, FeaturesOf
from cawnb.learners.external import weights_of
from cawnb.table.sample import Sample

PATIENCE = 50
ROUNDS_WITHOUT_VALIDATION = 100
# DART rescales earlier trees in each round, so it cannot stop early.
DART_ROUNDS = 300
# LightGBM's names for the number of boosting rounds.
_ROUNDS_ALIASES = {
    *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees"),
    *("num_round", "num_rounds", "nrounds", "num_boost_round", "max_iter"),
}


@dataclass(frozen=True)
class LightGBMLearner(BoosterLearner):
    """The learner for LightGBM.

    It chooses the number of rounds by early stopping on the last inner fold, and then refits on all
    the rows.
    """

    def train(self, estimator: Any, features_of: FeaturesOf, sample: Sample, seed: int) -> Any:
        self._set_min_leaf_size(estimator, "min_child_samples", sample)
        if not self.params.keys() & _ROUNDS_ALIASES:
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
        if any(params.get(key) for key in ("is_unbalance", "unbalance", "unbalanced_sets")):
            factor *= np.sum(~train.label) / np.sum(train.label)
        return validation.weight * np.where(validation.label, factor, 1)

    def _choose_rounds(
        self, estimator: Any, features_of: FeaturesOf, sample: Sample, seed: int
    ) -> int:
        """Return the number of rounds by early stopping, or a default where that cannot run."""
        if "dart" in (self.params.get(key) for key in ("boosting_type", "boosting", "boost")):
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
