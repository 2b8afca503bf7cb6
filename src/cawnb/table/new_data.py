"""Read new data, labelled or not, as the training data was read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cawnb.errors import InputError, listing, quoted, suggestion
from cawnb.notes import Note, advice
from cawnb.table.censoring import Cohort
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.design import (
    is_off_scale,
    read_amounts,
    read_memberships,
    read_times,
    with_mean_of_one,
)
from cawnb.table.columns.readers import AttributeReader
from cawnb.table.columns.target import match_classes
from cawnb.table.formats.opening import open_table
from cawnb.table.formats.table import (
    NO_ROWS,
    RawTable,
    find_column,
    position_of,
    with_columns_named,
)
from cawnb.table.horizon import read_cohort, uncensored_rows
from cawnb.table.options import ReadingOptions
from cawnb.table.rows import Rows
from cawnb.table.sample import Columns, Sample
from cawnb.table.schema import Schema
from cawnb.table.spelling import category_key


class RowBatch(NamedTuple):
    """A batch of consecutive rows.

    `numbers` has shape (n_rows,) and counts from the table's first row as 0. `columns` are the
    attributes, and `cells` all of the table's columns as written.
    """

    numbers: np.ndarray
    columns: Columns
    cells: list[pa.Array]


def _training_names(table: RawTable, schema: Schema) -> list[str]:
    """Return names for a table that has none to go by, matching it to training by its width."""
    without_target = [name for name in schema.columns if name != schema.target]
    used = list(dict.fromkeys(attribute.column for attribute in schema.used.values()))
    for names in (schema.columns, without_target, schema.inputs, used if schema.columns else []):
        if len(names) == len(table.names):
            return names
    if schema.columns:
        raise InputError(
            f"it has no header and {len(table.names)} columns, where the training file had "
            f"{len(schema.columns)}. Add a header, or match that file's columns."
        )
    raise InputError(
        f"it has {len(table.names)} columns, and the model was fitted on {len(schema.inputs)} "
        "without names. Give just those, in their order."
    )


@contextmanager
def open_new_data(
    schema: Schema, source: Path | RawTable, options: ReadingOptions, shown_as: str | None = None
) -> Iterator["NewData"]:
    """Open new data, to be read as the training data was. An InputError names the source."""
    # Training's names help to find the header and the sheet.
    names = [attribute.column for attribute in schema.used.values()] if schema.columns else []
    target = schema.target or next(iter(names), None)
    opening = replace(options, target=target, known_names=names, like=schema)
    with open_table(source, opening, shown_as) as table:
        yield NewData(schema, table, options)


class NewData:
    """A table of new data, whose attributes and outcomes are read under a training schema.

    `batches` streams the attributes. The other methods read `Rows`, which are held in memory.
    """

    def __init__(self, schema: Schema, table: RawTable, options: ReadingOptions):
        has_names = table.has_names and schema.columns
        self._names = table.names if has_names else _training_names(table, schema)
        self.schema = schema
        self.table = table if table.has_names else replace(table, names=self._names)
        options = with_columns_named(options, self.table.names)
        self._positions = {name: j for j, name in enumerate(self._names)}
        self._taken = {*schema.columns, *schema.inputs}
        trained_marks = schema.column_missing.items()
        self.options = replace(
            options,
            negative=schema.negative if schema.ignores_other_labels else [],
            match_case=schema.match_case,
            missing=[*schema.missing, *options.missing],
            not_missing=[*schema.not_missing, *options.not_missing],
            column_missing={self._own(name): marks for name, marks in trained_marks}
            | options.column_missing,
        )
        given = options.column_missing
        marks = {name: given.get(self._own(name), []) for name in schema.inputs} if given else {}
        self.reader = AttributeReader(schema, table, replace(options, column_missing=marks))
        # Under a horizon, the follow-up of the rows that `outcomes` has kept.
        self.cohort: Cohort | None = None
        self._notes: list[Note] = []

    def position(self, name: str | None) -> int | None:
        """Return the position of one of training's columns, if the table has it."""
        if name is None:
            return None
        if name in self._positions:
            return self._positions[name]
        return position_of(name, self._names, self._taken)

    def _own(self, name: str) -> str:
        """Return this table's name for one of training's columns."""
        position = self.position(name)
        return name if position is None else self.table.names[position]

    def require(self, names: Sequence[str]) -> list[int]:
        """Return the positions of these training columns. Raise an InputError if any is absent."""
        positions = {name: self.position(name) for name in names}
        if absent := [name for name, position in positions.items() if position is None]:
            found = positions.values()
            other_names = [
                name
                for j, name in enumerate(self._names)
                if j not in found and name not in self._taken
            ]
            may_be_empty = absent[0] in self.schema.inputs and len(self.schema.inputs) > 1
            remedy = (
                "Add it; its cells may be empty." if may_be_empty else "Add it, with its values."
            )
            hint = suggestion(absent[0], other_names, remedy)
            raise InputError(
                f"it lacks the training file's column {listing(map(quoted, absent))}. {hint}"
            )
        return [position for name in names if (position := positions[name]) is not None]

    @cached_property
    def attribute_positions(self) -> dict[int, int]:
        """Map each used attribute's position in the schema to its column's in the table."""
        used = self.schema.used
        positions = self.require([attribute.column for attribute in used.values()])
        return dict(zip(used, positions, strict=True))

    def target_position(self, target: str | None = None) -> int | None:
        """Return the position of the outcomes: the column that the user names, or training's."""
        if target is None:
            return self.position(self.schema.target)
        return find_column(target, self.table.names, "--target")

    def batches(self) -> Iterator[RowBatch]:
        """Yield the rows in batches. Raise an InputError if there are none."""
        first_row = 0
        for cells in self.table.batches():
            if count := len(cells[0]):
                arrays = {
                    j: pa.chunked_array([cells[k]]) for j, k in self.attribute_positions.items()
                }
                columns = self.reader.read(arrays, self.table.places_from(first_row))
                yield RowBatch(first_row + np.arange(count), columns, cells)
                first_row += count
        if not first_row:
            raise InputError(NO_ROWS)

    def rows(self, positions: Iterable[int] | None = None) -> Rows:
        """Load the table, or only these columns plus the counts, weight, group and follow-up."""
        if positions is not None:
            schema = self.schema
            follow_up = schema.horizon.follow_up if schema.horizon else None
            design = map(self.position, (schema.counts, schema.weight, schema.group, follow_up))
            positions = [*positions, *(j for j in design if j is not None)]
            # The attributes may predict the censoring.
            positions += self.attribute_positions.values() if schema.horizon else ()
        return Rows(self.table, self.options, self.position(self.schema.counts), positions)

    def cells(self, rows: Rows, name: str) -> Cells:
        return rows.cells(self.require([name])[0])

    def columns(self, rows: Rows | None = None) -> Columns:
        """Return the attributes of the `rows` that are still kept, or of the whole table."""
        rows = rows or Rows(self.table, self.options, None, self.attribute_positions.values())
        arrays = {j: rows.cells(k).array for j, k in self.attribute_positions.items()}
        return self.reader.read(arrays, rows.place)

    def outcomes(
        self, rows: Rows, target: int, amount: str | None, known_groups: Sequence[str] = ()
    ) -> Sample:
        """Narrow the rows to those that have a label, and return a sample without attributes.

        `amount` names the column with the cost of a false negative. The `known_groups` keep their
        codes.
        """
        schema, options = self.schema, self.options
        classes = match_classes(rows.cells(target), schema.positive, schema.negative, options)
        label, weight, notes = rows.labelled(classes, self.position(schema.weight), options)
        self._notes += notes
        if not len(label):
            return Sample((), label, weight)
        if horizon := schema.horizon:
            (follow_up,) = self.require([horizon.follow_up])
            # Another reader, so that the notes count no row twice.
            columns = NewData(schema, self.table, options).columns(rows)
            sample = Sample(columns, label, weight)
            cohort = read_cohort(horizon, rows, target, follow_up, sample, options)
            known, weight, notes = uncensored_rows(horizon, cohort)
            rows.source_row, label = rows.source_row[known], cohort.sample.label[known]
            self.cohort = cohort.take(known)
            self._notes += notes
        if schema.scales_weights and is_off_scale(weight):
            weight = with_mean_of_one(weight)
        amounts = None
        if amount is not None:
            amounts = read_amounts(self.cells(rows, amount), label, self.table.separator, options)
        return Sample((), label, weight, self._groups(rows, known_groups), amount=amounts)

    def _groups(self, rows: Rows, known: Sequence[str]) -> np.ndarray | None:
        """Return each row's group code, or None if the column is absent or unreadable.

        The `known` groups keep their codes, and new groups get higher ones.
        """
        if (position := self.position(self.schema.group)) is None:
            return None
        try:
            codes, names = read_memberships(rows.cells(position), "group", self.options)
        except InputError as problem:
            self._notes.append(advice("group_unreadable", problem=str(problem)))
            return None
        match_case = self.schema.match_case
        known_codes = {category_key(name, match_case): n for n, name in enumerate(known)}
        keys = (category_key(name, match_case) for name in names)
        new_codes = np.array([known_codes.get(key, len(known) + n) for n, key in enumerate(keys)])
        return new_codes[codes]

    def times(self, rows: Rows) -> np.ndarray | None:
        """Return each row's time, or None if the table has none that compares with training's."""
        if (position := self.position(self.schema.time)) is None:
            return None
        cells = rows.cells(position)
        training_format = self.schema.time_format
        try:
            time, date_format = read_times(
                cells, self.table.separator, self.options, training_format
            )
            if (date_format is None) == (training_format is None):
                return time
            problem = f"{quoted(cells.name)} holds dates in one file, and numbers in the other."
        except InputError as error:
            problem = str(error)
        self._notes.append(advice("time_unreadable", problem=problem))
        return None

    def notes(self) -> list[Note]:
        """Return what the user should know about the rows that have been read so far."""
        return [*self._notes, *self.table.notes, *self.reader.notes()]
