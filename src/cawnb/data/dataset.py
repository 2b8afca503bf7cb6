"""A labelled dataset, and the intermediate file that carries it between rules."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from cawnb.data.sample import MISSING, Column, Sample
from cawnb.storage import atomic


@dataclass(frozen=True)
class ColumnRole:
    column: str
    role: str
    reason: str


@dataclass(frozen=True)
class Description:
    """What a reader should know about how the file became a dataset."""

    positive: list[str]
    negative: list[str]
    roles: list[ColumnRole]
    notes: list[str]


@dataclass(frozen=True)
class Dataset:
    """Rows are sorted by their values, so the file's order cannot reach a result.

    `row` is each one's place among the source's data rows, from 0.
    """

    sample: Sample
    row: np.ndarray
    description: Description

    @property
    def missing_cells(self) -> int:
        return sum(
            int((np.isnan(c.values) if c.categories is None else c.values == MISSING).sum())
            for c in self.sample.columns
        )

    def save(self, path: str | Path) -> None:
        sample = self.sample
        header = {
            "columns": [[column.name, column.categories] for column in sample.columns],
            "description": asdict(self.description),
        }
        arrays = [self.row, sample.label, sample.weight, *(c.values for c in sample.columns)]
        with atomic(path) as partial, partial.open("wb") as file:
            file.write(json.dumps(header).encode() + b"\n")
            for array in arrays:
                np.save(file, array)

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        with Path(path).open("rb") as file:
            header = json.loads(file.readline())
            row, label, weight = (np.load(file) for _ in range(3))
            columns = tuple(
                Column(name, np.load(file), None if categories is None else tuple(categories))
                for name, categories in header["columns"]
            )
        told = header["description"]
        told["roles"] = [ColumnRole(**role) for role in told["roles"]]
        return cls(Sample(columns, label, weight), row, Description(**told))
