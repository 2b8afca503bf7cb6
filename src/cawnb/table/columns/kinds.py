"""Infer each column's type: numeric, date, categorical, or dropped as uninformative."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from cawnb.errors import InputError, counted, listing, quoted
from cawnb.notes import Note, advice
from cawnb.table.columns.cells import Cells, Spellings, cell_text
from cawnb.table.columns.dates import read_dates
from cawnb.table.columns.numerals import Numbers, are_bare_numbers, read_numbers
from cawnb.table.date_formats import is_date
from cawnb.table.options import FileOptions
from cawnb.table.privacy import FEW_CATEGORIES
from cawnb.table.sample import MISSING, Column
from cawnb.table.schema import BLANK, Attribute
from cawnb.table.serials import FEWEST_FOR_IDS, are_serial_numbers
from cawnb.table.spelling import (
    LOOKALIKES,
    MISSING_AMONG_NUMBERS,
    MISSING_MARKS,
    category_key,
    parse_number,
    tidy,
)

LONGEST_SCALE = 25
CHOICE_LIST_REASON = "the commas may part choices; list it in `numeric` if they are decimal marks"
_BOUNDED = re.compile(
    r"(?i)[^\d.,]*\d+(?:,\d{3})*(?:(?: ?[-–] ?| to )\D?\d+(?:,\d{3})*)?[^\d.,]*|more"
)
_BOUND = re.compile(r"(?i)[<>≤≥]|\d ?[-–+]|\b(to|more|less|fewer|over|under|above|below|plus)\b")
_BIRTH = re.compile(r"(?i)birth|born|dob")
_CHOICES = re.compile(r"(0|[1-9]\d?)(, ?(0|[1-9]\d?))*")


def _number_texts(cells: Cells, values: np.ndarray) -> list[str]:
    """Return the distinct texts of the rows whose value is not NaN."""
    words = cells.words
    return [words.texts[i] for i in np.unique(words.codes[~np.isnan(values)])]


def _has_leading_zeros(cells: Cells, values: np.ndarray) -> bool:
    """Return whether any value of 1 or more is written with a leading zero, as in 007."""
    # A space, an apostrophe and 0 all sort before 1, and comparing is quicker than trimming.
    candidates = pc.and_(pc.less(cells.array, "1"), pa.array(values >= 1))
    texts = pc.ascii_ltrim(cells.array.filter(candidates), " '")
    return bool(pc.any(pc.starts_with(texts, "0")).as_py())


def exceeds_float_precision(values: np.ndarray) -> bool:
    """Return whether any value is so large that a float cannot tell adjacent integers apart."""
    return bool((values >= 2.0**53).any() or (values <= -(2.0**53)).any())


def _collision(cells: Cells, values: np.ndarray) -> str | None:
    """Describe two different cells that would become the same float, or return None.

    They differ by leading zeros, or in more digits than a float holds.
    """
    if not (
        exceeds_float_precision(values) or (cells.is_text and _has_leading_zeros(cells, values))
    ):
        return None
    key_by_value: dict[float, str] = {}
    for text in _number_texts(cells, np.where(values == 0, np.nan, values)):
        key = category_key(text)
        if (
            re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key)
            and key_by_value.setdefault(float(key), key) != key
        ):
            return f"{quoted(key_by_value[float(key)])} and {quoted(key)} would be one number"
    return None


def _is_scale(cells: Cells, numbers: Numbers, values: np.ndarray) -> bool:
    """Return whether the column is an ordinal scale rather than a measurement.

    A scale has a few whole numbers, and among them an open end (`5+`), a range (`1-3`) or a grade
    (`2-`, which would parse as negative).
    """
    if not cells.is_text or np.nansum(values[:1000] % 1):
        return False
    if numbers.words:
        are_bounds = all(_BOUNDED.fullmatch(w) and _BOUND.search(w) for w in numbers.words)
        return are_bounds and len(cells.words.texts) <= LONGEST_SCALE and not np.nansum(values % 1)
    if not -100 < np.fmin.reduce(values, initial=0) < 0:
        return False
    return all(re.fullmatch(r"\d\d?-?", text) for text in _number_texts(cells, values))


def lists_choices(cells: Cells, numbers: Numbers, has_decimal_points: bool) -> bool:
    """Return whether the cells are lists of choices, such as `1,2`, rather than decimals.

    They are if a list has more than two items, or if the lists ascend and overlap as `1,2` and
    `2,3` do. If the file `has_decimal_points`, any cell of this form is a list.
    """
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
    are_ascending = all(choices == sorted(choices) and choices[0] > 0 for choices in lists)
    return has_decimal_points or max(map(len, lists)) > 2 or (are_ascending and bool(overlap))


def loss_as_numbers(cells: Cells, numbers: Numbers, decimal: str | None) -> str | None:
    """Return why the column must be kept as text, or None if it can be read as numbers."""
    values = next(iter(numbers.readings.values()))
    with np.errstate(invalid="ignore"):
        if _is_scale(cells, numbers, values):
            return "a scale of numbers mixed with codes"
    if decimal != "," and lists_choices(cells, numbers, has_decimal_points=False):
        return CHOICE_LIST_REASON
    return _collision(cells, values)


MANY_NUMBERS = 10
_TO_KEEP = "list it in `keep` to use it"


class TypedColumn(NamedTuple):
    """An attribute's values, with the schema entry that says how to read it in new data."""

    column: Column
    attribute: Attribute


