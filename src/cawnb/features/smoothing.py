"""What the smooth model needs of each attribute: fine bins, coarse bins and a softened scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.features.cuts import quantile_cuts
from cawnb.table.sample import MISSING, Column, Sample

FINE_BINS = 30
MOST_FINE_BINS = 250
COARSE_BINS = 22
# Above this many rows, bins and bandwidths get finer.
USUAL_ROWS = 2000


def growth(rows: float) -> float:
    return max(rows / USUAL_ROWS, 1)


@dataclass(frozen=True)
class Axis:
    """A number's bins, or the `seen` codes of a category. One more level follows, for all else.

    `places` puts each bin between 0 and 1. With `flags_missing`, gaps get a level after the bins.
    """

    cuts: list[float] | None = None
    places: list[float] | None = None
    flags_missing: bool = False
    seen: list[int] | None = None

    @property
    def levels(self) -> int:
        return len(self.seen or self.places or ()) + self.flags_missing

    def codes(self, values: np.ndarray) -> np.ndarray:
        if self.cuts is not None:
            codes = np.array(self.cuts).searchsorted(values)
            codes[np.isnan(values)] = self.levels - self.flags_missing
            return codes
        seen = np.array([*(self.seen or ()), MISSING - 9])
        slot = seen[:-1].searchsorted(values)
        return np.where(seen[slot] == values, slot, self.levels)


@dataclass(frozen=True)
class Softener:
    """Standardises asinh((x - median) / width), which is straight in the middle and tames tails."""

    low: float
    high: float
    median: float
    width: float
    centre: float = 0.0
    spread: float = 1.0

    def scaled(self, values: np.ndarray) -> np.ndarray:
        inside = np.minimum(np.maximum(values, self.low), self.high)
        # Halved, so that the difference of two huge numbers stays finite.
        with np.errstate(over="ignore"):
            relative = (inside / 2 - self.median / 2) / self.width * 2
        return (np.arcsinh(np.minimum(np.maximum(relative, -1e9), 1e9)) - self.centre) / self.spread


@dataclass(frozen=True)
class View:
    """One attribute. Only a number that varies has a `softener`."""

    fine: Axis
    coarse: Axis
    softener: Softener | None = None

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> "View":
        softener = stored["softener"] and Softener(**stored["softener"])
        return cls(Axis(**stored["fine"]), Axis(**stored["coarse"]), softener)


@dataclass(frozen=True)
class Views:
    views: list[View]


def _binned(distinct: np.ndarray, mass: np.ndarray, bins: int, flags_missing: bool) -> Axis:
    cuts = quantile_cuts(distinct, mass, bins)
    # Halfway between ranks and even spacing: a very common value must not crowd the rest.
    room = np.sqrt(np.bincount(np.searchsorted(cuts, distinct), mass))
    return Axis(cuts.tolist(), ((room.cumsum() - room / 2) / room.sum()).tolist(), flags_missing)


def _softener(distinct: np.ndarray, mass: np.ndarray) -> Softener | None:
    shares = mass / mass.sum()
    ranks = np.searchsorted(shares.cumsum(), np.array([0.02, 0.5, 0.98]) - 1e-12)
    low, median, high = distinct[ranks].tolist()
    ends = float(distinct[0]), float(distinct[-1])
    width = high / 2 - low / 2 or float(np.abs(distinct / 2 - median / 2) @ shares) * 8
    if not width > 0:
        return None
    bent = Softener(*ends, median, width).scaled(distinct)
    centre = float(bent @ shares)
    spread = float(np.sqrt((bent - centre) ** 2 @ shares))
    return Softener(*ends, median, width, centre, spread) if spread > 0 else None


@dataclass(frozen=True)
class Smoothing:
    """None of this looks at the labels."""

    missing_as_category: bool = False

    def fit(self, sample: Sample) -> Views:
        return Views(
            [
                self._numeric(column, sample.weight)
                if column.categories is None
                else self._nominal(column, sample.weight)
                for column in sample.columns
            ]
        )

    def restore(self, fitted: dict[str, Any]) -> Views:
        return Views(list(map(View.restore, fitted["views"])))

    def _nominal(self, column: Column, weight: np.ndarray) -> View:
        counts = np.bincount(column.values.astype(np.intp) - MISSING, weight)
        counts[0] *= self.missing_as_category
        seen = np.flatnonzero(counts)
        common = np.sort(seen[np.argsort(-counts[seen], kind="stable")[:COARSE_BINS]])
        return View(Axis(seen=(seen + MISSING).tolist()), Axis(seen=(common + MISSING).tolist()))

    def _numeric(self, column: Column, weight: np.ndarray) -> View:
        present = ~np.isnan(column.values)
        if not present.any():
            return View(Axis(seen=[]), Axis(seen=[]))
        distinct, slot = np.unique(column.values[present], return_inverse=True)
        mass = np.bincount(slot, weight[present])
        flags_missing = self.missing_as_category and not present.all()
        bins = min(int(FINE_BINS * growth(mass.sum()) ** 0.5), MOST_FINE_BINS)
        fine, coarse = (
            _binned(distinct, mass, count, flags_missing) for count in (bins, COARSE_BINS)
        )
        return View(fine, coarse, _softener(distinct, mass))
