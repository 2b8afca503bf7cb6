"""Derive the hour, weekday and month from a date's local time, as written rather than in UTC."""

import numpy as np

from cawnb.table.columns.cells import Cells
from cawnb.table.columns.dates import read_dates
from cawnb.table.columns.kinds import TypedColumn, word_marks
from cawnb.table.options import FileOptions
from cawnb.table.sample import MISSING, Column
from cawnb.table.schema import CALENDAR, Attribute

# The weekday of 1 January 1970, where Monday is 0.
THURSDAY = 3
# Three cycles of each part. Over fewer days, its distribution only shows when rows were collected.
DAYS_TO_COMPARE = {"hour": 3, "weekday": 21, "month": 3 * 365}


def calendar_column(attribute: Attribute, days: np.ndarray) -> Column:
    """Return the hour, weekday or month of `days` (since 1970) as a categorical column."""
    milliseconds = np.round(np.nan_to_num(days) * 86_400_000).astype(np.int64)
    if attribute.kind == "hour":
        codes = milliseconds // 3_600_000 % 24
    elif attribute.kind == "weekday":
        codes = (milliseconds // 86_400_000 + THURSDAY) % 7
    else:
        codes = milliseconds.astype("M8[ms]").astype("M8[M]").astype(np.int64) % 12
    codes = np.where(np.isnan(days), MISSING, codes).astype(np.int8)
    return Column(attribute.name, codes, tuple(attribute.spellings), is_calendar=True)


def calendar_parts(cells: Cells, options: FileOptions) -> list[TypedColumn]:
    """Return those of a date column's hour, weekday and month that vary.

    An estimator drops no column, so it gets the weekday if none varies.
    """
    marks = word_marks(cells, options)
    parts = {}
    dates = read_dates(cells, marks)
    for kind, names in CALENDAR.items():
        attribute = Attribute(
            f"{cells.name}: {kind}",
            kind,
            sorted(marks),
            names,
            names,
            date_format=dates.format,
            source=cells.name,
        )
        parts[kind] = TypedColumn(calendar_column(attribute, dates.as_written), attribute)
    varying = [
        part
        for part in parts.values()
        if len(np.unique(part.column.values[~part.column.is_absent])) > 1
    ]
    if not varying and options.for_estimator:
        return [parts["weekday"]]
    return varying
