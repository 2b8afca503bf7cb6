"""Give a classifier the attributes as a DataFrame, with categories and missing values intact."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.features.cuts import between, tally
from cawnb.features.levels import Bins, Categories, Levels, seen_codes
from cawnb.table.sample import Column, Columns, Sample

# Trees work in single precision, which a far outlier would overflow.
LARGEST_NUMBER = 1e30


def _restored(series: Any, dtype: str) -> Any:
    """Return the column in the type that the user's frame had, if its values allow that."""
    if series.dtype != "category":
        is_whole = (series % 1 == 0).all() or (dtype[:1].isupper() and not (series % 1).any())
        if dtype.lower().startswith(("int", "uint")) and is_whole:
            return series.astype(dtype)
        return series.astype(dtype) if dtype.lower().startswith("float") else series
    if dtype in ("object", "str", "string"):
        return series.astype(object).astype(dtype)
    if dtype in ("bool", "boolean"):
        truth = series.astype(object).map({"True": True, "False": False})
        return truth.astype("boolean" if truth.isna().any() else dtype)
    return series


@dataclass(frozen=True)
class Framer:
    """A fitted conversion from columns to a DataFrame.

    Each attribute's entry in `features` gives its bins or its categories, or is None to keep a
    number as it is. `empty` lists the attributes that had no value at all. `dtypes` are the pandas
    types to restore.
    """

    features: list[Levels | None]
    empty: list[int]
    dtypes: list[str | None] | None = None

    def frame(self, columns: Columns) -> Any:
        import pandas as pd

        typed: dict[str, Any] = {}
        for column, feature in zip(columns, self.features, strict=True):
            if feature is None:
                typed[column.name] = np.clip(column.values, -LARGEST_NUMBER, LARGEST_NUMBER)
                continue
            levels = feature.of(column.values)
            is_missing = levels == feature.size - 1
            if isinstance(feature, Bins):
                typed[column.name] = np.where(is_missing, np.nan, levels)
            else:
                names = [(column.categories or ())[code] for code in feature.seen]
                typed[column.name] = pd.Categorical.from_codes(
                    np.where(is_missing, -1, levels), names
                )
        frame = pd.DataFrame(typed)
        for name, dtype in zip(typed, self.dtypes or [], strict=False):
            frame[name] = _restored(frame[name], dtype or "")
        return frame


@dataclass(frozen=True)
class Framing:
    """The settings for a `Framer`, before it is fitted.

    With `most_categories`, only that many of the commonest categories are kept. A number with more
    than `most_values` distinct values is cut at its quantiles, with both classes weighing the same.
    """

    most_categories: int | None = None
    most_values: int | None = None

    @property
    def missing_value_treatment(self) -> str:
        """How missing values are treated, in words for the methods text."""
        return "missing values were left for the classifier to handle"

    def fit(self, sample: Sample) -> Framer:
        features = [self._feature(j, column, sample) for j, column in enumerate(sample.columns)]
        empty = [j for j, column in enumerate(sample.columns) if column.is_absent.all()]
        return Framer(features, empty)

    def _feature(self, j: int, column: Column, sample: Sample) -> Levels | None:
        """Return the categories or bins of attribute `j`, or None to keep it as a number."""
        if column.categories is not None:
            seen = seen_codes(column, sample, False, self.most_categories)
            return Categories(j, seen)
        if self.most_values is None:
            return None
        distinct, counts, _ = tally(column.values[None], sample.label, sample.weight)
        if len(distinct) <= self.most_values:
            return None
        mass = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)).sum(axis=0)
        middles = (mass.cumsum() - mass / 2) / mass.sum()
        value_bin = np.floor(middles * self.most_values)
        cuts = between(distinct, np.flatnonzero(np.diff(value_bin)))
        return Bins(j, cuts.tolist())
