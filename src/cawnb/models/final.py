"""One model at its operating point, with what explains and calibrates it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.data.sample import Columns, Sample
from cawnb.models.calibration import Calibration, calibrate
from cawnb.models.goals import Goal
from cawnb.models.learner import AdditiveModel, Learner
from cawnb.models.losses import sigmoid
from cawnb.models.tuning import choose, inner_predictions

ROWS_FOR_AN_AVERAGE = 20_000


@dataclass(frozen=True)
class FinalModel:
    """`centres` holds each term's mean on the training rows."""

    model: AdditiveModel
    balance: float
    threshold: float
    centres: list[float]
    calibration: Calibration | None

    def log_odds(self, columns: Columns) -> np.ndarray:
        return self.model.log_odds(columns)[0]

    def is_positive(self, log_odds: np.ndarray) -> np.ndarray:
        return sigmoid(log_odds) >= self.threshold

    @property
    def baseline(self) -> float:
        """The log-odds of an average training row."""
        return self.model.intercept + sum(self.centres)

    def share(self, term: int, columns: Columns) -> np.ndarray:
        """How far this term moves each row's log-odds from the baseline."""
        return _term(self.model, term, columns) - self.centres[term]

    def term_names(self, attributes: Sequence[str]) -> list[str]:
        return [" × ".join(attributes[j] for j in term) for term in self.model.terms]


def _term(model: AdditiveModel, term: int, columns: Columns) -> np.ndarray:
    return model.term(term, *(columns[j].values for j in model.terms[term]))


def thinned(sample: Sample) -> Sample:
    """Enough rows for an average. They are drawn at random, since a file may follow a pattern."""
    if len(sample) <= ROWS_FOR_AN_AVERAGE:
        return sample
    return sample.take(np.sort(np.random.default_rng(0).choice(len(sample), ROWS_FOR_AN_AVERAGE)))


def fit_final(
    learner: Learner,
    sample: Sample,
    grid: Sequence[float],
    goal: Goal,
    threshold: float | str,
    seed: int,
    calibrates: bool,
) -> tuple[FinalModel, list[str]]:
    """Choose from `grid` as each fold does. Also returns the remarks on that choice."""
    is_tuned = len(grid) > 1 or isinstance(threshold, str)
    inner = inner_predictions(learner, sample, grid, seed) if is_tuned or calibrates else None
    choice = choose(inner, grid, grid, goal, threshold)
    balance, calibration = float(grid[choice.best]), None
    if inner and calibrates:
        calibration = calibrate(inner.log_odds[choice.best], inner.label, inner.weight)
    model: Any = learner.fit(sample, learner.preparation.fit(sample), [balance], seed)
    some = thinned(sample)
    shares = some.weight / some.weight.sum()
    centres = [float(_term(model, k, some.columns) @ shares) for k in range(len(model.terms))]
    cutoff = float(choice.thresholds[choice.best])
    return FinalModel(model, balance, cutoff, centres, calibration), choice.remarks
