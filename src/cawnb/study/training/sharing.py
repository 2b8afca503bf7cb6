"""The inner models that a repeat's folds share.

The folds are dealt into five blocks, and an inner model leaves two blocks out. It has seen neither,
so the folds of each may use its predictions on the other. Ten models thus serve the whole repeat.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from cawnb.evaluate.inner import ENOUGH_ROWS, FOLDS
from cawnb.evaluate.splits import KFold, Splits
from cawnb.learners.learner import Learner, Preparation
from cawnb.study.training.tuning import Inner, TrainingSet, by_lambda, key_of
from cawnb.table.sample import Sample

BLOCKS = 5
Pair = frozenset[int]


class Blocks:
    """A repeat's outer folds, dealt into blocks. `fold` is each row's fold, with shape (rows,)."""

    def __init__(self, sample: Sample, fold: np.ndarray):
        self.sample, self.fold = sample, fold
        self._block = fold % BLOCKS
        self._sizes = np.bincount(2 * self._block + sample.label, minlength=2 * BLOCKS)

    @classmethod
    def of(cls, sample: Sample, splits: Splits, repeat: int) -> Self | None:
        """Return a repeat's blocks, or None if each fold needs a separate inner split."""
        if isinstance(splits, KFold) and splits.is_random and splits.shape[1] >= BLOCKS:
            return cls(sample, splits.assignments[repeat])
        return None

    def pairs(self, fold: int) -> list[Pair]:
        """Return the pairs of blocks that a fold's inner models leave out.

        Each pairs the fold's block with another. Two of the four suffice if those others hold
        enough rows of each class.
        """
        block = fold % BLOCKS
        class_counts = self._sizes.reshape(BLOCKS, 2)
        partners = [(block + step) % BLOCKS for step in (1, -1, 2, -2)]
        if min(class_counts[partners[0]] + class_counts[partners[1]]) >= ENOUGH_ROWS:
            partners = partners[:2]
        return [frozenset((block, partner)) for partner in partners]

    def left_out(self, pair: Pair) -> np.ndarray:
        """Return the indices of the rows in a pair of blocks."""
        first, second = pair
        return np.flatnonzero((self._block == first) | (self._block == second))

    def training(self, pair: Pair) -> Sample:
        """Return the rows outside a pair of blocks."""
        first, second = pair
        return self.sample.take(np.flatnonzero((self._block != first) & (self._block != second)))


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
