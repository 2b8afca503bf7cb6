"""A labelled dataset, and the intermediate file that carries it between rules."""

import gzip
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from cawnb.notes import Note, advice
from cawnb.table.censoring import Cohort
from cawnb.table.ordering import order_by_values
from cawnb.table.sample import Column, Columns, Sample
from cawnb.table.schema import Schema

# Copying long columns is limited by memory bandwidth, so more threads would gain nothing.
THREADS = 4


@dataclass(frozen=True)
class ColumnRole:
    """What a source column is used for, such as "target", "numeric" or "dropped", and why."""

    column: str
    role: str
    reason: str


@dataclass(frozen=True)
class Incumbent:
    """The method in use today, with which the models are compared.

    `kind` is "score", "decision", "grade", "words" (unordered categories) or "model". An incumbent
    from a column has a `schema` and, unless it is a score, `levels` that name its values 0, 1 and
    so on.
    """

    name: str
    kind: str
    schema: Schema | None = None
    levels: list[str] = field(default_factory=list)
    # Whether it is a model that was trained on some of these rows.
    has_seen_rows: bool = False


@dataclass(frozen=True)
class Description:
    """A record of how the file became a dataset.

    `reading` lists the routine steps of opening it.
    """

    roles: list[ColumnRole]
    reading: list[str]
    notes: list[Note]
    schema: Schema
    # The column that holds the cost of a false negative.
    amount: str | None = None
    # Each column of `subgroups`, with the cut points of its bands.
    subgroups: dict[str, list[float]] = field(default_factory=dict)
    # A frame declared its target as text, so a label such as "1" is not a number.
    labels_are_text: bool = False
    # The values of `fold`, in the folds' order.
    fold_names: list[str] = field(default_factory=list)
    incumbent: Incumbent | None = None
    # The columns that the user vouches for as known at prediction time.
    vouched: list[str] = field(default_factory=list)
    # Describes the rows that were detected to belong in one fold, where no column is the `group`.
    kept_together: str | None = None

    @property
    def positive(self) -> list[str]:
        return self.schema.positive

    @property
    def negative(self) -> list[str]:
        return self.schema.negative

    def column_for(self, key: str) -> str | None:
        """Return the column that a config key such as `group` names, or None."""
        return next((role.column for role in self.roles if role.role == key), None)

    def time_text(self, time: float) -> str:
        """Format a value of the `time` column, as a date if the column held dates."""
        if self.schema.time_format is None:
            return f"{time:.12g}"
        timestamp = datetime(1970, 1, 1) + timedelta(seconds=round(time * 86400))
        return str(timestamp).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Dataset:
    """A labelled sample, with its description and the other per-row data of a study.

    Rows are sorted by their values, so the file's order cannot affect a result.

    - `row`: shape (n_rows,), each row's position among the source's data rows, from 0.
    - `fold`: shape (n_rows,), the user's own split.
    - `group_names`: the groups' names, indexed by their codes.
    - `in_use`: shape (n_rows,), the incumbent's values, or NaN.
    - `texts`: the raw columns of text, keyed by the positions of their attributes.
    - `dates`: a column of dates, in days, that could serve as `time`.
    - `cohort`: under a horizon, the follow-up of these rows and of the censored ones.
    """

    sample: Sample
    row: np.ndarray
    description: Description
    fold: np.ndarray | None = None
    subgroups: Columns = ()
    group_names: list[str] = field(default_factory=list)
    in_use: np.ndarray | None = None
    texts: dict[int, Column] = field(default_factory=dict)
    dates: Column | None = None
    cohort: Cohort | None = None

    @property
    def missing_cells(self) -> int:
        return sum(int(column.is_absent.sum()) for column in self.sample.columns)

    def _described(self, **changes: Any) -> "Dataset":
        return replace(self, description=replace(self.description, **changes))

    def noting(self, *notes: Note) -> "Dataset":
        """Return the dataset with these notes added."""
        return self._described(notes=[*self.description.notes, *notes])

    def grouped(self, group: np.ndarray, kept_together: str) -> "Dataset":
        """Return the dataset with these group codes, which `kept_together` describes."""
        return self.with_sample(group=group)._described(kept_together=kept_together)

    def with_sample(self, **fields: Any) -> "Dataset":
        """Return the dataset with these fields of its sample replaced."""
        return replace(self, sample=replace(self.sample, **fields))

    def with_schema(self, schema: Schema) -> "Dataset":
        return self._described(schema=schema)

    def with_role(self, column: str, role: str, reason: str) -> "Dataset":
        new = ColumnRole(column, role, reason)
        roles = self.description.roles
        return self._described(roles=[new if old.column == column else old for old in roles])

    def without(self, name: str) -> "Dataset":
        """Return the dataset without the attribute `name`, if it has one."""
        schema = self.description.schema
        columns = tuple(column for column in self.sample.columns if column.name != name)
        attributes = [attribute for attribute in schema.attributes if attribute.name != name]
        schema = replace(schema, attributes=attributes)
        return self.with_sample(columns=columns).with_schema(schema)

    def dropping(self, names: list[str], reason: str) -> "Dataset":
        """Drop those of these columns that are attributes, except a last one, and say why."""
        data = self
        for name in names:
            if name in data.description.schema.names and len(data.sample.columns) > 1:
                explanation = f"{reason}; list it in `keep` to use it"
                data = data.without(name).with_role(name, "dropped", explanation)
                data = data.noting(advice("dropped_columns", reasons={name: reason}))
        return data

    def take(self, rows: np.ndarray) -> "Dataset":
        """Return the dataset of these rows, in this order."""
        columns = self.sample.columns
        with ThreadPoolExecutor(THREADS if len(rows) > 50_000 else 1) as pool:
            columns = tuple(pool.map(lambda column: column.take(rows), columns))
        return replace(
            self,
            sample=replace(self.sample.outcomes.take(rows), columns=columns),
            row=self.row[rows],
            fold=None if self.fold is None else self.fold[rows],
            subgroups=tuple(column.take(rows) for column in self.subgroups),
            in_use=None if self.in_use is None else self.in_use[rows],
            dates=self.dates and self.dates.take(rows),
            cohort=self.cohort and self.cohort.take(rows),
            texts={j: column.take(rows) for j, column in self.texts.items()},
        )

    def in_order(self) -> "Dataset":
        """Return the dataset with its rows sorted by their values."""
        others = [*self.subgroups, *([self.dates] if self.dates else [])]
        if self.cohort:
            others += [Column("", values) for values in self.cohort.follow_up]
        return self.take(order_by_values(self.sample, self.fold, others, self.in_use))

    def save(self, path: str | Path) -> None:
        """Write the dataset for the workflow's later jobs, as compressed pickles."""
        with Path(path).open("wb") as packed, gzip.GzipFile("", "wb", 1, packed, mtime=0) as file:
            pickle.dump(replace(self, texts={}), file, protocol=5)
            pickle.dump(self.texts, file)

    @classmethod
    def load(cls, path: str | Path, with_texts: bool = False) -> "Dataset":
        """Read a file written by `save`. Its texts are long, and are read only `with_texts`."""
        with gzip.open(path) as file:
            data = pickle.load(file)
            return replace(data, texts=pickle.load(file)) if with_texts else data
