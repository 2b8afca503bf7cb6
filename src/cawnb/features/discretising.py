"""Turn every attribute into a small set of numbered values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.features.cuts import mdl_cuts, quantile_cuts, tally, uniform_cuts
from cawnb.table.sample import MISSING, Column, Columns, Sample, code_type

# Up to this many, comparing with each cut is quicker than a binary search.
FEW_CUTS = 8


@dataclass(frozen=True)
class Discretiser:
    """Cut points for each numeric attribute, and None for each nominal one."""

    cuts: list[list[float] | None]

    def levels(self, columns: Columns) -> list[int]:
        return [
            len(column.categories or ()) if cuts is None else len(cuts) + 1
            for column, cuts in zip(columns, self.cuts, strict=True)
        ]

    def codes(self, columns: Columns) -> list[np.ndarray]:
        """Each row's bin or category. A value equal to a cut falls in the lower bin."""
        return [coded(column.values, cuts) for column, cuts in zip(columns, self.cuts, strict=True)]


def coded(values: np.ndarray, cuts: list[float] | None) -> np.ndarray:
    if cuts is None:
        return values
    codes = np.zeros(len(values), code_type(len(cuts) + 1))
    if len(cuts) > FEW_CUTS:
        codes[:] = np.searchsorted(cuts, values)
    else:
        for cut in cuts:
            codes += values > cut
    codes[np.isnan(values)] = MISSING
    return codes


@dataclass(frozen=True)
class Discretising:
    """The choice of rule, before it is fitted."""

    rule: str = "mdl"
    bins: int | None = None

    def fit(self, sample: Sample) -> Discretiser:
        return Discretiser([self._cuts(column, sample) for column in sample.columns])

    def restore(self, fitted: dict[str, Any]) -> Discretiser:
        return Discretiser(**fitted)

    def _cuts(self, column: Column, sample: Sample) -> list[float] | None:
        if column.categories is not None:
            return None
        distinct, counts = tally(column.values, sample.label, sample.weight)
        if len(distinct) < 2:
            return []
        if self.rule == "mdl":
            return mdl_cuts(distinct, counts).tolist()
        assert self.bins is not None
        if self.rule == "quantile":
            return quantile_cuts(distinct, counts[0] + counts[1], self.bins).tolist()
        return uniform_cuts(distinct, self.bins).tolist()
