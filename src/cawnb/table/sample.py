"""Typed columns and labelled rows, as the models see them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cawnb.errors import InputError, quoted

MISSING = -1
UNSEEN = -2


@dataclass(frozen=True)
class Column:
    """The values of one attribute.

    `values` has shape (n_rows,). It holds floats with NaN for missing values or, if there are
    `categories`, indices into them with the special codes MISSING and UNSEEN.

    `direction` is 1 if the risk may only rise with the value, and -1 if it may only fall. In a
    column that `is_pooled`, a category that few individuals have counts as UNSEEN, in training too.
    """

    name: str
    values: np.ndarray
    categories: tuple[str, ...] | None = None
    direction: int = 0
    is_calendar: bool = False
    is_of_text: bool = False
    is_pooled: bool = False
    # Its type in the user's frame, if it came from one.
    dtype: str | None = None

    @property
    def is_absent(self) -> np.ndarray:
        return np.isnan(self.values) if self.categories is None else self.values == MISSING

    @property
    def traits(self) -> tuple[int, bool, bool, bool, str | None]:
        """Return the fields after `categories`, in the constructor's order."""
        return self.direction, self.is_calendar, self.is_of_text, self.is_pooled, self.dtype

    def take(self, rows: np.ndarray | slice) -> "Column":
        return Column(self.name, self.values[rows], self.categories, *self.traits)


Columns = tuple[Column, ...]


@dataclass(frozen=True)
class Sample:
    """Labelled rows to learn from. Every array has shape (n_rows,).

    `label` is true for the positive class, and `amount` is the cost of a false negative. The rows
    of a `group` stay in one fold, and those of an `entity` count as one individual. An
    outcome becomes known a `delay` after its `time`.
    """

    columns: Columns
    label: np.ndarray
    weight: np.ndarray
    group: np.ndarray | None = None
    time: np.ndarray | None = None
    amount: np.ndarray | None = None
    entity: np.ndarray | None = None
    delay: float = 0

    def __len__(self) -> int:
        return len(self.label)

    @property
    def prevalence(self) -> float:
        """Return the weighted proportion of positive rows."""
        return float(self.weight @ self.label / self.weight.sum())

    def has_both_classes(self, rows: np.ndarray | slice = slice(None)) -> bool:
        label = self.label[rows]
        return bool(label.any() and not label.all())

    def with_columns(self, replacements: Mapping[int, Column]) -> "Sample":
        """Return the sample with the columns at these positions replaced."""
        return replace(
            self,
            columns=tuple(replacements.get(j, column) for j, column in enumerate(self.columns)),
        )

    def with_even_classes(self, total: float) -> "Sample":
        """Return the sample reweighted so that each class holds half of the weight `total`."""
        totals = np.bincount(self.label, self.weight)
        return replace(self, weight=self.weight * (total / 2 / totals)[self.label.astype(int)])

    @property
    def outcomes(self) -> "Sample":
        """The sample without its attributes, which is all that scoring needs and quick to index."""
        return replace(self, columns=())

    def take(self, rows: np.ndarray | slice) -> "Sample":
        return Sample(
            tuple(column.take(rows) for column in self.columns),
            self.label[rows],
            self.weight[rows],
            None if self.group is None else self.group[rows],
            None if self.time is None else self.time[rows],
            None if self.amount is None else self.amount[rows],
            None if self.entity is None else self.entity[rows],
            self.delay,
        )


def row_hashes(columns: Sequence[Column]) -> np.ndarray:
    """Return a hash of each row's values.

    Model files store sums of these hashes, so the function must not change.
    """
    hashes = np.zeros(len(columns[0].values), np.uint64)
    for column in columns:
        if column.values.dtype == float:
            # NaN has many bit patterns.
            hashes ^= np.where(np.isnan(column.values), np.nan, column.values).view(np.uint64)
        else:
            hashes ^= column.values.astype(np.uint64)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def code_type(levels: int) -> np.dtype:
    """Return the smallest signed integer type for this many levels, MISSING and UNSEEN."""
    return np.min_scalar_type(-(levels + 3))


DIRECTIONS = {"increasing": 1, "decreasing": -1}


def with_directions(columns: Columns, declared: Iterable[tuple[str, str]]) -> Columns:
    """Return the columns with each one's `direction` set.

    `declared` holds pairs of a config key, "increasing" or "decreasing", and a column's name.
    """
    numeric = {column.name for column in columns if column.categories is None}
    direction_by_name: dict[str, int] = {}
    for key, name in declared:
        if name not in numeric:
            raise InputError(
                f"`{key}`: {quoted(name)} is not a numeric attribute. Take it out of `{key}`, or "
                "give it as numbers."
            )
        if name in direction_by_name and direction_by_name[name] != DIRECTIONS[key]:
            raise InputError(f"{quoted(name)} is in both `increasing` and `decreasing`. Keep one.")
        direction_by_name[name] = DIRECTIONS[key]
    return tuple(
        replace(column, direction=direction_by_name.get(column.name, 0)) for column in columns
    )
