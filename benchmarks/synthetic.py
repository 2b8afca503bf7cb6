"""Seeded tables of any size."""

from pathlib import Path

import numpy as np
import pandas as pd


def table(rows: int, numeric: int = 15, nominal: int = 5, seed: int = 0) -> pd.DataFrame:
    """One row in ten is positive, and the attributes share a factor, so naive Bayes overcounts."""
    random = np.random.default_rng(seed)
    label = random.random(rows) < 0.1
    shared = random.normal(size=rows)
    columns = {}
    for j in range(numeric + nominal):
        values = random.normal(size=rows) + 0.5 * shared + random.uniform(0.2, 0.8) * label
        if j < numeric:
            columns[f"x{j}"] = values.round(4)
        else:
            codes = np.searchsorted([-1, -0.3, 0.3, 1], values)
            columns[f"x{j}"] = pd.Categorical.from_codes(codes, list("abcde"))
    return pd.DataFrame(columns | {"y": label.astype(np.int8)})


def write(path: str | Path, rows: int, numeric: int = 15, nominal: int = 5, seed: int = 0) -> None:
    import pyarrow as pa
    from pyarrow import csv

    frame = pa.Table.from_pandas(table(rows, numeric, nominal, seed))
    csv.write_csv(frame, str(path), csv.WriteOptions(quoting_style="none"))
