"""Fit a batch of folds. Each fold is written as it finishes, and none depends on another.

A method's last batch also fits its final model, which saves a job for each dataset and method.
That model is the first line of the batch's file.
"""

import json
import sys
import time
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import IO, Any

import numpy as np

from cawnb.data.dataset import Dataset
from cawnb.data.sample import Sample
from cawnb.models.finishing import fit_final
from cawnb.models.methods import Variant
from cawnb.models.training import Balance, FoldFit, aim_of, searched, train_fold
from cawnb.prepare.seeds import derive_seed
from cawnb.prepare.splits import Batch, Splits
from cawnb.saved.encoding import Plain, encode
from cawnb.storage import atomic

SECONDS_BETWEEN_NEWS = 20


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
    sample, splits, final = Dataset.load(dataset).sample, Splits.load(folds), None
    method, share, last_news = Variant(**variant).on(sample), Batch(*batch), time.monotonic()
    if share.is_last and method.kind.family:
        final = _final(method, sample, grid, headline, derive_seed(seed, name, "final"))
    with atomic(output) as partial, partial.open("wb") as file, Path(prepared).open() as lines:
        file.write(json.dumps(final).encode() + b"\n")
        for (repeat, fold), line in zip(splits.places(share), lines, strict=True):
            train, test = map(sample.take, splits.rows(repeat, fold))
            restored = method.learner.preparation.restore(json.loads(line))
            # Without the method's name, so that all get the same inner folds.
            fold_seed = derive_seed(seed, name, repeat, fold)
            fit = train_fold(method, train, restored, test.columns, grid, headline, fold_seed)
            _write_fit(file, fit)
            news = f"{name}, {method.name}: finished repeat {repeat}, fold {fold}."
            print(news)
            if time.monotonic() - last_news > SECONDS_BETWEEN_NEWS:
                print(news, file=sys.stderr, flush=True)
                last_news = time.monotonic()


def _final(
    method: Variant, sample: Sample, grid: list[float], headline: Balance, seed: int
) -> Plain:
    aim = aim_of(method, grid, headline)
    chosen, choices = searched(method, sample, aim, seed)
    final, remarks = fit_final(chosen.learner, sample, aim, seed, calibrates=True)
    if not final.model.converged[0]:
        remarks.append("did not converge")
    return {"model": encode(final), "remarks": choices + remarks, "settings": chosen.settings}


def predict_test(
    dataset: str,
    test: str,
    name: str,
    variant: dict[str, Any],
    grid: list[float],
    headline: Balance,
    seed: int,
    output: str,
) -> None:
    """Fit on all the rows, and predict the `test` file."""
    sample = Dataset.load(dataset).sample
    method = Variant(**variant).on(sample)
    prepared, columns = method.learner.preparation.fit(sample), Dataset.load(test).sample.columns
    fit = train_fold(
        method, sample, prepared, columns, grid, headline, derive_seed(seed, name, "final")
    )
    with atomic(output) as partial, partial.open("wb") as file:
        file.write(b"null\n")
        _write_fit(file, fit)


def _write_fit(file: IO[bytes], fit: FoldFit) -> None:
    for field in fields(fit):
        np.save(file, getattr(fit, field.name))


def read_final(batch: str) -> Plain | None:
    with Path(batch).open("rb") as file:
        return json.loads(file.readline())


def read_fits(batches: list[str]) -> Iterator[FoldFit]:
    for batch in batches:
        with Path(batch).open("rb") as file:
            file.readline()
            while file.peek(1):
                yield FoldFit(*(np.load(file) for _ in fields(FoldFit)))
