"""What a method does at every threshold, gathered fold by fold in fixed memory."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cawnb.solvers.losses import sigmoid
from cawnb.table.sample import Sample

_LOG_ODDS = np.linspace(-25, 25, 2001)
_EDGES = sigmoid(_LOG_ODDS)
POINTS = 50
CALIBRATION_BINS = 10
# Finer at the low end, where rare classes are decided.
SHARES = np.append(np.arange(1, 10) / 1000, np.arange(1, 101) / 100)
CONTROL_SHARES = np.geomspace(0.002, 1, 45)


class Gain(NamedTuple):
    """Of flagging this share of the rows. Tied rows are flagged in part."""

    share: float
    threshold: float
    precision: float
    recall: float
    lift: float


class NetBenefit(NamedTuple):
    """Vickers and Elkin's, of treating from this calibrated probability up, and of treating all."""

    threshold: float
    net_benefit: float
    treat_all: float


class Shifted(NamedTuple):
    """The counts in one repeat, with every fold's threshold moved by `shift` in log-odds."""

    shift: float
    tp: float
    fp: float
    fn: float
    tn: float


@dataclass(frozen=True)
class Curves:
    """The first three are points: (recall, precision), (false alarm rate, recall), and (mean
    calibrated probability, share of positives).
    """

    precision_recall: list[list[float]]
    roc: list[list[float]]
    calibration: list[list[float]]
    gains: list[Gain]
    net_benefit: list[NetBenefit]
    shifted: list[Shifted]
    prevalence: float


def _logit(probability: np.ndarray) -> np.ndarray:
    inside = np.clip(probability, 1e-300, 1 - 1e-16)
    return np.log(inside) - np.log1p(-inside)


class CurveTally:
    def __init__(self) -> None:
        # Each holds the weight of positives, the weight of all rows, and the weighted calibrated
        # probability, by bins of what it is named for.
        self._plain, self._calibrated, self._margin = np.zeros((3, 3, len(_EDGES) + 1))
        self._risk = np.zeros((3, len(SHARES) + 1))

    def add(
        self, probability: np.ndarray, threshold: np.ndarray, calibrated: np.ndarray, test: Sample
    ) -> None:
        """`threshold` is one for all rows, or each row's own."""
        middle = len(_EDGES) // 2
        margin = np.searchsorted(_LOG_ODDS, _logit(probability) - _logit(threshold), side="right")
        # Rounding must not move a row across the threshold itself.
        is_called = probability >= threshold
        margin = np.where(is_called, np.maximum(margin, middle + 1), np.minimum(margin, middle))
        for tally, slot in (
            (self._plain, np.searchsorted(_EDGES, probability, side="right")),
            (self._calibrated, np.searchsorted(_EDGES, calibrated, side="right")),
            (self._risk, np.searchsorted(SHARES, calibrated, side="right")),
            (self._margin, margin),
        ):
            for sums, share in zip(tally, (test.label, 1, calibrated), strict=True):
                sums += np.bincount(slot, test.weight * share, minlength=len(sums))

    def curves(self, repeats: int) -> Curves:
        is_filled = self._plain[1] > 0
        found, called = _from_the_top(self._plain[:, is_filled])
        has_both = 0 < found[-1] < called[-1]
        thresholds = np.append(0, _EDGES)[is_filled][::-1]
        return Curves(
            _few_points(found / found[-1], found / called) if found[-1] else [],
            [[0, 0], *_roc(found, called - found)] if has_both else [],
            _calibration(self._calibrated[:, self._calibrated[1] > 0]),
            _gains(found, called, thresholds) if found[-1] else [],
            _net_benefit(self._risk),
            _shifted(self._margin / repeats),
            float(found[-1] / called[-1]),
        )


def _from_the_top(sums: np.ndarray) -> np.ndarray:
    """The positives and the rows in each bin and all above it, the highest first."""
    return np.cumsum(sums[:2, ::-1], axis=1)


def _few_points(x: np.ndarray, y: np.ndarray, along: np.ndarray | None = None) -> list[list[float]]:
    along = x if along is None else along
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], POINTS + 1)[1:]))
    return np.column_stack([x, y])[kept].tolist()


def _roc(found: np.ndarray, false: np.ndarray) -> list[list[float]]:
    x, y = false / false[-1], found / found[-1]
    return _few_points(x, y, np.maximum.accumulate(x + y))


def _gains(found: np.ndarray, called: np.ndarray, thresholds: np.ndarray) -> list[Gain]:
    rows = SHARES * called[-1]
    caught = np.interp(rows, np.append(0, called), np.append(0, found))
    recall = caught / found[-1]
    columns = (
        SHARES,
        thresholds[np.searchsorted(called, rows)],
        caught / rows,
        recall,
        recall / SHARES,
    )
    return list(map(Gain._make, np.transpose(columns).tolist()))


def _net_benefit(sums: np.ndarray) -> list[NetBenefit]:
    found, called = _from_the_top(sums)[:, ::-1] / sums[1].sum()
    thresholds = SHARES[:-1]
    odds = thresholds / (1 - thresholds)
    benefits = found[1:-1] - (called - found)[1:-1] * odds, found[0] - (1 - found[0]) * odds
    return list(map(NetBenefit._make, np.transpose([thresholds, *benefits]).tolist()))


def _shifted(sums: np.ndarray) -> list[Shifted]:
    """From the fewest alarms to the most, with the threshold as it stands among them."""
    found, called = _from_the_top(sums)
    standing = len(_EDGES) // 2
    places = np.searchsorted(called, CONTROL_SHARES * called[-1]).clip(max=len(_EDGES) - 1)
    places = np.union1d(places[called[places] != called[standing]], [standing])
    tp, fp = found[places], (called - found)[places]
    shifts = np.where(places == standing, 0, _LOG_ODDS[::-1][places])
    columns = shifts, tp, fp, found[-1] - tp, called[-1] - found[-1] - fp
    return list(map(Shifted._make, np.transpose(columns).tolist()))


def _calibration(sums: np.ndarray) -> list[list[float]]:
    """The bins hold about equal numbers of rows."""
    middle = (np.cumsum(sums[1]) - sums[1] / 2) / sums[1].sum()
    bins = np.array([np.bincount((middle * CALIBRATION_BINS).astype(int), tally) for tally in sums])
    positives, rows, expected = bins[:, bins[1] > 0]
    return np.column_stack([expected / rows, positives / rows]).tolist()
