"""Open a table in any supported format. `open_table` is the only entry point."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from cawnb.errors import InputError
from cawnb.table.formats.arff import is_arff, read_arff
from cawnb.table.formats.cases import without_non_data_rows
from cawnb.table.formats.delimited import read_delimited
from cawnb.table.formats.folder import write_as_one
from cawnb.table.formats.json_lines import is_json_lines, read_json_lines
from cawnb.table.formats.keel import joined_folds, keel_test_files
from cawnb.table.formats.libsvm import is_libsvm, read_libsvm
from cawnb.table.formats.parquet import read_parquet
from cawnb.table.formats.payload import DAMAGE, DAMAGED, Payload, unwrap
from cawnb.table.formats.table import RawTable
from cawnb.table.formats.text import scan_text
from cawnb.table.options import FileOptions


def _read_binary(payload: Payload, options: FileOptions) -> RawTable:
    """Read a workbook, Parquet or statistical file, importing only the library it needs."""
    if payload.kind == "workbook":
        from cawnb.table.formats.workbook import read_workbook

        return without_non_data_rows(read_workbook(payload, options), options)
    if payload.kind == "parquet":
        return read_parquet(payload, options)
    from cawnb.table.formats.statistical import read_statistical

    return read_statistical(payload, options)


def _read_text(payload: Payload, options: FileOptions) -> RawTable:
    """Detect the format of a text file from its content, and read it."""
    text = scan_text(payload, options)
    if is_json_lines(text):
        table = read_json_lines(text, options)
    elif is_arff(text):
        table = read_arff(text, options)
    elif not options.separator and is_libsvm(text):
        table = read_libsvm(text, options)
    else:
        table = without_non_data_rows(read_delimited(text, options), options)
    table.notes += text.notes
    table.encoding = text.encoding
    return table


def _read_folder(path: Path, options: FileOptions) -> RawTable:
    """Read a folder of Parquet files as one table."""
    # The file is anonymous, so it is deleted when the table is garbage-collected.
    file = tempfile.TemporaryFile()  # noqa: SIM115
    partitions = write_as_one(path, file)
    table = _read_binary(Payload(lambda: file, "parquet", None, [], False), options)
    # Partition values come from folder names, so their type is inferred as in a CSV.
    table.declared = {j: k for j, k in table.declared.items() if table.written[j] not in partitions}
    return table


def _read_path(path: Path, options: FileOptions) -> RawTable:
    if path.is_dir():
        return _read_folder(path, options)
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}. Check the path.") from None
    try:
        if not options.member and (members := keel_test_files(path)):
            tests = {name: _read_path(path, replace(options, member=name)) for name in members}
            return joined_folds(tests)
        payload = unwrap(path, options.member, options.limits)
        table = (
            _read_text(payload, options)
            if payload.kind == "text"
            else _read_binary(payload, options)
        )
    except (*DAMAGE, NotImplementedError, UnicodeError):
        raise InputError(DAMAGED) from None
    table.steps[:0] = payload.steps
    return table


@contextmanager
def open_table(
    source: Path | RawTable, options: FileOptions, shown_as: str | None = None
) -> Iterator[RawTable]:
    """Yield the table of a file or folder, or the given table itself.

    Any `InputError` raised while it is open is prefixed with `shown_as`, or else with the source.
    """
    try:
        yield source if isinstance(source, RawTable) else _read_path(source, options)
    except InputError as error:
        raise InputError(f"{shown_as or source}: {error}") from None
