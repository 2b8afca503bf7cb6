"""How the rows spread over one attribute's values, so that later rows can be compared."""

from dataclasses import dataclass

import numpy as np

from cawnb.features.levels import Bins, Categories, Levels
from cawnb.table.sample import MISSING, Column

BINS, MOST_CATEGORIES, FEWEST_ROWS = 10, 30, 10


@dataclass(frozen=True)
class Distribution:
    """`counts` go by a number's bins, or by the common `codes` and then all others. Gaps are last.

    Rows count once each, whatever their weight, as those of a later file do.
    """

    cuts: list[float] | None
    codes: list[int] | None
    counts: list[int]

    @classmethod
    def of(cls, column: Column) -> "Distribution":
        known, cuts, codes = column.values[~column.is_absent], None, None
        if column.categories is None:
            shares = np.arange(1, BINS) / BINS
            cuts = np.unique(
                np.quantile(known, shares, method="lower") if len(known) else []
            ).tolist()
        else:
            counts = np.bincount(known)
            common = np.argsort(-counts, stable=True)[:MOST_CATEGORIES]
            codes = sorted(common[counts[common] >= FEWEST_ROWS].tolist())
        return cls(cuts, codes, cls(cuts, codes, []).count(column).tolist())

    def count(self, column: Column) -> np.ndarray:
        if self.cuts is not None:
            feature: Levels = Bins(0, self.cuts)
            return np.bincount(feature.of(column.values), minlength=feature.size)
        feature = Categories(0, [*(self.codes or ()), MISSING])
        *common, gaps, others = np.bincount(feature.of(column.values), minlength=feature.size)
        return np.array([*common, others, gaps])
