"""Read a plain table, and merge its classes into a binary label."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from cawnb.data.dataset import ColumnRole, Dataset, Description
from cawnb.data.frames import type_columns
from cawnb.data.options import ColumnReference, ReadingOptions
from cawnb.data.sample import Sample
from cawnb.errors import InputError, listing, quoted, suggestion


def _read(path: Path, options: ReadingOptions) -> pd.DataFrame:
    content = path.read_bytes()
    if options.member and zipfile.is_zipfile(path):
        content = zipfile.ZipFile(path).read(options.member)
    separator = "," if b"," in content.partition(b"\n")[0] else r"\s+"
    return pd.read_csv(
        io.BytesIO(content), sep=separator, names=options.columns or None, na_values="?"
    )


def _find(reference: ColumnReference | None, names: list[str]) -> str:
    if isinstance(reference, int) and -len(names) <= reference < len(names):
        return names[reference]
    if reference not in names:
        raise InputError(f"there is no column {quoted(reference)}. {suggestion(reference, names)}")
    return str(reference)


def read_dataset(path: Path, options: ReadingOptions) -> Dataset:
    table = _read(path, options)
    names = list(table.columns)
    target = _find(options.target, names)
    labels = table[target].astype(str)
    counts = labels.value_counts().sort_index()
    positive = options.positive or [counts.idxmin()]
    if not set(positive) < set(counts.index) or (len(counts) > 2 and not options.positive):
        found = listing(f"{quoted(name)} ({count})" for name, count in counts.items())
        raise InputError(f"set `positive` to some of the labels: {found}.")
    dropped = [_find(reference, names) for reference in options.drop]
    columns = type_columns(table.drop(columns=[target, *dropped]), options.nominal)
    sample = Sample(columns, labels.isin(positive).to_numpy(), np.ones(len(table)))
    order = np.lexsort([*(column.values for column in columns), sample.label])
    negative = [label for label in counts.index if label not in positive]
    roles = [ColumnRole(name, "dropped" if name in dropped else "used", "") for name in names]
    return Dataset(sample.take(order), order, Description(positive, negative, roles, []))
