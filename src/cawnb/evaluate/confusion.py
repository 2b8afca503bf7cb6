"""The confusion matrix, and the metrics that follow from it. An undefined metric is NaN."""

from typing import NamedTuple

import numpy as np


class Confusion(NamedTuple):
    """Weighted counts, as arrays of any one shape."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return self.tp + self.fp + self.fn + self.tn


def confusion(flagged: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Confusion:
    """`flagged` has the rows on its last axis. A fraction flags a row in part."""
    positive, negative = weight * label, weight * ~label
    passed = ~flagged if flagged.dtype == bool else 1 - flagged
    cells = (flagged, positive), (flagged, negative), (passed, positive), (passed, negative)
    return Confusion(*((chosen * share).sum(axis=-1) for chosen, share in cells))


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def precision(c: Confusion) -> np.ndarray:
    return ratio(c.tp, c.tp + c.fp)


def recall(c: Confusion) -> np.ndarray:
    return ratio(c.tp, c.tp + c.fn)


def specificity(c: Confusion) -> np.ndarray:
    return ratio(c.tn, c.tn + c.fp)


def mcc(c: Confusion) -> np.ndarray:
    margins = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return ratio(c.tp * c.tn - c.fp * c.fn, np.sqrt(margins))


def accuracy(c: Confusion) -> np.ndarray:
    return ratio(c.tp + c.tn, c.rows)


def f1(c: Confusion) -> np.ndarray:
    return ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn)


def g_measure(c: Confusion) -> np.ndarray:
    return np.sqrt(precision(c) * recall(c))


def g_mean(c: Confusion) -> np.ndarray:
    return np.sqrt(recall(c) * specificity(c))
