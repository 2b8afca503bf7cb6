"""The twelve metrics. An undefined one is NaN."""

from dataclasses import dataclass

import numpy as np

from cawnb.models.confusion import COUNT_METRICS, Confusion, confusion, ratio

RANKING_METRICS = ("average_precision", "roc_auc")
METRICS = (*COUNT_METRICS, *RANKING_METRICS, "brier", "log_loss")


@dataclass(frozen=True)
class Tallies:
    """What each fold contributes. The first axis names the quantity; the others are free.

    `sums` holds tp, fp, fn, tn, squared error and log loss, which pool by adding.
    `ranking` holds average precision and ROC AUC, which are averaged over folds.
    """

    sums: np.ndarray
    ranking: np.ndarray


def tally_fold(
    probability: np.ndarray,
    thresholds: np.ndarray,
    label: np.ndarray,
    weight: np.ndarray,
    source: list[int],
) -> Tallies:
    """Each setting has its threshold, and its row of `probability` in `source`."""
    counts = confusion(probability[source] >= thresholds[:, None], label, weight)
    own = np.where(label, probability, 1 - probability)
    squared_error = ((1 - own) ** 2 * weight).sum(axis=1)
    log_loss = (-np.log(np.maximum(own, np.finfo(float).eps)) * weight).sum(axis=1)
    sums = np.array([*counts, squared_error[source], log_loss[source]])
    return Tallies(sums, _ranking(probability, label, weight)[:, source])


def _ranking(probability: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Rows with equal probabilities enter the curves together."""
    order = np.argsort(-probability, axis=1, kind="stable")
    ranked = np.take_along_axis(probability, order, axis=1)
    tp, fp = (np.cumsum((weight * side)[order], axis=1) for side in (label, ~label))
    ends_tie = np.ones(ranked.shape, bool)
    ends_tie[:, :-1] = ranked[:, 1:] != ranked[:, :-1]
    tp_before, fp_before = np.zeros((2, *ranked.shape))
    tp_before[:, 1:] = np.maximum.accumulate(tp * ends_tie, axis=1)[:, :-1]
    fp_before[:, 1:] = np.maximum.accumulate(fp * ends_tie, axis=1)[:, :-1]
    gained = (tp - tp_before) * ends_tie
    positives, negatives = tp[:, -1], fp[:, -1]
    precision_area = (gained * tp / (tp + fp)).sum(axis=1)
    roc_area = (gained * (negatives[:, None] - (fp + fp_before) / 2)).sum(axis=1)
    return np.array([ratio(precision_area, positives), ratio(roc_area, positives * negatives)])


def metrics_of(tallies: Tallies) -> np.ndarray:
    """One entry along the first axis for each of METRICS."""
    counts = Confusion(*tallies.sums[:4])
    means = ratio(tallies.sums[4:], tallies.sums[:4].sum(axis=0))
    return np.array([*(rule(counts) for rule in COUNT_METRICS.values()), *tallies.ranking, *means])


def defined_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the values that are not NaN, without NumPy's warning when there are none."""
    return ratio(np.nansum(values, axis), np.sum(~np.isnan(values), axis))


def defined_variance(values: np.ndarray) -> np.ndarray:
    deviation = values - defined_mean(values)[..., None]
    return ratio(np.nansum(deviation**2, -1), np.sum(~np.isnan(values), -1) - 1)


def pooled_metrics(tallies: Tallies) -> np.ndarray:
    """The metrics with the last axis, the folds, pooled."""
    return metrics_of(Tallies(tallies.sums.sum(axis=-1), defined_mean(tallies.ranking)))
