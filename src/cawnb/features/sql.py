"""Pieces of SQL, and where the three engines differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cawnb.errors import InputError

# Engines limit how deep an expression may be, and a long sum is as deep as it is long.
LONGEST_SUM = 30


def name(text: str) -> str:
    return _enclosed(text, '"')


def string(text: str) -> str:
    return _enclosed(text, "'")


def _enclosed(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r} holds a zero character, which SQL cannot.")
    return quote + text.replace(quote, 2 * quote) + quote


def number(value: float) -> str:
    """With an exponent, since DuckDB would take 0.1 for a decimal."""
    text = repr(float(value))
    text = text if "e" in text else f"{text}e0"
    return f"({text})" if text[0] == "-" else text


def real(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def total(terms: Iterable[str], joint: str = " + ") -> str:
    parts = list(terms) or [number(0)]
    while len(parts) > 1:
        starts = range(0, len(parts), LONGEST_SUM)
        parts = [f"({joint.join(parts[start : start + LONGEST_SUM])})" for start in starts]
    return parts[0]


def choice(code: str, values: Iterable[tuple[int, str]], otherwise: str) -> str:
    cases = "".join(f" WHEN {key} THEN {value}" for key, value in values if value != otherwise)
    return f"CASE {code}{cases} ELSE {otherwise} END" if cases else otherwise


def _packed(texts: Sequence[str], place: str) -> str:
    width = max(map(len, texts))
    cells = "".join(text.rjust(width) for text in texts)
    return f"substr('{cells}', {width} * ({place}) + 1, {width})"


def look_up(values: np.ndarray, places: Sequence[str]) -> str:
    """A table as one text of equal cells, which every engine can index, and none plans slowly."""
    strides = np.cumprod([1, *values.shape[:0:-1]])[::-1]
    place = " + ".join(f"{stride} * {p}" for stride, p in zip(strides, places, strict=True))
    return real(_packed([f"{value:.15g}" for value in values.ravel().tolist()], place))


def look_up_whole(values: np.ndarray, place: str) -> str:
    return f"CAST({_packed(list(map(str, values.tolist())), place)} AS INTEGER)"


@dataclass(frozen=True)
class Dialect:
    """`barrier` keeps a step from being inlined. `most_columns` is the limit of a SELECT."""

    engine: str
    least: str
    greatest: str
    barrier: str
    most_columns: int | None
    parses_exactly: bool = True

    def clipped(self, expression: str, low: float, high: float) -> str:
        return f"{self.least}({self.greatest}({expression}, {number(low)}), {number(high)})"

    def exact(self, value: float) -> str:
        """SQLite may parse a decimal one bit off, which would move a value that lies on a cut."""
        top, bottom = float(value).as_integer_ratio()
        if self.parses_exactly or bottom <= 1024 or abs(top) >= 2**63:
            return number(value)
        whole, rest = divmod(bottom.bit_length() - 1, 62)
        return f"({top} * 1.0{f' / {2**62}' * whole} / {2**rest})"


DIALECTS = {
    "sqlite": Dialect("sqlite", "min", "max", " LIMIT -1 OFFSET 0", 2000, parses_exactly=False),
    "duckdb": Dialect("duckdb", "least", "greatest", "", None),
    "postgres": Dialect("postgres", "least", "greatest", " OFFSET 0", 1664),
}
