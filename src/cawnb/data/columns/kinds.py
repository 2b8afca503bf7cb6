"""Decide what each column is: numbers, categories, or nothing to learn from."""

import re
from collections.abc import Callable, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cawnb.data.columns.cells import Categories, Cells
from cawnb.data.columns.codes import LISTS, lists_choices, loss_as_numbers
from cawnb.data.columns.dates import day_order, read_days
from cawnb.data.columns.numerals import Numbers, are_bare_numbers, read_numbers, settle_numbers
from cawnb.data.options import ReadingOptions
from cawnb.data.recipe import BLANK, Attribute, span_of
from cawnb.data.sample import MISSING, Column
from cawnb.data.spelling import (
    LOOKALIKES,
    MISSING_AMONG_NUMBERS,
    MISSING_MARKS,
    category_key,
    is_date,
    tidy,
)
from cawnb.errors import counted, quoted

FEWEST_FOR_IDS = 10
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|index|key|uuid|row|编号|序号)$|^id[\W_]|^unnamed\b|^(no|nr)\.?$|^#$)"
    r"|[a-z](Id|ID)$|(?i:^(row|record|case|serial|account|patient)[\W_]?(no\.?|num|number)$)"
)


@dataclass(frozen=True)
class Typed:
    """`column` and `attribute` are None for a column that is dropped."""

    reason: str
    column: Column | None = None
    attribute: Attribute | None = None
    # Dates that were dropped, but could order every row.
    could_be_time: bool = False


def _adjusted(marks: Set[str], options: ReadingOptions) -> frozenset[str]:
    added, kept = (
        {category_key(tidy(m)) for m in ms} for ms in (options.missing, options.not_missing)
    )
    return frozenset((marks | added) - kept)


def number_marks(options: ReadingOptions) -> frozenset[str]:
    return _adjusted(MISSING_MARKS | MISSING_AMONG_NUMBERS, options)


def word_marks(cells: Cells, options: ReadingOptions) -> frozenset[str]:
    """`NA` is North America or Namibia where the other values are such codes."""
    if cells.declared in ("nominal", "date"):
        return _adjusted({"", "?"}, options)
    texts = cells.words.texts
    others = (
        {text for text in texts if text.casefold() not in MISSING_MARKS} if "NA" in texts else set()
    )
    are_codes = bool(others) and all(re.fullmatch(r"[A-Z]{2,5}", text) for text in others)
    two_letters = sum(len(text) == 2 for text in others - {"NO", "OK"}) > max(len(others) / 2, 1)
    are_regions = are_codes and (two_letters or others & {"EU", "EMEA", "APAC", "LATAM"})
    return _adjusted(MISSING_MARKS - {"na"} if are_regions else MISSING_MARKS, options)


def gap_test(
    cells: Cells, options: ReadingOptions, labels: Sequence[str] = ()
) -> Callable[[str], bool]:
    """Whether a tidy cell of a column of words is missing. The named `labels` never are."""
    marks = word_marks(cells, options) - {category_key(tidy(label)) for label in labels}
    words = {word for word in LOOKALIKES if word.casefold() not in _adjusted(set(), options)}
    return lambda text: category_key(text) in marks and text not in words


def categories_of(cells: Cells, options: ReadingOptions, labels: Sequence[str] = ()) -> Categories:
    """Values that the file itself declares stay apart, even if they differ only in case."""
    match_case = options.match_case or cells.declared == "nominal"
    found = cells.categories(gap_test(cells, options, labels), options.match_case)
    if match_case and any(a != b and a.casefold() == b.casefold() for a, b in found.merged):
        return cells.categories(gap_test(cells, options, labels), True)
    return found


