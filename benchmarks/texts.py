"""The boosted model with `text` and `calendar`: against skrub, on noise, and on long tables."""

import os
import time
import warnings
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_validate
from threadpoolctl import threadpool_limits

from benchmarks.contest import FIELD, Suite
from benchmarks.measuring import ONE_THREAD, timed
from benchmarks.suite import table
from cawnb import BoostedCAWNBClassifier

TEXT = Suite("text", "*.parquet", 3, False)
KEYS: dict[str, dict[str, Any]] = {
    "artworks": {"text": ["title", "medium"]},
    "cartoons": {"text": ["title"]},
    "inspections": {"text": ["business_name"]},
    "reviews": {"text": ["review"]},
    "searches": {"calendar": ["date"]},
    "strikes": {"text": ["remarks"], "calendar": ["date"]},
}
VOCABULARY = 50_000


def random_remarks(rows: int, words: int) -> list[str]:
    """Words come as in a language, with chances that fall as 1 / rank."""
    chances, random = 1 / np.arange(1, VOCABULARY + 1), np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (VOCABULARY, 7))
    spelt = ["".join(map(chr, own[: 3 + k % 5])) for k, own in enumerate(letters)]
    drawn = random.choice(VOCABULARY, (rows, words), p=chances / chances.sum())
    return [" ".join(spelt[k] for k in own) for own in drawn]


def _scores(model: Any, X: pd.DataFrame, y: pd.Series) -> list[float]:
    folds, started = StratifiedKFold(3, shuffle=True, random_state=0), time.process_time()
    found = cross_validate(model, X, y, cv=folds, scoring=["average_precision", "roc_auc"])
    seconds = time.process_time() - started
    return [found["test_average_precision"].mean(), found["test_roc_auc"].mean(), seconds]


def _suite() -> Iterator[str]:
    found = {}
    for file in TEXT.files():
        X, keys = pd.read_parquet(file), KEYS[file.stem]
        y = X.pop("y")
        found["With the keys", file.stem] = _scores(BoostedCAWNBClassifier(**keys), X, y)
        pipeline = import_module("skrub").tabular_pipeline("classifier")
        seeds = [key for key in pipeline.get_params() if key.endswith("random_state")]
        found["skrub", file.stem] = _scores(pipeline.set_params(**dict.fromkeys(seeds, 0)), X, y)
        found["Without the keys", file.stem] = _scores(BoostedCAWNBClassifier(), X, y)
    tasks = pd.DataFrame(found, ["Average precision", "ROC AUC", "Seconds"]).T
    how = {"Average precision": "mean", "ROC AUC": "mean", "Seconds": "sum"}
    yield from table("Method", tasks.groupby(level=0, sort=False).agg(how), [".3f", ".3f", ".0f"])
    yield from table(
        "Average precision", tasks["Average precision"].unstack(0, sort=False), [".3f"] * 3
    )


def _cost_of_noise() -> float:
    costs = []
    for file in FIELD.files():
        X = pd.read_parquet(file)
        y, seconds = X.pop("y"), np.random.default_rng(0).integers(3 * 365 * 86400, size=len(X))
        noisy = X.assign(noise=random_remarks(len(X), 20), moment=pd.to_datetime(seconds, unit="s"))
        misled = BoostedCAWNBClassifier(text=["noise"], calendar=["moment"])
        costs.append(_scores(BoostedCAWNBClassifier(), X, y)[0] - _scores(misled, noisy, y)[0])
    return float(np.mean(costs))


def _long(rows: int) -> str:
    setup = (
        "import cawnb, pandas; from benchmarks.texts import random_remarks\n"
        f"X = pandas.DataFrame({{'remarks': random_remarks({rows}, 100)}})\n"
        "y = X.remarks.str.count('a') > X.remarks.str.count('a').quantile(0.9)"
    )
    fit = "cawnb.BoostedCAWNBClassifier(text=['remarks']).fit(X, y)"
    cost = timed(setup, fit, env=os.environ | ONE_THREAD)
    took = f"{cost.seconds:.1f} s, {cost.mebibytes:,.0f} MiB"
    return f"| Fitting {rows:,} remarks of 100 words | {took} |"


def lines() -> Iterator[str]:
    warnings.simplefilter("ignore")
    # First, as a child inherits this process's peak memory.
    sizes = [_long(rows) for rows in (10_000, 100_000)]
    with threadpool_limits(1):
        yield from _suite()
        yield from ("\n| Measure | Result |", "|---|---|", *sizes)
        cost = f"{_cost_of_noise():.4f} of average precision"
        yield f"| What random words and a random timestamp cost, over the field suite | {cost} |"
