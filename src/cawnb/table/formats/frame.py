"""A DataFrame as a table of cells, with the types that it declares."""

from decimal import Decimal
from typing import Any

import narwhals
import numpy as np
import pandas as pd
import pyarrow as pa

from cawnb.errors import InputError, quoted
from cawnb.table.formats.table import RawTable

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def as_pandas(X: Any) -> Any:
    """A frame of polars or Arrow keeps its names and types. Anything else is left as it is."""
    if isinstance(X, pd.DataFrame):
        return X
    frame = narwhals.from_native(X, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    return frame.to_pandas() if isinstance(frame, narwhals.DataFrame) else X


def _text(value: Any) -> str:
    """1, 1.0 and '1' name one category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _words(series: pd.Series) -> pa.Array:
    codes, distinct = pd.factorize(series)
    texts = pa.array(list(map(_text, distinct)), pa.string())
    return texts.take(pa.array(codes, mask=codes < 0))


def _typed_cells(series: pd.Series) -> tuple[pa.Array, str]:
    """The cells, and what their type declares them to be."""
    kind = series.dtype.kind
    held = pd.api.types.infer_dtype(series, skipna=True) if series.dtype == object else ""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _words(series), "nominal"
    if kind == "b" or held == "boolean":
        return pa.array(series, pa.bool_(), from_pandas=True), "nominal"
    if kind == "M" or held in ("date", "datetime"):
        return pa.array(series, from_pandas=True), "date"
    if kind == "c":
        raise InputError(f"Complex data not supported, in column {quoted(series.name)}.")
    if kind in "iu":
        return pa.array(series, from_pandas=True), "numeric"
    if kind == "m":
        series = series / pd.Timedelta(days=1)
    if kind in "fm" or held in _NUMBERS or series.dtype.type is Decimal:
        return pa.array(series.to_numpy(float, na_value=np.nan)), "numeric"
    return _words(series), "string"


def frame_table(frame: pd.DataFrame) -> RawTable:
    """A row's place is its position, from 0. The index is not read."""
    typed = [_typed_cells(series) for _, series in frame.items()]
    arrays = [
        cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        for cells, _ in typed
    ]
    return RawTable(
        list(map(str, frame.columns)),
        lambda: iter([arrays]),
        "row {}".format,
        ["Read as a DataFrame."],
        has_names=any(isinstance(name, str) for name in frame.columns),
        is_frame=True,
        declared={j: declared for j, (_, declared) in enumerate(typed)},
    )
