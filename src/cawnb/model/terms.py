"""The two kinds of term: a table over levels, and a coefficient on a product of numbers.

A learner fits a whole grid of λ at once, so `values` may have one more axis in front, for λ.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cawnb.features.feature import Feature
from cawnb.features.sql import look_up, look_up_whole, number

# Each feature's levels or numbers for some rows, or its column's name in a query.
Computed = Mapping[Feature, np.ndarray]
Named = Mapping[Feature, str]


@dataclass(frozen=True, eq=False)
class LookupTerm:
    """`values` has an axis for each feature, which its level indexes.

    Where many levels share an entry, `slots` lead from each feature's level to its index.
    """

    features: tuple[Feature, ...]
    values: np.ndarray
    slots: tuple[np.ndarray, ...] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one λ's table."""
        return self.values.shape[self.values.ndim - len(self.features) :]

    @property
    def has_grid(self) -> bool:
        return self.values.ndim > len(self.features)

    def of(self, computed: Computed) -> np.ndarray:
        cell: Any = None
        for way, (feature, size) in enumerate(zip(self.features, self.shape, strict=True)):
            index = computed[feature]
            if self.slots:
                index = self.slots[way].take(index)
            cell = index if way == 0 else np.multiply(cell, size, dtype=np.intp) + index
        flat = self.values.reshape(len(self.values), -1) if self.has_grid else self.values.ravel()
        return flat.take(cell, axis=-1)

    def sql(self, named: Named) -> str:
        indexes = [named[feature] for feature in self.features]
        if self.slots:
            indexes = list(map(look_up_whole, self.slots, indexes))
        return look_up(self.values, indexes)

    def mean_along(self, way: int, shares: np.ndarray) -> "LookupTerm":
        """Without that feature, whose levels hold these `shares` of the rows."""
        slots = self.slots
        if slots:
            shares = np.bincount(slots[way], shares, self.shape[way])
            slots = slots[:way] + slots[way + 1 :]
        mean = np.einsum(self.values, range(self.values.ndim), shares, [way])
        return LookupTerm(self.features[:way] + self.features[way + 1 :], mean, slots)

    def by_level(self) -> "LookupTerm":
        """The same, with an entry for every level and so no slots."""
        return (
            replace(self, values=self.values[np.ix_(*self.slots)], slots=None)
            if self.slots
            else self
        )


@dataclass(frozen=True, eq=False)
class ProductTerm:
    """`values` is the coefficient. A feature that is listed twice is squared."""

    features: tuple[Feature, ...]
    values: np.ndarray

    @property
    def has_grid(self) -> bool:
        return self.values.ndim > 0

    def of(self, computed: Computed) -> np.ndarray:
        product = computed[self.features[0]]
        for feature in self.features[1:]:
            product = product * computed[feature]
        return self.values[..., None] * product

    def sql(self, named: Named) -> str:
        return " * ".join([number(float(self.values)), *(named[f] for f in self.features)])


Term = LookupTerm | ProductTerm
