"""One training set, which remembers its fits so that later steps can reuse them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cawnb.evaluate.goals import Goal
from cawnb.evaluate.inner import ENOUGH_ROWS, FOLDS, InnerPredictions, held_out, usable_splits
from cawnb.learners.learner import ClosedFormLearner, Fit, Learner, MixingLearner
from cawnb.model.additive import AdditiveModel
from cawnb.model.effects import InnerFit
from cawnb.table.sample import Sample


def key_of(learner: Learner, balances: Sequence[float], *more: Any) -> str:
    """Text, because a rival's parameters cannot be hashed."""
    return repr((learner, [*map(float, balances)], *more))


@dataclass
class TrainingSet:
    """`cache` holds what has been fitted and chosen on it so far, and can be pickled."""

    sample: Sample
    seed: int
    cache: dict[Any, Any] = field(default_factory=dict)

    def cached(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self.cache:
            self.cache[key] = make()
        return self.cache[key]

    def prepared(self, learner: Learner) -> Any:
        return self.cached(learner.preparation, lambda: learner.preparation.fit(self.sample))

    def fit(self, learner: Learner, balances: Sequence[float]) -> Fit:
        return self.cached(
            key_of(learner, balances),
            lambda: learner.fit(self.sample, self.prepared(learner), balances, self.seed),
        )

    def fit_for(self, learner: ClosedFormLearner, balances: Sequence[float], goal: Goal) -> Fit:
        return learner.fit(self.sample, self.prepared(learner), balances, self.seed, goal)

    def fit_with_inner(self, learner: MixingLearner) -> tuple[Fit, InnerPredictions | None]:
        return self.cached(
            key_of(learner, []),
            lambda: learner.fit_with_inner(self.sample, self.prepared(learner), self.seed),
        )

    def inner(
        self, learner: Learner, balances: Sequence[float], folds: int = FOLDS
    ) -> InnerPredictions | None:
        return inner_predictions(learner, self.sample, balances, self.seed, folds)


def inner_predictions(
    learner: Learner, sample: Sample, grid: Sequence[float], seed: int, folds: int = FOLDS
) -> InnerPredictions | None:
    """None where there are too few rows to split."""
    parts, fits, splits = [], [], usable_splits(sample, seed, folds, ENOUGH_ROWS)
    for rows in splits:
        train, test = map(sample.take, rows)
        fit = learner.fit(train, learner.preparation.fit(train), grid, seed)
        parts.append(fit.model.log_odds(test.columns))
        if len(grid) == 1 and isinstance(fit.model, AdditiveModel):
            fits.append(InnerFit(fit.additive(), train.weight.sum() / sample.weight.sum()))
    return InnerPredictions.of(np.hstack(parts), held_out(sample, splits), fits) if parts else None
