"""Read the attributes of new data, from a file or a frame, as the training data was read."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from math import nan
from sys import float_info
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from cawnb.errors import InputError, Problems, counted, listing, quoted
from cawnb.notes import Note, advice
from cawnb.table.columns.cells import Cells, cell_text
from cawnb.table.columns.dates import Dates, read_dates
from cawnb.table.columns.derived import DAYS_TO_COMPARE, calendar_column, raw_column
from cawnb.table.columns.numerals import Numbers, numeric_marks, read_numbers, settle_numbers
from cawnb.table.formats.table import RawTable
from cawnb.table.options import FileOptions
from cawnb.table.sample import MISSING, UNSEEN, Column, Columns, code_type
from cawnb.table.schema import CALENDAR, TRUTH, UNUSED, Attribute, DateFormat, Schema, span_of
from cawnb.table.spelling import category_key, tidy, unit_key
from cawnb.table.words import encode_text_column

# Fewer timestamps than this may all be at midnight by chance.
FEWEST_MIDNIGHTS = 10
CATEGORY_CACHE_SIZE = 4096
_PLAIN_NUMBERS = (int, float, np.integer, np.floating)
# Turns a cell into its number or category code, or gives None if it needs the full table reader.
CellReader = Callable[[Any], float | None]


class KindReader:
    """How one kind of attribute is read in new data: a column at a time, or a single cell.

    A reader keeps state between batches, to read them alike and to collect its `findings`.
    """

    def __init__(self, attribute: Attribute, table: "AttributeReader"):
        self.attribute, self.table = attribute, table
        self._is_empty = bool(attribute.span) or attribute.kind != "numeric"
        self._is_out_of_range = bool(attribute.span)

    def read(self, cells: Cells) -> Column:
        raise NotImplementedError

    @classmethod
    def cell_reader(cls, attribute: Attribute, match_case: bool) -> CellReader:
        """Return a function that gives an ordinary cell's value, and None for any other cell."""
        is_numeric = attribute.is_numeric
        return lambda cell: nan if is_numeric and is_missing_cell(cell) else None

    def check(self, column: Column) -> None:
        """Clear the findings that a batch disproves."""
        self._is_empty = self._is_empty and bool(column.is_absent.all())
        if self._is_out_of_range and self.attribute.span:
            low, high = self.attribute.span
            self._is_out_of_range = not ((column.values >= low) & (column.values <= high)).any()

    def findings(self) -> Iterator[str]:
        """Yield the code of each note that names this attribute's column."""
        if self._is_empty and self.table.row_count > 1:
            yield "empty_columns"
        if self._is_out_of_range and not self._is_empty:
            yield "outside_training_range"


class NumberReader(KindReader):
    _decimal_mark: str | None = None
    _percent_signs_differ = False

    def parse(self, cells: Cells) -> str | None:
        """Parse a batch for `read`, and return the decimal mark that it proves, if any."""
        self._numbers = _read_numbers(cells, self.attribute)
        return self._numbers.proven_mark

    def read(self, cells: Cells) -> Column:
        """Raise if the decimal mark changes between batches, or the unit differs from training."""
        numbers, table, unit = self._numbers, self.table, self.attribute.unit
        decimal = table.configured_decimal or self._decimal_mark or table.default_decimal
        values = settle_numbers(cells, numbers, decimal, table.separator)
        if mark := numbers.proven_mark or (numbers.ambiguous_cell and (decimal or ".")):
            self._decimal_mark = self._decimal_mark or mark
            if self._decimal_mark != mark:
                problem = (
                    "from about here the decimal mark changes. Use one mark, or set `decimal`."
                )
                raise cells.mistake(0, problem)
        compares_units = (unit and numbers.unit) or numbers.has_attached_unit
        if compares_units and unit_key(unit) != unit_key(numbers.unit):
            training_unit = quoted(unit) if unit else "there was none"
            problem = f"the unit is {quoted(numbers.unit)}, but {training_unit} in training."
            raise cells.mistake(int(np.argmax(~np.isnan(values))), f"{problem} Convert the values.")
        if (unit == "%") != (numbers.unit == "%") and (numbers.unit or (values > 1).any()):
            self._percent_signs_differ = True
        return Column(self.attribute.name, values)

    @classmethod
    def cell_reader(cls, attribute: Attribute, match_case: bool) -> CellReader:
        missing_markers = set(numeric_marks(frozenset(attribute.missing)))

        def read(cell: Any) -> float | None:
            # A comparison is false for NaN, and holds for an integer of any size.
            if isinstance(cell, _PLAIN_NUMBERS) and -float_info.max < cell < float_info.max:
                # 12 for 12% is a likely mistake, of which the column's reader warns.
                if attribute.unit == "%" and cell > 1:
                    return None
                return nan if cell in missing_markers else float(cell)
            return nan if is_missing_cell(cell) else None

        return read

    def findings(self) -> Iterator[str]:
        yield from super().findings()
        if self._percent_signs_differ:
            yield "percent_signs_differ"


