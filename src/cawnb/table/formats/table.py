"""Define `RawTable`, which every format's reader returns, and look up its columns."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import pyarrow as pa

from cawnb.errors import InputError, quoted, suggestion
from cawnb.notes import Note
from cawnb.table.options import ColumnReference, ReadingOptions
from cawnb.table.spelling import name_key, tidy

BATCH_CELLS = 500_000
Batch = list[pa.Array]
NO_ROWS = "there are no data rows. Export the table again."


@dataclass
class RawTable:
    """A source's cells, with its header found and its blank rows removed.

    A column holds text, or numbers, dates or booleans where the source stores them as such.

    - `batches` streams the rows, as one array for each column. `batches_at_once` may use more
      memory to be faster.
    - `place` locates a data row for the user, such as "line 12".
    - `steps` describe how the source was opened.
    - `declared` maps column positions to the type that the source itself declares: "nominal",
      "numeric", "date", "text", "unused" or "string". A "string" column may also hold numbers that
      the program that wrote it could not parse.
    """

    names: list[str]
    batches: Callable[[], Iterator[Batch]]
    place: Callable[[int], str]
    steps: list[str]
    has_names: bool = True
    declared: dict[int, str] = field(default_factory=dict)
    separator: str | None = None
    batches_at_once: Callable[[], Iterator[Batch]] | None = None
    notes: list[Note] = field(default_factory=list)
    is_frame: bool = False
    # The names before they were tidied.
    written: list[str] = field(default_factory=list)
    encoding: str | None = None
    # A DataFrame's dtypes, by column position.
    dtypes: dict[int, str] = field(default_factory=dict)
    # The categories of each column that declares their order.
    ordered: dict[int, list[str]] = field(default_factory=dict)
    # The name of a column that holds the folds with which the source was published.
    fold_column: str | None = None

    def written_name(self, j: int) -> str | None:
        """Return column `j`'s name before tidying, or None if unchanged or if it was renamed."""
        written = self.written[j] if self.written else ""
        return written if written != self.names[j] and tidy(written) == self.names[j] else None

    def places_from(self, first: int) -> Callable[[int], str]:
        """Return `place` for a batch that starts at this row."""
        return lambda row: self.place(first + row)

    def columns(self, positions: list[int] | None = None) -> list[pa.ChunkedArray]:
        """Return every column or, without ever holding the others, those at these positions."""
        if positions is None:
            batches = (self.batches_at_once or self.batches)()
        else:
            batches = ([batch[j] for j in positions] for batch in self.batches())
        filled = [batch for batch in batches if len(batch[0])]
        if not filled:
            raise InputError(NO_ROWS)
        return [pa.chunked_array(chunks) for chunks in zip(*filled, strict=True)]


def position_of(name: str, names: Sequence[str], taken: Container[str] = ()) -> int | None:
    """Return the position of a name: its exact one, or else the only one that is spelt alike.

    A name that is `taken` by another column cannot stand in for it.
    """
    if name in names:
        return names.index(name)
    key = name_key(name)
    alike = [j for j, other in enumerate(names) if other not in taken and name_key(other) == key]
    if len(alike) > 1:
        choices = " or ".join(quoted(names[j]) for j in alike)
        raise InputError(f"{quoted(name)} could be the column {choices}. Spell it exactly.")
    return alike[0] if alike else None


def find_column(reference: ColumnReference, names: list[str], key: str) -> int:
    """Return the position of a column given by name or position.

    `key` is the config key that holds the reference, for error messages.
    """
    by_name = position_of(str(reference), names)
    if isinstance(reference, str) and by_name is None and reference.removeprefix("-").isdecimal():
        reference = int(reference)
    if isinstance(reference, int) and -len(names) <= reference < len(names):
        position = reference % len(names)
        if by_name not in (None, position):
            raise InputError(
                f"`{key}`: {reference} is one column's name and another's position. Write "
                f"'{reference}' in quotes for the name, or {position - len(names)} for the other."
            )
        return position
    if by_name is not None:
        return by_name
    if isinstance(reference, int):
        hint = f"Positions run from 0 to {len(names) - 1}, or back from -1."
    elif names[0] == unnamed(0) and names[-1] == unnamed(len(names) - 1):
        hint = "No header was found: use a position (0 first, -1 last), or set `header`."
    else:
        hint = suggestion(reference, names)
    raise InputError(f"`{key}`: there is no column {quoted(reference)}. {hint}")


def with_columns_named(options: ReadingOptions, names: list[str]) -> ReadingOptions:
    """Return the options, with `column_missing` keyed by the table's column names."""
    marks = options.column_missing.items()
    named = {names[find_column(column, names, "missing")]: words for column, words in marks}
    return replace(options, column_missing=named)


def unnamed(position: int) -> str:
    """Return the default name of a column that has none."""
    return f"column {position}"


def require_distinct(names: list[str], where: str) -> None:
    """Raise if two column names are the same."""
    seen: dict[str, int] = {}
    for position, name in enumerate(names):
        first = seen.setdefault(name, position)
        if first != position:
            raise InputError(
                f"{where}: columns {first} and {position} are both named {quoted(name)}. "
                "Rename one, or list new names in `columns`."
            )


def text_batches(rows: Iterable[Sequence[str]], width: int) -> Iterator[Batch]:
    """Yield rows of text as batches of columns, of about `BATCH_CELLS` cells each."""
    remaining = iter(rows)
    while block := list(islice(remaining, max(BATCH_CELLS // width, 200))):
        yield [pa.array(cells, pa.string()) for cells in zip(*block, strict=True)]
