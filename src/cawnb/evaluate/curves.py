"""A method's performance at every threshold, accumulated fold by fold in fixed memory.

Each fold's model has a different scale, so rows are ranked only within a fold. Only calibrated
probabilities are pooled.
"""

from dataclasses import dataclass
from math import floor, log10
from typing import NamedTuple

import numpy as np

from cawnb.evaluate.confusion import Confusion
from cawnb.solvers.losses import sigmoid
from cawnb.table.sample import Sample

# The edges of fine bins of calibrated probability, evenly spaced in log-odds.
_EDGES = sigmoid(np.linspace(-25, 25, 2001))
# The recalls and false alarm rates at which the folds' curves are averaged.
_RATES = (np.arange(1000) + 0.5) / 1000
POINTS = 50
CALIBRATION_BINS = 10


def _grid_for(prevalence: float) -> np.ndarray:
    """Return the grid of risks and of proportions flagged, down to a tenth of the prevalence."""
    lowest = min(floor(log10(prevalence)) - 1, -3) if prevalence else -3
    small = [step / 10**-power for power in range(lowest, -2) for step in range(1, 10)]
    return np.append(small, np.arange(1, 101) / 100)


class Gain(NamedTuple):
    """The result of flagging the riskiest proportion `share` of each fold.

    Rows that are tied at the threshold are flagged fractionally.
    """

    share: float
    threshold: float
    precision: float
    recall: float
    lift: float

    def counts(self, positives: float, rows: float) -> Confusion:
        """Return the confusion matrix that this gives on data with these totals."""
        tp = self.recall * positives
        flagged = self.share * rows
        cells = tp, flagged - tp, positives - tp, rows - positives - flagged + tp
        return Confusion(*np.maximum(cells, 0))


class NetBenefit(NamedTuple):
    """One point of Vickers and Elkin's decision curve.

    `net_benefit` is that of treating the rows whose calibrated probability is at least `threshold`,
    and `treat_all` that of treating every row.
    """

    threshold: float
    net_benefit: float
    treat_all: float


@dataclass(frozen=True)
class Curves:
    """A method's curves, ready to plot.

    Three are lists of points:

    - `precision_recall`: [recall, precision].
    - `roc`: [false alarm rate, recall].
    - `calibration`: [mean calibrated probability, proportion of positives, proportion of rows].
    """

    precision_recall: list[list[float]]
    roc: list[list[float]]
    calibration: list[list[float]]
    gains: list[Gain]
    net_benefit: list[NetBenefit]
    prevalence: float


