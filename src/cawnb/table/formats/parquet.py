"""Parquet files."""

from collections.abc import Iterator

import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import parquet

from cawnb.errors import InputError
from cawnb.table.formats.header import renamed
from cawnb.table.formats.payload import DAMAGED, Payload
from cawnb.table.formats.table import BATCH_CELLS, Batch, RawTable, unnamed
from cawnb.table.options import ReadingOptions
from cawnb.table.spelling import tidy


def plain_column(column: pa.Array) -> pa.Array:
    """Integers and doubles stay as they are; durations become days, and the rest a CSV's text."""
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        return column
    if pa.types.is_duration(column.type):
        ticks_a_day = 86400 * 1000 ** ["s", "ms", "us", "ns"].index(column.type.unit)
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), float(ticks_a_day))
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


def read_parquet(payload: Payload, options: ReadingOptions) -> RawTable:
    try:
        file = parquet.ParquetFile(payload.seekable(options.limits), pre_buffer=False)
        schema, facts = file.schema_arrow, file.metadata
        sizes = [facts.row_group(i).total_byte_size for i in range(facts.num_row_groups)]
        # pandas stores a row index that is not a plain range under this name.
        kept = [j for j, name in enumerate(schema.names) if not name.startswith("__index_level_")]
        noted = (schema.pandas_metadata or {}).get("columns", [])
    except (pa.ArrowException, ValueError):
        raise InputError(DAMAGED) from None
    if not kept:
        raise InputError("it is empty. Export the table again.")
    options.limits.enforce_shape(facts.num_rows, len(kept))
    options.limits.enforce("unpacked_bytes", sum(sizes))

    def batches() -> Iterator[Batch]:
        try:
            for batch in file.iter_batches(max(BATCH_CELLS // len(kept), 1000), use_threads=False):
                batch.validate(full=True)
                yield [plain_column(batch.column(j)) for j in kept]
        except (pa.ArrowException, OSError):
            raise InputError(DAMAGED) from None

    names = renamed([tidy(schema[j].name) or unnamed(j) for j in kept], options, "the schema")
    # Parquet keeps only text as a dictionary, so pandas notes its other categories beside it.
    categorical = {c.get("field_name") for c in noted if c.get("pandas_type") == "categorical"}
    declared = {
        i: "nominal"
        for i, j in enumerate(kept)
        if pa.types.is_dictionary(schema[j].type) or schema[j].name in categorical
    }
    return RawTable(
        names,
        batches,
        lambda row: f"row {row + 1}",
        ["Read as Parquet."],
        declared=declared,
        written=[schema[j].name for j in kept],
    )
