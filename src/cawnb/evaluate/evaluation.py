"""Evaluate predictions: every metric with its interval, on folds or on new data.

- A repeat is one complete round of cross-validation.
- Tallies are a fold's confusion counts, summed losses and ranking metrics, which can be pooled.
- A part is a random subset of a fold's test rows. The intervals come from a jackknife, which
  deletes one fold at a time or, on new data and where folds are few, one part at a time.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cawnb.evaluate.confidence import design_effect
from cawnb.evaluate.confusion import Confusion, ratio, typical_weights, variance_of_counts
from cawnb.evaluate.curves import Curves, CurveTally
from cawnb.evaluate.folds import assign_folds
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import Estimate, Jackknife, Uncertain, other_folds
from cawnb.evaluate.metrics import (
    COUNTS,
    FN,
    FP,
    LOSSES,
    METRICS,
    MISSED_AMOUNT,
    PLACE,
    TN,
    TP,
    Tallies,
    defined_mean,
    defined_variance,
    fitted_metrics,
    metrics_of,
    noise_of,
    tally,
)
from cawnb.evaluate.predictions import Predictions, Setting
from cawnb.evaluate.ranking import log_loss
from cawnb.evaluate.recalibration import Fitted, PartitionedRisks, RiskRange, worst_range
from cawnb.evaluate.splits import Splits
from cawnb.table.sample import Sample

# Wilson's interval for no errors in n trials reaches n / (n + z²), as if z² more rows were wrong.
PHANTOM_ROWS = 1.96**2
HOLDOUT_PARTS = 30
MIN_GROUPS = 10
_METRIC_MINIMA = np.array([metric.least for metric in METRICS.values()])[:, None]
_METRIC_MAXIMA = np.array([metric.most for metric in METRICS.values()])[:, None]


@dataclass(frozen=True)
class Summary:
    """The metrics of one operating point. `counts` are a repeat's mean tp, fp, fn and tn."""

    setting: Setting
    metrics: dict[str, Estimate]
    counts: list[float]


@dataclass(frozen=True)
class Evaluation:
    """A method's metrics at each operating point, on the `rows` that were tested.

    The rest is of its headline: `score` is what the goal measures, and `worst_range` is the range
    of risks that is worst calibrated.
    """

    summaries: list[Summary]
    score: Estimate
    curves: Curves
    worst_range: RiskRange | None
    rows: int
    positives: int

    @property
    def headline(self) -> Summary:
        return next(summary for summary in self.summaries if summary.setting.headline)


class RowScores(NamedTuple):
    """The headline's predictions for each row, averaged over the repeats, or NaN if never tested.

    `rank` is the proportion of its test fold that a row outranks, and `loss` its risk's log loss.
    """

    flagged: np.ndarray
    rank: np.ndarray
    loss: np.ndarray
    risk: np.ndarray