class DateReader(KindReader):
    _format: DateFormat | None = None

    def read(self, cells: Cells) -> Column:
        return Column(self.attribute.name, self._dates(cells).utc)

    def _dates(self, cells: Cells) -> Dates:
        """Parse the dates, and refuse a change of order between batches."""
        earlier = self._format
        dates = read_dates(
            cells, set(self.attribute.missing), earlier or self.attribute.date_format
        )
        if earlier and earlier.order not in (None, dates.format.order):
            problem = "from about here the day and month swap. Write the dates as 2024-01-31."
            raise cells.mistake(0, problem)
        if not np.isnan(dates.utc).all():
            self._format = dates.format
        return dates


class CalendarReader(DateReader):
    # The first and the last date so far.
    period: list[float] | None = None
    offset_note: Note | None = None
    _has_times, _has_only_midnights = False, True

    def read(self, cells: Cells) -> Column:
        # Parsing dates is slow, so a column's calendar parts share one parse.
        if cells.name not in self.table.batch_dates:
            self.table.batch_dates[cells.name] = self._dates(cells)
        dates, trained = self.table.batch_dates[cells.name], self.attribute.date_format
        usual = trained.utc_offsets if trained else None
        if usual is not None and (new := sorted(set(dates.format.utc_offsets or []) - set(usual))):
            self.offset_note = advice(
                "other_utc_offset",
                column=cells.name,
                offset=_offset_text(new[0]),
                usual=listing(map(_offset_text, usual)) or "not given",
            )
        self._has_times |= bool(dates.has_times)
        self._has_only_midnights &= not (dates.as_written % 1 > 0).any()
        self.period = span_of(np.append(dates.as_written, self.period or []))
        return calendar_column(self.attribute, dates.as_written)

    def findings(self) -> Iterator[str]:
        yield from super().findings()
        may_be_chance = self._has_times and self.table.row_count < FEWEST_MIDNIGHTS
        is_known_hour = self.attribute.kind == "hour" and self.period
        if is_known_hour and self._has_only_midnights and not may_be_chance:
            yield "only_midnights"


class TextReader(KindReader):
    def read(self, cells: Cells) -> Column:
        raw = raw_column(cells, set(self.attribute.missing), self.attribute.name)
        return encode_text_column(self.attribute, raw)


class CategoryReader(KindReader):
    # The rows of categories that training never met, and an example.
    unseen_rows, unseen_example = 0, ""
    has_matched = False

    @cached_property
    def _match(self) -> Callable[[str], int]:
        return self.attribute.matcher(self.table.match_case)

    def read(self, cells: Cells) -> Column:
        attribute, words = self.attribute, cells.words
        lookup = np.array(list(map(self._match, words.texts)), code_type(len(attribute.spellings)))
        is_unseen = lookup == UNSEEN
        if is_unseen.any() and not self.unseen_rows:
            example = f"such as {quoted(words.texts[is_unseen.argmax()], 30)}"
            # Where training had rare categories, an example may identify a person.
            self.unseen_example = "or met too rarely" if attribute.is_pooled else example
        self.unseen_rows += int(words.counts[is_unseen].sum())
        codes = lookup[words.codes]
        if attribute.is_exact and cells.is_text:
            spellings = pa.array(attribute.spellings, pa.string())
            exact = pc.fill_null(pc.index_in(cells.array, spellings), UNSEEN).to_numpy()
            codes = np.where(exact == UNSEEN, codes, exact)
            codes[cells.array.is_null().to_numpy()] = MISSING
        self.has_matched = self.has_matched or not attribute.keys or codes.max() >= 0
        return Column(attribute.name, codes, tuple(attribute.spellings))

    @classmethod
    def cell_reader(cls, attribute: Attribute, match_case: bool) -> CellReader:
        match = attribute.matcher(match_case)
        code_of = lru_cache(CATEGORY_CACHE_SIZE)(lambda text: match(tidy(text)))

        def read(cell: Any) -> float | None:
            is_missing = is_missing_cell(cell)
            if not (is_missing or isinstance(cell, (str, np.bool_, *_PLAIN_NUMBERS))):
                return None
            plain_cell = float(cell) if isinstance(cell, float) else cell
            code = code_of("" if is_missing else cell_text(plain_cell))
            return None if code == UNSEEN or attribute.is_exact else code

        return read


# By `Attribute.kind`. An unused attribute has no column to read.
READERS: dict[str, type[KindReader]] = {
    "numeric": NumberReader,
    "date": DateReader,
    **dict.fromkeys(CALENDAR, CalendarReader),
    **dict.fromkeys(("text", "wording"), TextReader),
    **dict.fromkeys(("nominal", "flag"), CategoryReader),
    UNUSED: KindReader,
}


