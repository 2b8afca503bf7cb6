"""Read Stata, SPSS and SAS files with ReadStat.

They store dates and times as numbers, and a column's display format gives the unit and origin.
"""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyreadstat

from cawnb.errors import InputError, listing, quoted
from cawnb.notes import advice
from cawnb.table.columns.cells import cell_text
from cawnb.table.formats.header import renamed
from cawnb.table.formats.parquet import plain_column
from cawnb.table.formats.payload import Payload
from cawnb.table.formats.table import RawTable
from cawnb.table.options import FileOptions
from cawnb.table.sample import UNSEEN
from cawnb.table.schema import Attribute
from cawnb.table.spelling import category_key, name_key, tidy

DAY = 86_400


class Clock(NamedTuple):
    """The unit and origin of the display formats that match the regular expression `formats`.

    A stored 1 stands for `seconds` or `months` after `origin`. Without an origin it is a duration.
    Stata's weeks set both: `months` for each whole year, and `seconds` for each remaining week.
    """

    formats: str
    seconds: float = 0
    origin: str | None = "1960-01-01"
    months: int = 0


# The first match wins.
_SAS = [
    Clock(r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM\w*|(IS|[EB])8601(DT|DN|DZ|DX|LX)", 1),
    Clock(r"TIME(AMPM)?|HHMM|HOUR|MMSS|TOD|NLTIM\w*|(IS|[EB])8601(TM|TZ|TX|LZ)", 1, None),
    Clock(
        r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]"
        r"|JULIAN|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)|(IS|[EB])8601DA|YEAR|MONTH|MONNAME|QTRR?|DAY"
        r"|WEEKDAY|DOWNAME|JULDAY|WEEK[UVW]",
        DAY,
    ),
]
_CLOCKS = {
    "Stata": [
        # A format that shows no year, month or day is a duration.
        Clock(r"%-?t[cC][^CYyNnMmDdJj]*H[hH]?(:MM(:SS)?)?[^CYyNnDdJj]*", 0.001, None),
        Clock(r"%-?t[cC].*", 0.001),
        Clock(r"%-?t?d.*", DAY),
        Clock(r"%-?tw.*", 7 * DAY, months=12),
        Clock(r"%-?tm.*", months=1),
        Clock(r"%-?tq.*", months=3),
        Clock(r"%-?th.*", months=6),
        Clock(r"%-?ty.*", origin="0000-01-01", months=12),
    ],
    "SPSS": [
        Clock(r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR", 1, "1582-10-14"),
        Clock(r"[DM]?TIME", 1, None),
    ],
    "SAS": _SAS,
    "SAS transport": _SAS,
}
# Stata's year has exactly this many weeks.
WEEKS = 52


def clock_of(kind: str, shown_as: str | None) -> Clock | None:
    """Return the clock of the display format `shown_as`, or None if it is not a date or time.

    `kind` is the kind of file. SPSS and SAS formats may end in a width, as in `DATE9.`.
    """
    width = "" if kind == "Stata" else r"[0-9]*\.?[0-9]*"
    clocks = (c for c in _CLOCKS[kind] if re.fullmatch(f"({c.formats}){width}", shown_as or ""))
    return next(clocks, None)


def as_timestamps(numbers: pa.Array, clock: Clock) -> pa.Array:
    """Convert stored numbers to dates or timestamps, or durations to days."""
    values = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
    if clock.origin is None:
        return pa.array(values * clock.seconds / DAY, from_pandas=True)
    is_missing = np.isnan(values)
    values = np.nan_to_num(values)
    origin = np.datetime64(clock.origin)
    months, steps = 0 * values, values
    if clock.months:
        periods, steps = np.divmod(values, WEEKS if clock.seconds else 1)
        months = clock.months * periods
    month = origin.astype("M8[M]")
    days = (month + months.astype("m8[M]")).astype("M8[D]") + (origin - month)
    # Round to milliseconds: a double holds SPSS's seconds since 1582 no more precisely.
    timestamps = days + np.round(steps * clock.seconds * 1000).astype("m8[ms]")
    are_days = (timestamps == timestamps.astype("M8[D]")).all()
    return pa.array(timestamps.astype("M8[D]") if are_days else timestamps, mask=is_missing)


_READERS = {
    "Stata": pyreadstat.read_dta,
    "SPSS": pyreadstat.read_sav,
    "SAS": pyreadstat.read_sas7bdat,
    "SAS transport": pyreadstat.read_xport,
}


# Python's names for encodings, where iconv's differ by more than a hyphen.
_ICONV = {"utf-8-sig": "utf-8", "mac-roman": "macintosh", "mac-latin2": "mac-centraleurope"}


def _encoding(options: FileOptions) -> str | None:
    """Return the encoding to read with, as iconv names it, or None for the file's default.

    The training file's encoding applies to new data only if that file was not delimited text.
    """
    like = options.like
    name = options.encoding or (options.usual_encoding if like and not like.separator else None)
    if name is None or name == "shift_jis":
        return name
    return _ICONV.get(name, name.replace("_", "-").replace("iso8859", "iso-8859"))


def _read(payload: Payload, options: FileOptions, **reader_options: Any) -> Any:
    """Return ReadStat's columns and metadata, and turn its errors into `InputError`."""
    try:
        with payload.seekable(options.limits) as file:
            read = _READERS[payload.kind]
            return read(file, encoding=_encoding(options), output_format="dict", **reader_options)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        OverflowError,
        UnicodeError,
    ) as error:
        raise InputError(
            f"this {payload.kind} file cannot be read ({error}). Save it again, or set `encoding`."
        ) from None


