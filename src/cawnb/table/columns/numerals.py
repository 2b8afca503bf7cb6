"""Read a column as numbers, under either decimal mark."""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from cawnb.errors import quoted
from cawnb.table.columns.cells import Cells
from cawnb.table.spelling import category_key, is_infinity, parse_number, unit_key

_EITHER_WAY = r"^[-+]?[1-9][0-9]{0,2}%s[0-9]{3}$"
_WORDS_PROBED = 2000
MOST_ROWS = 0.8


@dataclass(frozen=True)
class Numbers:
    """A column's values if the decimal mark is "." and if it is ",", where that is possible.

    `words` are the cells that are neither numbers nor missing. `doubtful` is a cell, such as
    1,234, whose value depends on the mark.
    """

    readings: dict[str, np.ndarray]
    words: list[str] = field(default_factory=list)
    doubtful: str | None = None
    unit: str = ""
    has_attached_unit: bool = False

    @property
    def proven_mark(self) -> str | None:
        return next(iter(self.readings)) if len(self.readings) == 1 else None


@cache
def _spellings(marks: frozenset[str]) -> pa.Array:
    forms = {form for mark in marks for form in (mark, mark.upper(), mark.title())}
    return pa.array(sorted(forms | ({"NaN"} if "nan" in marks else set())), pa.string())


def _cast(array: pa.ChunkedArray) -> np.ndarray | None:
    try:
        # Failing is slow, so try the first cells on their own.
        array[:100].cast(pa.float64())
        return array.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def are_bare_numbers(cells: Cells) -> bool:
    return _cast(cells.array) is not None


def _without_gaps(array: pa.ChunkedArray, marks: Set[str]) -> pa.ChunkedArray:
    array = pc.ascii_trim_whitespace(array)
    return pc.if_else(pc.is_in(array, _spellings(frozenset(marks))), None, array)


def _has_words(array: pa.ChunkedArray, marks: Set[str]) -> bool:
    return _cast(pc.replace_substring(_without_gaps(array, marks), ",", ".")) is None


def _plain_numbers(array: pa.ChunkedArray, marks: Set[str]) -> Numbers | None:
    """The quick way, for columns of ordinary digits."""
    values, mark = _cast(array), "."
    if values is None:
        array = _without_gaps(array, marks)
        values = _cast(array)
    if values is None and not pc.any(pc.match_substring(array, ".")).as_py():
        values, mark = _cast(pc.replace_substring(array, ",", ".")), ","
    if values is None:
        return None
    for part in (array[:200], array):
        marked = part.filter(pc.match_substring(part, mark))
        if not pc.all(
            pc.match_substring_regex(marked, _EITHER_WAY % re.escape(mark)), min_count=0
        ).as_py():
            return Numbers({mark: values})
    return None if len(marked) else Numbers({".": values, ",": values})


def _spelt_numbers(cells: Cells, marks: Set[str]) -> Numbers:
    words, failures = cells.words, []
    table = np.full((2, len(words.texts)), np.nan)
    impossible: dict[str, str] = {}
    units: dict[str, list[int]] = {}
    attached: list[int] = []
    unit, doubtful = "", None
    for i, text in enumerate(words.texts):
        if category_key(text) in marks:
            continue
        number = parse_number(text)
        if is_infinity(text):
            table[:, i] = np.inf
        elif number is None:
            failures.append(text)
            if len(failures) == i + 1 == _WORDS_PROBED:
                return Numbers({".": table[0][words.codes]}, words.texts)
        else:
            table[:, i] = [np.nan if value is None else value for value in number[:2]]
            if None in number[:2]:
                impossible.setdefault("." if number.with_point is None else ",", text)
            elif number.with_point != number.with_comma:
                doubtful = doubtful or text
            if number.unit or table[0, i]:
                units.setdefault(unit_key(number.unit), []).append(i)
                unit = max(unit, number.unit, key=len)
            if number.is_attached:
                attached.append(i)
    # A currency sign may be left off, but 12% beside 12, or $ beside €, has no one meaning.
    if len(units) > 1 and not (len(units) == 2 and "" in units and set(units) & set("$€£¥₹")):
        commonest = max(units.values(), key=lambda places: words.counts[places].sum())
        odd = {i for places in units.values() if places is not commonest for i in places}
        if words.counts[commonest].sum() < MOST_ROWS * len(cells):
            odd.update(attached)
        table[:, sorted(odd)] = np.nan
        failures += [words.texts[i] for i in sorted(odd)]
    if len(impossible) == 2:
        # Both marks are in use, so the cells that need the rarer one count as words.
        rarer = int(np.isnan(table[0]).sum() <= np.isnan(table[1]).sum())
        odd_ones = np.isnan(table[1 - rarer]) & ~np.isnan(table[rarer])
        failures += [words.texts[i] for i in np.flatnonzero(odd_ones)]
        del impossible[".,"[1 - rarer]]
    readings = {
        mark: table[i][words.codes] for i, mark in enumerate(".,") if mark not in impossible
    }
    return Numbers(readings, failures, None if impossible else doubtful, unit, bool(attached))


def read_numbers(cells: Cells, marks: Set[str]) -> Numbers:
    """`marks` are the keys that mean "missing"; any that are numbers, such as -999, count too."""
    if cells.is_text:
        has_words = _has_words(cells.array[:100], marks)
        plain = None if has_words else _plain_numbers(cells.array, marks)
        numbers = plain or _spelt_numbers(cells, marks)
    else:
        values = cells.array.cast(pa.float64(), safe=False).to_numpy()
        numbers = Numbers({".": values, ",": values})
    sentinels = numeric_marks(frozenset(marks))
    if sentinels:
        for mark, values in numbers.readings.items():
            numbers.readings[mark] = np.where(np.isin(values, sentinels), np.nan, values)
    return numbers


@cache
def numeric_marks(marks: frozenset[str]) -> list[float]:
    parsed = [np.inf if mark == "inf" else -np.inf if mark == "-inf" else None for mark in marks]
    parsed += [number.with_point for mark in marks if (number := parse_number(mark))]
    return [value for value in parsed if value is not None]


def settle_numbers(
    cells: Cells, numbers: Numbers, decimal: str | None, separator: str | None
) -> np.ndarray:
    """The values, or a message. `decimal` is what the config or the other columns say."""
    if numbers.words:
        word = min(numbers.words[:50], key=cells.words.first_row)
        raise cells.mistake(
            cells.words.first_row(word),
            f"{quoted(word)} is not a number like the rest of the column. Correct it, list it in "
            "`missing`, or put the column in `nominal` or `drop`.",
        )
    mark = numbers.proven_mark or decimal
    if mark is None and numbers.doubtful and ("," in numbers.doubtful or separator == ";"):
        raise cells.mistake(
            cells.words.first_row(numbers.doubtful),
            f"{quoted(numbers.doubtful)} could hold a decimal mark or a thousands separator. "
            "Set `decimal: '.'` or `decimal: ','`.",
        )
    values = numbers.readings[mark or "."]
    if np.isinf(values).any():
        problem = "the value is infinite. "
        problem += "Replace infinity, or list `inf` and `-inf` in `missing`."
        raise cells.mistake(int(np.isinf(values).argmax()), problem)
    # Adding zero turns -0 into 0.
    return values + 0.0
