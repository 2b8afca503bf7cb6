"""One inner split for all the outer folds of a repeat.

The folds are dealt into five blocks, and an inner model leaves two blocks out. It has seen neither,
so the folds of each may use its predictions on the other. Ten models thus serve the whole repeat.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cawnb.data.sample import Sample
from cawnb.models.decision.fitting import TrainingSet, fit_together, key_of
from cawnb.models.decision.inner import ENOUGH_ROWS, FOLDS, InnerPredictions
from cawnb.models.learner import Learner, fits_together

BLOCKS = 5
Pair = frozenset[int]


class SharedSplit:
    """`fold` gives each row's outer fold."""

    def __init__(self, sample: Sample, fold: np.ndarray, seed: int):
        self._sample, self._fold, self._seed = sample, fold, seed
        self._block = fold % BLOCKS
        self._log_odds: dict[tuple[str, Pair], np.ndarray] = {}

    def _pairs(self, fold: int) -> list[Pair]:
        """Two, if they hold enough rows of each class."""
        own = fold % BLOCKS
        partners = [(own + step) % BLOCKS for step in (1, -1, 2, -2)]
        near = (self._block == partners[0]) | (self._block == partners[1])
        is_enough = np.bincount(self._sample.label[near], minlength=2).min() >= ENOUGH_ROWS
        return [frozenset((own, partner)) for partner in partners[: 2 if is_enough else None]]

    def _left_out(self, pair: Pair) -> np.ndarray:
        first, second = pair
        return (self._block == first) | (self._block == second)

    def _fit(self, learner: Learner, balances: Sequence[float], pairs: list[Pair]) -> None:
        sides = list(map(self._left_out, pairs))
        sets = [TrainingSet(self._sample.take(np.flatnonzero(~out)), self._seed) for out in sides]
        fit_together(learner, sets, balances)
        for pair, out, rows in zip(pairs, sides, sets, strict=True):
            columns = self._sample.take(np.flatnonzero(out)).columns
            log_odds = rows.fit(learner, balances).log_odds(columns)
            self._log_odds[key_of(learner, balances), pair] = log_odds

    def predictions(
        self, fold: int, learner: Learner, balances: Sequence[float], due: Sequence[int]
    ) -> InnerPredictions:
        """On this fold's training rows. The folds that are `due` will ask for the same."""
        key, pairs = key_of(learner, balances), self._pairs(fold)
        is_ahead = len(due) > 1 and fits_together(learner)
        for pair in pairs:
            if (key, pair) not in self._log_odds:
                ahead = {each for k in due for each in self._pairs(k)} if is_ahead else [pair]
                self._fit(learner, balances, [p for p in ahead if (key, p) not in self._log_odds])
        parts, tested, is_open = [], [], self._fold != fold
        for pair in pairs:
            rows = np.flatnonzero(self._left_out(pair))
            parts.append(self._log_odds[key, pair][:, is_open[rows]])
            tested.append(rows[is_open[rows]])
            is_open[rows] = False
        held_out = replace(self._sample, columns=()).take(np.concatenate(tested))
        return InnerPredictions.of(np.hstack(parts), held_out, [])


@dataclass
class OuterFold(TrainingSet):
    split: SharedSplit = field(kw_only=True)
    fold: int = field(kw_only=True)
    due: Sequence[int] = field(kw_only=True)

    def inner(
        self, learner: Learner, balances: Sequence[float], folds: int = FOLDS
    ) -> InnerPredictions:
        return self.split.predictions(self.fold, learner, balances, self.due)
