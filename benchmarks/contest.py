"""Cross-validate one method on one task, with every method aiming at F1."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score, log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.measuring import ROOT
from cawnb.estimators.arguments import learn_columns
from cawnb.evaluate.deciding import fit_model_rule
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.inner import InnerPredictions
from cawnb.evaluate.splits import KFold
from cawnb.leakage.guards import read_dataset
from cawnb.learners.methods import METHODS, Method
from cawnb.solvers.losses import sigmoid
from cawnb.storage import atomic, digest
from cawnb.study.training.tuning import GRID, TrainingSet, Tuning, fit_tuned
from cawnb.table.options import ReadingOptions
from cawnb.table.privacy import FEW_CATEGORIES
from cawnb.table.sample import Sample

# The baselines take over an hour, so their predictions are kept until a setting or version changes.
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
    data = read_dataset(file, ReadingOptions(-1, group=False))
    return data.sample.take(np.argsort(data.row))


def _log_odds(learner: Any, train: Sample, test: Sample) -> np.ndarray:
    return learner.fit(train, learner.preparation.fit(train), [1.0], 0).model.log_odds(
        test.columns
    )[0]


class Prediction(NamedTuple):
    """For one fold's test rows. `uncalibrated` is a baseline's own probability."""

    risk: np.ndarray
    flagged: np.ndarray
    uncalibrated: np.ndarray
    seconds: float


def _external(learner: Any, train: Sample, test: Sample, kept: Path) -> Prediction:
    """Calibrate it and fit its decision rule as for our models, but leave that off its time."""
    if not kept.exists():
        started = time.process_time()
        tested = _log_odds(learner, train, test)
        seconds, held_out = time.process_time() - started, np.zeros(len(train))
        for fitting, scoring in KFold.stratified(train, THRESHOLD_FOLDS, [0]):
            held_out[scoring] = _log_odds(learner, train.take(fitting), train.take(scoring))
        with atomic(kept) as partial, partial.open("wb") as file:
            np.savez(file, tested=tested, held_out=held_out, seconds=seconds)
    with np.load(kept) as stored:
        inner, tested = InnerPredictions(stored["held_out"], train), stored["tested"]
        rule, risk = fit_model_rule(Goal(), inner), inner.calibrated(tested)
        return Prediction(risk, rule.flags(risk), sigmoid(tested), float(stored["seconds"]))


def _ours(kind: Method, train: Sample, test: Sample) -> Prediction:
    pooled = (replace(c, is_pooled=len(c.categories or ()) > FEW_CATEGORIES) for c in train.columns)
    train = replace(train, columns=tuple(pooled))
    started, tuning = time.process_time(), Tuning(GRID, Goal(), "auto", kind.lambda_is_threshold)
    tuned = fit_tuned(kind.learner, TrainingSet(train, 0), tuning)
    inner, log_odds = tuned.inner[tuned.balance], tuned.fit.model.log_odds(test.columns)[0]
    rule, risk = tuning.rule(inner, train), inner.calibrated(log_odds)
    return Prediction(risk, rule.flags(risk), sigmoid(log_odds), time.process_time() - started)


def _cross_validated(
    kind: Method, task: str, sample: Sample, suite: Suite, shuffle: int
) -> dict[str, float]:
    splitter = StratifiedKFold(suite.folds, shuffle=True, random_state=shuffle)
    flagged, folds = np.zeros(len(sample), bool), []
    for fold, rows in enumerate(splitter.split(sample.label, sample.label)):
        (train, test), learner = map(sample.take, rows), kind.learner
        if kind.family:
            predicted = _ours(kind, train, test)
        else:
            version = metadata.version(kind.needs or "scikit-learn")
            settings = learner.estimator, learner.defaults, learner.features
            key = digest(suite.name, task, shuffle, fold, settings, version)
            predicted = _external(learner, train, test, CACHE / f"{key}.npz")
        flagged[rows[1]] = predicted.flagged
        folds.append(
            {
                "ap": average_precision_score(test.label, predicted.risk),
                "auc": roc_auc_score(test.label, predicted.risk),
                "f1": f1_score(test.label, predicted.flagged),
                "log_loss": log_loss(test.label, predicted.risk),
                "uncalibrated_log_loss": log_loss(test.label, predicted.uncalibrated),
                "mean_risk": predicted.risk.mean(),
                "observed": test.label.mean(),
                "seconds": predicted.seconds * suite.folds,
            }
        )
    means = pd.DataFrame(folds).mean().to_dict()
    return means | {"f1": f1_score(sample.label, flagged)} if suite.pools_f1 else means


def scores(suite: Suite, method: str, shuffle: int = 0) -> pd.DataFrame:
    """Return a row for each task."""
    with threadpool_limits(1):
        by_task = {
            task: _cross_validated(METHODS[method], task, sample, suite, shuffle)
            for task, sample in suite.tasks()
        }
    return pd.DataFrame(by_task).T
