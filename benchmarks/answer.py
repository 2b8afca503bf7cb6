"""`cawnb run` with its defaults, against what one would otherwise type: five folds of CatBoost."""

import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import synthetic_csv
from benchmarks.measuring import ROOT, Row, at_most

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


def _processor_seconds(*words: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(folder: Path) -> Iterator[Row]:
    files = {
        name: ROOT / f"examples/field/{name}.parquet" for name in ("churn", "lending", "delays")
    }
    files["100,000 × 20"] = long = synthetic_csv(folder, 100_000)
    for name, file in files.items():
        output = folder / f"results of {file.stem}"
        ours = _processor_seconds("-m", "cawnb", "run", file, "--target=y", f"--output={output}")
        yield at_most(name, ours, _processor_seconds("-c", CATBOOST, file), "s", 1)
    sizes = {file.stat().st_ino: file.stat().st_size for file in output.rglob("*")}
    used, text = sum(sizes.values()) / 2**20, long.stat().st_size / 2**20
    yield at_most("Disk used by the last, against its CSV", used, text, "MiB", 10)
