"""Read spreadsheets with calamine."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from pathlib import PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from cawnb.errors import InputError, counted, listing, quoted, suggestion
from cawnb.notes import Note, advice
from cawnb.table.formats.header import MOST_TITLE_ROWS, Record, find_layout
from cawnb.table.formats.payload import BLOCK_BYTES, Payload
from cawnb.table.formats.table import Batch, RawTable
from cawnb.table.options import FileOptions, Limits
from cawnb.table.spelling import name_key

# A formula whose result is empty text is marked t="str", and is not matched.
_WITHOUT_A_VALUE = re.compile(
    rb'<c r="([A-Z]{1,3})([0-9]+)"(?![^>]*t="str")[^>]*>'
    rb"\s*<f\b[^<]*(?:</f>)?\s*(?:<v ?/>|<v></v>)?\s*</c>"
)
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
REMEDY = "Open the workbook in a spreadsheet program and save it, which stores their values."


def column_number(letters: bytes) -> int:
    """Return the number of a spreadsheet column from its letters: A is 1, and AA is 27."""
    return sum(26**i * (letter - 64) for i, letter in enumerate(reversed(letters)))


def _content(archive: zipfile.ZipFile, sheet: str) -> bytes:
    """Return the XML of the named sheet."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    relation_ids = [entry.get(_RELATION) for entry in sheets if entry.get("name") == sheet]
    targets = (
        str(relation.get("Target")) for relation in relations if relation.get("Id") in relation_ids
    )
    return b"".join(archive.read(str(PurePosixPath("/xl", t)).lstrip("/")) for t in targets)


def uncalculated(file: IO[bytes], sheet: str, first_row: int) -> Counter[int]:
    """Count the formulas without a stored value, by column position from 0.

    Rows above `first_row` are ignored. Calamine reads such cells as empty.
    """
    if not zipfile.is_zipfile(file):
        return Counter()
    with zipfile.ZipFile(file) as archive:
        content = _content(archive, sheet) if "xl/workbook.xml" in archive.namelist() else b""
    cells = _WITHOUT_A_VALUE.findall(content) if b"<f" in content else []
    return Counter(column_number(letters) - 1 for letters, row in cells if int(row) >= first_row)


_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})([0-9]{1,9})"[^>]*(?<!/)>')


def _text(value: Any) -> str:
    """Return a cell's value as text."""
    if isinstance(value, float):
        shown = repr(value).removesuffix(".0")
        # A stored 1.234 is a number, and must not look like a typed thousands separator.
        return shown + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", shown) else shown
    return str(value)


def _check_extent(file: IO[bytes], limits: Limits) -> None:
    """Raise if a sheet exceeds the limits, or is huge but nearly empty.

    Calamine allocates the whole rectangle, so one stray cell far away could exhaust memory.
    """
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            last_row, last_column, filled_cells = 0, b"", 0
            with archive.open(name) as sheet:
                while block := sheet.read(BLOCK_BYTES) + sheet.readline(256):
                    addresses = _FILLED_CELL.findall(block)
                    filled_cells += len(addresses)
                    last_row = max([last_row, *(int(row) for _, row in addresses)])
                    last_column = max(
                        {last_column, *(c for c, _ in addresses)}, key=lambda c: (len(c), c)
                    )
            columns = column_number(last_column)
            limits.enforce_shape(last_row - MOST_TITLE_ROWS, columns)
            if last_row * columns > max(20_000_000, 10 * filled_cells):
                raise InputError(
                    f"a sheet reaches column {last_column.decode()} and row {last_row:,}, but is "
                    "nearly empty. Delete the stray cells far from the table."
                )


def _load_sheets(file: IO[bytes], member: str | None) -> dict[str, CalamineSheet]:
    """Return the worksheet that `member` names, or else all visible worksheets, by name."""
    workbook = CalamineWorkbook.from_filelike(file)
    sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    names = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
    if member:
        names = [s.name for s in sheets if name_key(s.name) == name_key(member)]
        if not names:
            hint = suggestion(member, workbook.sheet_names)
            raise InputError(f"`member`: there is no sheet {quoted(member)}. {hint}")
    return {name: workbook.get_sheet_by_name(name) for name in names}


def _fill_merged(rows: dict[int, list[Any]], sheet: CalamineSheet) -> None:
    """Copy each merged value into all the cells of its range, in place.

    A value that is alone in its row is a heading, and is not copied. The keys of `rows` are row
    numbers from 1.
    """
    last = max(rows)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        first = rows.get(top + 1, [])
        if left < len(first) and sum(cell != "" for cell in first) > 1:
            for number in range(top + 1, min(bottom + 1, last) + 1):
                span = rows.get(number, [])[left : right + 1]
                rows.get(number, [])[left : right + 1] = [first[left]] * len(span)


