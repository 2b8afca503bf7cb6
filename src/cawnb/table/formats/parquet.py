"""Read Parquet files."""

import struct
from collections.abc import Iterator
from operator import mul
from typing import Any

import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import parquet

from cawnb.errors import InputError
from cawnb.notes import advice
from cawnb.table.formats.header import renamed
from cawnb.table.formats.payload import DAMAGED, Payload
from cawnb.table.formats.table import BATCH_CELLS, Batch, RawTable, unnamed
from cawnb.table.options import FileOptions
from cawnb.table.schema import DAYS_IN
from cawnb.table.spelling import tidy


def _as_days(intervals: list[Any], ticks_a_second: float) -> pa.Array:
    """Convert intervals of months, days and ticks, or None, to days."""
    lengths = DAYS_IN["month"], 1, 1 / ticks_a_second / 86400
    return pa.array([each and sum(map(mul, each, lengths)) for each in intervals], pa.float64())


def plain_column(column: pa.Array) -> pa.Array:
    """Convert a column to integers, float64 or text.

    Integers and doubles are unchanged, and lengths of time become days. Other floats and fractional
    decimals become float64 by way of their text. The rest becomes text, as in a CSV.
    """
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        return column
    if pa.types.is_duration(column.type):
        ticks_a_day = 86400 * 1000 ** ["s", "ms", "us", "ns"].index(column.type.unit)
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), float(ticks_a_day))
    if pa.types.is_interval(column.type):
        return _as_days(column.to_pylist(), ticks_a_second=1e9)
    if pa.types.is_boolean(column.type):
        return pc.fill_null(pc.if_else(column, "True", "False"), "")
    try:
        text = column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        text = pa.array(
            [None if cell is None else str(cell) for cell in column.to_pylist()], pa.string()
        )
    # A whole decimal may have more digits than a float holds, so it goes as text.
    is_fraction = pa.types.is_decimal(column.type) and column.type.scale > 0
    is_number = pa.types.is_floating(column.type) or is_fraction
    return text.cast(pa.float64()) if is_number else pc.fill_null(text, "")


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _as_declared(column: pa.Array, metadata: dict[str, Any]) -> pa.Array:
    """Convert intervals to days, times of day to durations, and pandas periods to their starts.

    `metadata` is what pandas stored about the column, and whether it `is_interval`.
    """
    if metadata.get("is_interval"):
        parts = [cell and struct.unpack("<3I", cell) for cell in column.to_pylist()]
        return _as_days(parts, ticks_a_second=1000)
    if pa.types.is_time(column.type):
        return column.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    if not str(metadata.get("numpy_type")).startswith("period["):
        return column
    import pandas as pd

    ordinals = getattr(column, "storage", column)
    frequency = metadata["numpy_type"].removeprefix("period[").removesuffix("]")
    periods = pd.PeriodIndex.from_ordinals(ordinals.fill_null(0).to_numpy(), freq=frequency)
    is_missing = ordinals.is_null().to_numpy(zero_copy_only=False)
    return pa.array(periods.to_timestamp().to_numpy("M8[us]"), mask=is_missing)


def _categories_of(file: parquet.ParquetFile, name: str) -> list[str]:
    """Return the categories of a dictionary column, in their stored order."""
    first_row = next(file.iter_batches(1, columns=[name]), None)
    return [] if first_row is None else list(map(str, first_row[0].dictionary.to_pylist()))


def read_parquet(payload: Payload, options: FileOptions) -> RawTable:
    """Return the table of a Parquet file, which is read in batches on demand."""
    try:
        # As nanoseconds, Spark's 96-bit times would wrap round outside the years 1677 to 2262.
        source = payload.seekable(options.limits)
        file = parquet.ParquetFile(source, pre_buffer=False, coerce_int96_timestamp_unit="us")
        schema, metadata = file.schema_arrow, file.metadata
        sizes = [metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)]
        # pandas stores a row index that is not a plain range under this name.
        kept = [j for j, name in enumerate(schema.names) if not name.startswith("__index_level_")]
        pandas_columns = {
            c.get("field_name"): c for c in (schema.pandas_metadata or {}).get("columns", [])
        }
    except pa.ArrowNotImplementedError as error:
        raise InputError(
            f"Arrow cannot read a type of its columns: {error}. Cast it, and export again."
        ) from None
    except (pa.ArrowException, ValueError):
        raise InputError(DAMAGED) from None
    if not kept:
        raise InputError("it is empty. Export the table again.")
    options.limits.enforce_shape(metadata.num_rows, len(kept))
    options.limits.enforce("unpacked_bytes", sum(sizes))

    # Arrow gives an INTERVAL as its twelve bytes.
    intervals = {each.path for each in file.schema if each.converted_type == "INTERVAL"}
    column_metadata = [
        pandas_columns.get(schema[j].name, {}) | {"is_interval": schema[j].name in intervals}
        for j in kept
    ]

    def batches() -> Iterator[Batch]:
        try:
            for batch in file.iter_batches(max(BATCH_CELLS // len(kept), 1000), use_threads=False):
                batch.validate(full=True)
                columns = [batch.column(j) for j in kept]
                yield list(map(plain_column, map(_as_declared, columns, column_metadata)))
        except (pa.ArrowException, OSError):
            raise InputError(DAMAGED) from None

    names = renamed([tidy(schema[j].name) or unnamed(j) for j in kept], options, "the schema")
    declared = {i: "string" for i, j in enumerate(kept) if is_text(schema[j].type)}
    # Parquet keeps only text as a dictionary, so pandas marks other categoricals in metadata.
    declared |= {
        i: "nominal"
        for i, j in enumerate(kept)
        if pa.types.is_dictionary(schema[j].type)
        or column_metadata[i].get("pandas_type") == "categorical"
    }
    return RawTable(
        names,
        batches,
        lambda row: f"row {row + 1}",
        ["Read as Parquet."],
        declared=declared,
        notes=[
            advice("binary_column", column=name)
            for name, j in zip(names, kept, strict=True)
            if "binary" in str(schema[j].type) and schema[j].name not in intervals
        ],
        written=[schema[j].name for j in kept],
        ordered={
            i: _categories_of(file, schema[j].name)
            for i, j in enumerate(kept)
            if pa.types.is_dictionary(schema[j].type) and schema[j].type.ordered
        },
    )
