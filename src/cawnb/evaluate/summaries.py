"""Each setting's metrics, with intervals, on the folds or on a test file."""

import numpy as np

from cawnb.data.sample import Sample
from cawnb.evaluate.intervals import Jackknife, Uncertain, nadeau_bengio
from cawnb.evaluate.metrics import METRICS, Tallies, defined_mean, defined_variance, metrics_of
from cawnb.evaluate.results import Estimate, Setting, Summary
from cawnb.evaluate.scoring import MethodScores, tally_settings
from cawnb.models.decision.confusion import ratio
from cawnb.models.training import FoldFit
from cawnb.prepare.folds import assign_folds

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
    estimate = nadeau_bengio(jackknife.value, jackknife.pseudo_values)
    pooled = Tallies(tallies.sums.sum(axis=-1), defined_mean(tallies.ranking))
    return _summaries(
        scores.settings, estimate, np.sqrt(defined_variance(jackknife.whole)), pooled, sample
    )


def on_test_file(settings: list[Setting], fit: FoldFit, sample: Sample) -> list[Summary]:
    """One model and new rows, so a plain jackknife over parts of the file, with no correction."""

    def tally(rows: np.ndarray | slice) -> Tallies:
        return tally_settings(
            settings,
            fit.probability[:, rows],
            fit.threshold,
            sample.label[rows],
            sample.weight[rows],
        )

    parts, whole = min(HOLDOUT_PARTS, len(sample)), tally(slice(None))
    part = assign_folds(sample, parts, seed=0)
    rests = [metrics_of(tally(part != k) if parts > 1 else whole) for k in range(parts)]
    pseudo_values = Jackknife(metrics_of(whole), np.stack(rests, axis=-1)).pseudo_values
    estimate = Uncertain(
        metrics_of(whole), defined_variance(pseudo_values) / parts, max(parts - 1, 1)
    )
    pooled = Tallies(whole.sums[..., None], whole.ranking[..., None])
    return _summaries(settings, estimate, np.full(estimate.value.shape, np.nan), pooled, sample)
