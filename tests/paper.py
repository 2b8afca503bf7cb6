"""The paper's datasets, read with pandas so that model tests do not lean on our reader."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cawnb.estimators.arguments import learn_columns
from cawnb.table.sample import Sample

ROOT = Path(__file__).resolve().parents[1]
NAMES = ["breast-cancer", "haberman", "yeast", "hayes-roth"]


def outside(relative):
    """A file under CAWNB_TEST_DATA; the test is skipped where there is none."""
    path = Path(os.environ.get("CAWNB_TEST_DATA", "absent")) / relative
    if not path.exists():
        pytest.skip(f"needs {relative} under the folder that CAWNB_TEST_DATA names")
    return path.resolve()


def load(name, folder=ROOT / "data" / "uci"):
    path = folder / f"{name}.data"
    if name == "yeast":
        table = pd.read_csv(path, sep=r"\s+", header=None)
        return table.iloc[:, 1:-1], table[9].isin(["ME1", "ME2", "ME3"]).to_numpy()
    if name == "haberman":
        table = pd.read_csv(path, header=None)
        return table.iloc[:, :-1], (table[3] == 2).to_numpy()
    table = pd.read_csv(path, header=None, dtype=str, na_values="?")
    if name == "hayes-roth":
        return table.iloc[:, 1:-1], (table[5] == "3").to_numpy()
    return table.iloc[:, 1:], (table[0] == "recurrence-events").to_numpy()


def as_sample(X, y, weight=None):
    weight = np.ones(len(y)) if weight is None else np.asarray(weight, float)
    return Sample(learn_columns(pd.DataFrame(X), None)[0], np.asarray(y, bool), weight)


def mixed_table(seed, rows=150):
    """Numbers, words and gaps, with a rare class that depends on them."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % 4 == 0
    X = pd.DataFrame(
        {
            "size": np.round(random.normal(size=rows) + 1.5 * y, 2),
            "age": random.integers(20, 60, rows) + 12.0 * y,
            "colour": np.where(random.random(rows) < 0.2 + 0.4 * y, "red", "blue"),
            "site": random.choice(["north", "south", "east"], rows),
        }
    )
    X.loc[random.random(rows) < 0.08, "size"] = np.nan
    X.loc[random.random(rows) < 0.08, "site"] = None
    return X, y
