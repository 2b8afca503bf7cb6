"""One inner split for all the outer folds of a repeat.

The folds are dealt into five blocks, and an inner model leaves two blocks out. It has seen neither,
so the folds of each may use its predictions on the other. Ten models thus serve the whole repeat.
"""

from typing import Self

import numpy as np

from cawnb.evaluate.inner import ENOUGH_ROWS
from cawnb.evaluate.splits import KFold, Splits
from cawnb.table.sample import Sample

BLOCKS = 5
Pair = frozenset[int]


class Blocks:
    """`fold` gives each row's outer fold."""

    def __init__(self, sample: Sample, fold: np.ndarray):
        self.sample, self.fold, self._block = sample, fold, fold % BLOCKS
        self._sizes = np.bincount(2 * self._block + sample.label, minlength=2 * BLOCKS)

    @classmethod
    def of(cls, sample: Sample, splits: Splits, repeat: int) -> Self | None:
        """None where each fold needs an inner split of its own."""
        if isinstance(splits, KFold) and splits.is_random and splits.shape[1] >= BLOCKS:
            return cls(sample, splits.assignments[repeat])
        return None

    def pairs(self, fold: int) -> list[Pair]:
        """Those that serve a fold: two, if they hold enough rows of each class."""
        own, sizes = fold % BLOCKS, self._sizes.reshape(BLOCKS, 2)
        partners = [(own + step) % BLOCKS for step in (1, -1, 2, -2)]
        is_enough = min(sizes[partners[0]] + sizes[partners[1]]) >= ENOUGH_ROWS
        return [frozenset((own, partner)) for partner in partners[: 2 if is_enough else None]]

    def left_out(self, pair: Pair) -> np.ndarray:
        first, second = pair
        return np.flatnonzero((self._block == first) | (self._block == second))

    def training(self, pair: Pair) -> Sample:
        first, second = pair
        return self.sample.take(np.flatnonzero((self._block != first) & (self._block != second)))
