"""Write a file, read it, and see the result in plain terms."""

import numpy as np
import pandas as pd

from cawnb.leakage.guards import read_dataset
from cawnb.table.options import ReadingOptions

HEADER = ["age", "income", "city", "paid"]
ROWS = [
    [
        str(20 + 7 * i % 31),
        f"{1000 + 137.25 * (i * i % 17):.2f}",
        ["Oslo", "Zürich", "Lima"][i % 3],
        "no" if i % 4 else "yes",
    ]
    for i in range(24)
]


def text_of(rows=ROWS, header=HEADER, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in [*([header] if header else []), *rows])


def read(folder, content, **options):
    path = folder / "table"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_dataset(path, ReadingOptions(**{"target": -1, "is_tuned": False} | options))


def notes_of(dataset):
    """Return the fields of each of the dataset's notes, by its code."""
    return {note.code: note.fields for note in dataset.description.notes}


def as_frame(dataset):
    """The rows in the file's order, with categories spelt out and the label last."""
    columns = {
        c.name: c.values
        if c.categories is None
        else np.array([*c.categories, "unseen", None])[c.values]
        for c in dataset.sample.columns
    }
    return pd.DataFrame(columns | {"label": dataset.sample.label}, index=dataset.row).sort_index()


def values_of(dataset):
    frame = as_frame(dataset).astype(object)
    return frame.where(frame.notna(), None).to_numpy().tolist()


CLEAN = [[float(age), float(income), city, paid == "yes"] for age, income, city, paid in ROWS]


def with_column(folder, cells, name="x", separator="\t", **options):
    """Read a table whose first column repeats `cells`. Returns its values, role and reason."""
    rows = [[cells[i % len(cells)], row[0], row[3]] for i, row in enumerate(ROWS)]
    dataset = read(folder, text_of(rows, [name, "age", "paid"], separator), **options)
    role = dataset.description.roles[0]
    values = [row[0] for row in values_of(dataset)][: len(cells)]
    return None if role.role == "dropped" else values, role.role, role.reason
