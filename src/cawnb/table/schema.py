"""The record of how the training table was read, so that new data is read the same way."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cawnb.table.sample import MISSING, UNSEEN
from cawnb.table.spelling import LOOKALIKES, category_key, plain_forms

BLANK = "(blank)"
UNUSED = "unused"
CALENDAR = {
    "hour": [f"{hour:02}:00" for hour in range(24)],
    "weekday": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    "month": [
        *("January", "February", "March", "April", "May", "June", "July", "August"),
        *("September", "October", "November", "December"),
    ],
}
DAYS_IN = {"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
TRUTH = {"true": "1", "false": "0"}


def span_of(values: np.ndarray) -> list[float] | None:
    """Return [minimum, maximum], ignoring NaN, or None if every value is NaN."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return None if np.isnan(low) else [float(low), float(high)]


def _loose_key(key: str) -> str:
    """Return a key that survives the changes which other tools make to a category.

    A spreadsheet turns the codes 007 and 6.10 into 7 and 6.1, and a database turns True into 1.
    """
    key = category_key(plain_forms(key), match_case=True)
    if key.isdecimal():
        return key.lstrip("0") or "0"
    return TRUTH.get(key.casefold(), key)


@dataclass(frozen=True)
class DateFormat:
    """The parts of a date's format that one cell can leave ambiguous, as inferred in training.

    `order` is "dmy", "mdy" or "ymd", or None if no cell showed it. A two-digit year is the one
    nearest to `middle_year`. `utc_offsets` are those that the timestamps named, in minutes.
    """

    order: str | None = None
    middle_year: int | None = None
    utc_offsets: list[int] | None = None


def _date_format(stored: dict[str, Any] | None) -> DateFormat | None:
    return DateFormat(**stored) if stored else None


@dataclass(frozen=True)
class Attribute:
    """The record of how to read one model input from its column.

    `kind` is one of:

    - "numeric", "date" or "nominal".
    - "flag": one value, and blank elsewhere.
    - "hour", "weekday" or "month": a part of a column in `calendar`.
    - "text": the score of a column in `text`, from the term weights in `words`.
    - "wording": the whole value of such a column as a category, if its values repeat. Any value
      that is not in `keys` counts as the last category.
    - UNUSED: a saved model keeps only the name of an attribute that it does not use.

    The other fields:

    - `missing`: the keys of the cells that mean "missing".
    - `keys`, `spellings`: the categories in the order of their codes, as matched and as shown.
    - `unit`: what stood beside its numbers.
    - `span`: its range in training.
    - `written`, `variants`: the column's name as written, and its cells' other spellings. They
      serve a database, which does not normalise names or values.
    - `source`: its column, where that column may give several attributes.
    - `is_pooled`: whether `keys` leaves out the categories of few individuals.
    - `is_exact`: whether even outer spaces distinguish categories.
    """

    name: str
    kind: str
    missing: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    spellings: list[str] = field(default_factory=list)
    unit: str = ""
    date_format: DateFormat | None = None
    span: list[float] | None = None
    written: str | None = None
    variants: list[str] = field(default_factory=list)
    source: str | None = None
    # None until the terms' weights have been learned.
    words: dict[str, float] | None = None
    is_pooled: bool = False
    is_exact: bool = False

    @property
    def column(self) -> str:
        """Return the name of the table's column that the attribute is read from."""
        return self.source or self.name

    @property
    def is_numeric(self) -> bool:
        return self.kind not in ("nominal", "flag", "wording", *CALENDAR)

    @property
    def is_of_text(self) -> bool:
        return self.kind in ("text", "wording")

    def matcher(self, match_case: bool) -> Callable[[str], int]:
        """Return a function from a tidy cell to its category's code, MISSING or UNSEEN."""
        marks = set(self.missing)
        code_by_key = {key: code for code, key in enumerate(self.keys)}
        # A flag is off where it is blank, or 0.
        missing_code, loose_codes = (1, {"0": 1}) if self.kind == "flag" else (MISSING, {})
        # A cell that could be either of two categories is neither.
        loose_counts = Counter(map(_loose_key, self.keys))
        loose_codes |= {
            _loose_key(k): code if loose_counts[_loose_key(k)] == 1 else UNSEEN
            for k, code in code_by_key.items()
        }
        match_case = match_case or any(key != key.casefold() for key in self.keys)
        lookalike_codes = {
            code for code, spelling in enumerate(self.spellings) if spelling in LOOKALIKES
        }

        def code(text: str) -> int:
            key = category_key(text, match_case, keeps_zeros=True)
            is_mark = category_key(text) in marks
            matched = code_by_key.get(key, code_by_key.get(category_key(text, match_case)))
            # Where the word `Na` is a category, `NA` is still a missing value.
            only_resembles_word = is_mark and matched in lookalike_codes and text not in LOOKALIKES
            if matched is not None and not only_resembles_word:
                return matched
            return missing_code if is_mark else loose_codes.get(_loose_key(key), UNSEEN)

        return code


