"""How good probabilities are, whatever the threshold."""

from typing import NamedTuple

import numpy as np

from cawnb.evaluate.confusion import ratio


class Ranked(NamedTuple):
    """Running counts down the ranking, with axes (model, row). Tied rows enter together.

    At the last row of each tie, `gained` is its positives and `fp_before` the negatives above it.
    """

    tp: np.ndarray
    fp: np.ndarray
    gained: np.ndarray
    fp_before: np.ndarray

    @classmethod
    def of(cls, probability: np.ndarray, label: np.ndarray, weight: np.ndarray) -> "Ranked":
        order = np.argsort(-probability, axis=1)
        ranked = np.take_along_axis(probability, order, axis=1)
        tp, fp = (np.cumsum((weight * side)[order], axis=1) for side in (label, ~label))
        ends_tie = np.ones(ranked.shape, bool)
        ends_tie[:, :-1] = ranked[:, 1:] != ranked[:, :-1]
        tp_before, fp_before = np.zeros((2, *ranked.shape))
        tp_before[:, 1:] = np.maximum.accumulate(tp * ends_tie, axis=1)[:, :-1]
        fp_before[:, 1:] = np.maximum.accumulate(fp * ends_tie, axis=1)[:, :-1]
        return cls(tp, fp, (tp - tp_before) * ends_tie, fp_before)


def riskiest(probability: np.ndarray, weight: np.ndarray, share: float) -> tuple[float, np.ndarray]:
    """The cut that fills a capacity, and each row's flag. Rows on the cut share what is left."""
    levels, level = np.unique(-probability, return_inverse=True)
    mass = np.bincount(level, weight)
    room = share * mass.sum() - (mass.cumsum() - mass)
    # Rounding must not let a sliver of one more row in.
    filled = np.clip(room / mass, 0, 1).round(9)
    last = max(int(np.count_nonzero(filled)) - 1, 0)
    return float(-levels[last]), filled[level]


def average_precision(r: Ranked) -> np.ndarray:
    return ratio((r.gained * r.tp / (r.tp + r.fp)).sum(axis=1), r.tp[:, -1])


def roc_auc(r: Ranked) -> np.ndarray:
    positives, negatives = r.tp[:, -1], r.fp[:, -1]
    area = (r.gained * (negatives[:, None] - (r.fp + r.fp_before) / 2)).sum(axis=1)
    return ratio(area, positives * negatives)


def log_loss(likelihood: np.ndarray) -> np.ndarray:
    """Of each row, from the probability of its true class."""
    return -np.log(np.maximum(likelihood, np.finfo(float).eps))