def numbers_if_numeric(
    cells: Cells, wanted: str | None, options: ReadingOptions
) -> Numbers | str | None:
    """The column as numbers, if that is what it is or must be, even where some cells are not.

    Where numbers would lose something, it gives the reason instead.
    """
    kind = wanted or cells.declared
    if kind in ("nominal", "text") or cells.is_temporal:
        return None
    numbers = read_numbers(cells, number_marks(options))
    # Only marks such as `?` or `12%` explain why a frame would hold numbers as text.
    if kind == "string" and (numbers.words or are_bare_numbers(cells)):
        return None
    values = next(iter(numbers.readings.values()))
    count = np.count_nonzero(~np.isnan(values))
    if count and kind != "numeric" and (loss := loss_as_numbers(cells, numbers, options.decimal)):
        return loss
    if not numbers.words:
        return numbers if count or kind == "numeric" else None
    if kind == "numeric":
        return None if _are_dates(numbers.words) else numbers
    if not count:
        return None
    words = set(numbers.words)
    word_rows = cells.words.counts[[text in words for text in cells.words.texts]].sum()
    distinct = len(np.unique(values[~np.isnan(values)]))
    near_numbers = sum(bool(re.fullmatch(r"\W*[\d.,]+\W*\D{0,6}", word)) for word in numbers.words)
    if (
        len(numbers.words) > 20
        and word_rows > 0.1 * count
        and near_numbers < len(numbers.words) / 2
    ):
        return None
    is_censored = distinct > 10 and len(numbers.words) <= 3
    return (
        numbers
        if (count >= word_rows and distinct >= len(numbers.words) / 2) or is_censored
        else None
    )


