"""Fit a batch of folds. Each fold is written as it finishes, and none depends on another."""

import json
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from cawnb.data.dataset import Dataset
from cawnb.models.methods import Variant
from cawnb.models.training import Balance, FoldFit, train_fold
from cawnb.prepare.discretise import Discretising
from cawnb.prepare.folds import splits
from cawnb.prepare.scale import Scaling
from cawnb.prepare.seeds import derive_seed
from cawnb.storage import atomic

PREPARATIONS = {kind.__name__: kind for kind in (Discretising, Scaling)}


def prepare_folds(
    dataset: str, folds: str, kind: str, settings: dict[str, Any], batch: list[int], output: str
) -> None:
    """Write each fold's cut points or means, fitted on its training rows, as a line of JSON."""
    preparation = PREPARATIONS[kind](**settings)
    with atomic(output) as partial, partial.open("w") as file:
        for train, _ in splits(Dataset.load(dataset).sample, np.load(folds), range(*batch)):
            file.write(json.dumps(asdict(preparation.fit(train))) + "\n")


def train_folds(
    dataset: str,
    folds: str,
    prepared: str,
    name: str,
    variant: dict[str, Any],
    grid: list[float],
    headline: Balance,
    seed: int,
    batch: list[int],
    output: str,
) -> None:
    method, assignments, numbers = Variant(**variant), np.load(folds), range(*batch)
    parts = splits(Dataset.load(dataset).sample, assignments, numbers)
    with atomic(output) as partial, partial.open("wb") as file, Path(prepared).open() as lines:
        for number, (train, test), line in zip(numbers, parts, lines, strict=True):
            repeat, fold = divmod(number, int(assignments.max()) + 1)
            restored = method.learner.preparation.restore(json.loads(line))
            own_seed = derive_seed(seed, name, repeat, fold, method.name)
            fit = train_fold(method, train, restored, test.columns, grid, headline, own_seed)
            for field in fields(fit):
                np.save(file, getattr(fit, field.name))
            print(
                f"Repeat {repeat}, fold {fold}: {'' if fit.converged.all() else 'not '}converged."
            )


def read_fits(batches: list[str]) -> Iterator[FoldFit]:
    for batch in batches:
        with Path(batch).open("rb") as file:
            while file.peek(1):
                yield FoldFit(*(np.load(file) for _ in fields(FoldFit)))
