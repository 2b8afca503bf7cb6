"""Hand a classifier the attributes as a DataFrame, with categories and gaps intact."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.features.cuts import between, tally
from cawnb.table.sample import MISSING, UNSEEN, Column, Columns, Sample

# Trees work in single precision, which a far outlier would overflow.
LARGEST_NUMBER = 1e30


@dataclass(frozen=True)
class Framer:
    """The codes that training met in each nominal attribute. Any other becomes a gap.

    `empty` lists the attributes that had no value at all. A number with `cuts` becomes its bin.
    """

    seen: list[list[int] | None]
    empty: list[int]
    cuts: list[list[float] | None]

    def frame(self, columns: Columns) -> Any:
        import pandas as pd

        typed: dict[str, Any] = {}
        for column, seen, cuts in zip(columns, self.seen, self.cuts, strict=True):
            if cuts is not None:
                bins = np.searchsorted(cuts, column.values)
                typed[column.name] = np.where(column.is_absent, np.nan, bins)
            elif seen is None or column.categories is None:
                typed[column.name] = np.clip(column.values, -LARGEST_NUMBER, LARGEST_NUMBER)
            else:
                # The two special codes are negative, and so count from the end.
                position = np.full(len(column.categories) - UNSEEN, MISSING)
                position[seen] = np.arange(len(seen))
                names = [column.categories[code] for code in seen]
                typed[column.name] = pd.Categorical.from_codes(position[column.values], names)
        return pd.DataFrame(typed)


@dataclass(frozen=True)
class Framing:
    """With `most_categories`, only the commonest are kept.

    A number with over `most_values` is cut at its quantiles, with both classes weighing the same.
    """

    most_categories: int | None = None
    most_values: int | None = None

    def fit(self, sample: Sample) -> Framer:
        return Framer(
            [
                None if column.categories is None else self._seen(column.values, sample.weight)
                for column in sample.columns
            ],
            [j for j, column in enumerate(sample.columns) if column.is_absent.all()],
            [self._cuts(column, sample) for column in sample.columns],
        )

    def restore(self, fitted: dict[str, Any]) -> Framer:
        return Framer(**fitted)

    def _cuts(self, column: Column, sample: Sample) -> list[float] | None:
        if self.most_values is None or column.categories is not None:
            return None
        distinct, counts = tally(column.values, sample.label, sample.weight)
        if len(distinct) <= self.most_values:
            return None
        mass = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)).sum(axis=0)
        middles = (mass.cumsum() - mass / 2) / mass.sum()
        return between(distinct, np.flatnonzero(np.diff(middles * self.most_values // 1))).tolist()

    def _seen(self, codes: np.ndarray, weight: np.ndarray) -> list[int]:
        counts = np.bincount(codes[codes >= 0], weight[codes >= 0])
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return sorted(commonest[: self.most_categories].tolist())
