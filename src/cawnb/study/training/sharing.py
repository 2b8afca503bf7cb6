"""The inner models that a repeat's folds share."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cawnb.evaluate.inner import FOLDS
from cawnb.learners.learner import Learner, Preparation
from cawnb.study.training.blocks import Blocks, Pair
from cawnb.study.training.training_set import Inner, TrainingSet, by_lambda, key_of


class SharedSplit:
    """A repeat's inner split, which caches the predictions of each inner model."""

    def __init__(self, blocks: Blocks, seed: int):
        self._blocks, self._seed = blocks, seed
        self._prepared: dict[Pair, dict[Preparation, Any]] = defaultdict(dict)
        self._log_odds: dict[tuple[str, Pair], np.ndarray] = {}

    def take_prepared(self, preparation: Preparation, fitted: dict[Pair, Any]) -> None:
        """Store the preprocessing that was already fitted for the inner models."""
        for pair, prepared in fitted.items():
            self._prepared[pair][preparation] = prepared

    def _left_out_log_odds(
        self, learner: Learner, balances: Sequence[float], pair: Pair
    ) -> np.ndarray:
        """Return the log-odds on a pair of blocks, with axes (λ, row), of a fit without them."""
        blocks = self._blocks
        key = (key_of(learner, balances), pair)
        if key not in self._log_odds:
            rows = TrainingSet(blocks.training(pair), self._seed, dict(self._prepared[pair]))
            left_out = blocks.sample.take(blocks.left_out(pair))
            self._log_odds[key] = rows.fit(learner, balances).model.log_odds(left_out.columns)
        return self._log_odds[key]

    def predictions(self, fold: int, learner: Learner, balances: Sequence[float]) -> Inner:
        """Return out-of-fold predictions for the training rows of an outer fold."""
        blocks = self._blocks
        parts, tested = [], []
        # Each training row is predicted once, by the first inner model that left it out.
        needs_prediction = blocks.fold != fold
        for pair in blocks.pairs(fold):
            rows = blocks.left_out(pair)
            parts.append(
                self._left_out_log_odds(learner, balances, pair)[:, needs_prediction[rows]]
            )
            tested.append(rows[needs_prediction[rows]])
            needs_prediction[rows] = False
        held_out = blocks.sample.outcomes.take(np.concatenate(tested))
        return by_lambda(balances, parts, held_out, [])


@dataclass
class OuterFold(TrainingSet):
    """An outer fold's training set, whose inner predictions come from the shared split."""

    split: SharedSplit = field(kw_only=True)
    fold: int = field(kw_only=True)

    def inner(self, learner: Learner, balances: Sequence[float], folds: int = FOLDS) -> Inner:
        return self.split.predictions(self.fold, learner, balances)
