"""Evaluate many terms on a single row at once, to avoid NumPy's overhead for each call."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import fields
from math import isnan
from typing import Any

import numpy as np

from cawnb.features.feature import Feature
from cawnb.features.filling import Imputer, filled
from cawnb.features.levels import Bins, Categories
from cawnb.features.numbers import AsinhScaler, Power
from cawnb.model.additive import LookupTerm, ProductTerm, Term


def _vectorised(features: Sequence[Any]) -> Any:
    """Return one feature whose fields are arrays, which computes all of these features at once."""
    kind = type(features[0])
    return kind(
        **{f.name: np.array([getattr(each, f.name) for each in features]) for f in fields(kind)}
    )


def _scalar_function(feature: Feature) -> Callable[[float], float]:
    """Return a function that computes the feature for a single value."""
    if isinstance(feature, Bins):
        cuts = list(feature.cuts)
        missing_level = feature.size - 1
        return lambda value: missing_level if isnan(value) else bisect_left(cuts, value)
    if isinstance(feature, Categories):
        levels = dict(zip(feature.seen, feature.of(np.array(feature.seen)).tolist(), strict=True))
        return lambda code: levels.get(int(code), feature.size - 1)
    return lambda value: feature.of(np.array([value]))[0]


class _Features:
    """An evaluator of many features on one row.

    `index_of` gives each feature's position in the result. The constants 0 and 1 follow the
    features, at the positions `zero` and `one`, and serve as padding.
    """

    def __init__(self, features: list[Feature], filler: Imputer | None):
        self.index_of = {feature: k for k, feature in enumerate(features)}
        self.zero, self.one = len(features), len(features) + 1
        self._filler = filler
        imputed = filler.numbers if filler else []
        by_type = defaultdict(list)
        self._scalar = []
        for feature in features:
            if isinstance(feature, AsinhScaler | Power):
                by_type[type(feature)].append(feature)
            else:
                self._scalar.append(
                    (self.index_of[feature], feature.attribute, _scalar_function(feature))
                )
        self._vectorised_groups = [self._group(same_type) for same_type in by_type.values()]
        self._imputed = self._group(imputed) if imputed else None

    def _group(self, features: Sequence[Feature]) -> tuple[np.ndarray, Any]:
        return np.array([self.index_of[feature] for feature in features]), _vectorised(features)

    def of(self, values: list[float]) -> np.ndarray:
        """Return the value of each feature, and then 0 and 1."""
        computed = [0.0] * self.one + [1.0]
        row = np.array(values, float)
        for index, attribute, compute in self._scalar:
            computed[index] = compute(values[attribute])
        result = np.array(computed)
        for indices, vectorised in self._vectorised_groups:
            result[indices] = vectorised.of(row[vectorised.attribute])
        if self._filler and self._imputed and np.isnan(row[self._imputed[1].attribute]).any():
            indices, vectorised = self._imputed
            scaled = vectorised.with_missing(row[vectorised.attribute])[:, None]
            result[indices] = filled(scaled, self._filler.correlation)[:, 0]
        return result


def _padded(rows: list[list[int]], padding: int) -> np.ndarray:
    """Pad each term's list to the same length, and return an array of shape (axis, term)."""
    axis_count = max(map(len, rows), default=0)
    padded = [row + [padding] * (axis_count - len(row)) for row in rows]
    return np.array(padded, np.intp).reshape(len(rows), axis_count).T


class StackedTerms:
    """A model's terms, stacked so that a few array operations evaluate all of them on one row.

    Each entry pairs a term with the index of the sum that it belongs to, and there are `sums` sums.
    All the lookup tables are concatenated in one flat array.
    """

    def __init__(self, entries: list[tuple[int, Term]], filler: Imputer | None, sums: int):
        used = [feature for _, term in entries for feature in term.features]
        used += filler.numbers if filler else []
        self._features = _Features(list(dict.fromkeys(used)), filler)
        self._sums = sums
        tables = [(k, term) for k, term in entries if isinstance(term, LookupTerm)]
        products = [(k, term) for k, term in entries if isinstance(term, ProductTerm)]
        self._sum_of_term = np.array([k for k, _ in [*tables, *products]], np.intp)
        self._factors = self._feature_indices([term for _, term in products], self._features.one)
        self._coefficients = np.array([float(term.values) for _, term in products])
        self._stack([term for _, term in tables])

    def _feature_indices(self, terms: Sequence[Term], padding: int) -> np.ndarray:
        return _padded(
            [[self._features.index_of[f] for f in term.features] for term in terms], padding
        )

    def _stack(self, tables: list[LookupTerm]) -> None:
        """Concatenate the tables, and precompute where each level points in them.

        Each axis of a table has a segment of `_offsets`, which gives each level's offset into the
        flattened table. `_offset_starts`, with shape (axis, term), says where that segment begins.
        """
        self._axis_features = self._feature_indices(tables, self._features.zero)
        self._cells = np.concatenate([np.empty(0), *(term.values.ravel() for term in tables)])
        self._starts = np.cumsum([0, *(term.values.size for term in tables)])[:-1]
        offsets, length = [np.zeros(1, np.intp)], 1
        offset_starts: list[list[int]] = []
        for term in tables:
            offset_starts.append([])
            for axis, size in enumerate(term.shape):
                index = term.slots[axis] if term.slots else np.arange(size)
                offsets.append(index.astype(np.intp) * int(np.prod(term.shape[axis + 1 :])))
                offset_starts[-1].append(length)
                length += len(index)
        self._offsets = np.concatenate(offsets)
        self._offset_starts = _padded(offset_starts, 0)

    def of(self, values: list[float]) -> np.ndarray:
        """Return the sums for one row, given each attribute's number or category code."""
        computed = self._features.of(values)
        levels = computed[self._axis_features].astype(np.intp)
        cells = self._cells[self._starts + self._offsets[self._offset_starts + levels].sum(axis=0)]
        products = self._coefficients * computed[self._factors].prod(axis=0)
        return np.bincount(self._sum_of_term, np.concatenate([cells, products]), self._sums)
