"""Read JSON Lines, which has one object on each line, with Arrow."""

import re

import pyarrow as pa
from pyarrow import json

from cawnb.errors import InputError, quoted
from cawnb.table.formats.header import renamed
from cawnb.table.formats.parquet import is_text, plain_column
from cawnb.table.formats.table import RawTable, unnamed
from cawnb.table.formats.text import Text
from cawnb.table.options import FileOptions
from cawnb.table.spelling import tidy

# No line may be longer than a block.
BLOCK_BYTES = 1 << 24
_COMMENT_OR_FENCE = re.compile(r"(?m)^[ \t]*(#|//|```).*")


def is_json_lines(text: Text) -> bool:
    with text.open() as file:
        head = _COMMENT_OR_FENCE.sub("", file.read(1 << 14))
    return re.match(r'\s*\{\s*"[^"]*"\s*:', head) is not None


def _parsed(content: bytes) -> pa.Table:
    """Parse the content, keeping timestamps as text because Arrow would convert them to UTC."""
    reading = json.ReadOptions(use_threads=False, block_size=BLOCK_BYTES)
    table = json.read_json(pa.BufferReader(content), reading)
    fields = [f.with_type(pa.string()) if pa.types.is_temporal(f.type) else f for f in table.schema]
    if fields == list(table.schema):
        return table
    parsing = json.ParseOptions(explicit_schema=pa.schema(fields))
    return json.read_json(pa.BufferReader(content), reading, parsing)


def read_json_lines(text: Text, options: FileOptions) -> RawTable:
    with text.open() as file:
        content = _COMMENT_OR_FENCE.sub("", file.read())
    try:
        table = _parsed(content.encode())
    except pa.ArrowException as error:
        raise InputError(
            f"it cannot be read as JSON Lines, counting rows from 0 ({error}). Each line needs one "
            "object, and each key one type of value, or null."
        ) from None
    options.limits.enforce_shape(*table.shape)
    for field in table.schema:
        if pa.types.is_nested(field.type):
            row = table[field.name].is_valid().index(True).as_py()
            raise InputError(
                f"row {row + 1}, column {quoted(field.name)}: the value is a list or an object. "
                "Give each of its parts a key of its own, or remove it."
            )
    names = [tidy(name) or unnamed(j) for j, name in enumerate(table.column_names)]
    return RawTable(
        renamed(names, options, "its keys"),
        lambda: (list(map(plain_column, batch.columns)) for batch in table.to_batches()),
        lambda row: f"row {row + 1}",
        ["Read as JSON Lines."],
        declared={j: "string" for j, kind in enumerate(table.schema.types) if is_text(kind)},
        written=table.column_names,
    )