@dataclass(frozen=True)
class Typed:
    """The result of inferring one column's type, with the `reason` that the user is shown.

    `column` and `attribute` are set if the column itself is kept. `derived` holds the attributes
    made by the config keys `text` and `calendar`. `remedy` says how to keep a dropped column.
    """

    reason: str
    column: Column | None = None
    attribute: Attribute | None = None
    # The values of a column that was dropped as ids, and of dates that could serve as `time`.
    ids: Column | None = None
    days: Column | None = None
    note: Note | None = None
    derived: Sequence[TypedColumn] = ()
    # The config key that would make use of a dropped column.
    offer: str | None = None
    remedy: str | None = None

    @property
    def explanation(self) -> str:
        return f"{self.reason}; {self.remedy}" if self.remedy else self.reason

    @property
    def parts(self) -> list[TypedColumn]:
        """Return every attribute that the column gives: itself, if kept, then the derived ones."""
        if self.column and self.attribute:
            return [TypedColumn(self.column, self.attribute), *self.derived]
        return list(self.derived)

    @property
    def role(self) -> str:
        if self.column:
            return "numeric" if self.column.categories is None else "nominal"
        if not self.derived:
            return "dropped"
        return "text" if self.derived[0].attribute.is_of_text else "calendar"


def _configured_marks(marks: Set[str], cells: Cells, options: FileOptions) -> frozenset[str]:
    """Return `marks` plus the config's `missing` and minus its `not_missing`, as category keys."""
    added = {category_key(tidy(mark)) for mark in (*options.missing, *cells.missing)}
    removed = {category_key(tidy(mark)) for mark in options.not_missing}
    return frozenset((marks | added) - removed)


def number_marks(cells: Cells, options: FileOptions) -> frozenset[str]:
    """Return the keys of the cells that mean "missing" in a numeric column."""
    return _configured_marks(MISSING_MARKS | MISSING_AMONG_NUMBERS, cells, options)


def word_marks(cells: Cells, options: FileOptions) -> frozenset[str]:
    """Return the keys of the cells that mean "missing" in a non-numeric column.

    `NA` is not among them if the other values are region or country codes, where it means North
    America or Namibia.
    """
    if cells.declared in ("nominal", "date"):
        return _configured_marks({"", "?"}, cells, options)
    texts = cells.words.texts
    other_values: set[str] = set()
    if "NA" in texts:
        other_values = {text for text in texts if text.casefold() not in MISSING_MARKS}
    are_codes = bool(other_values) and all(
        re.fullmatch(r"[A-Z]{2,5}", text) for text in other_values
    )
    two_letter_count = sum(len(text) == 2 for text in other_values - {"NO", "OK"})
    are_mostly_two_letters = two_letter_count > max(len(other_values) / 2, 1)
    are_regions = are_codes and (
        are_mostly_two_letters or other_values & {"EU", "EMEA", "APAC", "LATAM"}
    )
    marks = MISSING_MARKS - {"na"} if are_regions else MISSING_MARKS
    return _configured_marks(marks, cells, options)


