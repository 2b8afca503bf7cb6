"""Each setting's metrics, with intervals, on the folds or on a test file."""

from collections.abc import Callable

import numpy as np

from cawnb.evaluate.confusion import Confusion, ratio
from cawnb.evaluate.folds import assign_folds
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import Jackknife, Uncertain
from cawnb.evaluate.metrics import (
    METRICS,
    Tallies,
    defined_mean,
    defined_variance,
    fitted_metrics,
    metrics_of,
)
from cawnb.evaluate.recalibration import Parts
from cawnb.study.results import Estimate, Setting, Summary
from cawnb.study.scoring import MethodScores, calibrated_settings, headline_place, tally_settings
from cawnb.study.training.trainer import FoldFit
from cawnb.table.sample import Sample

# Wilson's interval for no errors in n trials reaches n / (n + z²).
PHANTOM_ROWS = 1.96**2
HOLDOUT_PARTS = 30
_LEAST = np.array([metric.least for metric in METRICS.values()])[:, None]
_MOST = np.array([metric.most for metric in METRICS.values()])[:, None]


def _floor_on_width(sums: np.ndarray, ranking: np.ndarray, row_weight: float) -> np.ndarray:
    """The metrics had a few more rows been wrong, or right, since a perfect score has no spread."""
    phantom, ends = PHANTOM_ROWS * row_weight, []
    positives = sums[0] + sums[2]
    shrink = ratio(positives, positives + phantom)
    wrong = [1, 2, *range(4, len(sums))]
    for cells, moved in ((wrong, ranking * shrink), ([0, 3], 1 - (1 - ranking) * shrink)):
        grown = sums.copy()
        grown[cells] += phantom
        ends.append(defined_mean(metrics_of(Tallies(grown, moved))))
    return np.array(ends)


def _summaries(
    settings: list[Setting], estimate: Uncertain, sd: np.ndarray, pooled: Tallies, sample: Sample
) -> list[Summary]:
    ends = _floor_on_width(pooled.sums, pooled.ranking, float(sample.weight.mean()))
    low, high = estimate.interval()
    low = np.maximum(np.minimum(low, np.fmin(ends.min(axis=0), estimate.value)), _LEAST)
    high = np.minimum(np.maximum(high, np.fmax(ends.max(axis=0), estimate.value)), _MOST)
    table = np.stack([estimate.value, sd, low, high], axis=-1).swapaxes(0, 1).tolist()
    counts = pooled.sums[:4].mean(axis=-1).T.tolist()
    return [
        Summary(setting, dict(zip(METRICS, map(Estimate._make, row), strict=True)), cells)
        for setting, row, cells in zip(settings, table, counts, strict=True)
    ]


def cross_validated(scores: MethodScores, sample: Sample) -> list[Summary]:
    """Predictions are pooled within a repeat, and the repeats averaged."""
    jackknife, tallies = scores.jackknife, scores.tallies
    pooled = Tallies(tallies.sums.sum(axis=-1), defined_mean(tallies.ranking))
    sd = np.sqrt(defined_variance(jackknife.whole))
    return _summaries(scores.settings, jackknife.estimate(), sd, pooled, sample)


def goal_estimate(
    goal: Goal, summary: Summary, estimate: Callable[[], Uncertain], sample: Sample
) -> Estimate:
    """What a goal measures. `estimate` is needed where that is none of the metrics."""
    if goal.metric:
        return summary.metrics[goal.metric]
    found, phantom = estimate(), PHANTOM_ROWS * sample.weight.mean()
    grown = np.array(summary.counts)[:, None] + phantom * np.array([[0, 1], [1, 0], [1, 0], [0, 1]])
    plain = goal.priced(sample)[0]
    reach = plain.score(Confusion(*grown)) - plain.score(Confusion(*np.array(summary.counts)))
    ends = [found.value, *found.interval(), *(found.value + reach)]
    most = np.inf if goal.kind == "cost" else 1
    low, high = np.clip([np.fmin.reduce(ends), np.fmax.reduce(ends)], 0, most).tolist()
    return Estimate(float(found.value), np.nan, low, high)


def on_new_rows(
    settings: list[Setting], fit: FoldFit, sample: Sample, goal: Goal
) -> tuple[list[Summary], Estimate]:
    """One model and new rows, so a plain jackknife over parts of them, with no correction."""
    units = len(sample) if sample.group is None else len(np.unique(sample.group))
    parts, whole = min(HOLDOUT_PARTS, units), tally_settings(settings, fit, sample)
    part = np.unique(assign_folds(sample, parts, seed=0), return_inverse=True)[1]
    parts, headline = int(part.max()) + 1, headline_place(settings)
    rests = [
        tally_settings(settings, fit, sample, part != k) if parts > 1 else whole
        for k in range(parts)
    ]
    metrics = Jackknife(metrics_of(whole), np.stack(list(map(metrics_of, rests)), axis=-1))
    rows = Parts(fit.calibrated, sample.label, sample.weight, part, parts)
    for place, fitted in fitted_metrics(rows).items():
        metrics.whole[place, calibrated_settings(settings)] = fitted.whole
        metrics.deleted[place, calibrated_settings(settings)] = fitted.deleted

    def uncorrected(jackknife: Jackknife) -> Uncertain:
        variance = defined_variance(jackknife.pseudo_values) / parts
        return Uncertain(jackknife.whole, variance, max(parts - 1, 1))

    def of_goal() -> Uncertain:
        sums = np.array([tallies.sums[:, headline] for tallies in (whole, *rests)]).T
        scores = goal.score(Confusion(*sums[:4]), sums[-1])
        return uncorrected(Jackknife(scores[0], scores[1:]))

    pooled = Tallies(whole.sums[..., None], whole.ranking[..., None])
    sd = np.full(metrics.whole.shape, np.nan)
    summaries = _summaries(settings, uncorrected(metrics), sd, pooled, sample)
    return summaries, goal_estimate(goal, summaries[headline], of_goal, sample)
