"""The preparation for linear models: impute, expand, scale and one-hot code."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from cawnb.features.feature import Feature
from cawnb.features.levels import Categories, seen_codes
from cawnb.features.numbers import MissingIndicator, Power
from cawnb.table.privacy import rounded
from cawnb.table.sample import MISSING, Column, Columns, Sample

# Each step of the expansion doubles the features: 6 gives 32 an attribute, up to the power 720.
MOST_TIMES = 6


def powers(times: int) -> list[int]:
    """Return the exponents of the expansion: `times` = 3 gives 1, 2, 3 and 6.

    For i = 2..times, it appends the i-th power of everything so far.
    """
    exponents = [1]
    for i in range(2, times + 1):
        exponents += [power * i for power in exponents]
    return exponents


def width_of(feature: Feature) -> int:
    """Return the feature's width in the design matrix.

    Categories are one-hot coded, except for the last level, which is for unseen categories.
    """
    return feature.size - 1 if isinstance(feature, Categories) else 1


def with_missing_as(mode: int, categories: Categories) -> Categories:
    """Return the categories with missing values mapped to the level of the code `mode`."""
    seen = categories.seen
    if MISSING in seen or not seen:
        return categories
    return replace(categories, seen=[*seen, MISSING], groups=[*range(len(seen)), seen.index(mode)])


@dataclass(frozen=True)
class Scaler:
    """The fitted features of a linear model, in the order of their attributes."""

    features: list[Feature]

    @property
    def width(self) -> int:
        return sum(map(width_of, self.features))

    def matrix(self, columns: Columns) -> np.ndarray:
        """Return the design matrix, in shape (width, rows)."""
        parts = []
        for feature in self.features:
            values = feature.of(columns[feature.attribute].values)
            if isinstance(feature, Categories):
                values = values == np.arange(width_of(feature))[:, None]
            parts.append(values)
        return np.vstack(parts, dtype=float)

    def sparse_matrix(self, columns: Columns) -> Any:
        """Return `matrix` as a sparse array, for attributes with hundreds of categories."""
        parts = []
        for feature in self.features:
            values = feature.of(columns[feature.attribute].values)
            if isinstance(feature, Categories):
                ones = (np.ones(len(values)), (values, np.arange(len(values))))
                parts.append(sparse.csr_array(ones, shape=(feature.size, len(values)))[:-1])
            else:
                parts.append(sparse.csr_array(values[None]))
        return sparse.vstack(parts, format="csr")


@dataclass(frozen=True)
class Scaling:
    """The settings for a `Scaler`, before it is fitted."""

    rule: str = "standard"
    times: int = 1
    missing_as_category: bool = False

    @property
    def missing_value_treatment(self) -> str:
        """How missing values are treated, in words for the methods text."""
        if self.missing_as_category:
            return "a missing number became the mean, with a flag, and a missing category its own"
        return "a missing number became the mean, and a missing category the commonest"

    def fit(self, sample: Sample) -> Scaler:
        features: list[Feature] = []
        for j, column in enumerate(sample.columns):
            if column.categories is not None:
                features.append(self._categories(j, column, sample))
                continue
            features += self._powers(j, column, sample.weight)
            if self.missing_as_category and column.is_absent.any():
                features.append(MissingIndicator(j))
        return Scaler(features)

    def _categories(self, j: int, column: Column, sample: Sample) -> Categories:
        categories = Categories(j, seen_codes(column, sample, self.missing_as_category))
        commonest = seen_codes(column, sample, with_missing=False, most=1)
        return with_missing_as(commonest[0], categories) if commonest else categories

    def _powers(self, j: int, column: Column, weight: np.ndarray) -> list[Power]:
        """Return the scaled powers of the numeric attribute `j`."""
        present = ~column.is_absent
        known = column.values[present]
        if len(known) == 0 or known.min() == known.max():
            # Nothing can be learned from a constant: x ** 0 - 1 is zero for every x.
            return [Power(j, power=0, centre=1.0)]
        largest = float(np.abs(known).max())
        proportions = weight[present] / weight[present].sum()
        mean = float((known / largest) @ proportions) * largest
        # The unit is saved with the model, and the largest value belongs to one individual. For
        # privacy it is the unit only where higher powers need it, and is then rounded.
        unit = float(np.abs(known / largest) @ proportions) * largest or largest
        if self.times > 1:
            unit = rounded(largest, largest / 10, 1)
        features = []
        for power in powers(self.times):
            raised = Power(j, power, mean, unit).of(column.values)
            if self.rule == "minmax":
                centre, spread = float(raised.min()), float(np.ptp(raised))
            else:
                centre = float(raised @ weight / weight.sum())
                spread = float(np.sqrt((raised - centre) ** 2 @ weight / weight.sum()))
            features.append(Power(j, power, mean, unit, centre, spread if spread >= 1e-14 else 1.0))
        return features
