"""Read Weka's ARFF, and the KEEL format that derives from it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from cawnb.errors import InputError, quoted
from cawnb.table.formats.header import Record, renamed
from cawnb.table.formats.table import Batch, RawTable, text_batches
from cawnb.table.formats.text import Text
from cawnb.table.options import FileOptions
from cawnb.table.spelling import MISSING_MARKS, category_key, name_key, tidy

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CELL = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*(,|$)")
_SPARSE_CELL = re.compile(rf"\s*([0-9]{{1,9}})\s+({_QUOTED}|[^,]*?)\s*(?:,|$)")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=\S)%)*")
# Java's date patterns, which Weka uses, mapped to Python's.
_DATE_CODES = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "EEEE": "%A", "EEE": "%a"},
    **{"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f"},
    **{"a": "%p", "XXX": "%z", "X": "%z", "Z": "%z", "z": "%Z"},
}
_DATE_PART = re.compile("'([^']+)'|" + "|".join(_DATE_CODES))
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class _Attribute:
    """A column as its `@attribute` line declares it.

    `kind` is "numeric", "nominal", "text" or "date". `values` maps each declared category, and its
    normalised key, to its declared spelling. `zero` is the value of a cell that a sparse row omits.
    """

    name: str
    kind: str
    values: dict[str, str] = field(default_factory=dict)
    zero: str = "0"
    date_format: str = ""


def _lines(text: Text) -> Iterator[tuple[int, str]]:
    """Yield the number and content of each line, without comments and blank lines."""
    with text.open() as file:
        for number, line in enumerate(file, 1):
            kept = _BEFORE_COMMENT.match(line) if "%" in line else None
            content = (kept[0] if kept else line).strip()
            if content:
                yield number, content


def is_arff(text: Text) -> bool:
    first = next(_lines(text), (0, ""))[1]
    return re.match(r"@(relation|attribute)\b", first, re.IGNORECASE) is not None


def _unquoted(cell: str) -> str:
    if re.fullmatch(_QUOTED, cell):
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return cell


def _split(line: str) -> list[str]:
    """Split a line into unquoted cells, at commas or, if it has none, at whitespace."""
    if "," not in line:
        return [_unquoted(cell) for cell in re.findall(rf"{_QUOTED}|\S+", line)]
    if "'" not in line and '"' not in line:
        return [cell.strip() for cell in line.split(",")]
    cells = []
    for match in _CELL.finditer(line):
        cells.append(_unquoted(match[1]))
        if not match[2]:
            break
    return cells


def _attribute(number: int, line: str) -> _Attribute:
    """Parse an `@attribute` line. `number` is its line number, for error messages."""
    match = _ATTRIBUTE.fullmatch(line)
    if match is None:
        raise InputError(f"line {number}: write an attribute as `@attribute name type`.")
    name, kind = tidy(_unquoted(match[1])), match[2]
    if kind.startswith("{") and kind.endswith("}"):
        values = _split(kind[1:-1].strip()) or [""]
        spellings = {category_key(tidy(v)): v for v in values} | {v: v for v in values}
        return _Attribute(name, "nominal", spellings, values[0])
    if re.match(r"numeric|real|integer", kind, re.IGNORECASE):
        return _Attribute(name, "numeric")
    if re.match(r"string", kind, re.IGNORECASE):
        return _Attribute(name, "text", zero="")
    if re.match(r"date", kind, re.IGNORECASE):
        pattern = _DATE_PART.sub(lambda m: m[1] or _DATE_CODES[m[0]], _unquoted(kind[4:].strip()))
        return _Attribute(name, "date", zero="", date_format=pattern)
    raise InputError(f"line {number}: {quoted(kind)} is not numeric, string, date or a {{list}}.")


def _sparse(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    """Expand a sparse row, `{index value, ...}`, into one cell for each attribute."""
    cells = [attribute.zero for attribute in attributes]
    inside = line[1:-1].strip()
    position = 0
    while position < len(inside):
        match = _SPARSE_CELL.match(inside, position)
        if match is None or int(match[1]) >= len(cells):
            raise InputError(
                f"line {number}: a sparse row lists `index value` pairs, with indices from 0 to "
                f"{len(cells) - 1}. Correct the line."
            )
        cells[int(match[1])] = _unquoted(match[2])
        position = match.end()
    return cells


def _as_declared(number: int, cell: str, attribute: _Attribute) -> str:
    """Return a category in its declared spelling, a date in ISO format, or "?" if missing."""
    key = category_key(tidy(cell))
    if cell in attribute.values or key in attribute.values:
        return attribute.values.get(cell) or attribute.values[key]
    if key in MISSING_MARKS:
        return "?"
    problem = "is not among the values declared for"
    if attribute.date_format:
        try:
            return datetime.strptime(cell, attribute.date_format).isoformat()
        except ValueError:
            problem = "does not have the date format declared for"
    raise InputError(
        f"line {number}: {quoted(cell)} {problem} {quoted(attribute.name)}. "
        "Correct it, or the @attribute line."
    )


def _records(text: Text, start: int, attributes: list[_Attribute]) -> Iterator[Record]:
    """Yield the validated data rows after line `start`, which is the `@data` line."""
    accepted = {j: {"?": "?"} for j, a in enumerate(attributes) if a.values or a.date_format}
    for number, line in _lines(text):
        if number <= start:
            continue
        if re.search(r",\s*\{[0-9. ]+\}$", line):
            raise InputError(
                f"line {number} has a row weight. Make it a column, named in `weight`."
            )
        is_sparse = line[0] == "{" and line[-1] == "}"
        cells = _sparse(number, line, attributes) if is_sparse else _split(line)
        cells = cells[:-1] if cells[len(attributes) :] == [""] else cells
        if len(cells) != len(attributes):
            raise InputError(
                f"line {number} has {len(cells)} values for {len(attributes)} attributes. "
                "Correct or remove the line. If it is the last, the file may be cut off."
            )
        cells = ["?" if cell == "<null>" else cell for cell in cells] if "<null>" in line else cells
        for j, known in accepted.items():
            if cells[j] not in known:
                known[cells[j]] = _as_declared(number, cells[j], attributes[j])
            cells[j] = known[cells[j]]
        yield Record(number, cells)


def read_arff(text: Text, options: FileOptions) -> RawTable:
    """Parse the header of an ARFF or KEEL file, and return its table.

    Columns that KEEL's `@inputs` and `@outputs` lines leave out are declared "unused".
    """
    attributes, start, pending = [], None, ""
    keel_columns: dict[str, list[str]] = {}
    for number, line in _lines(text):
        line = pending + line
        # A long list of values may run over several lines.
        is_open = "{" in line and "}" not in line and len(line) < 1_000_000
        pending = line + " " if is_open and line.lower().startswith("@attribute") else ""
        if line.lower().startswith("@attribute") and not pending:
            attributes.append(_attribute(number, line))
            options.limits.enforce("columns", len(attributes))
        elif match := re.fullmatch(r"(?i)@(in|out)puts?\s+(.*)", line):
            keel_columns[match[1].lower()] = list(map(name_key, _split(match[2])))
        elif line.lower().startswith("@data"):
            start = number
            break
    if start is None or not attributes:
        raise InputError("an ARFF file needs @attribute lines and then @data. It may be cut off.")
    options.limits.enforce("cells", text.lines * len(attributes))
    names = [attribute.name or f"column {j}" for j, attribute in enumerate(attributes)]

    def batches() -> Iterator[Batch]:
        return text_batches((r.cells for r in _records(text, start, attributes)), len(attributes))

    def place(row: int) -> str:
        return f"line {next(islice(_records(text, start, attributes), row, None)).line}"

    declared = {j: a.kind for j, a in enumerate(attributes) if a.kind != "date"}
    if "in" in keel_columns and set(keel_columns["in"]) <= set(map(name_key, names)):
        used = {*keel_columns["in"], *keel_columns.get("out", [name_key(names[-1])])}
        declared |= {j: "unused" for j, name in enumerate(names) if name_key(name) not in used}
    named = renamed(names, options, "the @attribute lines")
    return RawTable(named, batches, place, ["Read as ARFF."], declared=declared)
