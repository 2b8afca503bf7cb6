"""The λ path against the paper's algorithm, fold by fold and side by side."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.baseline import lambda_path
from benchmarks.measuring import ONE_THREAD, ROOT, python
from benchmarks.synthetic import table
from cawnb.config.loading import load_config
from cawnb.estimators.arguments import learn_columns
from cawnb.evaluate.splits import KFold
from cawnb.features.cuts import Discretising
from cawnb.features.levels import Categories, Levels
from cawnb.leakage.guards import read_dataset
from cawnb.learners.bayes import BayesLearner
from cawnb.solvers.losses import sigmoid
from cawnb.study.training.tuning import GRID
from cawnb.table.options import ReadingOptions
from cawnb.table.sample import Column, Sample

OBJECTIVES = ("cll", "mse")


def _samples() -> Iterator[tuple[str, Any]]:
    for name, entry in load_config([ROOT / "config.yaml"]).datasets.items():
        options = ReadingOptions(**entry.reading)
        yield name, read_dataset(Path(str(entry.path)), options).sample
    for name in ("adult-test", "mammography"):
        path = Path(os.environ.get("CAWNB_TEST_DATA", ""), "real", f"{name}.csv")
        if path.exists():
            yield name, read_dataset(path, ReadingOptions(-1)).sample
    frame = table(200_000)
    label = frame.pop("y").to_numpy(bool)
    yield "200,000 × 20", Sample(learn_columns(frame, None)[0], label, np.ones(len(label)))


def _reached(objective: str, model: Any, train: Any) -> Any:
    """The objective from the model's own predictions, not from what its solver reports."""
    loss = np.logaddexp(0, model.log_odds(train.columns) * (1 - 2 * train.label))
    loss = loss if objective == "cll" else np.expm1(-loss) ** 2
    return loss @ train.label + np.array(GRID) * (loss @ ~train.label)


def _folds(sample: Any) -> Iterator[tuple[Any, Any, list[int]]]:
    """The discretised training and test rows, and each attribute's number of values."""
    for train, test in KFold.stratified(sample, 10, seeds=[0]):
        features = Discretising().fit(sample.take(train))
        levels = [feature.size - 1 for feature in features]
        codes = (f.of(c.values) for f, c in zip(features, sample.columns, strict=True))
        binned = [(np.where(own < n, own, -1), n) for own, n in zip(codes, levels, strict=True)]
        coded = replace(sample, columns=tuple(Column("", codes, ("",) * n) for codes, n in binned))
        yield coded.take(train), coded.take(test), levels


def _lap(
    objective: Any, train: Sample, test: Sample, levels: list[int]
) -> tuple[float, float, list[float]]:
    """Our seconds, the baseline's, and how far our objective lies above its own."""
    started = time.process_time()
    features: list[Levels] = [Categories(j, [*range(size)]) for j, size in enumerate(levels)]
    model = BayesLearner(objective).fit(train, features, GRID).model
    sigmoid(model.log_odds(test.columns))
    between = time.process_time()
    known, new = ([column.values for column in part.columns] for part in (train, test))
    reached, _ = lambda_path(known, train.label, new, levels, objective, GRID)
    ended = time.process_time()
    gaps = _reached(objective, model, train) / reached - 1
    return between - started, ended - between, gaps[1:].tolist()


def race() -> None:
    """Print one line of JSON for each dataset and objective."""
    for name, sample in _samples():
        folds = list(_folds(sample))
        for objective in OBJECTIVES:
            totals: dict[str, Any] = {"ours": 0, "theirs": 0, "gaps": []}
            for fold in folds:
                # Short fits are repeated, and the best time of each side kept.
                laps = [_lap(objective, *fold) for _ in range(7 if len(sample) < 5000 else 1)]
                totals["ours"] += min(lap[0] for lap in laps)
                totals["theirs"] += min(lap[1] for lap in laps)
                totals["gaps"] += laps[0][2]
            print(json.dumps({"name": name, "objective": objective} | totals), flush=True)


def lines() -> Iterator[str]:
    printed = python(
        "from benchmarks.solver import race; race()", env=os.environ | ONE_THREAD
    ).printed
    results = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    cells: dict[str, list[str]] = defaultdict(list)
    for objective in OBJECTIVES:
        own = [result for result in results if result["objective"] == objective]
        speedups = [result["theirs"] / result["ours"] for result in own]
        for result, speedup in zip(own, speedups, strict=True):
            cells[result["name"]].append(f"{result['ours']:.3f} s, {speedup:.1f} times faster")
        cells["Geometric mean"].append(f"{geometric_mean(speedups):.1f} times faster")
        gaps = np.concatenate([result["gaps"] for result in own])
        counts = f"{(gaps > 1e-6).sum()} worse and {(gaps < -1e-6).sum()} better, of {len(gaps)}"
        cells["Objective for λ > 0, to 1e-6"].append(f"{counts}; worst {gaps.max():+.0e}")
    yield from ("| Data | CLL | MSE |", "|---|---|---|")
    yield from (f"| {name} | {' | '.join(own)} |" for name, own in cells.items())