@dataclass(frozen=True)
class Scores:
    """The sums from which a method's metrics and their intervals follow.

    `by_fold` has axes (quantity, point, repeat, fold), and `deleted` has the same with each fold or
    part left out in turn. `by_part` is None unless cross-validation's folds have parts.
    `calibrations` and `part_calibrations` hold each repeat's calibration slope and intercept, which
    tallies cannot give. Only the points that `are_calibrated` have them.
    """

    outcomes: Sample
    basis: str
    settings: list[Setting]
    are_calibrated: list[bool]
    by_fold: Tallies
    by_part: Tallies | None
    deleted: Tallies
    calibrations: list[dict[int, Fitted]]
    part_calibrations: list[dict[int, Fitted]]
    rows: RowScores
    curves: Curves

    @property
    def headline(self) -> int:
        """The index of the headline among the points."""
        return [setting.headline for setting in self.settings].index(True)

    @cached_property
    def _pooled(self) -> Tallies:
        if self.basis == "test":
            return Tallies(*(quantity[..., 0] for quantity in self.by_fold))
        return self.by_fold.pooled()

    def _jackknife_of(self, statistic: Callable[[Tallies], np.ndarray]) -> Jackknife:
        whole, deleted = statistic(self._pooled), statistic(self.deleted)
        if self.by_part is None:
            return Jackknife(whole, deleted, self.basis)
        # Scores that depend on ranks are biased in a small part, so only their spread is used.
        deleted += (whole - statistic(self.by_part.pooled()))[..., None]
        return Jackknife(whole, deleted, parts=deleted.shape[-1] // self.by_fold.sums.shape[-1])

    def _fill(self, values: np.ndarray, fits: list[dict[int, Fitted]], field: str) -> np.ndarray:
        """Write a `field` of the calibration fits into `values`, of axes (metric, point, …)."""
        for metric in fits[0]:
            values[metric, self.are_calibrated] = [getattr(fit[metric], field) for fit in fits]
        return values

    @cached_property
    def jackknife(self) -> Jackknife:
        """The jackknife of every metric, with axes (metric, point, repeat)."""
        jackknife = self._jackknife_of(metrics_of)
        self._fill(jackknife.whole, self.part_calibrations, "whole")
        self._fill(jackknife.deleted, self.part_calibrations, "deleted")
        return jackknife

    def _goal_jackknife(self, goal: Goal) -> Jackknife:
        if goal.metric:
            return self.jackknife[PLACE[goal.metric], self.headline]

        def score(tallies: Tallies) -> np.ndarray:
            return goal.score(Confusion(*tallies.sums[COUNTS]), tallies.sums[MISSED_AMOUNT])

        return self._jackknife_of(score)[self.headline]

    def headline_jackknife(self, goal: Goal | None) -> Jackknife:
        """Return the headline's jackknife of every metric and then, with a goal, of its score."""
        metrics = self.jackknife[:, self.headline]
        return metrics.joined(self._goal_jackknife(goal)) if goal else metrics

    def of_each_fold(self) -> np.ndarray:
        """Return tp, fp, fn, tn and the metrics, with axes (point, repeat, fold, quantity)."""
        values = self._fill(metrics_of(self.by_fold), self.calibrations, "alone")
        return np.moveaxis(np.concatenate([self.by_fold.sums[COUNTS], values]), 0, -1)

    def _case_weights(self, weight: np.ndarray) -> tuple[float, float]:
        """Return the weight of positives, and of negatives, that is worth one independent row.

        The rows of a group are worth less the more their risks agree.
        """
        outcomes, risk = in_whole_groups(self.outcomes), self.rows.risk
        case_weights = list(typical_weights(outcomes.label, weight))
        for place, in_class in enumerate((outcomes.label, ~outcomes.label)):
            rows = in_class & ~np.isnan(risk) & (weight > 0)
            if outcomes.group is not None and rows.any():
                case_weights[place] *= design_effect(risk[rows], weight[rows], outcomes.group[rows])
        return case_weights[0], case_weights[1]

    @cached_property
    def summaries(self) -> list[Summary]:
        """Each point's metrics, pooled within a repeat and then averaged over the repeats."""
        outcomes, pooled, estimate = self.outcomes, self._pooled, self.jackknife.estimate()
        noise = noise_of(pooled, self._case_weights(outcomes.weight))
        noise = defined_mean(self._fill(noise, self.calibrations, "noise"))
        bounds = _metrics_with_phantom_rows(pooled, float(outcomes.weight.mean()))
        interval = _widest_interval(estimate, noise, bounds)
        low, high = np.clip(interval, _METRIC_MINIMA, _METRIC_MAXIMA)
        sd = np.sqrt(defined_variance(self.jackknife.whole))
        table = np.stack([estimate.value, sd, low, high], axis=-1).swapaxes(0, 1).tolist()
        counts = pooled.sums[COUNTS].mean(axis=-1).T.tolist()
        return [
            Summary(setting, dict(zip(METRICS, map(Estimate._make, row), strict=True)), cells)
            for setting, row, cells in zip(self.settings, table, counts, strict=True)
        ]

    def score(self, goal: Goal) -> Estimate:
        """Return the headline's score by a goal, with its interval."""
        summary, outcomes = self.summaries[self.headline], self.outcomes
        if goal.metric:
            return summary.metrics[goal.metric]
        counts = Confusion(*np.array(summary.counts))
        if goal.kind == "top" and np.isclose(counts.tp + counts.fp, goal.value * counts.rows):
            return summary.metrics["precision"]
        measured = self._goal_jackknife(goal).estimate()
        phantom = PHANTOM_ROWS * outcomes.weight.mean()
        priced, weight = goal.priced(outcomes)
        wrong = counts._replace(fp=counts.fp + phantom, fn=counts.fn + phantom)
        right = counts._replace(tp=counts.tp + phantom, tn=counts.tn + phantom)
        bounds = [
            measured.value + priced.score(grown) - priced.score(counts) for grown in (wrong, right)
        ]
        noise = variance_of_counts(priced.score, counts, self._case_weights(weight))
        most = np.inf if goal.kind == "cost" else 1
        low, high = np.clip(_widest_interval(measured, noise, bounds), 0, most)
        return Estimate(float(measured.value), np.nan, float(low), float(high))

    def evaluation(self, goal: Goal) -> Evaluation:
        """Return what a report needs, without the predictions for each row."""
        is_tested = ~np.isnan(self.rows.flagged)
        tested = in_whole_groups(self.outcomes.take(is_tested))
        worst = worst_range(self.rows.risk[is_tested], tested)
        sizes = len(tested), int(tested.label.sum())
        return Evaluation(self.summaries, self.score(goal), self.curves, worst, *sizes)


def evaluate(
    folds: Iterable[Sequence[Predictions]],
    sample: Sample,
    splits: Splits | None = None,
    prevalence: float | None = None,
) -> Scores:
    """Score a method's operating points, given for each fold in the order of `splits`.

    Without `splits`, there is one fold, which predicts the whole sample as new data. `prevalence`
    is then training's. The folds are read one at a time, so that they are never all in memory.
    """
    outcomes = sample.outcomes
    repeats, folds_in_a_repeat = splits.shape if splits else (1, 1)
    test_rows = (test for _, test in splits) if splits else [np.arange(len(outcomes))]
    parts = splits.parts_of_a_fold(outcomes) if splits else 1
    if splits and outcomes.group is not None:
        # One large group may fill a fold.
        parts = min(parts, *(len(np.unique(outcomes.group[test])) for _, test in splits))
    curves = CurveTally(outcomes.prevalence if prevalence is None else prevalence)
    row_sums = np.zeros((len(RowScores._fields), len(outcomes)))
    times_tested = np.zeros(len(outcomes))
    by_fold, by_part, deleted, calibrations, part_calibrations = [], [], [], [], []
    repeat: list[tuple[np.ndarray, ...]] = []
    for points, rows in zip(folds, test_rows, strict=True):
        test = outcomes.take(rows)
        by_fold.append(tally(points, test))
        part = np.zeros(len(rows), np.intp)
        if splits is None:
            part = _parts_of(in_whole_groups(test))
            parts = int(part.max()) + 1
            deleted = [tally(points, test, part != k) for k in range(parts) if parts > 1] or by_fold
        elif parts > 1:
            part += assign_folds(test, parts, seed=0)
            by_part += [tally(points, test, part == k) for k in range(parts)]

        headline = next(point for point in points if point.setting.headline).decided(test.weight)
        assert headline.risk is not None
        loss = log_loss(np.where(test.label, headline.risk, 1 - headline.risk))
        rank = _percentile_ranks(headline.probability)
        row_sums[:, rows] += headline.flagged, rank, loss, headline.risk
        times_tested[rows] += 1
        curves.add(headline.probability, headline.risk, test)

        # The calibration slope and intercept cannot be summed over folds: they need a whole repeat.
        repeat.append((headline.risk, test.label, test.weight, part + parts * len(repeat)))
        if len(repeat) == folds_in_a_repeat:
            risk, label, weight, part = map(np.concatenate, zip(*repeat, strict=True))
            risks = PartitionedRisks(risk, label, weight, part, parts * len(repeat))
            part_calibrations.append(fitted_metrics(risks))
            if by_part:
                whole_folds = risks._replace(part=part // parts, parts=len(repeat))
                calibrations.append(fitted_metrics(whole_folds))
            repeat = []

    fold_tallies = Tallies.stacked(by_fold, repeats)
    part_tallies = Tallies.stacked(by_part, repeats) if by_part else None
    return Scores(
        outcomes,
        splits.basis if splits else "test",
        [point.setting for point in points],
        [point.risk is not None for point in points],
        fold_tallies,
        part_tallies,
        Tallies.stacked(deleted, 1)
        if deleted
        else (part_tallies or fold_tallies).merged(other_folds),
        calibrations or part_calibrations,
        part_calibrations,
        RowScores(*ratio(row_sums, times_tested)),
        curves.curves(),
    )


def in_whole_groups(sample: Sample) -> Sample:
    """Return the sample, without its groups if they are too few to estimate a variance."""
    is_few = sample.group is not None and len(np.unique(sample.group)) < MIN_GROUPS
    return replace(sample, group=None) if is_few else sample


def _parts_of(sample: Sample) -> np.ndarray:
    """Assign each row to a part for the jackknife, numbered from 0. Groups stay together."""
    units = len(sample) if sample.group is None else len(np.unique(sample.group))
    parts = assign_folds(sample, min(HOLDOUT_PARTS, units), seed=0)
    return np.unique(parts, return_inverse=True)[1]


def _metrics_with_phantom_rows(pooled: Tallies, row_weight: float) -> list[np.ndarray]:
    """Return the metrics as if a few more rows had been wrong, and as if they had been right.

    A perfect score has no variance, so its interval is made to reach these values.
    """
    sums = pooled.sums
    phantom = PHANTOM_ROWS * row_weight
    positives = sums[TP] + sums[FN]
    shrink = ratio(positives, positives + phantom)
    losses = range(len(sums))[LOSSES]
    wrong = [FP, FN, *losses, MISSED_AMOUNT]
    right = [TP, TN]
    bounds = []
    for cells, extreme in ((wrong, 0), (right, 1)):
        grown = sums.copy()
        grown[cells] += phantom
        ranking = extreme + (pooled.ranking - extreme) * shrink
        bounds.append(defined_mean(metrics_of(pooled._replace(sums=grown, ranking=ranking))))
    return bounds


def _widest_interval(
    estimate: Uncertain, noise: np.ndarray, bounds: list[np.ndarray]
) -> np.ndarray:
    """Return the jackknife's interval, widened to cover the `bounds` and a normal interval.

    The normal interval has the variance `noise`, which is that of independent rows.
    """
    value = estimate.value
    half_width = 1.96 * np.sqrt(np.maximum(noise, 0))
    candidates = [value, *estimate.interval(), value - half_width, value + half_width, *bounds]
    return np.where(
        np.isnan(value), np.nan, [np.fmin.reduce(candidates), np.fmax.reduce(candidates)]
    )


def _percentile_ranks(probability: np.ndarray) -> np.ndarray:
    """Return the proportion of the rows that each row outranks. Ties, and itself, count half."""
    _, level, count = np.unique(probability, return_inverse=True, return_counts=True)
    midranks = count.cumsum() - count / 2
    return midranks[level] / len(probability)
