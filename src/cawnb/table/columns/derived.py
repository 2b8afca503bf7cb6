"""The attributes that the keys `calendar` and `text` derive from a column."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from cawnb.table.columns.cells import Cells
from cawnb.table.columns.dates import read_dates
from cawnb.table.columns.kinds import TypedColumn, word_marks
from cawnb.table.options import FileOptions
from cawnb.table.privacy import FEWEST_INDIVIDUALS
from cawnb.table.sample import MISSING, Column
from cawnb.table.schema import CALENDAR, Attribute
from cawnb.table.words import as_read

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


# If repeated values cover more than this proportion of the rows, the column is categorical too.
REPEATING_PROPORTION = 0.3


def raw_column(cells: Cells, marks: Set[str], name: str) -> Column:
    """Return a column whose categories are the distinct texts, normalised and sorted."""
    texts = [as_read(text) for text in cells.words.texts]
    distinct = sorted(set(texts) - marks)
    code_by_text = {text: code for code, text in enumerate(distinct)}
    codes = np.array([code_by_text.get(text, MISSING) for text in texts], np.int32)
    return Column(name, codes[cells.words.codes], tuple(distinct), is_of_text=True)


def text_parts(cells: Cells, options: FileOptions) -> list[TypedColumn]:
    """Return a text column's attributes: a word score and, if values repeat, the whole value."""
    marks = word_marks(cells, options)
    raw = raw_column(cells, marks, cells.name)
    parts = [TypedColumn(raw, Attribute(cells.name, "text", sorted(marks), unit="word score"))]
    row_counts = np.bincount(raw.values[~raw.is_absent])
    if row_counts[row_counts >= FEWEST_INDIVIDUALS].sum() > REPEATING_PROPORTION * row_counts.sum():
        whole = Attribute(f"{cells.name}: as a whole", "wording", sorted(marks), source=cells.name)
        parts.append(TypedColumn(replace(raw, name=whole.name), whole))
    return parts