@dataclass(frozen=True)
class Horizon:
    """The time within which an event counts as positive.

    `length` is in the `unit` of the column `follow_up`, and `delay` is the same length in the unit
    of `time`. `censored` are the labels that mean "no event yet".
    """

    follow_up: str
    length: float
    unit: str | None
    censored: list[str]
    delay: float = 0.0

    @property
    def text(self) -> str:
        """Return the length in words, such as "60 months (5 years)"."""
        length = f"{self.length:,.12g}"
        if self.unit is None:
            return f"{length} units of {self.follow_up}"
        years = round(self.length * DAYS_IN[self.unit] / DAYS_IN["year"], 2)
        words = f"{length} {self.unit}{'' if self.length == 1 else 's'}"
        is_round = self.unit != "year" and years > 1 and years == round(years)
        return f"{words} ({years:g} years)" if is_round else words


@dataclass(frozen=True)
class Schema:
    """A training table's attributes, the roles of its other columns, and its labels.

    `columns` names every column of the training file, which identifies those of a headerless file.
    An estimator's schema has no `target`, and no `columns` if it was fitted without names.
    """

    attributes: list[Attribute]
    columns: list[str]
    target: str | None
    # How the file was written, and the config's keys of these names.
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    match_case: bool = False
    missing: list[str] = field(default_factory=list)
    not_missing: list[str] = field(default_factory=list)
    column_missing: dict[str, list[str]] = field(default_factory=dict)
    # The columns in these roles.
    weight: str | None = None
    counts: str | None = None
    group: str | None = None
    time: str | None = None
    # None where the times are numbers.
    time_format: DateFormat | None = None
    scales_weights: bool = False
    # The labels of each class, as a file writes them.
    positive: list[str] = field(default_factory=list)
    negative: list[str] = field(default_factory=list)
    ignores_other_labels: bool = False
    horizon: Horizon | None = None

    @property
    def within(self) -> str:
        """Return a suffix such as " within 30 days", or the empty string without a horizon."""
        return f" within {self.horizon.text}" if self.horizon else ""

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @property
    def sources(self) -> list[str]:
        """Return the name of each attribute's column."""
        return [attribute.column for attribute in self.attributes]

    @property
    def inputs(self) -> list[str]:
        """Return the distinct columns that training learned from."""
        return list(dict.fromkeys(self.sources))

    @property
    def used(self) -> dict[int, Attribute]:
        """Return the attributes that new data needs, keyed by position."""
        return {
            j: attribute for j, attribute in enumerate(self.attributes) if attribute.kind != UNUSED
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> "Schema":
        attributes = [
            replace(Attribute(**fields), date_format=_date_format(fields.get("date_format")))
            for fields in stored["attributes"]
        ]
        time_format = _date_format(stored.get("time_format"))
        horizon = Horizon(**stored["horizon"]) if stored.get("horizon") else None
        return replace(
            cls(**stored), attributes=attributes, time_format=time_format, horizon=horizon
        )
