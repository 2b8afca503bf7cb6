"""A table's columns, narrowed as rows are left out."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from cawnb.notes import Note, info
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.design import read_counts, read_weights
from cawnb.table.columns.target import LEFT_OUT, Classes
from cawnb.table.formats.table import RawTable
from cawnb.table.options import FileOptions


class Rows:
    """A table's columns in memory: all of them, or those at some `positions`.

    `source_row` has shape (n_kept,) and lists the rows still kept. `cases` has shape (total,) and
    gives the number of cases that each source row stands for, from the column at `counts`.
    """

    def __init__(
        self,
        table: RawTable,
        options: FileOptions,
        counts: int | None,
        positions: Iterable[int] | None = None,
    ):
        kept = list(range(len(table.names)) if positions is None else dict.fromkeys(positions))
        columns = table.columns(None if positions is None else kept)
        self.table = table
        self.arrays = dict(zip(kept, columns, strict=True))
        self.total = len(columns[0])
        options.limits.enforce_shape(self.total, len(self.arrays))
        self._missing = options.column_missing
        self.source_row = np.arange(self.total)
        self.cases = np.ones(self.total, np.int8)
        if counts is not None:
            self.cases = read_counts(self.cells(counts), table.separator, options)
            options.limits.enforce_shape(int(self.cases.sum()), len(self.arrays))

    def place(self, row: int) -> str:
        """Return the location in the source of a kept row, for messages."""
        return self.table.place(int(self.source_row[row]))

    def pop(self, j: int) -> Cells:
        """Return the cells of column `j`, and stop holding the column in memory."""
        cells = self.cells(j)
        del self.arrays[j]
        return cells

    def cells(self, j: int) -> Cells:
        """Return the cells of column `j` for the rows still kept."""
        array = self.arrays[j]
        if len(self.source_row) < self.total:
            array = array.take(pa.array(self.source_row))
        name = self.table.names[j]
        missing = self._missing.get(name, [])
        return Cells(name, array, self.place, self.table.declared.get(j), missing)

    def labelled(
        self, classes: Classes, weights: int | None, options: FileOptions
    ) -> tuple[np.ndarray, np.ndarray, list[Note]]:
        """Keep the rows with a class and a nonzero count and weight.

        Return their labels, their weights and notes. `weights` is the weight column's position.
        """
        self.source_row = np.flatnonzero((classes.codes != LEFT_OUT) & (self.cases > 0))
        weight = np.ones(len(self.source_row))
        notes = list(classes.notes)
        if weights is not None:
            weight = read_weights(self.cells(weights), self.table.separator, options)
            if not weight.all():
                notes.append(info("rows_of_zero_weight", rows=int((weight == 0).sum())))
                self.source_row, weight = self.source_row[weight > 0], weight[weight > 0]
        return classes.codes[self.source_row] == 1, weight, notes

    def each_case(self) -> np.ndarray:
        """Return the indices of the kept rows, each repeated once for each of its cases."""
        return np.repeat(np.arange(len(self.source_row)), self.cases[self.source_row])
