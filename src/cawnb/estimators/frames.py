"""Typed columns from a DataFrame or an array that is already in memory."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cawnb.data.recipe import RULES, Attribute, Recipe, span_of
from cawnb.data.sample import MISSING, UNSEEN, Column, Columns, code_type
from cawnb.data.spelling import (
    MISSING_AMONG_NUMBERS,
    MISSING_MARKS,
    category_key,
    parse_number,
    tidy,
)
from cawnb.errors import InputError, quoted, suggestion


def category_text(value: Any) -> str:
    """1, 1.0 and '1' name one category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _is_nominal(series: pd.Series) -> bool:
    if isinstance(series.dtype, pd.ArrowDtype) and series.dtype.type is Decimal:
        return False
    if series.dtype == object:
        kind = pd.api.types.infer_dtype(series, skipna=True)
        if kind.startswith("mixed") and not any(isinstance(v, str | bool) for v in series):
            return False
        return kind not in ("integer", "floating", "decimal", "date", "datetime", "empty")
    return series.dtype.kind not in "iufcmM" or isinstance(series.dtype, pd.CategoricalDtype)


def _holds_dates(series: pd.Series) -> bool:
    if series.dtype == object:
        return pd.api.types.infer_dtype(series).startswith("date")
    return series.dtype.kind == "M"


def _numeric(name: str, series: pd.Series) -> Column:
    if series.dtype.kind == "c":
        raise InputError(f"Complex data not supported, in column {quoted(name)}.")
    if _holds_dates(series):
        # Microseconds reach the year 9999, which nanoseconds do not.
        moments = pa.array(series, from_pandas=True).cast(pa.timestamp("us", "UTC"), safe=False)
        series = moments.cast(pa.int64()).to_pandas() / 86_400e6
    if series.dtype.kind == "m":
        series = series / pd.Timedelta(days=1)
    try:
        values = series.to_numpy(dtype=float, na_value=np.nan)
    except ValueError as error:
        raise InputError(f"Column {quoted(name)} held numbers in training: {error}.") from None
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax())
        raise InputError(f"Column {quoted(name)}, row {row}, holds infinity. Use a number or NaN.")
    return Column(name, np.ascontiguousarray(values))


def _nominal(
    name: str,
    series: pd.Series,
    categories: tuple[str, ...] | None = None,
    match: Callable[[str], int] = lambda text: UNSEEN,
) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, distinct = series.array.codes, series.dtype.categories
        used = np.flatnonzero(np.bincount(codes + np.int32(1), minlength=len(distinct) + 1)[1:])
    else:
        codes, distinct = pd.factorize(series)
        used = np.arange(len(distinct))
    texts = [category_text(value) for value in distinct]
    if categories is None:
        categories = tuple(sorted({texts[code] for code in used}))
    position = {text: code for code, text in enumerate(categories)}
    lookup = [position[text] if text in position else match(tidy(text)) for text in texts] + [
        MISSING
    ]
    return Column(
        name, np.array(lookup, code_type(len(categories))).take(codes, mode="wrap"), categories
    )


def positions(key: str, given: Any, names: list[str]) -> set[int]:
    """Of the columns that a parameter gives by name, by place or as a mask."""
    if isinstance(given, str) and given == "all":
        return set(range(len(names)))
    wanted: Any = [] if given is None else [given] if np.isscalar(given) else list(given)
    if wanted and all(isinstance(item, bool | np.bool_) for item in wanted):
        wanted = np.flatnonzero(wanted).tolist()
    found = set()
    for item in wanted:
        if isinstance(item, Real) and item in range(-len(names), len(names)):
            found.add(int(float(item)) % len(names))
        elif str(item) in names:
            found.add(names.index(str(item)))
        else:
            raise InputError(f"{key}: no column {quoted(item)}. {suggestion(item, names)}")
    return found


def type_columns(frame: pd.DataFrame, nominal: str | Sequence[str | int] | None) -> Columns:
    """Text, category and boolean columns are nominal, as are those that `nominal` names."""
    names = [str(name) for name in frame.columns]
    forced = positions("nominal", nominal, names)
    return tuple(
        _nominal(names[j], series)
        if j in forced or _is_nominal(series)
        else _numeric(names[j], series)
        for j, (_, series) in enumerate(frame.items())
    )


def recipe_of(frame: pd.DataFrame, columns: Columns, has_names: bool) -> Recipe:
    """How to read a later frame, or a file, as this frame was read."""

    def keys(column: Column, match_case: bool) -> list[str]:
        return [category_key(tidy(text), match_case) for text in column.categories or ()]

    match_case = any(len(set(keys(c, False))) < len(c.categories or ()) for c in columns)
    marks, attributes = sorted(MISSING_MARKS | MISSING_AMONG_NUMBERS), []
    for column, (_, series) in zip(columns, frame.items(), strict=True):
        is_numeric = column.categories is None
        kind = "nominal" if not is_numeric else "date" if _holds_dates(series) else "numeric"
        spellings = list(column.categories or ())
        span = span_of(column.values) if is_numeric else None
        attributes.append(
            Attribute(column.name, kind, marks, keys(column, match_case), spellings, span=span)
        )
    names = [column.name for column in columns if has_names]
    return Recipe(attributes, names, None, match_case=match_case, rules=RULES)


def _as_dates(name: str, series: pd.Series) -> pd.Series:
    try:
        if series.dtype.kind in "fm" and series.notna().any():
            raise ValueError
        return (
            series
            if _holds_dates(series) or series.isna().all()
            else pd.to_datetime(series.astype("string"), format="ISO8601", utc=True)
        )
    except ValueError:
        raise InputError(f"Column {quoted(name)} held dates in training. Convert it.") from None


def _other_kind(like: Attribute, usual: str, found: str) -> InputError:
    return InputError(
        f"Column {quoted(like.name)} held {usual} in training, and now holds {found}. "
        "Convert it, or check the order of the columns."
    )


def retype_columns(frame: pd.DataFrame, recipe: Recipe) -> Columns:
    """Read each column as training did. A category without an exact match is read as in a file."""
    columns = []
    for like, (_, series) in zip(recipe.attributes, frame.items(), strict=True):
        if like.kind == "numeric" and like.span and _holds_dates(series) and series.notna().any():
            raise _other_kind(like, "numbers", "dates")
        if like.is_numeric:
            values = _as_dates(like.name, series) if like.kind == "date" else series
            columns.append(_numeric(like.name, values))
        else:
            match = like.matcher(recipe.match_case)
            columns.append(_nominal(like.name, series, tuple(like.spellings), match))
            codes, has_digits = columns[-1].values, any(map(parse_number, like.keys))
            if codes.max() < 0 and UNSEEN in codes and not (_is_nominal(series) or has_digits):
                raise _other_kind(like, "words", "dates" if _holds_dates(series) else "numbers")
    return tuple(columns)
