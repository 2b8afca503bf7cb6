"""Cross-validation inside the training data."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cawnb.evaluate.calibrating import calibrate
from cawnb.evaluate.splits import inner_splits
from cawnb.model.calibration import Calibration
from cawnb.model.effects import InnerFit
from cawnb.table.sample import Sample

FOLDS = 5
# With this many rows of each class scored, more inner folds would add time but no precision.
ENOUGH_ROWS = 400
# Fewer folds will do for a calibration, which has few parameters.
CALIBRATING_FOLDS = 3


@dataclass(frozen=True)
class InnerPredictions:
    """One model's out-of-fold log-odds on the held-out `rows`, which have no attributes.

    `log_odds` has shape (rows,). `fits` are the inner folds' models, where those were kept.
    """

    log_odds: np.ndarray
    rows: Sample
    fits: list[InnerFit] = field(default_factory=list)

    @cached_property
    def calibration(self) -> Calibration:
        return calibrate(self._finite(self.log_odds), self.rows)

    @cached_property
    def risk(self) -> np.ndarray:
        return self.calibrated(self.log_odds)

    def calibrated(self, log_odds: np.ndarray) -> np.ndarray:
        """Return the calibrated risks for new log-odds."""
        return self.calibration.probability(self._finite(log_odds))

    def _finite(self, log_odds: np.ndarray) -> np.ndarray:
        """Replace infinite log-odds, such as a tree's, by values just beyond the finite ones."""
        limit = np.abs(self.log_odds[np.isfinite(self.log_odds)]).max(initial=3) + 1
        return np.nan_to_num(log_odds, posinf=limit, neginf=-limit)


def usable_splits(
    sample: Sample, seed: int, folds: int, enough_rows: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the (training rows, test rows) of as many inner folds as are needed.

    Folds are added until there are two and they hold out `enough_rows` of each class. The list is
    empty if the sample is too small to test both classes.
    """
    splits: list[tuple[np.ndarray, np.ndarray]] = []
    scored = np.zeros(2, int)
    # The latest periods come first, as their models are most like the one fitted on all.
    for train, test in reversed(list(inner_splits(sample, seed, folds) or ())):
        if sample.has_both_classes(train) and (scored.min() < enough_rows or len(splits) < 2):
            splits.append((train, test))
            scored += np.bincount(sample.label[test], minlength=2)
    return splits if scored.all() else []


def held_out(sample: Sample, splits: list[tuple[np.ndarray, np.ndarray]]) -> Sample:
    """Return the tested rows, in the order of the splits, without their attributes."""
    return sample.outcomes.take(np.concatenate([test for _, test in splits]))
