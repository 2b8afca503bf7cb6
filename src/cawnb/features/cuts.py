"""Discretise numeric attributes: find their cut points, and bin them.

Each rule works on the attribute's distinct values in rising order, with the weight at each, so a
row of weight 2 counts exactly as that row twice.
"""

from dataclasses import dataclass

import numpy as np

from cawnb.features.levels import Bins, Categories, Levels, seen_codes
from cawnb.table.sample import Sample

# Attributes are discretised together in blocks of about this many cells, which fit in the cache.
BLOCK_CELLS = 50_000


def tally(
    values: np.ndarray, label: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each attribute's sorted distinct values other than NaN, their weights, and `bounds`.

    `values` has axes (attribute, row). The results are joined end to end, with attribute j from
    `bounds[j]` up to `bounds[j + 1]`. The weights have axes (class, value), negatives first.
    """
    attributes, rows = values.shape
    order = np.argsort(values) + rows * np.arange(attributes)[:, None]
    ordered = values.take(order)
    is_known = ~np.isnan(ordered)
    is_first = is_known.copy()
    is_first[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
    distinct = ordered[is_first]
    # Summing in the rows' own order keeps the result free of how the sort broke ties.
    value_index = np.empty(values.shape, np.intp)
    value_index.put(order, np.where(is_known.ravel(), np.cumsum(is_first) - 1, len(distinct)))
    cells = (2 * value_index + label).ravel()
    counts = np.bincount(cells, np.tile(weight, attributes), minlength=2 * len(distinct) + 2)
    return distinct, counts.reshape(-1, 2)[:-1].T, np.append(0, is_first.sum(axis=1).cumsum())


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


def _passes_mdl_test(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return whether each cut's gain exceeds the cost of describing it (Fayyad and Irani).

    `left` and `right` hold the weights on either side, with axes (class, cut).
    """
    # Axes (class, the whole and then each side, cut).
    counts = np.stack([left + right, left, right], axis=1)
    size, information = counts.sum(axis=0), _information(counts)
    classes = 1 + (counts.min(axis=0) > 1e-12 * size)
    described = classes * information / np.maximum(size, 1e-300)
    delta = np.log2(3.0 ** classes[0] - 2) - described[0] + described[1] + described[2]
    gain = information[0] - information[1] - information[2]
    return gain > np.maximum(np.log2(np.maximum(size[0] - 1, 1)) + delta, 0)


def _best_cuts(below: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Return the place inside each range at which a cut leaves the least entropy, or the first.

    `below` holds the cumulative weights, with axes (class, place).
    """
    sizes = stop - start - 1
    offsets = sizes.cumsum() - sizes
    places = np.arange(sizes.sum()) + (start + 1 - offsets).repeat(sizes)
    at_place = below.take(places, axis=1)
    left = at_place - below[:, start].repeat(sizes, axis=1)
    right = below[:, stop].repeat(sizes, axis=1) - at_place
    remaining = _information(left) + _information(right)
    least = np.minimum.reduceat(remaining, offsets).repeat(sizes)
    tied = np.flatnonzero(remaining <= least + 1e-9)
    return places[tied[tied.searchsorted(offsets)]]


def mdl_cuts(distinct: np.ndarray, counts: np.ndarray, bounds: np.ndarray) -> list[np.ndarray]:
    """Return each attribute's cuts by Fayyad and Irani's MDL rule, from the result of `tally`.

    The rule is recursive, and each round cuts all the bins of all the attributes at once.
    """
    # The best cut never falls inside a run of values of one class, so only the rest are tried.
    present = counts > 0
    is_tried = np.ones(len(distinct) + 1, bool)
    is_tried[1:-1] = (present[0, :-1] | present[0, 1:]) & (present[1, :-1] | present[1, 1:])
    is_tried[bounds] = True
    places = np.flatnonzero(is_tried)
    below = np.zeros((2, len(places)))
    below[:, 1:] = np.cumsum(counts, axis=1)[:, places[1:] - 1]
    start, stop = places.searchsorted(bounds[:-1]), places.searchsorted(bounds[1:])
    is_cut = np.zeros(len(places), bool)
    while (has_room := stop - start > 1).any():
        start, stop = start[has_room], stop[has_room]
        best = _best_cuts(below, start, stop)
        passes = _passes_mdl_test(below[:, best] - below[:, start], below[:, stop] - below[:, best])
        best = best[passes]
        is_cut[best] = True
        start, stop = np.append(start[passes], best), np.append(best, stop[passes])
    chosen = places[is_cut]
    return np.split(between(distinct, chosen - 1), chosen.searchsorted(bounds[1:-1]))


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
        numeric = [column.values for column in sample.columns if column.categories is None]
        width = max(BLOCK_CELLS // max(len(sample), 1), 1)
        blocks = (np.array(numeric[j : j + width]) for j in range(0, len(numeric), width))
        cuts = (each.tolist() for block in blocks for each in self._cuts(block, sample))
        return [
            Bins(j, next(cuts))
            if column.categories is None
            else Categories(j, seen_codes(column, sample, self.missing_as_category))
            for j, column in enumerate(sample.columns)
        ]

    def _cuts(self, values: np.ndarray, sample: Sample) -> list[np.ndarray]:
        """Return the cuts of each attribute, given `values` with axes (attribute, row)."""
        distinct, counts, bounds = tally(values, sample.label, sample.weight)
        if self.rule == "mdl":
            return mdl_cuts(distinct, counts, bounds)
        assert self.bins is not None
        cuts = []
        for part in map(slice, bounds[:-1], bounds[1:]):
            if len(distinct[part]) < 2:
                cuts.append(distinct[:0])
            elif self.rule == "quantile":
                cuts.append(quantile_cuts(distinct[part], counts[:, part].sum(axis=0), self.bins))
            else:
                cuts.append(uniform_cuts(distinct[part], self.bins))
        return cuts
