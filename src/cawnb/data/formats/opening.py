"""The one way into every format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cawnb.data.formats.arff import is_arff, read_arff
from cawnb.data.formats.delimited import read_delimited
from cawnb.data.formats.payload import DAMAGE, DAMAGED, unwrap
from cawnb.data.formats.table import Table
from cawnb.data.formats.text import scan_text
from cawnb.data.options import ReadingOptions
from cawnb.errors import InputError


def _table(path: Path, options: ReadingOptions) -> Table:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}. Check the path.") from None
    try:
        payload = unwrap(path, options.member, options.limits)
        if payload.kind == "workbook":
            from cawnb.data.formats.workbook import read_workbook

            table = read_workbook(payload, options)
        elif payload.kind == "parquet":
            from cawnb.data.formats.parquet import read_parquet

            table = read_parquet(payload, options)
        else:
            text = scan_text(payload, options)
            table = read_arff(text, options) if is_arff(text) else read_delimited(text, options)
            table.warnings += text.warnings
    except (*DAMAGE, NotImplementedError, UnicodeError):
        raise InputError(DAMAGED) from None
    table.notes[:0] = payload.notes
    return table


@contextmanager
def open_table(path: Path, options: ReadingOptions, shown_as: str | None = None) -> Iterator[Table]:
    """Any mistake found while the table is open gets the file's name put before it."""
    try:
        yield _table(path, options)
    except InputError as error:
        raise InputError(f"{shown_as or path}: {error}") from None