def _days(cells: list[Any]) -> list[Any]:
    """Convert a column's durations to days.

    In a column of durations, one shorter than a day may be stored as a time of day.
    """
    if not any(isinstance(cell, timedelta) for cell in cells):
        return cells
    spans = (
        datetime.combine(date.min, c) - datetime.min if isinstance(c, time) else c for c in cells
    )
    return [span / timedelta(days=1) if isinstance(span, timedelta) else span for span in spans]


def _choose_sheet(sheets: dict[str, list[list[Any]]], options: FileOptions) -> str:
    """Return the name of the sheet to read, or raise if the choice is ambiguous.

    It is the only sheet, or else the only one with an expected column name, or else the only one
    large enough to be a table.
    """
    if not sheets:
        raise InputError("it is empty. Export the table again.")
    wanted = {name_key(str(name)) for name in (options.target, *options.known_names)}
    matching = [
        name
        for name, grid in sheets.items()
        if any(name_key(_text(cell)) in wanted for row in grid[:MOST_TITLE_ROWS] for cell in row)
    ]
    tables = [name for name, grid in sheets.items() if len(grid) > 4 and len(grid[0]) > 1]
    for candidates in (list(sheets), matching if isinstance(options.target, str) else [], tables):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(f"it has the sheets {listing(map(quoted, sheets))}. Name one in `member`.")


def _column(cells: list[Any]) -> pa.Array:
    """Return the cells as floats if all are numbers or empty, and otherwise as text."""
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64())
    return pa.array([_text(cell) for cell in cells], pa.string())


def _formula_notes(counts: dict[str, int], rows: int, options: FileOptions) -> Iterator[Note]:
    """Yield a note for each needed column that has formulas without stored values.

    Raise if at most one row of such a column holds anything else.
    """
    dropped = {name_key(str(name)) for name in options.drop}
    needed = {name_key(str(name)) for name in (*options.known_names, options.target)}
    for name, count in counts.items():
        if name_key(name) in dropped or (options.like and name_key(name) not in needed):
            continue
        if count >= rows - 1:
            raise InputError(
                f"column {quoted(name)} has {counted(count, 'formula')} without a stored value. "
                f"{REMEDY}"
            )
        yield advice("formulas_without_values", column=name, formulas=count, remedy=REMEDY)


def _records(rows: list[tuple[int, list[Any]]]) -> list[Record]:
    return [Record(number, list(map(_text, cells))) for number, cells in rows]


def read_workbook(payload: Payload, options: FileOptions) -> RawTable:
    """Choose a sheet of the workbook, find its header, and return its table."""
    with payload.seekable(options.limits) as file:
        if zipfile.is_zipfile(file):
            _check_extent(file, options.limits)
        file.seek(0)
        try:
            loaded = _load_sheets(file, payload.member)
        except CalamineError as error:
            raise InputError(
                f"the workbook cannot be opened ({error}). Save it again as xlsx."
            ) from None
    grids = (
        (name, worksheet.to_python(skip_empty_area=False)) for name, worksheet in loaded.items()
    )
    sheets = {name: grid for name, grid in grids if grid}
    sheet = _choose_sheet(sheets, options)
    rows = [(n, row) for n, row in enumerate(sheets[sheet], 1) if any(str(c).strip() for c in row)]
    head = _records(rows[: 300 + (options.header or 0)])
    layout = find_layout(head, options, unit="row")
    rows = [(number, row) for number, row in rows if number >= layout.first_line]
    skipped = set(range(len(rows[0][1]))) - set(layout.kept)
    if beside := [(n, row) for n, row in rows if any(str(row[j]).strip() for j in skipped)]:
        layout = find_layout([*head, *_records(beside)], options, unit="row")
    _fill_merged(dict(rows), loaded[sheet])

    def batches() -> Iterator[Batch]:
        columns = ([row[j] for _, row in rows] for j in layout.kept)
        yield [_column(_days(cells)) for cells in columns]

    def place(row: int) -> str:
        return f"sheet {quoted(sheet)}, row {rows[row][0]}"

    with payload.seekable(options.limits) as file:
        empty = uncalculated(file, sheet, layout.first_line)
    counts = {name: empty[j] for name, j in zip(layout.names, layout.kept, strict=True) if empty[j]}
    notes = list(_formula_notes(counts, len(rows), options))
    steps = [f"Read the sheet {quoted(sheet)}.", *layout.steps]
    return RawTable(
        layout.names,
        batches,
        place,
        steps,
        layout.has_names,
        notes=notes,
        written=layout.written,
    )
