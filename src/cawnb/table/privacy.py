"""Keep individuals' values out of what a model stores and a report shows."""

from dataclasses import replace
from math import floor, log10

import numpy as np

from cawnb.table.sample import MISSING, UNSEEN, Column, Sample
from cawnb.table.schema import Attribute, Schema
from cawnb.table.spelling import tidy

# No word, rare category or end of a range is kept unless this many individuals have it.
FEWEST_INDIVIDUALS = 3
# A column with no more categories than this usually names kinds of case, and not individuals.
FEW_CATEGORIES = 20
OTHER = "(other)"


def _cases(sample: Sample) -> np.ndarray:
    """Return how many individuals each row stands for, where no entities are known."""
    return np.ones(len(sample)) if (sample.weight % 1).any() else sample.weight


def individuals(codes: np.ndarray, sample: Sample, size: int) -> np.ndarray:
    """Return how many individuals have each code from 0 to `size` − 1."""
    is_known = codes >= 0
    if sample.entity is None:
        return np.bincount(codes[is_known], _cases(sample)[is_known], size)
    pairs = np.unique(sample.entity[is_known].astype(np.int64) * size + codes[is_known])
    return np.bincount(pairs % max(size, 1), minlength=size)


def _inner_maximum(values: np.ndarray, cases: np.ndarray, entity: np.ndarray | None) -> float:
    """Return the largest value that FEWEST_INDIVIDUALS reach, or half of them all if fewer."""
    if entity is not None:
        highest = np.full(entity.max() + 1, -np.inf)
        np.maximum.at(highest, entity, values)
        values = highest[highest > -np.inf]
        cases = np.ones(len(values))
    top = np.argpartition(-values, min(FEWEST_INDIVIDUALS, len(values)) - 1)[:FEWEST_INDIVIDUALS]
    top = top[np.argsort(-values[top])]
    required = min(FEWEST_INDIVIDUALS, (cases.sum() + 1) // 2)
    return float(values[top[np.searchsorted(cases[top].cumsum(), required)]])


def rounded(value: float, precision: float, direction: int = 0) -> float:
    """Round to the power of ten at or below `precision`: to the nearest, or in a `direction`."""
    if not 1e-300 < precision < 1e300:
        return value
    digits = -floor(log10(precision))
    nearest = round(value, digits)
    if direction * (value - nearest) > 0:
        return round(nearest + direction * 10.0**-digits, digits)
    return nearest


def rounded_range(column: Column, sample: Sample) -> list[float] | None:
    """Return a numeric column's range without its most extreme individuals, rounded outwards."""
    is_known = ~column.is_absent
    if not is_known.any():
        return None
    values, cases = column.values[is_known], _cases(sample)[is_known]
    entity = None if sample.entity is None else sample.entity[is_known]
    low, high = (sign * _inner_maximum(sign * values, cases, entity) for sign in (-1, 1))
    precision = (high - low) / 10
    return [rounded(low, precision, -1) + 0.0, rounded(high, precision, 1) + 0.0]


def _pooled(
    column: Column, attribute: Attribute, sample: Sample, match_case: bool
) -> tuple[Column, Attribute]:
    """Return the column and attribute without the categories that few individuals have.

    The rows of those categories become UNSEEN.
    """
    counts = individuals(column.values, sample, len(attribute.keys))
    (kept,) = np.nonzero(counts >= FEWEST_INDIVIDUALS)
    # Indexed by the old code. The last entry is for MISSING, which is -1.
    new_codes = np.append(np.full(len(counts), UNSEEN), MISSING).astype(column.values.dtype)
    new_codes[kept] = np.arange(len(kept))
    code_of = attribute.matcher(match_case)
    attribute = replace(
        attribute,
        keys=[attribute.keys[code] for code in kept],
        spellings=[attribute.spellings[code] for code in kept],
        variants=[
            variant
            for variant in attribute.variants
            if new_codes[max(code_of(tidy(variant)), MISSING)] != UNSEEN
        ],
        is_pooled=len(kept) < len(counts) or len(counts) > FEW_CATEGORIES,
    )
    values = new_codes[column.values]
    categories = tuple(attribute.spellings)
    return replace(column, values=values, categories=categories, is_pooled=True), attribute


def pooled_subgroups(column: Column, sample: Sample) -> Column:
    """Pool the subgroups of few individuals as "(other)"."""
    *names, missing_name = column.categories or ("",)
    is_kept = individuals(column.values, sample, len(names) + 1)[:-1] >= FEWEST_INDIVIDUALS
    if is_kept.all():
        return column
    kept = [name for name, keeps in zip(names, is_kept, strict=True) if keeps and name != OTHER]
    code_by_name = {name: code for code, name in enumerate(kept)}
    new_codes = np.array(
        [*(code_by_name.get(name, len(kept)) for name in names), len(kept) + 1], np.int8
    )
    return Column(column.name, new_codes[column.values], (*kept, OTHER, missing_name))


def without_individuals(
    sample: Sample, schema: Schema, spared: int = FEW_CATEGORIES
) -> tuple[Sample, Schema]:
    """Pool rare categories in columns with over `spared` of them, and round the numbers' ranges.

    A training fold pools again on its own rows. That leaves out all that is pooled here and more,
    so a test fold's rows decide nothing about a category.
    """
    columns, attributes = [], []
    for column, attribute in zip(sample.columns, schema.attributes, strict=True):
        if attribute.kind == "nominal" and len(attribute.keys) > spared:
            column, attribute = _pooled(column, attribute, sample, schema.match_case)
        elif attribute.kind in ("numeric", "date"):
            attribute = replace(attribute, span=rounded_range(column, sample))
        columns.append(column)
        attributes.append(attribute)
    return replace(sample, columns=tuple(columns)), replace(schema, attributes=attributes)
