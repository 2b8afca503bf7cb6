"""One model at its operating point, with what explains and calibrates it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cawnb.model.additive import AdditiveModel
from cawnb.model.calibration import Calibration
from cawnb.model.parts import LevelShares, Parts
from cawnb.solvers.losses import sigmoid
from cawnb.table.sample import Columns, Sample

ROWS_FOR_AN_AVERAGE = 20_000


@dataclass(frozen=True)
class FinalModel:
    """`centres` holds each attribute's mean part of the log-odds on the training rows.

    `twins` are sets of attributes that count as one reason: near copies, or shares that cancel.
    `family` and `details` come from the learner, for its estimator. No prediction uses them.
    """

    model: AdditiveModel
    balance: float
    threshold: float
    calibration: Calibration | None
    family: str
    converged: bool
    details: dict[str, Any]
    level_shares: LevelShares
    centres: list[float]
    twins: Sequence[Sequence[int]] = ()
    # What training looked like, in plain numbers. Version 1 files have none.
    profile: dict[str, Any] | None = None

    def log_odds(self, columns: Columns) -> np.ndarray:
        return self.model.log_odds(columns)

    def is_positive(self, log_odds: np.ndarray) -> np.ndarray:
        return sigmoid(log_odds) >= self.threshold

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.model, self.level_shares)

    @property
    def baseline(self) -> float:
        """The log-odds of an average training row."""
        return self.parts.constant + sum(self.centres)

    def shares(self, columns: Columns) -> np.ndarray:
        """How far each attribute moves each row from the baseline; axes (attribute, row)."""
        return self.pooled(self.parts.by_attribute(columns) - np.array(self.centres)[:, None])

    def pooled(self, shares: np.ndarray) -> np.ndarray:
        """Twins split their sum equally."""
        for twins in map(list, self.twins):
            shares[twins] = shares[twins].mean(axis=0)
        return shares

    def reasons(self, attributes: int) -> list[tuple[int, ...]]:
        """Each attribute alone, or with its twins."""
        together = {j: tuple(twins) for twins in self.twins for j in twins}
        return list(dict.fromkeys(together.get(j, (j,)) for j in range(attributes)))


def subsampled(sample: Sample) -> Sample:
    """Enough rows for an average. They are drawn at random, since a file may follow a pattern."""
    if len(sample) <= ROWS_FOR_AN_AVERAGE:
        return sample
    return sample.take(np.sort(np.random.default_rng(0).choice(len(sample), ROWS_FOR_AN_AVERAGE)))
