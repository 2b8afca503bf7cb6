"""Precision-recall and calibration curves, gathered fold by fold in fixed memory."""

from dataclasses import dataclass

import numpy as np

from cawnb.solvers.losses import sigmoid

_EDGES = sigmoid(np.linspace(-25, 25, 2001))
POINTS = 50
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Curves:
    """(recall, precision) points, and (mean calibrated probability, share of positives) points."""

    precision_recall: list[list[float]]
    calibration: list[list[float]]


class CurveTally:
    def __init__(self) -> None:
        # By the plain and by the calibrated probability: the weight of positives, the weight of
        # all rows, and the weighted probability.
        self._sums = np.zeros((2, 3, len(_EDGES) + 1))

    def add(
        self, plain: np.ndarray, calibrated: np.ndarray, label: np.ndarray, weight: np.ndarray
    ) -> None:
        for tally, probability in zip(self._sums, (plain, calibrated), strict=True):
            slot = np.searchsorted(_EDGES, probability, side="right")
            for sums, share in zip(tally, (label, 1, probability), strict=True):
                sums += np.bincount(slot, weight * share, minlength=len(sums))

    def curves(self) -> Curves:
        plain, calibrated = (sums[:, sums[1] > 0] for sums in self._sums)
        return Curves(_precision_recall(plain), _calibration(calibrated))


def _precision_recall(sums: np.ndarray) -> list[list[float]]:
    found, called = np.cumsum(sums[:2, ::-1], axis=1)
    if not found[-1]:
        return []
    recall = found / found[-1]
    kept = np.unique(np.searchsorted(recall, np.linspace(0, 1, POINTS + 1)[1:]))
    return np.column_stack([recall, found / called])[kept].tolist()


def _calibration(sums: np.ndarray) -> list[list[float]]:
    """The bins hold about equal numbers of rows."""
    middle = (np.cumsum(sums[1]) - sums[1] / 2) / sums[1].sum()
    bins = np.array([np.bincount((middle * CALIBRATION_BINS).astype(int), tally) for tally in sums])
    positives, rows, expected = bins[:, bins[1] > 0]
    return np.column_stack([expected / rows, positives / rows]).tolist()
