"""`cawnb run` with its defaults, against what one would otherwise type: five folds of CatBoost."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.files import synthetic_csv
from benchmarks.measuring import ROOT, Row, at_most, cost_of, side_by_side
from benchmarks.projects import cawnb_run, step_shares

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


def measure(folder: Path) -> Iterator[Row]:
    files = {
        name: ROOT / f"examples/field/{name}.parquet" for name in ("churn", "lending", "delays")
    }
    files["100,000 × 20"] = long = synthetic_csv(folder, 100_000)
    for name, file in files.items():
        ours, theirs = side_by_side(
            partial(cawnb_run, file, output := folder / file.stem, "--cores=1"),
            partial(cost_of, [sys.executable, "-c", CATBOOST, str(file)]),
        )
        yield at_most(name, ours.processor_seconds, theirs.processor_seconds, "s", 1)
        yield Row("Where the time goes", step_shares(output))
    sizes = {file.stat().st_ino: file.stat().st_size for file in output.rglob("*")}
    used, text = sum(sizes.values()) / 2**20, long.stat().st_size / 2**20
    yield at_most("Disk used by the last, against its CSV", used, text, "MiB", 10)
