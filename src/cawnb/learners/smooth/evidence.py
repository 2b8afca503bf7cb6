"""Smoothed naive Bayes evidence, for one attribute or for several together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cawnb.features.smoothing import Axis
from cawnb.table.sample import Sample

# Added to each class's density, in rows of the whole sample.
PRIOR_ROWS = 4
CELLS_AT_ONCE = 2**21


def kernel(axis: Axis, bandwidth: float, size: int) -> np.ndarray:
    """Only bins spread into their neighbours. The level for all else gets nothing."""
    matrix = np.diag((np.arange(size) < axis.levels).astype(float))
    if axis.places:
        places = np.array(axis.places) / bandwidth
        distance = np.minimum((places[:, None] - places) ** 2, 200)
        matrix[: len(places), : len(places)] = np.exp(-distance / 2)
    return matrix


@dataclass(frozen=True)
class Evidence:
    """Tables of equal shape. `smoothed` has axes (class, table, cell) and `totals` (class, table).

    `groups` has a row for each table, which lists the rows of `codes` that index it.
    """

    groups: np.ndarray
    size: int
    smoothed: np.ndarray
    totals: np.ndarray
    floor: float

    @classmethod
    def count(
        cls,
        groups: np.ndarray,
        codes: np.ndarray,
        sample: Sample,
        levels: np.ndarray,
        kernels: np.ndarray | None,
    ) -> "Evidence":
        """`levels` and `kernels` follow `codes`. Without kernels, nothing is smoothed."""
        tables, ways = groups.shape
        size = int(levels.max()) + 1 if kernels is None else kernels.shape[-1]
        cells, step = size**ways, max(CELLS_AT_ONCE // len(sample), 1)
        parts = []
        for start in range(0, tables, step):
            slots = _cells(groups[start : start + step], codes, size)
            slots += (2 * np.arange(len(slots))[:, None] + sample.label) * cells
            weight = sample.weight[None].repeat(len(slots), axis=0).ravel()
            parts.append(np.bincount(slots.ravel(), weight, 2 * len(slots) * cells))
        counts = np.concatenate(parts).reshape(tables, 2, *[size] * ways)
        # Most data has no row at the level for all else, and so nothing to take out.
        for way in range(ways) if (codes.max(axis=1) >= levels).any() else ():
            is_level = np.arange(size) < levels[groups[:, way], None]
            counts *= is_level.reshape(tables, 1, *(size if w == way else 1 for w in range(ways)))
        totals = counts.reshape(tables, 2, -1).sum(axis=2).T
        if kernels is not None:
            for attributes in groups.T:
                # Each pass smooths the first axis and moves it to the end.
                counts = (
                    counts.reshape(tables, 2, size, -1).swapaxes(2, 3) @ kernels[attributes, None]
                )
        smoothed = np.ascontiguousarray(counts.reshape(tables, 2, -1).swapaxes(0, 1))
        return cls(groups, size, smoothed, totals, PRIOR_ROWS / sample.weight.sum())

    def only(self, chosen: np.ndarray) -> "Evidence":
        smoothed, totals = self.smoothed[:, chosen], self.totals[:, chosen]
        return Evidence(self.groups[chosen], self.size, smoothed, totals, self.floor)

    def tables(self) -> np.ndarray:
        """The log ratio of the classes' densities, with an axis for each attribute."""
        density = self._density(self.smoothed, 0)
        return np.log(density[1] / density[0]).reshape(-1, *[self.size] * self.groups.shape[1])

    def left_out(self, codes: np.ndarray, label: np.ndarray, own_count: np.ndarray) -> np.ndarray:
        """Each training row's evidence had it not been counted; axes (table, row).

        Otherwise the weights would favour whichever table overfits most.
        """
        slots = _cells(self.groups, codes, self.size)
        slots += np.arange(len(slots))[:, None] * self.smoothed.shape[2]
        if self.smoothed.shape[2] * 3 < len(label) and (own_count == 1).all():
            # Rows of one class in one cell are then alike, and cells are fewer than rows.
            return self._left_out_by_cell.take(2 * slots + label)
        counts = self.smoothed.reshape(2, -1).take(slots, axis=1)
        density = self._density(counts, (own_count * np.array([~label, label]))[:, None])
        return np.log(density[1] / density[0])

    @cached_property
    def _left_out_by_cell(self) -> np.ndarray:
        whole, less = (self._density(self.smoothed, removed) for removed in (0, 1))
        ratios = np.empty((*whole.shape[1:], 2))
        np.divide(whole[1], less[0], out=ratios[..., 0])
        np.divide(less[1], whole[0], out=ratios[..., 1])
        return np.log(ratios, out=ratios)

    def _density(self, counts: np.ndarray, removed: Any) -> np.ndarray:
        """Of each class, without so much of its weight; axes (class, table, cell or row)."""
        density = counts - removed
        np.maximum(density, 0, out=density)
        density /= np.maximum(self.totals[..., None] - removed, 1e-6)
        density += self.floor
        return density


def _cells(groups: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    cells = codes[groups[:, 0]].astype(np.intp)
    for attributes in groups.T[1:]:
        cells *= size
        cells += codes[attributes]
    return cells


def monotone(values: np.ndarray, direction: int) -> np.ndarray:
    """Along the last axis, halfway between the nearest such sequences above and below it.

    Values that were monotone along another axis stay so.
    """
    rising = direction * values
    above = np.maximum.accumulate(rising, axis=-1)
    below = np.minimum.accumulate(rising[..., ::-1], axis=-1)[..., ::-1]
    return direction * (above + below) / 2