class AttributeReader:
    """A reader of one table's attributes under a training schema, whole or in batches.

    Where the table's cells show their decimal mark or date order, that overrides the one from
    training.
    """

    def __init__(self, schema: Schema, table: RawTable, options: FileOptions):
        separator = schema.separator if table.is_frame else table.separator
        self._names, self._readers = schema.names, {}
        for j, attribute in schema.used.items():
            marks = [*options.missing, *options.column_missing.get(attribute.column, [])]
            missing = [*attribute.missing, *(category_key(tidy(mark)) for mark in marks)]
            self._readers[j] = READERS[attribute.kind](replace(attribute, missing=missing), self)
        self.match_case, self.configured_decimal = schema.match_case, options.decimal
        # After training with decimal commas, 9.940 is ambiguous whatever the separator.
        # `settle_numbers` treats it so when the separator is a semicolon.
        self.separator = ";" if schema.decimal == "," else separator
        self.default_decimal = schema.decimal if separator == schema.separator else None
        self.batch_dates: dict[str, Dates] = {}
        self.row_count = 0

    def read(self, arrays: dict[int, pa.ChunkedArray], place: Callable[[int], str]) -> Columns:
        """Convert a batch of rows, and return a column for each attribute of the schema.

        `arrays` holds the cells of the used attributes, keyed by position in the schema. The other
        attributes come out as all missing. `place` turns a row index into a location for messages.
        """
        readers = self._readers
        cells = {j: Cells(readers[j].attribute.column, arrays[j], place) for j in readers}
        marks = {r.parse(cells[j]) for j, r in readers.items() if isinstance(r, NumberReader)}
        if len(proven_marks := marks - {None}) == 1:
            self.default_decimal = proven_marks.pop()
        self.batch_dates = {}
        missing_values = np.full(len(next(iter(arrays.values()))), np.nan)
        self.row_count += len(missing_values)
        columns = [Column(name, missing_values) for name in self._names]

        def read_column(j: int) -> None:
            columns[j] = readers[j].read(cells[j])
            readers[j].check(columns[j])

        problems = Problems()
        for j in readers:
            problems.attempt(read_column, j)
        problems.raise_any()
        return tuple(columns)

    def notes(self, in_cross_validation: bool = False) -> Iterator[Note]:
        """Yield notes on how the rows read so far differ from the training data.

        `in_cross_validation` leaves out what is normal in a test fold: some unseen categories, and
        values outside the training range, such as later dates.
        """
        unseen, offset_notes, names = [], {}, defaultdict(set)
        for reader in self._readers.values():
            attribute = reader.attribute
            if isinstance(reader, CategoryReader) and reader.unseen_rows:
                rows = counted(reader.unseen_rows, "row")
                if not (in_cross_validation and reader.has_matched):
                    unseen.append(f"{rows} of {quoted(attribute.column)} ({reader.unseen_example})")
            elif isinstance(reader, CalendarReader) and reader.offset_note:
                offset_notes[attribute.column] = reader.offset_note
            for code in reader.findings():
                names[code].add(attribute.column if code == "only_midnights" else attribute.name)
        if in_cross_validation:
            names.pop("outside_training_range", None)
        if unseen:
            yield advice("unseen_categories", examples=unseen)
        yield from (advice(code, columns=sorted(names[code])) for code in sorted(names))
        yield from offset_notes.values()

    def short_calendar_parts(self) -> set[str]:
        """Return the calendar attributes whose dates span too few days to compare with training."""
        return {
            reader.attribute.name
            for reader in self._readers.values()
            if isinstance(reader, CalendarReader)
            and np.ptp(reader.period or [0]) < DAYS_TO_COMPARE[reader.attribute.kind]
        }


def is_missing_cell(cell: Any) -> bool:
    # pandas's NA is known by its name, so that reading a file need not import pandas.
    return (
        cell is None
        or type(cell).__name__ == "NAType"
        or (isinstance(cell, float) and cell != cell)
    )


def _read_numbers(cells: Cells, attribute: Attribute) -> Numbers:
    """Parse the cells of an attribute that was numeric in training.

    Booleans become 0 and 1. Dates are refused, unless the attribute has no training range or every
    cell is null: then the values are all missing.
    """
    if cells.is_temporal:
        if attribute.span and cells.array.null_count < len(cells):
            raise changed_type_error(attribute, "numbers", "dates")
        cells = replace(cells, array=pa.chunked_array([pa.nulls(len(cells), pa.float64())]))
    numbers = read_numbers(cells, frozenset(attribute.missing))
    if numbers.words and {word.casefold() for word in numbers.words} <= TRUTH.keys():
        # A column of 0 and 1 that is now stored as booleans.
        digits = pa.array([TRUTH.get(text.casefold(), text) for text in cells.words.texts])
        cells = replace(cells, array=pa.chunked_array([digits.take(cells.words.codes)]))
        return read_numbers(cells, frozenset(attribute.missing))
    return numbers


def _offset_text(minutes: int) -> str:
    """Format an offset from UTC, given in minutes, as in +05:30."""
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def changed_type_error(attribute: Attribute, in_training: str, now: str) -> InputError:
    """Return the error for a column whose type has changed since training."""
    return InputError(
        f"column {quoted(attribute.name)} held {in_training} in training, and now holds {now}. "
        "Convert it, or check the order of the columns."
    )
