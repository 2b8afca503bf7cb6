"""Read the columns of a study's design: weights, counts, costs, groups, folds and times."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from cawnb.errors import quoted
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.dates import read_dates
from cawnb.table.columns.kinds import (
    categories_of,
    number_marks,
    numbers_if_numeric,
    word_marks,
)
from cawnb.table.columns.numerals import Numbers, read_numbers, settle_numbers
from cawnb.table.options import FileOptions, ReadingOptions
from cawnb.table.privacy import OTHER
from cawnb.table.sample import MISSING, Column
from cawnb.table.schema import DateFormat
from cawnb.table.spelling import parse_number


def _numbers(cells: Cells, separator: str | None, options: FileOptions) -> np.ndarray:
    """Return the cells as floats, with NaN for missing values, text and infinity.

    The caller reports bad cells, since the remedies offered for an attribute do not apply here.
    """
    numbers = read_numbers(cells, number_marks(cells, options))
    finite = {mark: np.where(np.isinf(v), np.nan, v) for mark, v in numbers.readings.items()}
    return settle_numbers(
        cells, replace(numbers, readings=finite, words=[]), options.decimal, separator
    )


def read_weights(cells: Cells, separator: str | None, options: FileOptions) -> np.ndarray:
    """Return each row's weight, and refuse one that is missing or negative."""
    weight = _numbers(cells, separator, options)
    if not (weight >= 0).all():
        problem = "a `weight` must be a number, and not negative. Correct it, or remove the row."
        raise cells.mistake(int(np.argmin(weight >= 0)), problem)
    return weight


def read_follow_up(
    cells: Cells, separator: str | None, options: FileOptions
) -> tuple[np.ndarray, str]:
    """Return each row's time to its event or last contact, and the unit in the cells, if any."""
    if cells.is_temporal:
        raise cells.mistake(0, "`follow_up` needs a length of time. Subtract the date of entry.")
    times = _numbers(cells, separator, options)
    if not (times >= 0).all():
        problem = "`follow_up` needs a length of time from 0. Correct it, or remove the row."
        raise cells.mistake(int(np.argmin(times >= 0)), problem)
    return times, read_numbers(cells, number_marks(cells, options)).unit


def is_off_scale(weight: np.ndarray) -> bool:
    """Return whether the mean weight is far from 1.

    A weight counts as that many rows, so the scale changes how closely models fit the data.
    """
    return not 1 / 3 <= weight.mean() <= 3


def with_mean_of_one(weight: np.ndarray) -> np.ndarray:
    scaled = weight / weight.mean()
    # So that equal weights come out as exactly 1.
    return np.where(np.isclose(scaled, 1, rtol=1e-12, atol=0), 1, scaled)


def read_possible_key(cells: Cells, options: FileOptions) -> Column:
    """Read a column that is not an attribute, but may identify entities. Refuse no cell."""
    numbers = numbers_if_numeric(cells, None, options)
    if isinstance(numbers, Numbers):
        values = next(iter(numbers.readings.values()))
        return Column(cells.name, np.where(np.isinf(values), np.nan, values))
    categories = categories_of(cells, options)
    return Column(cells.name, categories.codes, tuple(categories.spellings))


def read_counts(cells: Cells, separator: str | None, options: FileOptions) -> np.ndarray:
    """Return the number of cases that each row stands for."""
    counts = _numbers(cells, separator, options)
    is_count = (counts >= 0) & (counts == counts.round())
    if not is_count.all():
        problem = "`counts` needs a whole number from 0. Correct it, or use `weight` for fractions."
        raise cells.mistake(int(np.argmin(is_count)), problem)
    options.limits.enforce("rows", counts.sum(), "counted case by case, it")
    return counts.astype(np.int64)


def read_amounts(
    cells: Cells, label: np.ndarray, separator: str | None, options: FileOptions
) -> np.ndarray:
    """Return the cost of a false negative on each row. Negative rows may lack one."""
    amount = _numbers(cells, separator, options)
    is_valid = (amount >= 0) | ~label
    if not is_valid.all():
        problem = "a positive row needs its cost, as a number that is not negative. Fill it in."
        raise cells.mistake(int(np.argmin(is_valid)), problem)
    return amount


def read_memberships(cells: Cells, key: str, options: FileOptions) -> tuple[np.ndarray, list[str]]:
    """Return each row's group or fold as a code from 0, and the names in the order of the codes.

    `key` is "group" or "fold". Folds that are named by numbers are put in numeric order.
    """
    categories = categories_of(cells, options)
    if (categories.codes == MISSING).any():
        problem = f"every row needs its `{key}`. Fill this one in, or remove the row."
        raise cells.mistake(int(np.argmax(categories.codes == MISSING)), problem)

    def numeric_value(i: int) -> float:
        number = parse_number(categories.keys[i])
        return (number.with_point or 0) if number else np.inf

    order = list(range(len(categories.keys)))
    if key == "fold":
        order.sort(key=numeric_value)
    new_codes = np.argsort(order).astype(np.int32)
    return new_codes[categories.codes], [categories.spellings[i] for i in order]


