"""What `folds: auto` and `repeats: auto` cost in precision, on the field suite."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import cawnb
from benchmarks.contest import FIELD
from benchmarks.measuring import Row

KEYS: dict[str, Any] = {"methods": ["cawnb-smooth"], "lambdas": [0.5, 1.0]}


def _width(file: Path, **design: int) -> float:
    answer = cawnb.run(file, "y", **KEYS, **design).answer
    return answer["high"] - answer["low"]


def measure(folder: Path) -> Iterator[Row]:
    ratios = [_width(file) / _width(file, folds=10, repeats=10) for file in FIELD.files()]
    yield Row(
        "The smooth model's F1 interval under `auto`, against 10 × 10, over the field suite",
        f"{np.mean(ratios):.2f} times as wide, from {min(ratios):.2f} to {max(ratios):.2f}",
    )
