"""The table of metrics, and how each is computed from the folds. An undefined metric is NaN.

To add a metric:

1. Write its function: in confusion.py if it needs only the counts, in ranking.py if it needs the
   ranking (with its variance in confusion.py), or in recalibration.py if it is a regression. A
   per-row loss can go here. `Metric` describes each kind.
2. Add an entry at the end of `METRICS`, so that the existing result columns keep their order.
3. Add its reference value to `expected` in tests/evaluate/test_metrics.py, unless it is `of_fit`.
4. List it in docs/results.md.
5. Run the workflow and then results/refresh-reference, as the reference tables gain columns.

It then appears in the metrics, summary, holdout and comparisons tables and in saved models. A
calibrated metric also joins the report's calibration table, and any other the figure of metrics
against λ. These show only the metrics that they list:

- the report's table of scores, in percent: `SHOWN_METRICS` in report/page/render.py;
- the `compare` command: `SHOWN` in cli/compare.py;
- monitoring, which cannot compute one `of_fit`: `CHECKED_METRICS` in monitor/assessment.py.

To offer it as a value of `scoring` too, add a goal in goals.py, its wording in
report/text/design.py, and its name in config/schema.py. Then run
`./run python -m cawnb.config.reference`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cawnb.evaluate import confusion as counts
from cawnb.evaluate.confusion import (
    Confusion,
    binomial,
    confusion,
    hanley_mcneil,
    ratio,
    variance_of_counts,
)
from cawnb.evaluate.predictions import Predictions
from cawnb.evaluate.ranking import Ranked, average_precision, log_loss, roc_auc
from cawnb.evaluate.recalibration import Fitted, PartitionedRisks, intercept, slope
from cawnb.table.sample import Sample


@dataclass(frozen=True)
class Metric:
    """One metric: its title, its range and how to compute it.

    `direction` is 1 if higher is better, -1 if lower is, and 0 if neither. Intervals are clipped to
    the range from `least` to `most`. Set exactly one of these functions:

    - `of_counts` takes a repeat's pooled confusion matrix, as arrays of any shape.
    - `of_ranking` takes one fold's ranking, and returns a value for each model. The folds are
      averaged by their size. It needs `noise`, its sampling variance as a function of
      (value, positives, negatives). Its interval assumes that 0 is the worst value and 1 the best.
    - `of_likelihood` takes each row's probability of its true class, and returns the row's loss.
      The metric is the weighted mean over a repeat's rows.
    - `of_calibrated` does the same with the calibrated probability.
    - `of_fit` fits a regression on the calibrated probability, over a repeat's rows.

    Only a method's headline λ is calibrated, so the last two are NaN at any other.
    """

    title: str
    direction: int = 1
    least: float = 0.0
    most: float = 1.0
    of_counts: Callable[[Confusion], np.ndarray] | None = None
    of_ranking: Callable[[Ranked], np.ndarray] | None = None
    of_likelihood: Callable[[np.ndarray], np.ndarray] | None = None
    of_calibrated: Callable[[np.ndarray], np.ndarray] | None = None
    of_fit: Callable[[PartitionedRisks], Fitted] | None = None
    noise: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None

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
    "average_precision": Metric("Average precision", of_ranking=average_precision, noise=binomial),
    "roc_auc": Metric("ROC AUC", of_ranking=roc_auc, noise=hanley_mcneil),
    "brier": Metric("Brier score", -1, of_likelihood=_squared_error),
    "log_loss": Metric("Log loss", -1, most=np.inf, of_likelihood=log_loss),
    "calibrated_brier": Metric("Calibrated Brier score", -1, of_calibrated=_squared_error),
    "calibrated_log_loss": Metric("Calibrated log loss", -1, most=np.inf, of_calibrated=log_loss),
    "calibration_slope": Metric("Calibration slope", 0, -np.inf, np.inf, of_fit=slope),
    "calibration_intercept": Metric("Calibration intercept", 0, -np.inf, np.inf, of_fit=intercept),
}
# Each metric's index on the first axis of an array of metrics.
PLACE = {name: place for place, name in enumerate(METRICS)}
# Where each quantity lies on the first axis of `Tallies.sums`.
TP, FP, FN, TN, MISSED_AMOUNT = 0, 1, 2, 3, -1
COUNTS, LOSSES = slice(0, 4), slice(4, -1)


class Tallies(NamedTuple):
    """The sums from which the metrics are computed, for one fold or many.

    Each field has shape (quantities, ...), where the other axes may be points, repeats and folds.
    The quantities, with losses and ranking metrics in the order of METRICS, are:

    - `sums`: tp, fp, fn, tn, each loss's sum, and last the misses' amounts. They pool by adding.
    - `loss_variances`: the variance of each loss's sum.
    - `ranking`: each `of_ranking` metric. They pool by averaging.
    """

    sums: np.ndarray
    loss_variances: np.ndarray
    ranking: np.ndarray

    @classmethod
    def stacked(cls, tallies: Sequence["Tallies"], repeats: int) -> "Tallies":
        """Stack the tallies of folds or parts, to give axes (quantity, point, repeat, fold)."""
        arrays = (np.stack(by_fold, axis=-1) for by_fold in zip(*tallies, strict=True))
        return cls(*(array.reshape(*array.shape[:2], repeats, -1) for array in arrays))

    def merged(self, add: Callable[[np.ndarray], np.ndarray]) -> "Tallies":
        """Return the tallies with folds combined by `add`, which sums along the last axis."""
        size = self.sums[COUNTS].sum(axis=0) * ~np.isnan(self.ranking)
        ranking = ratio(add(np.nan_to_num(self.ranking) * size), add(size))
        return Tallies(add(self.sums), add(self.loss_variances), ranking)

    def pooled(self) -> "Tallies":
        """Return the tallies pooled over the last axis, the folds."""
        return self.merged(lambda values: values.sum(axis=-1))


def tally(points: Sequence[Predictions], test: Sample, rows: np.ndarray | None = None) -> Tallies:
    """Return the tallies of several operating points, each of shape (quantities, points).

    With `rows`, score only those test rows, as if they were the whole test set.
    """
    # Points that differ only in their threshold share an array, which is ranked once.
    models = {id(point.probability): point.probability for point in points}
    model_of = [list(models).index(id(point.probability)) for point in points]
    probability = np.array(list(models.values()))
    if rows is not None:
        probability, test = probability[:, rows], test.take(rows)
        points = [point.take(rows) for point in points]
    label, weight = test.label, test.weight
    is_calibrated = [point.risk is not None for point in points]
    risk = points[is_calibrated.index(True)].risk if any(is_calibrated) else label * np.nan
    assert risk is not None
    losses, ranking = [], []
    likelihood = np.where(label, probability, 1 - probability)
    ranked = Ranked.of(probability, label, weight)
    for metric in METRICS.values():
        if metric.of_likelihood:
            losses.append(_sum_and_variance(metric.of_likelihood(likelihood), weight)[:, model_of])
        elif metric.of_calibrated:
            loss = metric.of_calibrated(np.where(label, risk, 1 - risk))
            losses.append(np.where(is_calibrated, _sum_and_variance(loss[None], weight), np.nan))
        elif metric.of_ranking:
            ranking.append(metric.of_ranking(ranked)[model_of])
    flagged = np.array([point.decided(weight).flagged for point in points])
    cells = confusion(flagged, label, weight)
    totals, loss_variances = np.stack(losses, axis=1)
    missed = cells.fn
    if test.amount is not None:
        missed = (1 - flagged) @ np.where(label, weight * test.amount, 0)
    return Tallies(np.array([*cells, *totals, missed]), loss_variances, np.array(ranking))


def _sum_and_variance(loss: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return each model's weighted sum of losses and that sum's variance, in shape (2, models)."""
    total = (loss * weight).sum(axis=1)
    deviation = loss - total[:, None] / weight.sum()
    return np.array([total, deviation**2 @ weight**2])


