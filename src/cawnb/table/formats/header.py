"""Find the header, and the title rows above it, among the first rows of a grid."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from statistics import median_high
from typing import NamedTuple

from cawnb.errors import InputError, counted
from cawnb.table.date_formats import is_date
from cawnb.table.formats.table import NO_ROWS, require_distinct, unnamed
from cawnb.table.options import FileOptions
from cawnb.table.spelling import (
    MISSING_AMONG_NUMBERS,
    MISSING_MARKS,
    category_key,
    name_key,
    parse_number,
    tidy,
)

MOST_TITLE_ROWS = 100
# A short table under a long title shows only in the last rows.
LAST_ROWS = 8
MOST_COLUMNS_JUDGED = 100


class Record(NamedTuple):
    """The cells of one row, and the `line` it starts on, counted from 1."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """Return the number of cells that are not blank."""
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Layout:
    """The position of a table within a grid, and its column names.

    The data starts at `first_line`, in the columns `kept`; all other columns must stay empty.
    `steps` tell the user what was skipped. `written` holds the names before they were tidied.
    """

    names: list[str]
    has_names: bool
    first_line: int
    kept: list[int]
    steps: list[str]
    written: list[str]


def _is_quantity(cell: str) -> bool:
    """Return whether a cell is a number or a date."""
    # A month such as 2023-01 is as likely a column's name.
    return cell.isdecimal() or parse_number(cell) is not None or is_date(cell, periods=False)


class Judge:
    """A test of whether a row is a header, by comparison with the rows below it."""

    def __init__(self, below: list[Record], width: int, options: FileOptions):
        self._below = [record.cells for record in below if len(record.cells) >= width]
        half = MOST_COLUMNS_JUDGED // 2
        self._judged = sorted({*range(width)[:half], *range(width)[-half:]})
        marks = chain(options.missing, *options.column_missing.values())
        self._marks = MISSING_MARKS | MISSING_AMONG_NUMBERS | set(map(name_key, marks))

    @cached_property
    def _columns(self) -> dict[int, tuple[Counter[str], bool]]:
        """Return each judged column's distinct category keys, and whether it is mostly numeric."""
        profiles = {}
        for j in self._judged:
            cells = Counter(tidy(row[j]) for row in self._below)
            known = [cell for cell in cells if cell.casefold() not in self._marks][:30]
            quantities = sum(cells[cell] for cell in known if _is_quantity(cell))
            is_numeric = quantities > 0.6 * sum(cells[cell] for cell in known)
            profiles[j] = Counter(map(category_key, cells)), is_numeric
        return profiles

    def votes(self, cells: list[str]) -> Counter[str]:
        """Count the row's non-blank cells by how they compare with the column below.

        - "word": unseen text above a numeric column.
        - "number": a number or date above a numeric column.
        - "seen": a missing-value marker, or a value that occurs below.
        - "new": an unseen value above any other column.
        """
        votes: Counter[str] = Counter()
        for j, (values, is_numeric) in self._columns.items():
            cell = tidy(cells[j]) if j < len(cells) else ""
            if not cell:
                continue
            if cell.casefold() in self._marks:
                votes["seen"] += 1
            elif is_numeric and _is_quantity(cell):
                votes["number"] += 1
            elif category_key(cell) in values:
                votes["seen"] += 1
            else:
                votes["word" if is_numeric else "new"] += 1
        return votes

    def is_second_header(self, cells: list[str]) -> bool:
        """Return whether a row is a header too, such as units or survey questions."""
        votes = self.votes(cells)
        is_unexpected = votes["word"] or any(
            len(values) <= len(self._below) / 5 and tidy(cells[j])
            for j, (values, _) in self._columns.items()
        )
        is_all_new = is_unexpected and not votes["seen"] and votes["word"] + votes["new"] > 1
        return not votes["number"] and bool(votes["word"] > 1 or is_all_new)

    def is_header(self, cells: list[str]) -> bool | None:
        """Return whether the row is a header, or None if the evidence is ambiguous."""
        votes = self.votes(cells)
        words, numbers, seen, new = (votes[kind] for kind in ("word", "number", "seen", "new"))
        if not numbers:
            return words + new > 2 * seen if not words else words + new > seen
        # Consecutive integers, such as 0, 1, 2 or a run of years, may be column names.
        integers = [
            int(c) for c in map(tidy, cells) if c.isascii() and c.isdecimal() and len(c) < 9
        ]
        is_increasing = len(integers) >= numbers and sorted(set(integers)) == integers
        is_consecutive = (
            is_increasing and len(integers) > 2 and integers[-1] - integers[0] == len(integers) - 1
        )
        if seen:
            return False
        if words:
            return True if words + new >= numbers or is_consecutive else None
        if is_consecutive and (len(integers) > 3 or new or integers[0] == 0):
            return True if len(integers) > 4 or integers[0] == 0 else None
        return False


def _named_header(records: list[Record], options: FileOptions) -> int | None:
    """Return the index of the first well-filled row with a column name the config expects."""
    wanted = {
        name_key(str(name)) for name in (options.target, *options.known_names, *options.columns)
    }
    wanted = {name for name in wanted if not name.lstrip("-").isdecimal()} - {"none"}
    fullest = max(record.filled for record in records)
    for index, record in enumerate(records[:MOST_TITLE_ROWS]):
        positions = [j for j, cell in enumerate(record.cells) if name_key(cell) in wanted]
        if positions and record.filled > 0.6 * fullest:
            j, key = positions[0], name_key(record.cells[positions[0]])
            occurrences = sum(j < len(r.cells) and name_key(r.cells[j]) == key for r in records)
            if occurrences == 1 or (occurrences < 4 and not options.columns):
                return index
    return None


