"""What `folds: auto` and `repeats: auto` cost in precision, on the field suite."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.contest import FIELD
from benchmarks.measuring import Row
from cawnb.data.sample import Sample
from cawnb.evaluate.scoring import headline_place, score_method, settings_of
from cawnb.evaluate.summaries import cross_validated
from cawnb.models.folding import train_each
from cawnb.models.methods import Variant
from cawnb.prepare.splits import KFold, effort

VARIANT, GRID = Variant("cawnb-smooth", "cawnb-smooth", {}), [0.5, 1.0]


def _width(sample: Sample, folds: int, repeats: int) -> float:
    splits = KFold.stratified(sample, folds, [*range(repeats)])
    fits = train_each(VARIANT, sample, splits, np.ndindex(splits.shape), GRID, "auto", (0, ""))
    settings = settings_of(VARIANT, GRID, "auto", [])
    summaries = cross_validated(score_method(VARIANT, settings, fits, sample, splits), sample)
    f1 = summaries[headline_place(settings)].metrics["f1"]
    return f1.high - f1.low


def measure(folder: Path) -> Iterator[Row]:
    with threadpool_limits(1):
        ratios = [
            _width(sample, *effort(sample, "auto", "auto")) / _width(sample, 10, 10)
            for _, sample in FIELD.tasks()
        ]
    yield Row(
        "The smooth model's F1 interval under `auto`, against 10 × 10, over the field suite",
        f"{np.mean(ratios):.2f} times as wide, from {min(ratios):.2f} to {max(ratios):.2f}",
        "at most 1.15 times",
        bool(np.mean(ratios) <= 1.15),
    )
