"""The smooth model against its rivals, on the KEEL suite and on two datasets outside it."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedRandomForestClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, f1_score, recall_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.measuring import ROOT
from cawnb import CAWNBClassifier, LogisticClassifier, SmoothCAWNBClassifier
from cawnb.config.loading import load_config
from cawnb.data.label import read_dataset
from cawnb.data.options import ReadingOptions
from cawnb.models.smooth.learner import SmoothLearner

SMOOTH, BOOSTING, FOREST = "Smooth CAWNBλ", "Boosting, class-weighted", "Balanced forest"
COLUMNS = {"f1": "F1", "ap": "Average precision", "g_mean": "G-mean", "seconds": "Seconds"}
Maker = Callable[[float], Any]
# Each takes √(positives / negatives), which the paper's method and logistic regression use as λ.
METHODS: dict[str, Maker] = {
    SMOOTH: lambda _: SmoothCAWNBClassifier(),
    f'{SMOOTH}, `scoring="g_mean"`': lambda _: SmoothCAWNBClassifier(scoring="g_mean"),
    "CAWNBλ-CLL": lambda balance: CAWNBClassifier(balance=balance),
    "Logistic regression": lambda balance: LogisticClassifier(balance=balance, l2=0.5),
    BOOSTING: lambda _: HistGradientBoostingClassifier(class_weight="balanced", random_state=0),
    FOREST: lambda _: BalancedRandomForestClassifier(random_state=0),
}
INGREDIENTS = (
    *("single evidence", "slopes", "whitening", "Gaussian evidence"),
    *("joint evidence", "triples", "products", "leaving out"),
)


def _without(ingredient: str) -> Maker:
    class Ablated(SmoothCAWNBClassifier):
        def _learner(self) -> SmoothLearner:
            return replace(super()._learner(), without=(ingredient,))

    return lambda _: Ablated()


def _frame(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """In the file's own order of rows."""
    data = read_dataset(path, ReadingOptions(-1))
    sample = data.sample.take(np.argsort(data.row))
    columns = {
        c.name: pd.Categorical.from_codes(c.values, c.categories) if c.categories else c.values
        for c in sample.columns
    }
    return pd.DataFrame(columns), sample.label


def _cross_validated(make: Maker, X: pd.DataFrame, y: np.ndarray) -> list[float]:
    """The rivals get a ready array, with categories one-hot coded outside the timing."""
    is_ours = hasattr(make(1), "explain")
    rows = X if is_ours else pd.get_dummies(X).to_numpy(float)
    called, areas, seconds = np.zeros(len(y), bool), [], 0.0
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        model = make(float(np.sqrt(y[train].sum() / (~y[train]).sum())))
        known, new = rows.take(train, axis=0), rows.take(test, axis=0)
        started = time.process_time()
        probability = model.fit(known, y[train]).predict_proba(new)[:, 1]
        seconds += time.process_time() - started
        called[test] = probability >= 0.5
        areas.append(average_precision_score(y[test], probability))
    g_mean = np.sqrt(recall_score(y, called, average=None).prod())
    return [f1_score(y, called), float(np.mean(areas)), g_mean, seconds]


def _scores(paths: dict[str, Path], methods: dict[str, Maker]) -> pd.DataFrame:
    found: dict[tuple[str, str], list[float]] = {}
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        for name, path in paths.items():
            X, y = _frame(path)
            found |= {
                (method, name): _cross_validated(make, X, y) for method, make in methods.items()
            }
    return pd.DataFrame(found, index=list(COLUMNS)).T


def _table(first: str, rows: pd.DataFrame, formats: list[str]) -> Iterator[str]:
    yield f"\n| {first} | {' | '.join(rows.columns)} |"
    yield "|---" + "|--:" * len(rows.columns) + "|"
    for name, values in rows.iterrows():
        yield f"| {name} | {' | '.join(map(format, values, formats))} |"


def _means(scores: pd.DataFrame) -> pd.DataFrame:
    rules = dict.fromkeys(COLUMNS, "mean") | {"seconds": "sum"}
    return scores.groupby(level=0, sort=False).agg(rules).rename(columns=COLUMNS)


def lines() -> Iterator[str]:
    entries = load_config([ROOT / "examples/keel.yaml"]).datasets
    paths = {name: Path(str(entry.path)) for name, entry in entries.items()}
    if not all(path.exists() for path in paths.values()):
        raise SystemExit("Get the data first: ./run python examples/get_keel.py")
    changes = {f"Without {name}": _without(name) for name in INGREDIENTS}
    changes["`interactions=0`"] = lambda _: SmoothCAWNBClassifier(interactions=0)
    changes["λ = √(positives / negatives)"] = SmoothCAWNBClassifier
    scores = _scores(paths, METHODS | changes)
    means = _means(scores)
    yield from _table("Method", means.loc[list(METHODS)], [".3f"] * 3 + [".1f"])

    yield "\n### What each ingredient adds"
    gaps = (means.loc[list(changes)] - means.loc[SMOOTH]).iloc[:, :2]
    yield from _table("Change", gaps, ["+.3f"] * 2)

    yield "\n### Where it loses"
    areas = scores.ap.unstack(0)[[name for name in METHODS if "scoring" not in name]]
    gap = areas[SMOOTH] - areas.drop(columns=SMOOTH).max(axis=1)
    yield (
        f"\nIts average precision is over 0.01 above all four others' on {(gap > 0.01).sum()} "
        f"datasets, and over 0.01 below the best of them on these {(gap < -0.01).sum()}."
    )
    yield from _table("Dataset", areas.loc[gap[gap < -0.01].sort_values().index], [".3f"] * 5)

    yield "\n### Outside the suite"
    real = Path(os.environ.get("CAWNB_TEST_DATA", ""), "real")
    for path in filter(Path.exists, (real / "adult-test.csv", real / "mammography.csv")):
        found = _scores({path.stem: path}, {name: METHODS[name] for name in (SMOOTH, BOOSTING)})
        yield from _table(path.stem, _means(found), [".3f"] * 3 + [".1f"])
