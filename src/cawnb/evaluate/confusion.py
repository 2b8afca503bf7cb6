"""The confusion matrix, its metrics, and the sampling variances of metrics on independent rows.

An undefined metric is NaN. No interval may be narrower than these variances allow.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Confusion(NamedTuple):
    """The weighted counts of a confusion matrix, as four arrays of the same shape."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return self.tp + self.fp + self.fn + self.tn


def confusion(flagged: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Confusion:
    """Return the weighted confusion matrix of the flags.

    `flagged` has shape (..., rows), and each count has shape (...). A flag between 0 and 1 counts
    that fraction of the row as flagged.
    """
    positive, negative = weight * label, weight * ~label
    unflagged = ~flagged if flagged.dtype == bool else 1 - flagged
    cells = (flagged, positive), (flagged, negative), (unflagged, positive), (unflagged, negative)
    return Confusion(*((decision * class_weight).sum(axis=-1) for decision, class_weight in cells))


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return the quotient, or NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def precision(c: Confusion) -> np.ndarray:
    return ratio(c.tp, c.tp + c.fp)


def recall(c: Confusion) -> np.ndarray:
    return ratio(c.tp, c.tp + c.fn)


def specificity(c: Confusion) -> np.ndarray:
    return ratio(c.tn, c.tn + c.fp)


def mcc(c: Confusion) -> np.ndarray:
    """Return the Matthews correlation coefficient."""
    margins = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return ratio(c.tp * c.tn - c.fp * c.fn, np.sqrt(margins))


def accuracy(c: Confusion) -> np.ndarray:
    return ratio(c.tp + c.tn, c.rows)


def f1(c: Confusion) -> np.ndarray:
    return ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn)


def g_measure(c: Confusion) -> np.ndarray:
    """Return the geometric mean of precision and recall."""
    return np.sqrt(precision(c) * recall(c))


def g_mean(c: Confusion) -> np.ndarray:
    """Return the geometric mean of recall and specificity."""
    return np.sqrt(recall(c) * specificity(c))


# The relative step of the finite differences.
STEP = 1e-6


def typical_weights(label: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """Return the effective weight of a positive row and of a negative row.

    Unequal weights count as fewer, heavier rows (Kish).
    """
    negative, positive = ratio(np.bincount(label, weight**2, 2), np.bincount(label, weight, 2))
    return float(np.nan_to_num(positive, nan=1)), float(np.nan_to_num(negative, nan=1))


def variance_of_counts(
    score: Callable[[Confusion], np.ndarray], cells: Confusion, row_weights: tuple[float, float]
) -> np.ndarray:
    """Return the variance of a function of the confusion matrix, by the delta method.

    For a proportion, this is the binomial variance.
    """
    variance = np.zeros(np.shape(cells.tp))
    positive, negative = row_weights
    cell_weights = positive, negative, positive, negative  # tp, fp, fn, tn
    for name, row_weight in zip(cells._fields, cell_weights, strict=True):
        count = getattr(cells, name)
        change = score(cells._replace(**{name: count * (1 + STEP)})) - score(cells)
        variance += np.nan_to_num(ratio((change / STEP) ** 2 * row_weight, count))
    return variance


def binomial(area: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Return the variance of average precision, as in Boyd, Eng and Page (2013)."""
    return ratio(area * (1 - area), positives)


def hanley_mcneil(area: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Return the variance of ROC AUC, as in Hanley and McNeil (1982)."""
    among_positives = (positives - 1) * (area / (2 - area) - area**2)
    among_negatives = (negatives - 1) * (2 * area**2 / (1 + area) - area**2)
    return ratio(area * (1 - area) + among_positives + among_negatives, positives * negatives)