def missing_predicate(
    cells: Cells, options: FileOptions, labels: Sequence[str] = ()
) -> Callable[[str], bool]:
    """Return a function that says whether a tidy cell of a non-numeric column is missing.

    The `labels` are never missing. Nor is a word such as `Na`, unless the config lists it.
    """
    marks = word_marks(cells, options) - {category_key(tidy(label)) for label in labels}
    listed_marks = _configured_marks(set(), cells, options)
    real_words = {word for word in LOOKALIKES if word.casefold() not in listed_marks}
    return lambda text: category_key(text) in marks and text not in real_words


def categories_of(cells: Cells, options: FileOptions, labels: Sequence[str] = ()) -> Spellings:
    """Return the column's categories.

    Values that the file itself declares stay apart, even if they differ only in case.
    """
    match_case = options.match_case or cells.declared == "nominal"
    categories = cells.categories(missing_predicate(cells, options, labels), options.match_case)
    if match_case and any(a != b and a.casefold() == b.casefold() for a, b in categories.merged):
        return cells.categories(missing_predicate(cells, options, labels), True)
    return categories


def numbers_if_numeric(
    cells: Cells, wanted: str | None, options: FileOptions
) -> Numbers | str | None:
    """Return the column as Numbers if it is numeric or must be, and None if it is not.

    If reading it as numbers would lose information, return the reason as a string instead. The
    Numbers may include non-numeric cells, which `settle_numbers` refuses. `wanted` is the config
    key that lists the column, if any.
    """
    kind = cells.declared if wanted in (None, "keep") else wanted
    if kind in ("nominal", "text") or cells.is_temporal:
        return None
    numbers = read_numbers(cells, number_marks(cells, options))
    # A frame's text column is numeric only if cells such as `?` or `12%` explain its text type.
    if kind == "string" and (numbers.words or are_bare_numbers(cells)):
        return None
    # An estimator treats a few distinct values such as `3G` or `36 months` as categories.
    unit_has_letters = any(map(str.isalpha, numbers.unit))
    if options.for_estimator and unit_has_letters and len(cells.words.texts) <= MANY_NUMBERS:
        return None
    values = next(iter(numbers.readings.values()))
    number_rows = np.count_nonzero(~np.isnan(values))
    # Even a column that is declared as numbers must not lose digits.
    must_be_numeric = wanted == "numeric" or (
        kind == "numeric" and not exceeds_float_precision(values)
    )
    if (
        number_rows
        and not must_be_numeric
        and (loss := loss_as_numbers(cells, numbers, options.decimal))
    ):
        return loss
    if not numbers.words:
        return numbers if number_rows or kind == "numeric" else None
    if kind == "numeric":
        return None if are_dates(numbers.words) else numbers
    if not number_rows:
        return None
    words = set(numbers.words)
    word_rows = cells.words.counts[[text in words for text in cells.words.texts]].sum()
    distinct_numbers = len(np.unique(values[~np.isnan(values)]))
    number_like_words = sum(
        bool(re.fullmatch(r"\W*[\d.,]+\W*\D{0,6}", word)) for word in numbers.words
    )
    if (
        len(numbers.words) > 20
        and word_rows > 0.1 * number_rows
        and number_like_words < len(numbers.words) / 2
    ):
        return None
    # Such as a measurement with `<0.1` for values under a detection limit.
    is_censored = distinct_numbers > 10 and len(numbers.words) <= 3
    is_mostly_numeric = number_rows >= word_rows and distinct_numbers >= len(numbers.words) / 2
    return numbers if is_mostly_numeric or is_censored else None