def _reads_like_a_title(record: Record, judge: Judge, is_short: bool) -> bool:
    """Return whether a row is a comment, or has text that is unlike the data below."""
    votes = judge.votes(record.cells)
    has_words = votes["word"] or (is_short and votes["new"])
    is_comment = record.cells[0].lstrip().startswith("#")
    return bool(is_comment or (has_words and not votes["seen"] and votes["number"] <= is_short))


def _has_header_below(
    record: Record, below: list[Record], width: int, options: FileOptions
) -> bool:
    """Return whether the next fuller row is a header, which makes this row a title."""
    for index, other in enumerate(below[: min(MOST_TITLE_ROWS, len(below) - 3)]):
        if other.filled > max(record.filled, width / 2):
            return bool(Judge(below[index + 1 :], width, options).is_header(other.cells))
    return False


def _find_start(records: list[Record], width: int, options: FileOptions) -> tuple[int, bool]:
    """Return the index of the table's first record, and whether that record is a header."""
    if not isinstance(options.header, bool | None):
        for index, record in enumerate(records):
            if record.line == options.header:
                return index, True
        raise InputError(f"`header`: line {options.header} is empty, or far below the top.")
    named_index = None if options.header is False else _named_header(records, options)
    if named_index is not None:
        return named_index, True
    filled_counts = [record.filled for record in records]
    typical_filled = median_high(
        filled_counts if median_high(filled_counts) > 2 else filled_counts[-LAST_ROWS:]
    )
    for index, record in enumerate(records[:MOST_TITLE_ROWS]):
        below = records[index + 1 :]
        # Joined exports repeat their header, which must not make its names look like values.
        others = [other for other in below if other.cells != record.cells]
        judge = Judge(others if len(others) > 0.9 * len(below) else below, width, options)
        is_short = len(record.cells) < width - 1 or (
            len(record.cells) < width and record.filled < 2
        )
        if below and (is_short or record.filled < typical_filled):
            is_sparse = is_short or record.filled <= typical_filled / 2
            # A header may leave most of its names blank, but a title fills only a cell or two.
            is_brief = is_short or record.filled < 3 or record.cells[0].lstrip().startswith("#")
            if is_sparse and is_brief and _reads_like_a_title(record, judge, is_short):
                continue
            if len(below) > 3 and _has_header_below(record, below, width, options):
                continue
        if options.header is not None:
            return index, bool(options.header)
        verdict = judge.is_header(record.cells)
        if verdict is None and not options.columns:
            raise InputError(
                f"line {record.line} could be column names or data. "
                "Set `header: true` or `header: false`."
            )
        return index, bool(verdict)
    raise InputError("no table starts near the top. Set `header` to the line of the column names.")


def _commonest_width(records: list[Record]) -> int:
    widths = Counter(len(record.cells) for record in records)
    return max(widths, key=lambda width: (widths[width], width))


def find_layout(records: list[Record], options: FileOptions, unit: str = "line") -> Layout:
    """Find the header, the first data row and the columns in use.

    `records` are the first rows that are not blank. `unit` is the word for a row in messages.
    """
    if not records:
        raise InputError("it is empty. Export the table again.")
    width = max(_commonest_width(records), _commonest_width(records[-LAST_ROWS:]))
    start, has_header = _find_start(records, width, options)
    top, body = records[start], records[start + has_header :]
    if not body:
        raise InputError(NO_ROWS)
    steps = [f"Skipped {counted(top.line - 1, unit)} above the table."] if top.line > 1 else []
    used = {j for record in body for j, cell in enumerate(record.cells[:width]) if cell.strip()}
    if has_header:
        labels = _header_cells(top, body, width)
        kept = [j for j, label in enumerate(labels) if label or j in used]
        names = [labels[j] or unnamed(position) for position, j in enumerate(kept)]
    else:
        kept = list(range(min(used, default=0), max(used, default=0) + 1))
        kept = list(range(width)) if len(options.columns) == width else kept
        names = [unnamed(position) for position in range(len(kept))]
        steps.append(
            "There is no header" + ("." if options.columns else "; columns go by position.")
        )
    if len(kept) < width:
        steps.append(f"Skipped {counted(width - len(kept), 'empty column')}.")
    names = renamed(names, options, f"{unit} {top.line}")
    as_written = {tidy(cell): cell for cell in top.cells} if has_header else {}
    written = [as_written.get(name, name) for name in names]
    return Layout(names, has_header or bool(options.columns), body[0].line, kept, steps, written)


def _header_cells(top: Record, body: list[Record], width: int) -> list[str]:
    """Return the header's tidied names, padded with blanks to at least `width`."""
    labels = [tidy(cell) for cell in top.cells]
    labels[0] = labels[0].removeprefix("# ")
    firsts = {record.cells[0] for record in body}
    ends_empty = not any(record.cells[-1].strip() for record in body)
    if len(labels) == width - 1 and not ends_empty and len(firsts) == len(body) > 1:
        # R leaves out the heading of its column of row names.
        return ["", *labels]
    if len(labels) < width and not ends_empty:
        raise InputError(
            f"line {top.line} has {len(labels)} names, but the rows below have {width} cells. "
            "Correct the header, or set `separator`."
        )
    return labels + [""] * (width - len(labels))


def renamed(names: list[str], options: FileOptions, where: str) -> list[str]:
    """Return the names from the `columns` option if it is set, and otherwise `names`.

    Raise if their number is wrong or two are the same. `where` locates `names` in the message.
    """
    if options.columns and len(options.columns) != len(names):
        raise InputError(f"`columns` lists {len(options.columns)} names for {len(names)} columns.")
    require_distinct(options.columns or names, "`columns`" if options.columns else where)
    return list(options.columns) or names
