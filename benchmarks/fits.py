"""No cliffs: one fit of each of `cawnb run`'s methods against one of CatBoost, on every task."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.contest import FIELD, KEEL
from benchmarks.measuring import Row
from benchmarks.synthetic import table
from cawnb.config.one_table import METHODS as DEFAULTS
from cawnb.estimators.columns import learn_columns
from cawnb.learners.methods import METHODS
from cawnb.study.training.tuning import GRID
from cawnb.table.sample import Column, Sample

CATEGORIES = 5000


def _many_categories() -> Sample:
    """One such column is noise, and the other says something about the class."""
    frame, random = table(12_000), np.random.default_rng(0)
    label = frame.pop("y").to_numpy(bool)
    codes = random.integers(0, CATEGORIES, (2, len(label)))
    codes[1, label] //= 2
    more = tuple(Column("", own, tuple(map(str, range(CATEGORIES)))) for own in codes)
    named = (replace(c, name=f"x{j}") for j, c in enumerate(learn_columns(frame, None)[0] + more))
    return Sample(tuple(named), label, np.ones(len(label)))


def _seconds(method: str, sample: Sample) -> float:
    kind, started = METHODS[method], time.process_time()
    prepared = kind.learner.preparation.fit(sample)
    kind.learner.fit(sample, prepared, GRID if kind.has_lambda else [1.0], 0)
    return time.process_time() - started


def measure(folder: Path) -> Iterator[Row]:
    methods, wide = [*DEFAULTS, "catboost"], _many_categories()
    tasks = chain(FIELD.tasks(), KEEL.tasks(), [(f"{CATEGORIES:,} categories", wide)])
    with threadpool_limits(1):
        # The first fit of each pays for its imports.
        for method in methods:
            _seconds(method, wide.take(slice(100)))
        found = {task: {m: _seconds(m, sample) for m in methods} for task, sample in tasks}
    seconds = pd.DataFrame(found)
    for method in DEFAULTS:
        ratios = seconds.loc[method] / seconds.loc["catboost"]
        result = (
            f"{ratios.max():.2f} times at worst ({ratios.idxmax()}); median {ratios.median():.2f}"
        )
        yield Row(f"`{method}`", result, "at most 1 times", bool(ratios.max() <= 1))