class CurveTally:
    """Running sums over the test folds, from which the curves are computed."""

    def __init__(self, prevalence: float):
        self._grid = _grid_for(prevalence)
        # Shape (3, bins): the weight of positives, the weight of all rows, and the weighted
        # calibrated probability. The bins are the fine ones, or those of the decision curve.
        self._fine_bin_sums = np.zeros((3, len(_EDGES) + 1))
        self._grid_bin_sums = np.zeros((3, len(self._grid) + 1))
        # The folds' curves at each of _RATES, summed with each fold weighted by its size.
        self._precision, self._recall = np.zeros((2, len(_RATES)))
        # The total size of the folds in those two sums: one that lacks a class may have no curve.
        self._size_with_positives = self._size_with_both = 0.0
        # At each proportion flagged: the true positives, and the size-weighted sum of thresholds.
        self._tp, self._thresholds = np.zeros((2, len(self._grid)))

    def add(self, probability: np.ndarray, calibrated: np.ndarray, test: Sample) -> None:
        """Add one test fold. `probability` and `calibrated` have shape (rows,)."""
        for tally, edges in ((self._fine_bin_sums, _EDGES), (self._grid_bin_sums, self._grid)):
            row_bin = np.searchsorted(edges, calibrated, side="right")
            for sums, quantity in zip(tally, (test.label, 1, calibrated), strict=True):
                sums += np.bincount(row_bin, test.weight * quantity, minlength=len(sums))
        negated_levels, level = np.unique(-probability, return_inverse=True)
        tp, fp = (
            np.append(0, np.bincount(level, test.weight * in_class).cumsum())
            for in_class in (test.label, ~test.label)
        )
        flagged = tp + fp
        size = flagged[-1]
        self._tp += np.interp(self._grid * size, flagged, tp)
        last_flagged = np.searchsorted(flagged[1:], self._grid * size * (1 - 1e-12))
        self._thresholds -= size * negated_levels[last_flagged]
        if tp[-1]:
            reached = np.searchsorted(tp, _RATES * tp[-1])
            self._precision += size * tp[reached] / flagged[reached]
            self._size_with_positives += size
        if tp[-1] and fp[-1]:
            self._recall += size * np.interp(_RATES * fp[-1], fp, tp) / tp[-1]
            self._size_with_both += size

    def curves(self) -> Curves:
        """Return the curves of the folds added so far. One that is undefined is empty."""
        positives, rows, _ = self._grid_bin_sums.sum(axis=1).tolist()
        return Curves(
            _precision_recall(self._precision / self._size_with_positives) if positives else [],
            _roc(self._recall / self._size_with_both) if self._size_with_both else [],
            _calibration(self._fine_bin_sums[:, self._fine_bin_sums[1] > 0]),
            self._gains(positives, rows) if positives else [],
            _net_benefit(self._grid_bin_sums, self._grid),
            positives / rows,
        )

    def _gains(self, positives: float, rows: float) -> list[Gain]:
        precision = self._tp / (self._grid * rows)
        recall = self._tp / positives
        lift = recall / self._grid
        columns = self._grid, self._thresholds / rows, precision, recall, lift
        return list(map(Gain._make, np.transpose(columns).tolist()))


def _precision_recall(precision: np.ndarray) -> list[list[float]]:
    """Return the curve's points. Each is the mean over a range of recall, which keeps the area."""
    points = np.column_stack([_RATES, precision]).reshape(POINTS, -1, 2).mean(axis=1).tolist()
    return [[0, points[0][1]], *points, [1, points[-1][1]]]


def _roc(recall: np.ndarray) -> list[list[float]]:
    """Return points spread evenly along the ROC curve, so that its steep start gets enough."""
    distance = np.maximum.accumulate(_RATES + recall)
    kept = np.unique(np.searchsorted(distance, np.linspace(distance[0], distance[-1], POINTS)))
    return [[0, 0], *np.column_stack([_RATES, recall])[kept].tolist(), [1, 1]]


def _net_benefit(sums: np.ndarray, grid: np.ndarray) -> list[NetBenefit]:
    """Return the decision curve at each risk of the grid below 1."""
    # The positives and the rows in each bin and all above it, as proportions of all the rows.
    tp, flagged = np.cumsum(sums[:2, ::-1], axis=1)[:, ::-1] / sums[1].sum()
    thresholds = grid[:-1]
    odds = thresholds / (1 - thresholds)
    of_model = tp[1:-1] - (flagged - tp)[1:-1] * odds
    treat_all = tp[0] - (1 - tp[0]) * odds
    return list(map(NetBenefit._make, np.transpose([thresholds, of_model, treat_all]).tolist()))


def _calibration(sums: np.ndarray) -> list[list[float]]:
    """Return the calibration curve's points, by merging the fine bins.

    Rows and expected positives count equally towards a bin's size, so that rare high risks get
    separate bins.
    """
    mass = sums[1] / sums[1].sum() + sums[2] / max(sums[2].sum(), 1e-300)
    middle = np.minimum((np.cumsum(mass) - mass / 2) / mass.sum(), 1 - 1e-9)
    merged_bin = (middle * CALIBRATION_BINS).astype(int)
    bins = np.array([np.bincount(merged_bin, tally) for tally in sums])
    positives, rows, expected = bins[:, bins[1] > 0]
    return np.column_stack([expected / rows, positives / rows, rows / rows.sum()]).tolist()
