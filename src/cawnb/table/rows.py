"""A table's columns, narrowed as rows are left out."""

import numpy as np
import pyarrow as pa

from cawnb.errors import InputError, counted
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.design import read_counts, read_weights
from cawnb.table.columns.target import LEFT_OUT, Classes
from cawnb.table.formats.table import RawTable
from cawnb.table.options import ReadingOptions


class Rows:
    """`source_row` lists the rows still kept. `cases` says how many each of all stands for."""

    def __init__(self, table: RawTable, options: ReadingOptions, counts: int | None):
        self.table, self.arrays = table, dict(enumerate(table.columns()))
        self.total = len(self.arrays[0])
        options.limits.enforce_shape(self.total, len(self.arrays))
        self.source_row, self.cases = np.arange(self.total), np.ones(self.total, np.int8)
        if counts is not None:
            self.cases = read_counts(self.cells(counts), table.separator, options)
            options.limits.enforce_shape(int(self.cases.sum()), len(self.arrays))

    def place(self, row: int) -> str:
        return self.table.place(int(self.source_row[row]))

    def pop(self, j: int) -> Cells:
        cells = self.cells(j)
        del self.arrays[j]
        return cells

    def cells(self, j: int) -> Cells:
        array = self.arrays[j]
        if len(self.source_row) < self.total:
            array = array.take(pa.array(self.source_row))
        return Cells(self.table.names[j], array, self.place, self.table.declared.get(j))

    def labelled(
        self, classes: Classes, weights: int | None, options: ReadingOptions
    ) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Keep the rows that count, and return their labels and weights, with notes."""
        self.source_row = np.flatnonzero((classes.side != LEFT_OUT) & (self.cases > 0))
        weight, notes = np.ones(len(self.source_row)), list(classes.notes)
        if weights is not None:
            weight = read_weights(self.cells(weights), self.table.separator, options)
            if not weight.all():
                notes.append(f"Left out {counted(int((weight == 0).sum()), 'row')} of weight 0.")
                self.source_row, weight = self.source_row[weight > 0], weight[weight > 0]
        if not len(weight):
            raise InputError("no row has both a label and a weight or count above 0.")
        return classes.side[self.source_row] == 1, weight, notes

    def each_case(self) -> np.ndarray:
        """Places among the kept rows, each as often as it has cases."""
        return np.repeat(np.arange(len(self.source_row)), self.cases[self.source_row])
