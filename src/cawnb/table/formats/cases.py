"""Skip the rows of a sheet or text table that are not data: extra headers and totals."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from cawnb.notes import advice
from cawnb.table.columns.cells import cell_text
from cawnb.table.formats.header import MOST_COLUMNS_JUDGED, Judge, Record
from cawnb.table.formats.table import Batch, RawTable, unnamed
from cawnb.table.options import FileOptions
from cawnb.table.spelling import name_key, parse_number, tidy

FEWEST_ROWS, ROWS_JUDGED = 8, 200
MOST_AT_AN_END = 4
_TOTAL = re.compile(
    r"(?i)((grand|sub)[- ]?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|mean|average|avg"
    r"|median|count|overall|all|合计|总计|合計|平均):?"
)


def _rows(batch: Batch, rows: slice) -> list[list[str]]:
    """Return a slice of the batch as rows of text."""
    columns = (
        [c if isinstance(c, str) else cell_text(c) for c in a[rows].to_pylist()] for a in batch
    )
    return list(map(list, zip(*columns, strict=True)))


def _repeated_headers(batch: Batch, names: list[str]) -> Iterator[int]:
    """Yield the positions of the rows that repeat the column names."""
    named = [j for j, name in enumerate(names) if name != unnamed(j)]
    probes = [j for j in named if batch[j].type == pa.string() and not parse_number(names[j])]
    # Search one text column first, and compare whole rows only where it matches.
    for j in probes[-1:]:
        cells = pc.utf8_lower(pc.utf8_trim(batch[j], " \t'\"\ufeff"))
        for row in np.flatnonzero(pc.equal(cells, names[j].lower()).to_numpy(False)).tolist():
            (row_cells,) = _rows(batch, slice(row, row + 1))
            if all(name_key(row_cells[k]).strip('"') == name_key(names[k]) for k in named):
                yield row


def _second_headers(batch: Batch, options: FileOptions) -> Iterator[int]:
    """Yield the positions of leading rows that continue the header, such as a row of units."""
    rows = _rows(batch, slice(0, ROWS_JUDGED))
    below = [Record(0, cells) for cells in rows[MOST_AT_AN_END:]]
    judge = Judge(below, len(batch), options)
    for row, cells in enumerate(rows[:MOST_AT_AN_END] if len(below) >= FEWEST_ROWS else []):
        if not judge.is_second_header(cells):
            return
        yield row


def _value(cell: str) -> float:
    """Return the number in a cell, or NaN if it has none."""
    number = parse_number(tidy(cell))
    parsed = number and next(value for value in number[:2] if value is not None)
    return np.nan if parsed is None else parsed


def _is_total(cells: list[str], above: list[list[str]]) -> bool:
    """Return whether a row is a totals row.

    It is one if it has a label such as "Total" and is unlike the rows above, or if its numbers are
    their sums.
    """
    columns = list(zip(*above, strict=True))
    is_named = any(_TOTAL.fullmatch(tidy(c)) and c not in columns[j] for j, c in enumerate(cells))
    has_new_blank = any(not c.strip() and c not in columns[j] for j, c in enumerate(cells))
    matches_sum, is_unlike = [], has_new_blank
    for cell, column in zip(cells[:MOST_COLUMNS_JUDGED], columns, strict=False):
        value, values = _value(cell), np.array(list(map(_value, column)))
        if len(known := values[np.isfinite(values)]) > len(values) / 2 and cell.strip():
            is_unlike |= not known.min() <= value <= known.max() or cell not in column
            if np.isfinite(value):
                matches_sum.append(
                    value > known.max() and np.isclose(value, known.sum(), rtol=1e-3)
                )
    is_summed = sum(matches_sum) > len(matches_sum) / 2
    if len(above) < FEWEST_ROWS:
        # Any row is unlike so few others, so require both the label and the sums.
        return is_named and is_summed
    return bool((is_named and is_unlike) or (is_summed and sum(matches_sum) + has_new_blank > 1))


def _totals(batch: Batch) -> Iterator[int]:
    """Yield the positions of the totals rows at the end of the last batch."""
    count = len(batch[0])
    # Sums are only compared in a short table, which is where people add them without a label.
    rows = _rows(batch, slice(max(count - max(20_000 // len(batch), 30), 0), count))
    for back in range(min(MOST_AT_AN_END, len(rows) - 2), 0, -1):
        is_named = any(_TOTAL.fullmatch(tidy(cell)) for cell in rows[-back])
        may_be_sum = back == 1 and len(rows) == count
        if (is_named or may_be_sum) and _is_total(rows[-back], rows[:-back]):
            yield count - back


def without_non_data_rows(table: RawTable, options: FileOptions) -> RawTable:
    """Return the table without its extra headers and totals rows.

    Row numbers do not count the skipped rows. `notes` reports those once all batches are read.
    """
    skipped: dict[int, str] = {}
    notes = list(table.notes)

    def filtered(batches: Callable[[], Iterator[Batch]]) -> Iterator[Batch]:
        start = 0
        skipped.clear()
        filled = (batch for batch in batches() if len(batch[0]))
        for batch, following in pairwise(chain(filled, [[]])):
            to_skip = dict.fromkeys([] if following else _totals(batch), "totals")
            if table.has_names:
                to_skip |= dict.fromkeys([] if start else _second_headers(batch, options), "header")
                to_skip |= dict.fromkeys(_repeated_headers(batch, table.names), "header")
            skipped.update({start + row: to_skip[row] for row in sorted(to_skip)})
            start += len(batch[0])
            kept = pa.array(~np.isin(np.arange(len(batch[0])), list(to_skip))) if to_skip else None
            yield [column.filter(kept) for column in batch] if to_skip else batch
        for skipped_kind in dict.fromkeys(skipped.values()):
            first, *more = (row for row, kind in skipped.items() if kind == skipped_kind)
            note = advice(
                "skipped_rows", place=table.place(first), kind=skipped_kind, others=len(more)
            )
            if note not in notes:
                notes.append(note)

    def place(row: int) -> str:
        # For each skipped row, the number of kept rows above it.
        kept_above = [position - count for count, position in enumerate(skipped)]
        return table.place(row + bisect_right(kept_above, row))

    return replace(
        table,
        batches=lambda: filtered(table.batches),
        batches_at_once=lambda: filtered(table.batches_at_once or table.batches),
        place=place,
        notes=notes,
    )
