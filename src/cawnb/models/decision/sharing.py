"""The inner models that a repeat's folds share."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cawnb.models.decision.fitting import TrainingSet, fit_together, key_of
from cawnb.models.decision.inner import FOLDS, InnerPredictions
from cawnb.models.learner import Learner, Preparation, fits_together
from cawnb.prepare.blocks import Blocks, Pair


class SharedSplit:
    def __init__(self, blocks: Blocks, seed: int):
        self._blocks, self._seed = blocks, seed
        self._prepared: dict[Pair, dict[Preparation, Any]] = defaultdict(dict)
        self._log_odds: dict[tuple[str, Pair], np.ndarray] = {}

    def take_prepared(self, fold: int, preparation: Preparation, fitted: list[Any]) -> None:
        """`fitted` is empty, or has an entry for each of the fold's pairs."""
        for pair, each in zip(self._blocks.pairs(fold), fitted, strict=False):
            self._prepared[pair][preparation] = each

    def _fit(self, learner: Learner, balances: Sequence[float], pairs: list[Pair]) -> None:
        blocks = self._blocks
        sets = [TrainingSet(blocks.training(p), self._seed, {**self._prepared[p]}) for p in pairs]
        fit_together(learner, sets, balances)
        for pair, rows in zip(pairs, sets, strict=True):
            columns = blocks.sample.take(blocks.left_out(pair)).columns
            log_odds = rows.fit(learner, balances).log_odds(columns)
            self._log_odds[key_of(learner, balances), pair] = log_odds

    def predictions(
        self, fold: int, learner: Learner, balances: Sequence[float], due: Sequence[int]
    ) -> InnerPredictions:
        """On this fold's training rows. The folds that are `due` will ask for the same."""
        blocks, key = self._blocks, key_of(learner, balances)
        pairs = blocks.pairs(fold)
        is_ahead = len(due) > 1 and fits_together(learner, len(blocks.sample))
        for pair in pairs:
            if (key, pair) not in self._log_odds:
                ahead = {each for k in due for each in blocks.pairs(k)} if is_ahead else [pair]
                self._fit(learner, balances, [p for p in ahead if (key, p) not in self._log_odds])
        parts, tested, is_open = [], [], blocks.fold != fold
        for pair in pairs:
            rows = blocks.left_out(pair)
            parts.append(self._log_odds[key, pair][:, is_open[rows]])
            tested.append(rows[is_open[rows]])
            is_open[rows] = False
        held_out = replace(blocks.sample, columns=()).take(np.concatenate(tested))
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
