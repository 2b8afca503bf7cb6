"""Dates as a number of days since 1970."""

import re
from collections.abc import Set
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from cawnb.errors import quoted
from cawnb.table.columns.cells import Cells
from cawnb.table.spelling import category_key, is_date

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _refuse_short_years_first(cells: Cells, texts: list[str]) -> None:
    """Such as 24/01/31: the last numbers run through a month, and the first hardly vary."""
    short = [m for t in texts if (m := re.match(r"(\d\d)([-/.])\d\d?\2(\d\d)(?!\d)", t))]
    firsts, lasts = ({int(match[place]) for match in short} for place in (1, 3))
    if len(lasts) > max(2 * len(firsts), 9) and min(firsts) > 12 and 28 <= max(lasts) <= 31:
        text = short[0].string
        problem = f"in {quoted(text)}, the year could come first. Write the dates as 2024-01-31."
        raise cells.mistake(cells.words.first_row(text), problem)


def day_order(cells: Cells, marks: Set[str], usual: bool | None = None) -> bool | None:
    """Whether the day comes first, or None if no date depends on it. Doubt follows `usual`."""
    if cells.is_temporal:
        return None
    texts = [text for text in cells.words.texts if category_key(text) not in marks]
    _refuse_short_years_first(cells, texts)
    pairs = [(m, t) for t in texts if (m := re.match(r"(\d\d?)([-/.]) ?(\d\d?)\2", t))]
    day_first = any(int(match[1]) > 12 for match, _ in pairs)
    month_first = any(int(match[3]) > 12 for match, _ in pairs)
    if not pairs or day_first != month_first:
        return day_first if pairs else None
    if not month_first and usual is not None:
        return usual
    if not month_first and all(match[2] == "." for match, _ in pairs):
        return True
    raise cells.mistake(
        cells.words.first_row(pairs[0][1]),
        f"in {quoted(pairs[0][1])}, the day or the month could come first. "
        "Write the dates as 2024-01-31.",
    )


def read_days(
    cells: Cells, marks: Set[str], day_first: bool | None, as_written: bool = False
) -> np.ndarray:
    """In UTC, or `as_written`, whatever the zone."""
    if cells.is_temporal:
        is_zoned = as_written and getattr(cells.array.type, "tz", None)
        array = pc.local_timestamp(cells.array) if is_zoned else cells.array
        # Microseconds reach the year 9999, which nanoseconds do not.
        moments = array.cast(pa.timestamp("us", "UTC"), safe=False)
        return moments.cast(pa.int64()).to_numpy() / 86_400e6
    from dateutil import parser

    texts = [text for text in cells.words.texts if category_key(text) not in marks]
    days = {}
    for text in texts:
        plain = re.sub(r"(\d+)年(\d+)月(\d+)日", r"\1-\2-\3", text)
        try:
            if not is_date(text):
                raise ValueError
            moment = parser.parse(
                plain,
                # A month without a day is its first.
                default=datetime(2000, 1, 1),
                dayfirst=bool(day_first) and not re.match(r"\d{4}", plain),
            )
            since = moment.replace(tzinfo=UTC if as_written else moment.tzinfo or UTC) - _EPOCH
            days[text] = since // timedelta(microseconds=1) / 86_400e6
        except (ValueError, OverflowError):
            problem = f"{quoted(text)} is not a date. Correct it, or list it in `missing`."
            raise cells.mistake(cells.words.first_row(text), problem) from None
    return np.array([days.get(text, np.nan) for text in cells.words.texts])[cells.words.codes]