def _distinct(labels: dict[Any, str]) -> dict[Any, str]:
    """Return value labels that are distinct and not blank.

    A blank label is replaced by its code. The code is appended to a label that several codes have,
    and to "?".
    """
    shown = {code: tidy(label) or cell_text(code) for code, label in labels.items()}
    label_counts = Counter(category_key(text, match_case=True) for text in shown.values())
    distinct = {}
    for code, text in shown.items():
        is_unambiguous = label_counts[category_key(text, True)] == 1 and text != "?"
        distinct[code] = text if is_unambiguous else f"{text} ({cell_text(code)})"
    return distinct


def _as_in_training(
    values: list[Any], labels: dict[Any, str], attribute: Attribute, match_case: bool
) -> dict[Any, str] | None:
    """Map each value to its label, or to its code if training saw only the code.

    Return None if the attribute was numeric in training.
    """
    if attribute.is_numeric:
        return None
    match = attribute.matcher(match_case)
    categories = {}
    for value in values:
        code = cell_text(value)
        label = labels.get(value, code)
        is_known_by_code = match(tidy(label)) == UNSEEN and match(code) != UNSEEN
        categories[value] = code if is_known_by_code else label
    return categories


def _category_names(
    name: str, values: list[Any], labels: dict[Any, str], options: FileOptions
) -> dict[Any, str] | None:
    """Map each value to its category name, or return None to leave the column as it is."""
    labels = _distinct(labels)
    if like := options.like:
        for attribute in like.attributes:
            if name_key(attribute.column) == name_key(name) and not attribute.is_of_text:
                return _as_in_training(values, labels, attribute, like.match_case)
    labelled, unlabelled = set(values) & set(labels), set(values) - set(labels)
    return labels if labelled and unlabelled <= {""} else None


def _as_declared(array: pa.Array, kind: str, metadata: Any, name: str) -> pa.Array:
    """Convert a numeric column to the dates, durations or float32 that the file declares."""
    if pa.types.is_string(array.type):
        return array
    if clock := clock_of(kind, metadata.original_variable_types[name]):
        return as_timestamps(array, clock)
    # As float64, -9.9 would be -9.899999618530273.
    return array.cast(pa.float32()) if metadata.readstat_variable_types[name] == "float" else array


def read_statistical(payload: Payload, options: FileOptions) -> RawTable:
    """Read a Stata, SPSS or SAS file.

    A column is categorical if each of its values has a label. Values that the file declares as
    missing are read as missing.
    """
    _, metadata = _read(payload, options, metadataonly=True)
    options.limits.enforce_shape(metadata.number_rows or 0, metadata.number_columns)
    # The library knows fewer formats of dates than `clock_of` does.
    columns, metadata = _read(payload, options, disable_datetime_conversion=True)
    arrays, declared, notes = [], {}, []
    for j, (name, cells) in enumerate(columns.items()):
        array = pa.array(cells, from_pandas=True)
        labels = metadata.variable_value_labels.get(name, {})
        values = array.drop_null().unique().to_pylist() if labels else []
        labelled = [value for value in values if value in labels]
        if labels and (categories := _category_names(name, values, labels, options)):
            array = pa.array(map(categories.get, array.to_pylist()), pa.string())
            declared[j] = "nominal"
        elif pa.types.is_string(array.type):
            declared[j] = "string"
        elif labelled and not options.like:
            shown = (f"{cell_text(value)} is {quoted(labels[value])}" for value in labelled)
            notes.append(advice("partly_labelled_values", column=name, labels=listing(shown, 4)))
        arrays.append(plain_column(_as_declared(array, payload.kind, metadata, name)))
    if not arrays:
        raise InputError("it is empty. Export the table again.")
    return RawTable(
        renamed(list(map(tidy, columns)), options, "the variables"),
        lambda: iter([arrays]),
        lambda row: f"row {row + 1}",
        [f"Read as a {payload.kind} file."],
        declared=declared,
        notes=notes,
    )
