"""Precision-recall and calibration curves, gathered fold by fold in fixed memory."""

from dataclasses import dataclass

import numpy as np

from cawnb.solvers.losses import sigmoid

_EDGES = sigmoid(np.linspace(-25, 25, 2001))
POINTS = 50
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Curves:
    """(recall, precision) points, and (mean probability, share of positives) points."""

    precision_recall: list[list[float]]
    calibration: list[list[float]]


class CurveTally:
    def __init__(self) -> None:
        # The weight of positives, the weight of all rows, and the weighted probability.
        self._sums = np.zeros((3, len(_EDGES) + 1))

    def add(self, probability: np.ndarray, label: np.ndarray, weight: np.ndarray) -> None:
        slot = np.searchsorted(_EDGES, probability, side="right")
        for sums, share in zip(self._sums, (label, 1, probability), strict=True):
            sums += np.bincount(slot, weight * share, minlength=len(sums))

    def curves(self) -> Curves:
        """Calibration bins hold about equal numbers of rows."""
        sums = self._sums[:, self._sums[1] > 0]
        found, called = np.cumsum(sums[:2, ::-1], axis=1)
        recall = found / found[-1]
        kept = np.unique(np.searchsorted(recall, np.linspace(0, 1, POINTS + 1)[1:]))
        middle = (np.cumsum(sums[1]) - sums[1] / 2) / called[-1]
        bins = np.array(
            [np.bincount((middle * CALIBRATION_BINS).astype(int), tally) for tally in sums]
        )
        positives, rows, expected = bins[:, bins[1] > 0]
        return Curves(
            np.column_stack([recall, found / called])[kept].tolist(),
            np.column_stack([expected / rows, positives / rows]).tolist(),
        )
