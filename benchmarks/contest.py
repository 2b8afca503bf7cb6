"""Cross-validate one method on one task, with every method aiming at F1."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.measuring import ROOT
from cawnb.estimators.columns import learn_columns
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.inner import InnerPredictions
from cawnb.evaluate.splits import KFold
from cawnb.learners.methods import METHODS
from cawnb.solvers.losses import sigmoid
from cawnb.storage import digest, write_json
from cawnb.study.training.training_set import TrainingSet
from cawnb.study.training.tuning import GRID, Tuning, choose, fit_tuned
from cawnb.table.options import ReadingOptions
from cawnb.table.reading import read_dataset
from cawnb.table.sample import Sample

# The rivals take over an hour, so their scores are kept until their settings or versions change.
CACHE = ROOT / "benchmarks" / ".cache"
THRESHOLD_FOLDS = 3


@dataclass(frozen=True)
class Suite:
    name: str
    pattern: str
    folds: int
    # Small tasks have too few positives for an F1 in each fold.
    pools_f1: bool

    def files(self) -> list[Path]:
        files = sorted((ROOT / "examples" / self.name).glob(self.pattern))
        if not files:
            raise SystemExit(f"Get the data first: ./run python examples/get_{self.name}.py")
        return files

    def tasks(self) -> Iterator[tuple[str, Sample]]:
        """In each file's own order of rows."""
        return ((file.stem, _sample(file)) for file in self.files())


KEEL, FIELD = Suite("keel", "*.dat", 5, True), Suite("field", "*.parquet", 3, False)


def _sample(file: Path) -> Sample:
    if file.suffix == ".parquet":
        frame = pd.read_parquet(file)
        label = frame.pop("y").to_numpy(bool)
        return Sample(learn_columns(frame, None)[0], label, np.ones(len(label)))
    data = read_dataset(file, ReadingOptions(-1))
    return data.sample.take(np.argsort(data.row))


def _log_odds(learner: Any, train: Sample, test: Sample) -> np.ndarray:
    return learner.fit(train, learner.preparation.fit(train), [1.0], 0).model.log_odds(
        test.columns
    )[0]


def _threshold(learner: Any, sample: Sample) -> float:
    log_odds = np.zeros(len(sample))
    for train, test in KFold.stratified(sample, THRESHOLD_FOLDS, [0]):
        log_odds[test] = _log_odds(learner, sample.take(train), sample.take(test))
    inner = InnerPredictions(log_odds[None], sample.label, sample.weight)
    return float(choose(inner, [1], [1], Goal(), "auto").thresholds[0])


def _fold(learner: Any, has_lambda: bool, train: Sample, test: Sample) -> tuple[Any, float, float]:
    """The probabilities, the threshold and the seconds. A rival's tuning is left off its time."""
    started = time.process_time()
    if not has_lambda:
        probability = sigmoid(_log_odds(learner, train, test))
        seconds = time.process_time() - started
        return probability, _threshold(learner, train), seconds
    tuned = fit_tuned(learner, TrainingSet(train, 0), Tuning(GRID, Goal(), 0.5))
    return sigmoid(tuned.fit.model.log_odds(test.columns)[0]), 0.5, time.process_time() - started


def cross_validated(
    learner: Any, has_lambda: bool, sample: Sample, suite: Suite, shuffle: int
) -> dict[str, float]:
    splitter = StratifiedKFold(suite.folds, shuffle=True, random_state=shuffle)
    called, folds = np.zeros(len(sample), bool), []
    for train, test in splitter.split(sample.label, sample.label):
        probability, threshold, seconds = _fold(
            learner, has_lambda, sample.take(train), sample.take(test)
        )
        called[test], y = probability >= threshold, sample.label[test]
        areas = average_precision_score(y, probability), roc_auc_score(y, probability)
        folds.append([*areas, f1_score(y, called[test]), seconds])
    ap, auc, f1, seconds = np.mean(folds, axis=0).tolist()
    f1 = float(f1_score(sample.label, called)) if suite.pools_f1 else f1
    return {"ap": ap, "auc": auc, "f1": f1, "seconds": seconds * suite.folds}


def scores(suite: Suite, method: str, shuffle: int = 0, learner: Any = None) -> pd.DataFrame:
    """A row for each task. `learner` replaces the method's own."""
    kind = METHODS[method]
    learner, found = learner or kind.learner, {}
    for task, sample in suite.tasks():
        kept = None
        if not kind.family:
            version = metadata.version(kind.needs or "scikit-learn")
            settings = learner.estimator, learner.defaults, learner.features
            kept = CACHE / f"{digest(suite.name, task, shuffle, settings, version)}.json"
        if kept and kept.exists():
            found[task] = json.loads(kept.read_bytes())
            continue
        with threadpool_limits(1):
            found[task] = cross_validated(learner, kind.has_lambda, sample, suite, shuffle)
        if kept:
            write_json(kept, found[task])
    return pd.DataFrame(found).T