def _as_dates(cells: Cells, values: np.ndarray) -> Cells | None:
    """Return the cells as dates if the numbers end in a year (01.2023, 05012023), or else None."""
    digits = values * 10_000 if (values % 1).any() else values
    before_year, year = np.divmod(digits.round().astype(np.int64), 10_000)
    is_whole = np.allclose(digits, digits.round(), rtol=0, atol=1e-6)
    if not (
        is_whole
        and year.min() >= 1900
        and year.max() < 2100
        and 0 < before_year.min() < before_year.max()
    ):
        return None
    parts = (
        [before_year, year]
        if before_year.max() <= 12
        else [before_year // 100, before_year % 100, year]
    )
    if len(parts) == 3 and not all(part.min() >= 1 and part.max() <= 31 for part in parts[:2]):
        return None
    texts = pc.binary_join_element_wise(*(pa.array(part).cast(pa.string()) for part in parts), "/")
    return replace(cells, array=pa.chunked_array([texts]))


def _refuse_months_as_fractions(cells: Cells, values: np.ndarray) -> None:
    """Raise an InputError if the times look like year.month.

    As numbers, 2023.11 would come before 2023.2, and 2023.10 would equal 2023.1.
    """
    hundredths = set(np.unique((values % 1 * 100).round(6)).tolist())
    are_months = hundredths <= {11, 12, *range(10, 100, 10)} and values.min() >= 1900
    if are_months and hundredths & {11, 12} and max(hundredths) > 12:
        problem = "`time` seems to hold years and months, which numbers put out of order."
        raise cells.mistake(0, f"{problem} Write them as 2024-01.")


def read_times(
    cells: Cells,
    separator: str | None,
    options: FileOptions,
    known_format: DateFormat | None = None,
) -> tuple[np.ndarray, DateFormat | None]:
    """Return each row's time, and the date format, which is None if the times are plain numbers.

    Dates become days since 1970. `known_format` decides an ambiguous format.
    """
    numbers = numbers_if_numeric(cells, "numeric", options)
    date_format = None
    date_cells: Cells | None = cells
    if isinstance(numbers, Numbers):
        if numbers.words:
            word = numbers.words[0]
            problem = f"`time` needs dates or numbers, and {quoted(word)} is neither."
            remedy = "Write dates as 2024-01-31."
            raise cells.mistake(cells.words.first_row(word), f"{problem} {remedy}")
        time = _require_times(cells, settle_numbers(cells, numbers, options.decimal, separator))
        _refuse_months_as_fractions(cells, time)
        date_cells = _as_dates(cells, time) if np.abs(time).max() < 1e8 else None
    if date_cells is not None:
        dates = read_dates(date_cells, word_marks(date_cells, options), known_format)
        time = _require_times(cells, dates.utc)
        date_format = dates.format
    return time, date_format


def _require_times(cells: Cells, time: np.ndarray) -> np.ndarray:
    if np.isnan(time).any():
        problem = "every row needs its `time`. Fill this one in, or remove the row."
        raise cells.mistake(int(np.isnan(time).argmax()), problem)
    return time


# A numeric column with more distinct values than this is cut into bands.
MOST_NUMBERS = 12
# Only this many of the commonest categories are kept. The rest are pooled.
MOST_VALUES = 60


def read_subgroups(
    cells: Cells, separator: str | None, options: ReadingOptions, cuts: list[float] | None = None
) -> tuple[Column, list[float]]:
    """Return the subgroups as a categorical column, and the cut points of its bands, if any.

    A column of many numbers is banded at its quartiles. For new data, pass the `cuts` from
    training; an empty list means no bands. The last category is always "(missing)".
    """
    numbers = None
    is_nominal = options.nominal == "all" or cells.name in options.nominal
    if cuts or (cuts is None and not is_nominal and len(cells.words.texts) > MOST_NUMBERS):
        numbers = numbers_if_numeric(cells, "numeric" if cuts else None, options)
    if isinstance(numbers, Numbers) and (cuts or not numbers.words):
        values = settle_numbers(cells, numbers, options.decimal, separator)
        cuts = cuts or np.unique(np.nanquantile(values, [0.25, 0.5, 0.75], method="lower")).tolist()
        between = (f"over {low:.12g}, up to {high:.12g}" for low, high in pairwise(cuts))
        names = [f"up to {cuts[0]:.12g}", *between, f"over {cuts[-1]:.12g}"]
        codes = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    else:
        categories = categories_of(cells, options)
        names = categories.spellings
        codes = categories.codes.astype(np.intp)
    if len(names) > MOST_VALUES:
        common = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), stable=True)[:MOST_VALUES])
        new_codes = np.append(np.full(len(names), MOST_VALUES), -1)
        new_codes[common] = np.arange(MOST_VALUES)
        names = [*(names[code] for code in common), OTHER]
        codes = new_codes[codes]
    # This moves missing values from -1 to the last category.
    codes = codes % (len(names) + 1)
    return Column(cells.name, codes.astype(np.int8), (*names, "(missing)")), cuts or []