def metrics_of(tallies: Tallies) -> np.ndarray:
    """Return the value of each of METRICS, along the first axis. Those `of_fit` are NaN."""
    cells = Confusion(*tallies.sums[COUNTS])
    losses = iter(ratio(tallies.sums[LOSSES], tallies.sums[COUNTS].sum(axis=0)))
    ranking = iter(tallies.ranking)
    values = np.full((len(METRICS), *cells.tp.shape), np.nan)
    for index, metric in enumerate(METRICS.values()):
        if metric.of_counts:
            values[index] = metric.of_counts(cells)
        elif not metric.of_fit:
            values[index] = next(ranking if metric.of_ranking else losses)
    return values


def noise_of(tallies: Tallies, row_weights: tuple[float, float]) -> np.ndarray:
    """Return each metric's variance if the rows were independent. Those `of_fit` are NaN."""
    cells = Confusion(*tallies.sums[COUNTS])
    values = metrics_of(tallies)
    positives = (cells.tp + cells.fn) / row_weights[0]
    negatives = (cells.fp + cells.tn) / row_weights[1]
    loss_variances = iter(ratio(tallies.loss_variances, cells.rows**2))
    variances = np.full(values.shape, np.nan)
    for index, metric in enumerate(METRICS.values()):
        if metric.of_counts:
            variances[index] = variance_of_counts(metric.of_counts, cells, row_weights)
        elif metric.noise:
            variances[index] = metric.noise(values[index], positives, negatives)
        elif not metric.of_fit:
            variances[index] = next(loss_variances)
    return variances


def fitted_metrics(parts: PartitionedRisks) -> dict[int, Fitted]:
    """Fit the metrics that have `of_fit`, and return them by their index in METRICS."""
    return {
        index: metric.of_fit(parts)
        for index, metric in enumerate(METRICS.values())
        if metric.of_fit
    }


def defined_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return the mean of the values that are not NaN, without NumPy's warning if there are none."""
    return ratio(np.nansum(values, axis), np.sum(~np.isnan(values), axis))


def defined_variance(values: np.ndarray) -> np.ndarray:
    """Return the sample variance, along the last axis, of the values that are not NaN."""
    deviation = values - defined_mean(values)[..., None]
    return ratio(np.nansum(deviation**2, -1), np.sum(~np.isnan(values), -1) - 1)
