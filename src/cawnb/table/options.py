"""The config's options for reading and labelling a file."""

import sys
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Literal, Self

from cawnb.errors import InputError
from cawnb.table.schema import Schema

ColumnReference = str | int


@dataclass(frozen=True)
class Limits:
    """The largest sizes that a table may have before it is refused."""

    rows: int = 20_000_000
    columns: int = 50_000
    cells: int = 1_000_000_000
    categories: int = 100_000
    unpacked_bytes: int = 4_000_000_000

    def enforce(self, key: str, count: int, where: str = "it") -> None:
        """Raise an InputError if `count` exceeds the limit `key`. `where` starts the message."""
        limit = getattr(self, key)
        if count > limit:
            raise InputError(
                f"{where} has more than {limit:,} {key.replace('_', ' ')}. "
                f"If that is right, raise `limits.{key}` in the config."
            )

    def enforce_shape(self, rows: int, columns: int) -> None:
        self.enforce("rows", rows)
        self.enforce("columns", columns)
        self.enforce("cells", rows * columns)


# For what is already in memory.
UNLIMITED = Limits(*[sys.maxsize] * len(fields(Limits)))


@dataclass(frozen=True)
class FileOptions:
    """How a file's cells are read. Most are documented on the config's `DatasetEntry`.

    The names in `target` and `known_names` settle which line is the header, and which sheet holds
    the table. A column in `drop` need not be readable.
    """

    target: ColumnReference | None = None
    _: KW_ONLY
    known_names: list[str] = field(default_factory=list)
    drop: list[ColumnReference] = field(default_factory=list)
    member: str | None = None
    columns: list[str] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | int | None = None
    missing: list[str] = field(default_factory=list)
    not_missing: list[str] = field(default_factory=list)
    # Marks of a missing value in one column.
    column_missing: dict[Any, list[str]] = field(default_factory=dict)
    match_case: bool = False
    limits: Limits = Limits()
    # For an estimator, whose user chose the columns: warn of a useless one, and drop none.
    for_estimator: bool = False
    guards: Literal["apply", "report"] = "apply"
    # For new data: the schema of the training data.
    like: Schema | None = None

    @property
    def keeps_ids(self) -> bool:
        """Return whether a column that looks like an id gets a note, instead of being dropped."""
        return self.for_estimator or self.guards == "report"

    @property
    def streamed(self) -> Self:
        """Return these options without the limits on rows and cells, for reading in batches."""
        return replace(self, limits=replace(self.limits, rows=sys.maxsize, cells=sys.maxsize))

    @property
    def usual_encoding(self) -> str | None:
        """Return the training file's encoding, or None if it is unknown or Unicode."""
        encoding = self.like.encoding if self.like else None
        return None if str(encoding).startswith("utf") else encoding


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the labels and the other columns mean. They are documented on `DatasetEntry`."""

    positive: list[str] = field(default_factory=list)
    negative: list[str] = field(default_factory=list)
    censored: list[str] = field(default_factory=list)
    horizon: float | None = None
    nominal: list[ColumnReference] | str = field(default_factory=list)
    numeric: list[ColumnReference] = field(default_factory=list)
    keep: list[ColumnReference] = field(default_factory=list)
    text: list[ColumnReference] = field(default_factory=list)
    calendar: list[ColumnReference] = field(default_factory=list)
    increasing: list[ColumnReference] = field(default_factory=list)
    decreasing: list[ColumnReference] = field(default_factory=list)
    subgroups: list[ColumnReference] = field(default_factory=list)
    # False says that the rows are independent, and None that entities are to be detected.
    group: ColumnReference | Literal[False] | None = None
    fold: ColumnReference | None = None
    time: ColumnReference | None = None
    weight: ColumnReference | None = None
    counts: ColumnReference | None = None
    follow_up: ColumnReference | None = None
    # Set only if the incumbent is a column. A model file is read separately.
    incumbent: ColumnReference | None = None
    # The column of `scoring: cost=<column>`.
    amount: str | None = None
    # False under the paper's protocol, which takes a column of few categories as it is.
    is_tuned: bool = True


@dataclass(frozen=True)
class ReadingOptions(Roles, FileOptions):
    """All that turns a file into a labelled dataset. A step that needs only one half takes that."""
