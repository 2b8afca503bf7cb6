"""Columns that could be read as numbers, but would lose something by it."""

import re

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from cawnb.errors import quoted
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.numerals import Numbers
from cawnb.table.spelling import category_key

LONGEST_SCALE = 25
LISTS = "the commas may part choices; list it in `numeric` if they are decimal marks"
_BOUNDED = re.compile(
    r"(?i)[^\d.,]*\d+(?:,\d{3})*(?:(?: ?[-–] ?| to )\D?\d+(?:,\d{3})*)?[^\d.,]*|more"
)
_BOUND = re.compile(r"(?i)[<>≤≥]|\d ?[-–+]|\b(to|more|less|fewer|over|under|above|below|plus)\b")
_CHOICES = re.compile(r"(0|[1-9]\d?)(, ?(0|[1-9]\d?))*")


def _number_texts(cells: Cells, values: np.ndarray) -> list[str]:
    words = cells.words
    return [words.texts[i] for i in np.unique(words.codes[~np.isnan(values)])]


def _has_leading_zeros(cells: Cells, values: np.ndarray) -> bool:
    # A space, an apostrophe and 0 all sort before 1, and comparing is quicker than trimming.
    suspects = pc.and_(pc.less(cells.array, "1"), pa.array(values >= 1))
    texts = pc.ascii_ltrim(cells.array.filter(suspects), " '")
    return bool(pc.any(pc.starts_with(texts, "0")).as_py())


def is_past_a_float(values: np.ndarray) -> bool:
    return bool((values >= 2.0**53).any() or (values <= -(2.0**53)).any())


def _same_number(cells: Cells, values: np.ndarray) -> str | None:
    """Whole numbers that differ by leading zeros, or in more digits than a float holds."""
    if not (is_past_a_float(values) or (cells.is_text and _has_leading_zeros(cells, values))):
        return None
    seen: dict[float, str] = {}
    for text in _number_texts(cells, np.where(values == 0, np.nan, values)):
        key = category_key(text)
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key) and seen.setdefault(float(key), key) != key:
            return f"{quoted(seen[float(key)])} and {quoted(key)} would be one number"
    return None


def _is_scale(cells: Cells, numbers: Numbers, values: np.ndarray) -> bool:
    """A few whole numbers, with an open end, a range or a grade such as `2-` among them."""
    if not cells.is_text or np.nansum(values[:1000] % 1):
        return False
    if numbers.words:
        are_bounds = all(_BOUNDED.fullmatch(w) and _BOUND.search(w) for w in numbers.words)
        return are_bounds and len(cells.words.texts) <= LONGEST_SCALE and not np.nansum(values % 1)
    if not -100 < np.fmin.reduce(values, initial=0) < 0:
        return False
    return all(re.fullmatch(r"\d\d?-?", text) for text in _number_texts(cells, values))


def lists_choices(cells: Cells, numbers: Numbers, beside_points: bool) -> bool:
    """`1,2` beside `2,3` is a list, and so is any such cell in a file with decimal points."""
    if numbers.proven_mark != "," and not numbers.words:
        return False
    values = next(iter(numbers.readings.values()))
    if np.fmax.reduce(values, initial=0) >= 100:
        return False
    texts = [*_number_texts(cells, values), *numbers.words]
    if not all(map(_CHOICES.fullmatch, texts)):
        return False
    lists = [list(map(int, text.split(","))) for text in texts if "," in text]
    if not lists or any(len(set(choices)) < len(choices) for choices in lists):
        return False
    overlap = {choices[0] for choices in lists} & {choices[-1] for choices in lists}
    rises = all(choices == sorted(choices) and choices[0] > 0 for choices in lists)
    return beside_points or max(map(len, lists)) > 2 or (rises and bool(overlap))


def loss_as_numbers(cells: Cells, numbers: Numbers, decimal: str | None) -> str | None:
    """Why the column stays as it was typed, if it must."""
    values = next(iter(numbers.readings.values()))
    with np.errstate(invalid="ignore"):
        if _is_scale(cells, numbers, values):
            return "a scale of numbers mixed with codes"
    if decimal != "," and lists_choices(cells, numbers, beside_points=False):
        return LISTS
    return _same_number(cells, values)
