"""Turn every attribute into scaled numbers: impute, expand, scale and one-hot code."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.table.sample import MISSING, Column, Columns, Sample

# Keeps the powers of a value far outside the training range finite.
LARGEST_FEATURE = 1e100
# Each step of the expansion doubles the features: 6 gives 32 an attribute, up to the power 720.
MOST_TIMES = 6


def powers(times: int) -> list[int]:
    """For i = 2..times, append the i-th power of everything so far. 3 gives 1, 2, 3 and 6."""
    made = [1]
    for i in range(2, times + 1):
        made += [power * i for power in made]
    return made


def _expand(values: np.ndarray, exponents: list[int]) -> np.ndarray:
    if exponents == [1]:
        return values[None]
    with np.errstate(over="ignore"):
        expanded = np.stack([values**power for power in exponents])
    return np.clip(expanded, -LARGEST_FEATURE, LARGEST_FEATURE)


@dataclass(frozen=True)
class NumericScale:
    """Feature k is ((x / unit) ** powers[k] - centre[k]) / spread[k]; a missing x is `mean`.

    Dividing by `unit` changes no feature, and keeps high powers of large numbers finite.
    """

    mean: float
    unit: float
    powers: list[int]
    centre: list[float]
    spread: list[float]
    flags_missing: bool

    @property
    def width(self) -> int:
        return len(self.powers) + self.flags_missing

    def features(self, values: np.ndarray) -> np.ndarray:
        absent = np.isnan(values)
        with np.errstate(over="ignore"):
            relative = np.where(absent, self.mean, values) / self.unit
        expanded = _expand(np.clip(relative, -LARGEST_FEATURE, LARGEST_FEATURE), self.powers)
        scaled = (expanded - np.array(self.centre)[:, None]) / np.array(self.spread)[:, None]
        return np.vstack([scaled, absent]) if self.flags_missing else scaled


@dataclass(frozen=True)
class NominalScale:
    """One feature for each category seen in training. A missing value is the commonest one."""

    seen: list[int]
    mode: int

    @property
    def width(self) -> int:
        return len(self.seen)

    def positions(self, values: np.ndarray) -> np.ndarray:
        """Which feature is 1 in each row, or `width` where the category is unseen."""
        filled = np.where(values == MISSING, self.mode, values)
        slot = np.searchsorted(self.seen, filled)
        return np.where(np.append(self.seen, MISSING)[slot] == filled, slot, self.width)

    def features(self, values: np.ndarray) -> np.ndarray:
        return (self.positions(values) == np.arange(self.width)[:, None]).astype(float)


@dataclass(frozen=True)
class Scaler:
    scales: list[NumericScale | NominalScale]

    @property
    def width(self) -> int:
        return sum(scale.width for scale in self.scales)

    def features(self, columns: Columns) -> np.ndarray:
        """Shape (features, rows)."""
        pairs = zip(self.scales, columns, strict=True)
        return np.vstack([scale.features(column.values) for scale, column in pairs])

    def sparse_features(self, columns: Columns) -> Any:
        """The same as a sparse matrix, for attributes with hundreds of categories."""
        from scipy import sparse

        parts = []
        for scale, column in zip(self.scales, columns, strict=True):
            if isinstance(scale, NumericScale):
                parts.append(sparse.csr_array(scale.features(column.values)))
            else:
                rows = len(column.values)
                ones = (np.ones(rows), (scale.positions(column.values), np.arange(rows)))
                parts.append(sparse.csr_array(ones, shape=(scale.width + 1, rows))[:-1])
        return sparse.vstack(parts, format="csr")


@dataclass(frozen=True)
class Scaling:
    """The choice of scaling, before it is fitted."""

    rule: str = "standard"
    times: int = 1
    missing_as_category: bool = False

    def fit(self, sample: Sample) -> Scaler:
        return Scaler(
            [
                self._numeric(column, sample.weight)
                if column.categories is None
                else self._nominal(column, sample.weight)
                for column in sample.columns
            ]
        )

    def restore(self, fitted: dict[str, Any]) -> Scaler:
        return Scaler(
            [NominalScale(**s) if "seen" in s else NumericScale(**s) for s in fitted["scales"]]
        )

    def _nominal(self, column: Column, weight: np.ndarray) -> NominalScale:
        counts = np.bincount(column.values - MISSING, weight, minlength=2)
        if not self.missing_as_category:
            counts[0] = 0
        seen = (np.flatnonzero(counts) + MISSING).tolist()
        return NominalScale(seen, MISSING if counts[0] else int(counts.argmax()) + MISSING)

    def _numeric(self, column: Column, weight: np.ndarray) -> NumericScale:
        present = ~np.isnan(column.values)
        known = column.values[present]
        flags_missing = self.missing_as_category and not present.all()
        if len(known) == 0 or known.min() == known.max():
            # Nothing can be learned from a constant: x ** 0 - 1 is zero for every x.
            return NumericScale(0.0, 1.0, [0], [1.0], [1.0], flags_missing)
        unit = float(np.abs(known).max())
        mean = float((known / unit) @ weight[present] / weight[present].sum())
        expanded = _expand(np.where(present, column.values / unit, mean), powers(self.times))
        if self.rule == "minmax":
            centre, spread = expanded.min(axis=1), np.ptp(expanded, axis=1)
        else:
            centre = expanded @ weight / weight.sum()
            spread = np.sqrt((expanded - centre[:, None]) ** 2 @ weight / weight.sum())
        spread[spread < 1e-14] = 1
        return NumericScale(
            mean * unit, unit, powers(self.times), centre.tolist(), spread.tolist(), flags_missing
        )
