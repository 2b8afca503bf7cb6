"""DeLong's variance for the difference of two ROC AUCs on the same rows."""

import numpy as np

from cawnb.evaluate.confusion import ratio
from cawnb.evaluate.intervals import Uncertain
from cawnb.table.sample import Sample


def _placements(score: np.ndarray, sample: Sample) -> np.ndarray:
    """For each row, the share of the other class that it is rightly ranked against."""
    level = np.unique(score, return_inverse=True)[1]

    def share_below(side: np.ndarray) -> np.ndarray:
        mass = np.bincount(level, sample.weight * side)
        return ratio(mass.cumsum() - mass / 2, mass.sum())[level]

    return np.where(sample.label, share_below(~sample.label), 1 - share_below(sample.label))


def delong(first: np.ndarray, second: np.ndarray, sample: Sample) -> Uncertain:
    """DeLong et al. (1988). With groups, it is those that vary, as in Obuchowski (1997)."""
    gaps, side = _placements(first, sample) - _placements(second, sample), sample.label.astype(int)
    totals, rows = np.bincount(side, sample.weight, 2), np.bincount(side, minlength=2)
    value = ratio(gaps @ (sample.weight * sample.label), totals[1])
    influence = sample.weight / totals[side] * (gaps - value)
    if sample.group is None:
        return Uncertain(value, ratio(rows, rows - 1) @ np.bincount(side, influence**2, 2), np.inf)
    sums = np.bincount(np.unique(sample.group, return_inverse=True)[1], influence)
    return Uncertain(value, len(sums) / (len(sums) - 1) * sums @ sums, len(sums) - 1)
