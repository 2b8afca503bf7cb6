"""The additive form that every savable model has: log-odds = intercept + Σ terms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cawnb.features.feature import Feature
from cawnb.features.filling import Imputer
from cawnb.features.sql import look_up, look_up_integer, number
from cawnb.model.calibration import PlattScaling
from cawnb.table.sample import Columns

# For each feature: its levels or numbers for some rows, and its column name in a SQL query.
Computed = Mapping[Feature, np.ndarray]
Named = Mapping[Feature, str]


@dataclass(frozen=True, eq=False)
class LookupTerm:
    """A term that looks up its value in a table, by the level of each of its features.

    `values` has one axis for each feature, after the λ axis if there is one. If many levels use the
    same entry, `slots` holds an array for each feature that maps a level to its index.
    """

    features: tuple[Feature, ...]
    values: np.ndarray
    slots: tuple[np.ndarray, ...] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the table, without the λ axis."""
        return self.values.shape[self.values.ndim - len(self.features) :]

    @property
    def has_grid(self) -> bool:
        return self.values.ndim > len(self.features)

    def of(self, computed: Computed) -> np.ndarray:
        """Return the term's value for each row, with shape (row,) or (λ, row)."""
        cell: Any = None
        for axis, (feature, size) in enumerate(zip(self.features, self.shape, strict=True)):
            index = computed[feature]
            if self.slots:
                index = self.slots[axis].take(index)
            cell = index if axis == 0 else np.multiply(cell, size, dtype=np.intp) + index
        flat = self.values.reshape(len(self.values), -1) if self.has_grid else self.values.ravel()
        return flat.take(cell, axis=-1)

    def sql(self, named: Named) -> str:
        indexes = [named[feature] for feature in self.features]
        if self.slots:
            indexes = list(map(look_up_integer, self.slots, indexes))
        return look_up(self.values, indexes)

    def mean_along(self, axis: int, proportions: np.ndarray) -> "LookupTerm":
        """Average out the feature on `axis`, weighting its levels by their `proportions`."""
        slots = self.slots
        if slots:
            proportions = np.bincount(slots[axis], proportions, self.shape[axis])
            slots = slots[:axis] + slots[axis + 1 :]
        mean = np.einsum(self.values, range(self.values.ndim), proportions, [axis])
        return LookupTerm(self.features[:axis] + self.features[axis + 1 :], mean, slots)

    def by_level(self) -> "LookupTerm":
        """Return an equivalent term that has an entry for every level, and so no slots."""
        if not self.slots:
            return self
        return replace(self, values=self.values[np.ix_(*self.slots)], slots=None)


@dataclass(frozen=True, eq=False)
class ProductTerm:
    """A term that multiplies its features together and by a coefficient.

    `values` is the coefficient, with shape () or (λ,). A feature that is listed twice is squared.
    """

    features: tuple[Feature, ...]
    values: np.ndarray

    @property
    def has_grid(self) -> bool:
        return self.values.ndim > 0

    def of(self, computed: Computed) -> np.ndarray:
        """Return the term's value for each row, with shape (row,) or (λ, row)."""
        product = computed[self.features[0]]
        for feature in self.features[1:]:
            product = product * computed[feature]
        return self.values[..., None] * product

    def sql(self, named: Named) -> str:
        return " * ".join([number(float(self.values)), *(named[f] for f in self.features)])


Term = LookupTerm | ProductTerm


ROWS_AT_ONCE = 30_000


class FeatureValues(dict[Feature, np.ndarray]):
    """A cache of feature values for some rows, each computed when a term first asks for it.

    `values` maps an attribute's index to its column. Missing values are imputed only if `values`
    holds every attribute that the imputer (`filler`) needs.
    """

    def __init__(self, values: Mapping[int, np.ndarray], filler: Imputer | None):
        self._values, self.rows = values, len(next(iter(values.values())))
        if filler and all(scaler.attribute in values for scaler in filler.numbers):
            self.update(zip(filler.numbers, filler.of(values), strict=True))

    def __missing__(self, feature: Feature) -> np.ndarray:
        self[feature] = feature.of(self._values[feature.attribute])
        return self[feature]


@dataclass(frozen=True)
class AdditiveModel:
    """A model whose log-odds are an intercept plus a sum of terms.

    A learner returns one model for a whole grid of λ. Then `intercept` has shape (λ,), and `at`
    selects one λ. A term without a λ axis is the same at every λ. For a single model, `intercept`
    has shape (). `filler` imputes missing numeric values.
    """

    intercept: np.ndarray
    terms: list[Term]
    filler: Imputer | None = None

    @property
    def features(self) -> list[Feature]:
        """The distinct features that the terms and the imputer use."""
        used = [feature for term in self.terms for feature in term.features]
        return list(dict.fromkeys([*used, *(self.filler.numbers if self.filler else ())]))

    def log_odds(self, columns: Columns) -> np.ndarray:
        """Return the log-odds, with shape (row,), or (λ, row) for a grid.

        The terms are added one by one, because the rounding of a matrix product would depend on the
        batch size.
        """
        row_count = len(columns[0].values)
        total = np.repeat(self.intercept[..., None], row_count, axis=-1)
        for start in range(0, row_count, ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            values = {j: column.values[rows] for j, column in enumerate(columns)}
            computed = FeatureValues(values, self.filler)
            batch_total = total[..., rows]
            # Terms that are the same at every λ are added up once.
            batch_total += sum(term.of(computed) for term in self.terms if not term.has_grid)
            for term in self.terms:
                if term.has_grid:
                    batch_total += term.of(computed)
        return total

    def steps(self, log_odds: np.ndarray, step: float) -> np.ndarray:
        """Return the log-odds above the intercept in whole steps, such as a card's points."""
        return np.round((log_odds - self.intercept) / step).astype(int)

    def at(self, index: int) -> "AdditiveModel":
        """Return the model at one index of its λ grid."""
        return self._without_grid(lambda values: values[index])

    def rescaled(self, slope: float, shift: float) -> "AdditiveModel":
        """Return the model whose log-odds are slope × this one's + shift."""
        terms = [replace(term, values=np.array(slope * term.values)) for term in self.terms]
        return AdditiveModel(np.array(slope * self.intercept + shift), terms, self.filler)

    def calibrated(self, calibration: PlattScaling) -> "AdditiveModel":
        """Return the model with a calibration folded into its intercept and terms."""
        model = self.rescaled(calibration.slope, calibration.intercept)
        # Rounding the boosted tables halves the model file.
        terms = [
            replace(term, values=term.values.round(7))
            if isinstance(term, LookupTerm) and term.slots
            else term
            for term in model.terms
        ]
        return replace(model, terms=terms)

    def mixed(self, weights: np.ndarray) -> "AdditiveModel":
        """Return the weighted sum of the models along the grid axis."""
        return self._without_grid(lambda values: np.tensordot(weights, values, 1))

    def _without_grid(self, choose: Callable[[np.ndarray], np.ndarray]) -> "AdditiveModel":
        """Return the model with `choose` applied to each array to remove its grid axis."""
        terms = [
            replace(term, values=np.array(choose(term.values))) if term.has_grid else term
            for term in self.terms
        ]
        return AdditiveModel(np.array(choose(self.intercept)), terms, self.filler)
