"""The λ path against the paper's algorithm, fold by fold and side by side."""

import json
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks.measuring import ONE_THREAD, ROOT, Row, python

TARGETS = {"cll": 25, "mse": 18}


def _samples() -> Iterator[tuple[str, Any]]:
    import numpy as np

    from benchmarks.synthetic import table
    from cawnb.config.loading import load_config
    from cawnb.estimators.columns import learn_columns
    from cawnb.table.options import ReadingOptions
    from cawnb.table.reading import read_dataset
    from cawnb.table.sample import Sample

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
    import numpy as np

    from cawnb.study.training.tuning import GRID

    loss = np.logaddexp(0, model.log_odds(train.columns) * (1 - 2 * train.label))
    loss = loss if objective == "cll" else np.expm1(-loss) ** 2
    return loss @ train.label + np.array(GRID) * (loss @ ~train.label)


def _folds(sample: Any) -> Iterator[tuple[Any, Any, list[int]]]:
    """The discretised training and test rows, and each attribute's number of values."""
    import numpy as np

    from cawnb.evaluate.splits import KFold
    from cawnb.features.discretising import Discretising
    from cawnb.table.sample import Column

    for train, test in KFold.stratified(sample, 10, seeds=[0]):
        features = Discretising().fit(sample.take(train))
        levels = [feature.size - 1 for feature in features]
        codes = (f.of(c.values) for f, c in zip(features, sample.columns, strict=True))
        binned = [(np.where(own < n, own, -1), n) for own, n in zip(codes, levels, strict=True)]
        coded = replace(sample, columns=tuple(Column("", codes, ("",) * n) for codes, n in binned))
        yield coded.take(train), coded.take(test), levels


def _lap(objective: str, folds: list) -> tuple[float, float, list[float]]:
    """Our seconds, the baseline's, and how far our objective lies above its own."""
    from benchmarks.baseline import lambda_path
    from cawnb.features.levels import Categories, Levels
    from cawnb.learners.bayes import BayesLearner
    from cawnb.solvers.losses import sigmoid
    from cawnb.study.training.tuning import GRID

    started, reached, gaps = time.process_time(), [], []
    models = []
    for train, test, levels in folds:
        features: list[Levels] = [Categories(j, [*range(size)]) for j, size in enumerate(levels)]
        models.append(BayesLearner(objective).fit(train, features, GRID).model)
        sigmoid(models[-1].log_odds(test.columns))
    between = time.process_time()
    for train, test, levels in folds:
        known, new = ([column.values for column in part.columns] for part in (train, test))
        reached.append(lambda_path(known, train.label, new, levels, objective, GRID)[0])
    ended = time.process_time()
    for model, (train, _, _), values in zip(models, folds, reached, strict=True):
        gaps += (_reached(objective, model, train) / values - 1)[1:].tolist()
    return between - started, ended - between, gaps


def race() -> None:
    """Print one line of JSON for each dataset and objective."""
    for name, sample in _samples():
        folds = list(_folds(sample))
        for objective in TARGETS:
            totals: dict[str, Any] = {"ours": 0, "theirs": 0, "gaps": []}
            for fold in folds:
                # Short fits are repeated, and the best time of each side kept.
                laps = [_lap(objective, [fold]) for _ in range(7 if len(sample) < 5000 else 1)]
                totals["ours"] += min(lap[0] for lap in laps)
                totals["theirs"] += min(lap[1] for lap in laps)
                totals["gaps"] += laps[0][2]
            print(json.dumps({"name": name, "objective": objective} | totals), flush=True)


def measure(folder: Path) -> Iterator[Row]:
    printed = python(
        "from benchmarks.solver import race; race()", env=os.environ | ONE_THREAD
    ).printed
    results = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    for objective, target in TARGETS.items():
        own, title = [r for r in results if r["objective"] == objective], objective.upper()
        speedups = [r["theirs"] / r["ours"] for r in own]
        for r, speedup in zip(own, speedups, strict=True):
            result = f"{r['ours']:.3f} s against {r['theirs']:.2f}: {speedup:.1f} times faster"
            yield Row(f"{title}, {r['name']}", result, "not slower", speedup >= 1)
        mean = geometric_mean(speedups)
        yield Row(
            f"{title}, geometric mean",
            f"{mean:.1f} times faster",
            f"at least {target}",
            mean >= target,
        )
        gaps = [gap for r in own for gap in r["gaps"]]
        worse, better = (sum(side * gap > 1e-6 for gap in gaps) for side in (1, -1))
        average = sum(gaps) / len(gaps)
        result = f"of {len(gaps)} fits, {worse} worse and {better} better; "
        result += f"worst {max(gaps):+.0e}, mean {average:+.0e}"
        goal, met = ("none worse", not worse) if objective == "cll" else ("mean ≤ 0", average <= 0)
        yield Row(f"{title} objective for λ > 0, to 1e-6 relative", result, goal, met)
