"""Read an archive of KEEL's folds as one table."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from cawnb.errors import InputError
from cawnb.table.formats.table import Batch, RawTable

FOLD_COLUMN = "KEEL fold"
_TEST_FILE = re.compile(r"(?:.*/)?[^./][^/]*-(\d+)-(\d+)tst\.dat")


def keel_test_files(path: Path) -> list[str]:
    """Return the names of each fold's test file, in order, if the path is such an archive."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        matches = filter(None, map(_TEST_FILE.fullmatch, archive.namelist()))
        files = sorted(matches, key=lambda match: int(match[2]))
    if files and [int(file[2]) for file in files] != list(range(1, int(files[0][1]) + 1)):
        raise InputError(
            f"it should hold one test file for each of {files[0][1]} folds, and has {len(files)}. "
            "Download it again, or name one table in `member`."
        )
    return [file[0] for file in files]


def joined_folds(tables: dict[str, RawTable]) -> RawTable:
    """Join the test files, given by name, and add a column of their folds.

    It goes before the last column, so that the class stays at position -1.
    """
    first = next(iter(tables.values()))
    if any(table.names != first.names for table in tables.values()):
        raise InputError("its folds have different attributes. Download it again.")
    last = len(first.names) - 1

    def batches() -> Iterator[Batch]:
        for fold, table in enumerate(tables.values(), 1):
            for *inputs, output in table.batches():
                yield [*inputs, pa.repeat(str(fold), len(output)), output]

    def place(row: int) -> str:
        for name, table in tables.items():
            rows = sum(len(batch[0]) for batch in table.batches())
            if row < rows:
                return f"{name}, {table.place(row)}"
            row -= rows
        raise IndexError(row)

    declared = {j + (j == last): kind for j, kind in first.declared.items()}
    return replace(
        first,
        names=[*first.names[:last], FOLD_COLUMN, first.names[last]],
        batches=batches,
        batches_at_once=None,
        place=place,
        steps=[f"Read the {len(tables)} test files of KEEL's folds as one table."],
        declared=declared | {last: "unused"},
        fold_column=FOLD_COLUMN,
    )
