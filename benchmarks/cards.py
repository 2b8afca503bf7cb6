"""Points cards of several sizes on the field suite, against FasterRisk and the boosted model."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.contest import CACHE, FIELD
from benchmarks.measuring import ONE_THREAD, ROOT
from benchmarks.suite import table
from cawnb.leakage.copies import with_duplicates_merged
from cawnb.learners.boosted.learner import BoostedLearner
from cawnb.learners.scorecard.learner import ScorecardLearner
from cawnb.learners.scorecard.search import MOST_POINTS, Candidates, candidates
from cawnb.solvers.losses import sigmoid
from cawnb.storage import write_json
from cawnb.table.sample import Sample

SIZES = (3, 5, 10, 20)
OURS, BASELINE, TEACHER = "Our card", "FasterRisk", "The boosted model"


def _holds(offered: list[Candidates], sample: Sample) -> np.ndarray:
    """Axes (row, condition)."""
    pairs = zip(offered, sample.columns, strict=True)
    return np.vstack([own.holds[:, own.feature.of(column.values)] for own, column in pairs]).T


def _fasterrisk(holds: np.ndarray, label: np.ndarray, size: int, key: str) -> list[float]:
    """Its seconds and its points, which are kept, as it takes about an hour in all."""
    kept = CACHE / f"fasterrisk-{key}-{size}-of-{holds.shape[1]}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            np.savez(file := Path(folder, "fold.npz"), holds=holds, label=label)
            script = Path(__file__).with_name("fasterrisk_fit.py")
            command = [os.environ["FASTERRISK_PYTHON"], "-P", script, file, size, MOST_POINTS]
            printed = subprocess.check_output(list(map(str, command)), env=os.environ | ONE_THREAD)
        write_json(kept, list(map(float, printed.splitlines()[-1].split())))
    return json.loads(kept.read_bytes())


def _fold(train: Sample, test: Sample, key: str) -> Iterator[tuple[str, int, np.ndarray, float]]:
    """Each method and size, its scores, and its seconds. Ours include the teacher's."""
    learner, started = BoostedLearner(), time.process_time()
    teacher = learner.fit(train, learner.preparation.fit(train), [1.0], 0).additive()
    teaching = time.process_time() - started
    yield TEACHER, 0, teacher.log_odds(test.columns), teaching
    risk = sigmoid(teacher.log_odds(train.columns))
    offered = [candidates(j, train, risk) for j in range(len(train.columns))]
    for size in SIZES:
        started = time.process_time()
        card, _ = ScorecardLearner(size).card(with_duplicates_merged(train), teacher, 0)
        yield OURS, size, card.log_odds(test.columns), teaching + time.process_time() - started
        seconds, *points = _fasterrisk(_holds(offered, train), train.label, size, key)
        yield BASELINE, size, _holds(offered, test) @ points, seconds


def _scores() -> pd.DataFrame:
    rows, splitter = [], StratifiedKFold(FIELD.folds, shuffle=True, random_state=0)
    for task, sample in FIELD.tasks():
        for fold, split in enumerate(splitter.split(sample.label, sample.label)):
            train, test = map(sample.take, split)
            for method, size, scores, seconds in _fold(train, test, f"{task}-{fold}"):
                areas = (
                    area(test.label, scores) for area in (average_precision_score, roc_auc_score)
                )
                rows.append([method, size, task, *areas, seconds * FIELD.folds])
    names = ["method", "size", "task", "Average precision", "ROC AUC", "Seconds"]
    return pd.DataFrame(rows, columns=names).groupby(names[:3], sort=False).mean()


def _draw(means: pd.Series) -> None:
    figure = Figure(figsize=(5.6, 3.4), layout="constrained")
    axes, last = figure.subplots(), len(SIZES)
    for method, colour in ((OURS, "#8c510a"), (BASELINE, "#777777")):
        axes.plot(range(last), means[method], "o-", color=colour, label=method)
    axes.plot([last], means[TEACHER], "s", color="#00b4d8", label=TEACHER)
    axes.set_xticks(range(last + 1), [*map(str, SIZES), "hundreds\nof terms"])
    axes.set(xlabel="Conditions", ylabel="Mean average precision")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(ROOT / "docs/figures/cards.png", dpi=130)


def lines() -> Iterator[str]:
    with threadpool_limits(1):
        tasks = _scores()
    how = {"Average precision": "mean", "ROC AUC": "mean", "Seconds": "sum"}
    means = tasks.groupby(["method", "size"], sort=False).agg(how)
    _draw(means["Average precision"])
    means.index = [f"{method}, {size}" if size else method for method, size in means.index]
    yield from table("Method and conditions", means, [".3f", ".3f", ".0f"])
    areas = tasks["Average precision"].sort_index()
    ahead = areas[OURS, 10] > areas[BASELINE, 10]
    yield f"\nAt ten conditions ours is ahead on {ahead.sum()} of the {len(ahead)} tasks."