def are_dates(texts: Sequence[str]) -> bool:
    """Return whether over 70% of an evenly spaced sample of the texts are dates."""
    sample = texts[:: len(texts) // 200 + 1]
    return sum(map(is_date, sample)) > 0.7 * len(sample)


def _variants(cells: Cells, spellings: list[str]) -> list[str]:
    """Return the raw cells, without outer spaces, that are not among `spellings`."""
    return sorted({text.strip(" ") for text in cells.words.raw} - set(spellings))


def _flag(
    cells: Cells, value: str, is_missing: np.ndarray, marks: Set[str], options: FileOptions
) -> Typed:
    """Type a column that has one value and is otherwise missing as two categories."""
    keys = [category_key(value, options.match_case)]
    spellings = [value, BLANK]
    attribute = Attribute(
        cells.name, "flag", sorted(marks), keys, spellings, variants=_variants(cells, spellings)
    )
    column = Column(cells.name, is_missing.astype(np.int8), tuple(spellings))
    return Typed(f"a flag: {quoted(value)} or blank", column, attribute)


def _missing_suffix(count: int) -> str:
    return f"; {count:,} missing" if count else ""


def _kept_anyway(cells: Cells, looks_like: str, used_as: str) -> Note:
    return advice("kept_anyway", column=cells.name, looks_like=looks_like, used_as=used_as)


def type_numbers(
    cells: Cells,
    numbers: Numbers,
    values: np.ndarray,
    is_forced: bool,
    file_rows: int,
    options: FileOptions,
) -> Typed:
    """Type a numeric column, or drop it if it is empty, constant or a row number.

    One value with missing cells becomes a flag. Nothing is dropped or made a flag for an estimator,
    or if the config lists the column (`is_forced`).
    """
    marks = number_marks(cells, options)
    is_missing = np.isnan(values)
    note = None
    known = values[~is_missing] if is_missing.any() else values
    if not (is_forced or options.for_estimator):
        if not len(known):
            return Typed("empty")
        if known.min() == known.max():
            if is_missing.any():
                return _flag(cells, cell_text(float(known[0])), is_missing, marks, options)
            return Typed("constant")
    if not is_forced and are_serial_numbers(cells.name, known, bool(is_missing.any()), file_rows):
        if not options.keeps_ids:
            return Typed("row numbers or ids", ids=Column(cells.name, values), remedy=_TO_KEEP)
        note = _kept_anyway(cells, "row numbers or ids", "numbers")
    reason = "listed in `numeric` or `keep`" if is_forced else "numbers"
    if numbers.proven_mark == ",":
        reason += ", with a decimal comma"
    if numbers.unit:
        reason += ", percent as a fraction" if numbers.unit == "%" else f", in {numbers.unit}"
    attribute = Attribute(cells.name, "numeric", sorted(marks), unit=numbers.unit)
    return Typed(
        reason + _missing_suffix(is_missing.sum()), Column(cells.name, values), attribute, note=note
    )


def type_dates(cells: Cells, options: FileOptions) -> Typed:
    """Type a column of dates as a number: days since 1970, in UTC."""
    marks = word_marks(cells, options)
    dates = read_dates(cells, marks)
    days = Column(cells.name, dates.utc)
    attribute = Attribute(cells.name, "date", sorted(marks), date_format=dates.format)
    return Typed("dates, as days since 1970", days, attribute, days=as_time(cells, options))


def as_time(cells: Cells, options: FileOptions) -> Column | None:
    """Return a column of dates as days, if a study could order its rows by them."""
    if options.for_estimator or _BIRTH.search(cells.name):
        return None
    try:
        days = read_dates(cells, word_marks(cells, options)).utc
    except InputError:
        return None
    return Column(cells.name, days) if np.isfinite(days).all() and np.ptp(days) else None


def _useless_as_categories(categories: Spellings) -> str | None:
    """Return "dates", "free text" or "unique ids" if new data would not repeat the categories."""
    count = len(categories.keys)
    known_rows = np.count_nonzero(categories.codes != MISSING)
    if count > 1 and are_dates(categories.spellings):
        return "dates"
    sample = categories.spellings[:: count // 200 + 1]
    is_prose = sum(text.count(" ") + len(text) / 20 for text in sample) > 4 * len(sample)
    if known_rows >= FEWEST_FOR_IDS and count > (0.5 if is_prose else 0.9) * known_rows:
        return "free text" if is_prose else "unique ids"
    return None


def _has_several_words(categories: Spellings) -> bool:
    """Return whether most of the categories are phrases rather than single words."""
    sample = categories.spellings[:: len(categories.keys) // 200 + 1]
    # Some scripts have no spaces, so long non-ASCII text counts too.
    phrase_count = sum(" " in text or (len(text) > 5 and not text.isascii()) for text in sample)
    return phrase_count > len(sample) / 2


def _numbers_as_text(cells: Cells, categories: Spellings, options: FileOptions) -> Note | None:
    """Return a note if most of the categories are numbers that are stored as text."""
    sample = categories.spellings[:: len(categories.keys) // 500 + 1]
    words = [text for text in sample if not parse_number(text)]
    number_count = len(sample) - len(words)
    if not (number_count > 2 * len(words) and (number_count > MANY_NUMBERS or words)):
        return None
    cause = f", because of {listing(map(quoted, words), 3)}" if words else ""
    remedy = "List it in `numeric`" + (" and those words in `missing`" if words else "")
    if options.for_estimator:
        remedy = 'Convert it with pd.to_numeric(…, errors="coerce")'
    return advice(
        "numbers_as_text",
        column=cells.name,
        cause=cause,
        categories=len(categories.keys),
        remedy=remedy,
    )


def type_words(
    cells: Cells, wanted: str | None, options: FileOptions, loss: str | None = None
) -> Typed:
    """Type a non-numeric column as categories, a flag or dates, or drop it.

    `wanted` is the config key that lists the column, if any. `loss` says why a column of digits is
    not read as numbers.
    """
    if wanted == "numeric" or (cells.is_temporal and options.for_estimator and not wanted):
        return type_dates(cells, options)
    categories = categories_of(cells, options)
    is_missing = categories.codes == MISSING
    count = len(categories.keys)
    if count == 1 and is_missing.any():
        return _flag(
            cells, categories.spellings[0], is_missing, word_marks(cells, options), options
        )
    if wanted == "keep" and _useless_as_categories(categories) == "dates":
        return type_dates(cells, options)
    if wanted:
        return _as_categories(cells, categories, wanted, options, loss)
    looks_like = _useless_as_categories(categories)
    note = None
    if cells.declared == "string" and not loss:
        note = _numbers_as_text(cells, categories, options)
    if options.for_estimator:
        if looks_like == "dates" and cells.declared != "nominal":
            return replace(type_dates(cells, options), note=_kept_anyway(cells, looks_like, "days"))
        if looks_like and not note:
            note = _kept_anyway(cells, looks_like, "categories")
    elif count < 2:
        return Typed("constant" if count else "empty")
    elif looks_like == "dates":
        remedy = "list it in `calendar` for its parts, or in `numeric` for a number of days"
        offer = None if _BIRTH.search(cells.name) else "calendar"
        days = as_time(cells, options) if count > 2 else None
        return Typed("dates", days=days, offer=offer, remedy=remedy)
    elif looks_like and options.keeps_ids:
        note = note or _kept_anyway(cells, looks_like, "categories")
    elif looks_like and _has_several_words(categories):
        remedy = "list it in `text` to learn from its words, or in `keep` to use it as it is"
        return Typed(looks_like, offer="text", remedy=remedy)
    elif looks_like:
        remedy = "list it in `numeric` to use its numbers" if loss or note else _TO_KEEP
        ids = Column(cells.name, categories.codes, tuple(categories.spellings))
        return Typed(looks_like, ids=ids, remedy=remedy, note=note)
    return replace(_as_categories(cells, categories, wanted, options, loss), note=note)


def _as_categories(
    cells: Cells,
    categories: Spellings,
    wanted: str | None,
    options: FileOptions,
    loss: str | None,
) -> Typed:
    """Type the column as categorical, with a reason that says how its values were read."""
    count = len(categories.keys)
    marks = word_marks(cells, options)
    options.limits.enforce("categories", count, f"column {quoted(cells.name)}")
    reason = f"{count:,} categor{'y' if count == 1 else 'ies'}"
    if wanted:
        reason += f", listed in `{wanted}`"
    if loss:
        reason += f", as typed: {loss}"
    elif (
        not wanted
        and cells.declared in (None, "string")
        and any(key.isdecimal() for key in categories.keys)
    ):
        reason += ", numbers mixed with codes"
    if categories.merged:
        variant, commonest = categories.merged[0]
        reason += f"; merged {counted(len(categories.merged), 'spelling')}"
        # In a column of many categories, an example may identify a person.
        if count <= FEW_CATEGORIES:
            reason += f" ({quoted(variant)} into {quoted(commonest)})"
    for key, spelling in zip(categories.keys, categories.spellings, strict=True):
        if key in ("na", "nan", "nat"):
            reason += f"; {quoted(spelling)} is a category"
    reason += _missing_suffix(int((categories.codes == MISSING).sum()))
    attribute = Attribute(
        cells.name,
        "nominal",
        sorted(marks),
        categories.keys,
        categories.spellings,
        variants=_variants(cells, categories.spellings),
    )
    return Typed(
        reason, Column(cells.name, categories.codes, tuple(categories.spellings)), attribute
    )
