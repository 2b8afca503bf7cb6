"""One model at its operating point, with what explains and calibrates it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.learners.learner import AdditiveModel
from cawnb.model.calibration import Calibration
from cawnb.solvers.losses import sigmoid
from cawnb.table.sample import Columns, Sample

ROWS_FOR_AN_AVERAGE = 20_000


@dataclass(frozen=True)
class FinalModel:
    """`centres` holds each term's mean on the training rows.

    `twins` are sets of attributes that count as one reason: near copies, or shares that cancel.
    """

    model: AdditiveModel
    balance: float
    threshold: float
    centres: list[float]
    calibration: Calibration | None
    twins: Sequence[Sequence[int]] = ()
    # What training looked like, in plain numbers: see finishing.py. Version 1 files have none.
    profile: dict[str, Any] | None = None

    def log_odds(self, columns: Columns) -> np.ndarray:
        return self.model.log_odds(columns)[0]

    def is_positive(self, log_odds: np.ndarray) -> np.ndarray:
        return sigmoid(log_odds) >= self.threshold

    @property
    def baseline(self) -> float:
        """The log-odds of an average training row."""
        return self.model.intercept + sum(self.centres)

    def term_shares(self, columns: Columns) -> Iterator[np.ndarray]:
        """How far each term moves each row's log-odds from the baseline."""
        return map(np.subtract, term_values(self.model, columns), self.centres)

    def shares(self, columns: Columns) -> np.ndarray:
        """The same by attribute; axes (attribute, row). Partners and twins split equally."""
        shares = np.zeros((len(columns), len(columns[0].values)))
        for group, share in zip(self.model.terms, self.term_shares(columns), strict=True):
            for j in group:
                shares[j] += share / len(group)
        return self.pooled(shares)

    def pooled(self, shares: np.ndarray) -> np.ndarray:
        for twins in map(list, self.twins):
            shares[twins] = shares[twins].mean(axis=0)
        return shares

    def reasons(self, attributes: int) -> list[tuple[int, ...]]:
        """Each attribute alone, or with its twins."""
        together = {j: tuple(twins) for twins in self.twins for j in twins}
        return list(dict.fromkeys(together.get(j, (j,)) for j in range(attributes)))


def term_values(model: AdditiveModel, columns: Columns) -> Iterator[np.ndarray]:
    values = {j: column.values for j, column in enumerate(columns)}
    return model.contributions(values, range(len(model.terms)))


def subsampled(sample: Sample) -> Sample:
    """Enough rows for an average. They are drawn at random, since a file may follow a pattern."""
    if len(sample) <= ROWS_FOR_AN_AVERAGE:
        return sample
    return sample.take(np.sort(np.random.default_rng(0).choice(len(sample), ROWS_FOR_AN_AVERAGE)))
