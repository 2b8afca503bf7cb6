"""Convert a DataFrame to a table of cells, with the types that it declares."""

from collections.abc import Container
from decimal import Decimal
from numbers import Number
from typing import Any

import narwhals
import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_string_dtype

from cawnb.notes import advice
from cawnb.table.formats.parquet import plain_column
from cawnb.table.formats.table import RawTable, unnamed
from cawnb.table.spelling import tidy


def _as_series(column: narwhals.Series) -> pd.Series:
    """Convert a column to pandas without losing precision.

    By default, integers with missing values would become floats, which lose digits past 2⁵³.
    """
    if column.dtype in (narwhals.Int128, narwhals.UInt128):
        return pd.Series(column.to_list(), dtype=object)
    cells = column.to_arrow()
    if pa.types.is_integer(cells.type) and cells.null_count:
        return pd.Series(cells, dtype=pd.ArrowDtype(cells.type))
    if pa.types.is_interval(cells.type):
        cells = plain_column(cells)
    if pa.types.is_dictionary(cells.type):
        # Older versions of Arrow cannot convert unsigned codes to pandas.
        codes, categories = cells.indices.cast(pa.int64()), cells.dictionary
        if categories.type == pa.string_view():
            categories = categories.cast(pa.large_string())
        is_ordered = narwhals.is_ordered_categorical(column)
        cells = pa.DictionaryArray.from_arrays(codes, categories, ordered=is_ordered)
    return (cells.cast(pa.large_string()) if cells.type == pa.string_view() else cells).to_pandas()


def as_pandas(X: Any) -> Any:
    """Convert a polars or Arrow frame to pandas, keeping its column names and types.

    Anything else is returned unchanged.
    """
    if isinstance(X, pd.DataFrame):
        return X
    frame = narwhals.from_native(X, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        return X
    return pd.DataFrame({name: _as_series(frame[name]) for name in frame.columns}, copy=False)


def _text(value: Any) -> str:
    """Return a value as text, such that 1, 1.0 and '1' are the same category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _as_strings(series: pd.Series) -> pa.Array:
    """Return the cells as Arrow strings, with nulls for missing values."""
    if series.dtype.kind == "O" and not (series.dtype == "category" or is_string_dtype(series)):
        # Cells such as lists cannot be compared until they are text.
        series = series.astype(object).map(_text, na_action="ignore")
    codes, distinct = pd.factorize(series)
    texts = pa.array(list(map(_text, distinct)), pa.string())
    return texts.take(pa.array(codes, mask=codes < 0))


def _kind_of_objects(series: pd.Series) -> str:
    """Return the NumPy `dtype.kind` of an object column's values, or "t" for times of day."""
    inferred = infer_dtype(series, skipna=True)
    if inferred.startswith("mixed"):
        cells = series.dropna()
        return "f" if all(isinstance(c, Number) and not isinstance(c, bool) for c in cells) else "O"
    kinds = {
        "time": "t",
        "boolean": "b",
        "date": "M",
        "datetime": "M",
        "timedelta": "m",
        "integer": "i",
    }
    return kinds.get(inferred, "f" if inferred in ("floating", "decimal", "empty") else "O")


def _typed_cells(series: pd.Series) -> tuple[pa.Array, str]:
    """Return the cells and their declared type: "nominal", "numeric", "date" or "string"."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _as_strings(series), "nominal"
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    kind = _kind_of_objects(series) if series.dtype == object else series.dtype.kind
    if kind == "t":
        series, kind = pd.to_timedelta(series.map(str, na_action="ignore")), "m"
    if kind == "f" and series.dtype != object and series.dtype.itemsize == 4:
        # A plain cast to float64 would turn 0.3 into 0.30000001, unlike the same value in a file.
        return plain_column(pa.array(series.to_numpy(np.float32, na_value=np.nan))), "numeric"
    if kind == "m":
        series = series.infer_objects() / pd.Timedelta(days=1)
    if kind in "fm" or series.dtype.type is Decimal:
        return pa.array(series.to_numpy(float, na_value=np.nan)), "numeric"
    if kind not in "iubM":
        return _as_strings(series), "string"
    declared = {"b": "nominal", "M": "date"}.get(kind, "numeric")
    try:
        return pa.array(series, from_pandas=True), declared
    except (pa.ArrowException, OverflowError):
        # Such as dates mixed with times, or whole numbers past 64 bits.
        return _as_strings(series), declared


def frame_table(frame: pd.DataFrame, as_text: Container[int] = ()) -> RawTable:
    """Return the table of a DataFrame, ignoring its index.

    Messages locate a row by its position, from 0. The columns at the positions `as_text` will be
    categorical, so their cells become text as Python prints them.
    """
    arrays, declared = [], {}
    for j, (_, series) in enumerate(frame.items()):
        if isinstance(series.dtype, pd.SparseDtype):
            series = series.sparse.to_dense()
        if isinstance(series.dtype, np.dtype) and not series.dtype.isnative:
            series = series.astype(series.dtype.newbyteorder())
        if series.dtype == pd.ArrowDtype(pa.string_view()):
            series = pd.Series(pa.array(series).cast(pa.large_string()).to_pandas())
        cells, declared[j] = _typed_cells(series)
        if j in as_text and not pa.types.is_string(cells.type):
            cells = _as_strings(series)
        arrays.append(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
    return RawTable(
        list(map(str, frame.columns)),
        lambda: iter([arrays]),
        "row {}".format,
        ["Read as a DataFrame."],
        has_names=any(isinstance(name, str) for name in frame.columns),
        declared=declared,
        notes=[
            advice("binary_column", column=str(name))
            for name, series in frame.items()
            if series.dtype.kind in "OS" and infer_dtype(series[:1000].tolist()) == "bytes"
        ],
        is_frame=True,
        written=list(map(str, frame.columns)),
        dtypes=dict(enumerate(map(str, frame.dtypes))),
        ordered={
            j: list(map(_text, kind.categories))
            for j, kind in enumerate(frame.dtypes)
            if isinstance(kind, pd.CategoricalDtype) and kind.ordered
        },
    )


def tidy_column_names(table: RawTable) -> list[str]:
    """Return the column names, tidied and with blanks filled in, as a file's header would be."""
    return [tidy(name) or unnamed(j) for j, name in enumerate(table.names)]
