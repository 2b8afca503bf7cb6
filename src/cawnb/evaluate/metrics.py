"""The table of metrics. Adding a metric is adding an entry at its end. An undefined one is NaN."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cawnb.evaluate import confusion as counts
from cawnb.evaluate.confusion import Confusion, confusion, ratio
from cawnb.evaluate.ranking import Ranked, average_precision, log_loss, roc_auc
from cawnb.evaluate.recalibration import Fitted, Parts, intercept, slope


@dataclass(frozen=True)
class Metric:
    """`direction` is 1 where more is better, -1 where less is, or else 0. Give one rule.

    `of_counts` is applied to a repeat's pooled counts. `of_ranking` is averaged over its folds.
    `of_likelihood` gives a row's loss from the probability of its true class, and is pooled.
    `of_calibrated` does the same for the calibrated probability, and `of_fit` is a regression on
    that, over a repeat's rows. Only a method's headline λ is calibrated.
    """

    title: str
    direction: int = 1
    least: float = 0.0
    most: float = 1.0
    of_counts: Callable[[Confusion], np.ndarray] | None = None
    of_ranking: Callable[[Ranked], np.ndarray] | None = None
    of_likelihood: Callable[[np.ndarray], np.ndarray] | None = None
    of_calibrated: Callable[[np.ndarray], np.ndarray] | None = None
    of_fit: Callable[[Parts], Fitted] | None = None

    @property
    def is_calibrated(self) -> bool:
        return bool(self.of_calibrated or self.of_fit)


def _squared_error(likelihood: np.ndarray) -> np.ndarray:
    return (1 - likelihood) ** 2


METRICS = {
    "accuracy": Metric("Accuracy", of_counts=counts.accuracy),
    "precision": Metric("Precision", of_counts=counts.precision),
    "recall": Metric("Recall", of_counts=counts.recall),
    "specificity": Metric("Specificity", of_counts=counts.specificity),
    "f1": Metric("F1", of_counts=counts.f1),
    "g_measure": Metric("G-measure", of_counts=counts.g_measure),
    "g_mean": Metric("G-mean", of_counts=counts.g_mean),
    "mcc": Metric("MCC", least=-1, of_counts=counts.mcc),
    "average_precision": Metric("Average precision", of_ranking=average_precision),
    "roc_auc": Metric("ROC AUC", of_ranking=roc_auc),
    "brier": Metric("Brier score", -1, of_likelihood=_squared_error),
    "log_loss": Metric("Log loss", -1, most=np.inf, of_likelihood=log_loss),
    "calibrated_brier": Metric("Calibrated Brier score", -1, of_calibrated=_squared_error),
    "calibrated_log_loss": Metric("Calibrated log loss", -1, most=np.inf, of_calibrated=log_loss),
    "calibration_slope": Metric("Calibration slope", 0, -np.inf, np.inf, of_fit=slope),
    "calibration_intercept": Metric("Calibration intercept", 0, -np.inf, np.inf, of_fit=intercept),
}
# Each metric's place on the first axis of an array of them.
PLACE = {name: place for place, name in enumerate(METRICS)}


@dataclass(frozen=True)
class Tallies:
    """What each fold contributes. The first axis names the quantity; the others are free.

    `sums` holds tp, fp, fn, tn, each loss and last the misses' amounts, which pool by adding.
    `ranking` holds the metrics that are averaged over folds.
    """

    sums: np.ndarray
    ranking: np.ndarray


def tally_fold(
    probability: np.ndarray,
    thresholds: np.ndarray,
    label: np.ndarray,
    weight: np.ndarray,
    source: list[int],
    calibrated: np.ndarray,
    calibrated_row: int,
    amount: np.ndarray | None = None,
) -> Tallies:
    """Each setting has its threshold, and its row of `probability` in `source`."""
    called = probability[source] >= thresholds[:, None]
    sums = [*confusion(called, label, weight)]
    likelihood = np.where(label, probability, 1 - probability)
    ranked, ranking = Ranked.of(probability, label, weight), []
    for metric in METRICS.values():
        if metric.of_likelihood:
            sums.append((metric.of_likelihood(likelihood) * weight).sum(axis=1)[source])
        elif metric.of_calibrated:
            loss = metric.of_calibrated(np.where(label, calibrated, 1 - calibrated)) @ weight
            sums.append(np.where(np.equal(source, calibrated_row), loss, np.nan))
        elif metric.of_ranking:
            ranking.append(metric.of_ranking(ranked)[source])
    sums.append(sums[2] if amount is None else ~called @ (weight * label * amount))
    return Tallies(np.array(sums), np.array(ranking))


def metrics_of(tallies: Tallies) -> np.ndarray:
    """One entry along the first axis for each of METRICS. Those `of_fit` are left undefined."""
    cells = Confusion(*tallies.sums[:4])
    losses = iter(ratio(tallies.sums[4:], tallies.sums[:4].sum(axis=0)))
    ranking = iter(tallies.ranking)
    values = np.full((len(METRICS), *cells.tp.shape), np.nan)
    for place, metric in enumerate(METRICS.values()):
        if metric.of_counts:
            values[place] = metric.of_counts(cells)
        elif not metric.of_fit:
            values[place] = next(ranking if metric.of_ranking else losses)
    return values


def fitted_metrics(parts: Parts) -> dict[int, Fitted]:
    """The metrics `of_fit`, by their place."""
    return {place: m.of_fit(parts) for place, m in enumerate(METRICS.values()) if m.of_fit}


def defined_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the values that are not NaN, without NumPy's warning when there are none."""
    return ratio(np.nansum(values, axis), np.sum(~np.isnan(values), axis))


def defined_variance(values: np.ndarray) -> np.ndarray:
    deviation = values - defined_mean(values)[..., None]
    return ratio(np.nansum(deviation**2, -1), np.sum(~np.isnan(values), -1) - 1)


def pooled_metrics(tallies: Tallies) -> np.ndarray:
    """The metrics with the last axis, the folds, pooled."""
    return metrics_of(Tallies(tallies.sums.sum(axis=-1), defined_mean(tallies.ranking)))
