"""A study with its defaults, against what one would otherwise type: five folds of CatBoost."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import ROOT, Row, compared, cost_of, side_by_side
from benchmarks.projects import cawnb_run

CATBOOST = """
import sys, catboost, pandas as pd
from sklearn.model_selection import StratifiedKFold
X = (pd.read_csv if sys.argv[1].endswith(".csv") else pd.read_parquet)(sys.argv[1])
y, words = X.pop("y"), list(X.select_dtypes(exclude="number"))
X[words] = X[words].fillna("")
for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
    model = catboost.CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(X.iloc[train], y.iloc[train], cat_features=words).predict_proba(X.iloc[test])
"""


IN_MEMORY = "import sys, cawnb, pandas; cawnb.run(pandas.read_parquet(sys.argv[1]), 'y', n_jobs=1)"


def _with_positives(positives: int, folder: Path) -> float:
    """Return the processor time of a study of 200,000 rows with so many positives."""
    label = np.arange(200_000) < positives
    numbers = np.random.default_rng(0).normal(size=(len(label), 10))
    table = pd.DataFrame((numbers + np.outer(label, np.linspace(1.2, 0, 10))).round(2))
    table.add_prefix("x").assign(y=label).to_parquet(file := folder / "rare.parquet")
    return cost_of([sys.executable, "-c", IN_MEMORY, str(file)]).processor_seconds


def _tables(folder: Path) -> Iterator[tuple[str, Path]]:
    """Two small tables of the paper, and three of the field suite, each with its label in `y`."""
    haberman = pd.read_csv(ROOT / "data/uci/haberman.data", names=["age", "year", "nodes", "y"])
    yeast = pd.read_csv(ROOT / "data/uci/yeast.data", sep=r"\s+", names=[*"_abcdefgh", "y"])
    haberman["y"], yeast["y"] = haberman["y"] == 2, yeast["y"].isin(["ME1", "ME2", "ME3"])
    for name, table in (("haberman", haberman), ("yeast", yeast.drop(columns="_"))):
        table.to_parquet(file := folder / f"{name}.parquet")
        yield f"{name}, {len(table):,} rows", file
    for name in ("churn", "lending", "delays"):
        yield name, ROOT / f"examples/field/{name}.parquet"


def measure(folder: Path) -> Iterator[Row]:
    for name, file in _tables(folder):
        command, function, theirs = (
            cost.processor_seconds
            for cost in side_by_side(
                partial(cawnb_run, file, folder / file.stem, "--cores=1"),
                partial(cost_of, [sys.executable, "-c", IN_MEMORY, str(file)]),
                partial(cost_of, [sys.executable, "-c", CATBOOST, str(file)]),
            )
        )
        yield compared(f"{name}: `cawnb.run`", function, theirs, "s")
        yield compared(f"{name}: `cawnb run`", command, theirs, "s")
    rare, common = (_with_positives(positives, folder) for positives in (60, 10_000))
    yield compared("200,000 rows: `cawnb.run` with 60 positives, against 10,000", rare, common, "s")