def _are_dates(texts: list[str]) -> bool:
    sample = texts[:: len(texts) // 200 + 1]
    return sum(map(is_date, sample)) > 0.7 * len(sample)


def _flag(
    cells: Cells, value: str, absent: np.ndarray, marks: Set[str], options: ReadingOptions
) -> Typed:
    keys, spellings = [category_key(value, options.match_case)], [value, BLANK]
    attribute = Attribute(cells.name, "flag", sorted(marks), keys, spellings)
    column = Column(cells.name, absent.astype(np.int8), tuple(spellings))
    return Typed(f"a flag: {quoted(value)} or blank", column, attribute)


def _gaps(count: int) -> str:
    return f"; {count:,} missing" if count else ""


def type_numbers(
    cells: Cells,
    numbers: Numbers,
    values: np.ndarray,
    is_forced: bool,
    file_rows: int,
    options: ReadingOptions,
) -> Typed:
    marks, absent = number_marks(options), np.isnan(values)
    known = values[~absent] if absent.any() else values
    if not is_forced:
        if not len(known):
            return Typed("empty")
        if known.min() == known.max():
            value = repr(float(known[0])).removesuffix(".0")
            return (
                _flag(cells, value, absent, marks, options) if absent.any() else Typed("constant")
            )
        if len(known) >= FEWEST_FOR_IDS and not any(
            (part % 1).any() for part in (known[:99], known)
        ):
            named = _ID_NAME.search(cells.name)
            counts_rows = known.max() < known.min() + file_rows and not absent.any()
            distinct = len(np.unique(known)) if named or counts_rows else 0
            if distinct == len(known) or (named and distinct > 0.9 * len(known)):
                return Typed("row numbers or ids; list it in `numeric` to keep it")
    reason = "listed in `numeric`" if is_forced else "numbers"
    if numbers.proven_mark == ",":
        reason += ", with a decimal comma"
    if numbers.unit:
        reason += ", percent as a fraction" if numbers.unit == "%" else f", in {numbers.unit}"
    attribute = Attribute(
        cells.name, "numeric", sorted(marks), unit=numbers.unit, span=span_of(values)
    )
    return Typed(reason + _gaps(absent.sum()), Column(cells.name, values), attribute)


def type_words(
    cells: Cells, wanted: str | None, options: ReadingOptions, loss: str | None = None
) -> Typed:
    """`loss` says why a column of digits is not read as numbers."""
    marks = word_marks(cells, options)
    if wanted == "numeric":
        day_first = day_order(cells, marks)
        days = Column(cells.name, read_days(cells, marks, day_first))
        attribute = Attribute(
            cells.name, "date", sorted(marks), day_first=day_first, span=span_of(days.values)
        )
        return Typed("dates, as days since 1970", days, attribute)
    found = categories_of(cells, options)
    absent, count = found.codes == MISSING, len(found.keys)
    known = len(cells) - int(absent.sum())
    if count == 1 and absent.any():
        return _flag(cells, found.spellings[0], absent, marks, options)
    if not wanted:
        if count < 2:
            return Typed("constant" if count else "empty")
        if _are_dates(found.spellings):
            spans = (
                not absent.any() and count > 2 and not re.search(r"(?i)birth|born|dob", cells.name)
            )
            reason = "dates; list it in `numeric` to use it as a number of days"
            return Typed(reason, could_be_time=spans)
        sample = found.spellings[:: count // 200 + 1]
        is_prose = sum(text.count(" ") + len(text) / 20 for text in sample) > 4 * len(sample)
        if known >= FEWEST_FOR_IDS and count > (0.5 if is_prose else 0.9) * known:
            what, keys = "free text" if is_prose else "unique ids", "`numeric` or " * bool(loss)
            return Typed(f"{what}; list it in {keys}`nominal` to keep it")
    options.limits.enforce("categories", count, f"column {quoted(cells.name)}")
    reason = f"{count:,} categor{'y' if count == 1 else 'ies'}"
    if wanted:
        reason += ", listed in `nominal`"
    if loss:
        reason += f", as typed: {loss}"
    elif (
        not wanted
        and cells.declared in (None, "string")
        and any(key.isdecimal() for key in found.keys)
    ):
        reason += ", numbers mixed with codes"
    if found.merged:
        variant, usual = found.merged[0]
        reason += f"; merged {counted(len(found.merged), 'spelling')}"
        reason += f" ({quoted(variant)} into {quoted(usual)})"
    for key, spelling in zip(found.keys, found.spellings, strict=True):
        if key in ("na", "nan", "nat"):
            reason += f"; {quoted(spelling)} is a category"
    reason += _gaps(len(cells) - known)
    attribute = Attribute(cells.name, "nominal", sorted(marks), found.keys, found.spellings)
    return Typed(reason, Column(cells.name, found.codes, tuple(found.spellings)), attribute)


def type_columns(
    columns: dict[int, Cells],
    wanted: dict[int, str],
    file_rows: int,
    separator: str | None,
    options: ReadingOptions,
) -> tuple[dict[int, Typed], str | None]:
    """Type each column, and say which decimal mark the file uses. Empties `columns` as it goes."""
    typed, doubtful, proven = {}, {}, set()

    def settle(j: int, cells: Cells, numbers: Numbers, decimal: str | None) -> None:
        values = settle_numbers(cells, numbers, decimal, separator)
        typed[j] = type_numbers(cells, numbers, values, j in wanted, file_rows, options)

    def examine(j: int) -> None:
        cells = columns.pop(j)
        numbers = numbers_if_numeric(cells, wanted.get(j), options)
        if not isinstance(numbers, Numbers):
            typed[j] = type_words(cells, wanted.get(j), options, numbers)
        elif numbers.doubtful or (j not in wanted and lists_choices(cells, numbers, True)):
            doubtful[j] = cells, numbers
        else:
            proven.add(numbers.proven_mark)
            settle(j, cells, numbers, None)

    # Arrow and NumPy release the interpreter's lock, which pays on long columns.
    with ThreadPoolExecutor(pa.cpu_count() if file_rows > 50_000 else 1) as pool:
        list(pool.map(examine, list(columns)))
    proven.discard(None)
    for j, (cells, numbers) in list(doubtful.items()):
        if not numbers.doubtful and proven == {"."} and options.decimal != ",":
            typed[j] = type_words(cells, None, options, LISTS)
            del doubtful[j]
    proven.update(numbers.proven_mark for _, numbers in doubtful.values() if numbers.proven_mark)
    decimal = options.decimal or (proven.pop() if len(proven) == 1 else None)
    for j, (cells, numbers) in sorted(doubtful.items()):
        settle(j, cells, numbers, decimal)
    return dict(sorted(typed.items())), decimal


def looks_like_an_id(name: str) -> bool:
    return _ID_NAME.search(name) is not None
