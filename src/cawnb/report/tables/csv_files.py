"""Write result tables and predictions as CSV that a spreadsheet cannot mistake for formulas."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from cawnb.model.predicting import Choices, Output

_FORMULA = re.compile(r"\s*(?![-+]?[\d.]*$)[-=+@]")


class TidyTable(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]


def cell(value: Any) -> str:
    """Format a value for a CSV cell.

    An undefined value is empty. Text that a spreadsheet would run as a formula gets a leading
    apostrophe.
    """
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.12g}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and _FORMULA.match(value):
        return "'" + value
    return "" if value is None else str(value)


def write_csv(path: Path, table: TidyTable) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(cell, table.header))
        writer.writerows(map(cell, row) for row in table.rows)


_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def _field(text: str) -> str:
    """Return text as a CSV field, guarded against formulas and quoted if necessary."""
    text = cell(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _texts(column: np.ndarray | Choices) -> pa.Array:
    """Return a column as an Arrow array of CSV fields."""
    if isinstance(column, Choices):
        return pa.array(map(_field, column.words), pa.string()).take(column.codes)
    return pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")


def write_predicted(file: IO[bytes], batches: Iterable[Output]) -> None:
    """Write batches of predictions as CSV, under one header.

    Arrow formats the numbers, at full precision, since Python's `csv` is many times slower.
    """
    for number, batch in enumerate(batches):
        lines = pc.binary_join_element_wise(*map(_texts, batch.values()), ",").to_pylist()
        header = [",".join(map(_field, batch))] if number == 0 else []
        file.write("\n".join([*header, *lines, ""]).encode())
