"""Discretise numeric attributes: find their cut points, and bin them.

Each rule works on the attribute's distinct values in rising order, with the weight at each, so a
row of weight 2 counts exactly as that row twice.
"""

from dataclasses import dataclass
from math import log2

import numpy as np

from cawnb.features.levels import Bins, Categories, Levels, seen_codes
from cawnb.table.sample import Column, Sample


def tally(
    values: np.ndarray, label: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct values other than NaN, and each class's weight at each of them.

    The weights have shape (2, distinct values), with the negatives first.
    """
    order = np.argsort(values)[: len(values) - np.count_nonzero(np.isnan(values))]
    ordered = values[order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    distinct = ordered[is_first]
    # Summing in the rows' own order keeps the result free of how the sort broke ties.
    value_index = np.full(len(values), len(distinct))
    value_index[order] = np.cumsum(is_first) - 1
    counts = np.bincount(2 * value_index + label, weight, minlength=2 * len(distinct) + 2)
    return distinct, counts.reshape(-1, 2)[:-1].T


def between(distinct: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the cut halfway between each value at the indices `after` and the next value.

    Where the midpoint rounds up to the next value, the lower value is the cut.
    """
    low, high = distinct[after], distinct[after + 1]
    middle = low / 2 + high / 2
    return np.where(middle < high, middle, low)


def _information(counts: np.ndarray) -> np.ndarray:
    """Return n times the class entropy in bits, for each column of class counts."""
    total = counts[0] + counts[1]
    by_class = counts * np.log2(np.maximum(counts, 1e-300))
    return total * np.log2(np.maximum(total, 1e-300)) - by_class[0] - by_class[1]


def _passes_mdl_test(left: list[float], right: list[float]) -> bool:
    """Return whether a cut's gain exceeds the cost of describing it (Fayyad and Irani)."""

    def described(a: float, b: float) -> tuple[float, float, int]:
        """Return the size, entropy and number of classes of a bin with these class counts."""
        n = a + b
        entropy = -(a / n * log2(a / n) + b / n * log2(b / n)) if min(a, b) > 0 else 0
        return n, entropy, 1 + (min(a, b) > 1e-12 * n)

    n, entropy, classes = described(left[0] + right[0], left[1] + right[1])
    gain = entropy
    delta = log2(3**classes - 2) - classes * entropy
    for size, bin_entropy, bin_classes in (described(*left), described(*right)):
        gain -= size * bin_entropy / n
        delta += bin_classes * bin_entropy
    return gain > max((log2(max(n - 1, 1)) + delta) / n, 0)


def mdl_cuts(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the cuts of Fayyad and Irani's recursive MDL rule, from the result of `tally`."""
    # The best cut never falls inside a run of values of one class, so only the rest are tried.
    present = counts > 0
    mixed = (present[0, :-1] | present[0, 1:]) & (present[1, :-1] | present[1, 1:])
    ends = np.append(np.flatnonzero(mixed), len(distinct) - 1)
    below = np.zeros((2, len(ends) + 1))
    below[:, 1:] = np.cumsum(counts, axis=1)[:, ends]
    chosen = []
    pending = [(0, len(ends))]
    while pending:
        start, stop = pending.pop()
        if stop - start < 2:
            continue
        left = below[:, start + 1 : stop] - below[:, start, None]
        right = below[:, stop, None] - below[:, start + 1 : stop]
        remaining = _information(left) + _information(right)
        best = int(np.argmax(remaining <= remaining.min() + 1e-9))
        if _passes_mdl_test(left[:, best].tolist(), right[:, best].tolist()):
            chosen.append(start + best)
            pending += [(start, start + best + 1), (start + best + 1, stop)]
    return between(distinct, ends[sorted(chosen)]) if chosen else distinct[:0]


def quantile_cuts(distinct: np.ndarray, mass: np.ndarray, bins: int) -> np.ndarray:
    """Return the cuts of equal-frequency bins, given the weight `mass` at each value.

    A very common value gets one bin to itself, and the other values divide the remaining bins.
    """
    if len(distinct) <= bins:
        return between(distinct, np.arange(len(distinct) - 1))
    is_heavy = np.zeros(len(distinct), bool)
    while True:
        mass_per_bin = mass[~is_heavy].sum() / max(bins - is_heavy.sum(), 1)
        grown = is_heavy | (mass > mass_per_bin * (1 + 1e-9))
        if grown.sum() == is_heavy.sum():
            break
        is_heavy = grown
    light_mass = np.where(is_heavy, 0, mass)
    value_bin = np.floor((np.cumsum(light_mass) - light_mass / 2) / mass_per_bin + 1e-9)
    ends_bin = (value_bin[1:] != value_bin[:-1]) | is_heavy[1:] | is_heavy[:-1]
    return between(distinct, np.flatnonzero(ends_bin))


def uniform_cuts(distinct: np.ndarray, bins: int) -> np.ndarray:
    """Return the cuts of equal-width bins."""
    fraction = np.arange(1, bins) / bins
    return np.unique(distinct[0] * (1 - fraction) + distinct[-1] * fraction)


@dataclass(frozen=True)
class Discretising:
    """The settings for discretising, before they are fitted."""

    rule: str = "mdl"
    bins: int | None = None
    missing_as_category: bool = False

    @property
    def missing_value_treatment(self) -> str:
        """How missing values are treated, in words for the methods text."""
        if self.missing_as_category:
            return "a missing category was one of its own, and a missing number added no evidence"
        return "a missing value added no evidence"

    def fit(self, sample: Sample) -> list[Levels]:
        """Return one feature for each attribute: bins for a number, and otherwise categories."""
        return [
            Bins(j, self._cuts(column, sample))
            if column.categories is None
            else Categories(j, seen_codes(column, sample, self.missing_as_category))
            for j, column in enumerate(sample.columns)
        ]

    def _cuts(self, column: Column, sample: Sample) -> list[float]:
        distinct, counts = tally(column.values, sample.label, sample.weight)
        if len(distinct) < 2:
            return []
        if self.rule == "mdl":
            return mdl_cuts(distinct, counts).tolist()
        assert self.bins is not None
        if self.rule == "quantile":
            return quantile_cuts(distinct, counts[0] + counts[1], self.bins).tolist()
        return uniform_cuts(distinct, self.bins).tolist()
