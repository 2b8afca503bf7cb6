"""Infer the types of a table's columns, from a file or a frame, and record them as a schema."""

import re
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pyarrow as pa

from cawnb.errors import InputError, Problems, listing
from cawnb.notes import advice
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.derived import calendar_parts, text_parts
from cawnb.table.columns.kinds import (
    CHOICE_LIST_REASON,
    Typed,
    as_time,
    lists_choices,
    numbers_if_numeric,
    type_dates,
    type_numbers,
    type_words,
)
from cawnb.table.columns.numerals import Numbers, settle_numbers
from cawnb.table.formats.table import RawTable
from cawnb.table.options import FileOptions
from cawnb.table.schema import Schema


def _derived(cells: Cells, wanted: str | None, options: FileOptions) -> Typed:
    """Derive the attributes of a column that is listed in `text` or `calendar`.

    A `calendar` column that is also in `numeric` is kept as a number of days too.
    """
    if wanted == "text":
        parts = text_parts(cells, options)
        return Typed(
            "its words" + (", and its repeated values" if parts[1:] else ""), derived=parts
        )
    parts = calendar_parts(cells, options)
    reason = f"its {listing(part.attribute.kind for part in parts)}"
    if wanted == "numeric":
        days = type_dates(cells, options)
        return replace(
            days, reason=f"{days.reason}, and {reason}" if parts else days.reason, derived=parts
        )
    reason = reason if parts else "dates that differ in no hour, weekday or month"
    return Typed(reason, days=as_time(cells, options), derived=parts)


def _is_stray(cells: Cells) -> bool:
    """Return whether a column has no name, ours or that of pandas, and hardly a cell."""
    if not re.fullmatch(r"(column|Unnamed:) \d+", cells.name):
        return False
    return bool(cells.words.counts @ list(map(bool, cells.words.texts)) <= len(cells) / 20)


def learn_schema(
    table: RawTable,
    columns: dict[int, Cells],
    wanted: dict[int, str],
    file_rows: int,
    options: FileOptions,
    calendar: Container[int] = (),
) -> tuple[dict[int, Typed], Schema]:
    """Infer each column's type, and return the results with a schema that has no target yet.

    `columns`, `wanted`, `calendar` and the results are keyed by position in the table. `wanted`
    holds the types that the user chose. `columns` is emptied as it is read.
    """
    typed = {}
    # Columns whose commas or points cannot be read until the others have been seen.
    deferred = {}
    proven_marks = set()
    problems = Problems()

    def type_or_fall_back(j: int, cells: Cells, typing: Callable[[], Typed]) -> None:
        try:
            typed[j] = typing()
        except InputError as problem:
            if not (options.for_estimator and cells.is_text):
                raise
            # An estimator has no setting such as `decimal` to resolve this, so use categories.
            note = advice("ambiguous_text", column=cells.name, problem=str(problem))
            typed[j] = replace(type_words(cells, "nominal", options), note=note)

    def type_numeric(j: int, cells: Cells, numbers: Numbers, decimal: str | None) -> None:
        def typing() -> Typed:
            values = settle_numbers(cells, numbers, decimal, table.separator)
            return type_numbers(cells, numbers, values, j in wanted, file_rows, options)

        type_or_fall_back(j, cells, typing)

    def examine(j: int) -> None:
        cells = columns.pop(j)
        if j in calendar or wanted.get(j) == "text":
            typed[j] = _derived(cells, wanted.get(j), options)
            return
        if table.has_names and j not in wanted and not options.for_estimator and _is_stray(cells):
            typed[j] = Typed("unnamed, and nearly empty", remedy="give it a name to use it")
            return
        numbers = numbers_if_numeric(cells, wanted.get(j), options)
        if not isinstance(numbers, Numbers):
            type_or_fall_back(j, cells, lambda: type_words(cells, wanted.get(j), options, numbers))
        elif numbers.ambiguous_cell or (
            wanted.get(j) in (None, "keep")
            and lists_choices(cells, numbers, has_decimal_points=True)
        ):
            deferred[j] = cells, numbers
        else:
            proven_marks.add(numbers.proven_mark)
            type_numeric(j, cells, numbers, None)

    # Arrow and NumPy release the GIL, so threads pay off on long columns.
    with ThreadPoolExecutor(pa.cpu_count() if file_rows > 50_000 else 1) as pool:
        list(pool.map(partial(problems.attempt, examine), list(columns)))
    proven_marks.discard(None)
    # In a file with decimal points, a cell such as 1,2 is a list of choices.
    for j, (cells, numbers) in list(deferred.items()):
        if not numbers.ambiguous_cell and proven_marks == {"."} and options.decimal != ",":
            typed[j] = type_words(cells, None, options, CHOICE_LIST_REASON)
            del deferred[j]
    # A cell such as 1,234 follows the decimal mark that the other columns prove.
    proven_marks.update(
        numbers.proven_mark for _, numbers in deferred.values() if numbers.proven_mark
    )
    decimal = options.decimal or (proven_marks.pop() if len(proven_marks) == 1 else None)
    for j, (cells, numbers) in sorted(deferred.items()):
        problems.attempt(type_numeric, j, cells, numbers, decimal)
    problems.raise_any()
    typed = dict(sorted(typed.items()))
    attributes = [
        replace(part.attribute, written=table.written_name(j))
        for j, outcome in typed.items()
        for part in outcome.parts
    ]
    return typed, Schema(
        attributes=attributes,
        columns=table.names,
        target=None,
        separator=table.separator,
        decimal=decimal,
        match_case=options.match_case,
        encoding=table.encoding or options.encoding,
        missing=options.missing,
        not_missing=options.not_missing,
        column_missing=options.column_missing,
    )
