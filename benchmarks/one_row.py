"""`predict_one` on a dict, against LightGBM's `predict_proba` on a frame of one row."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

from benchmarks.contest import FIELD
from cawnb import BoostedCAWNBClassifier

TASKS, ROWS = ("credit", "lending", "caravan"), 300


def _median_ms(predict: Callable[[Any], Any], rows: list[Any]) -> float:
    seconds = []
    for row in rows:
        started = time.perf_counter()
        predict(row)
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds))


def _row(task: str, X: pd.DataFrame, y: pd.Series) -> str:
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    ours, theirs = (
        BoostedCAWNBClassifier().fit(X, y),
        LGBMClassifier(n_jobs=1, verbose=-1).fit(X, y),
    )
    dicts, frames = X[:ROWS].to_dict("records"), [X[k : k + 1] for k in range(ROWS)]
    times = [
        _median_ms(ours.predict_one, dicts),
        _median_ms(lambda row: ours.predict_one(row, reasons=3), dicts),
        _median_ms(ours.predict_proba, frames),
        _median_ms(theirs.predict_proba, frames),
    ]
    return f"| {task}, {X.shape[1]} attributes | {' | '.join(f'{ms:.2f}' for ms in times)} |"


def lines() -> Iterator[str]:
    yield "| Task | `predict_one` | With 3 reasons | `predict_proba` | LightGBM's `predict_proba` |"
    yield "|---|--:|--:|--:|--:|"
    for file in FIELD.files():
        if file.stem in TASKS:
            X = pd.read_parquet(file)
            yield _row(file.stem, X, X.pop("y"))
