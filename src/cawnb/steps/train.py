"""Fit a batch of folds. No fold's result depends on which others are in its batch.

A method's last batch also fits its final model, which saves a job for each dataset and method.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.models.decision.fitting import TrainingSet
from cawnb.models.finishing import fit_final
from cawnb.models.folding import train_each
from cawnb.models.methods import Variant
from cawnb.models.training import Balance, aim_of, searched, train_fold
from cawnb.prepare.seeds import derive_seed
from cawnb.prepare.splits import Batch, Splits
from cawnb.saved.encoding import Plain, encode
from cawnb.steps.records import read_made, write_opening, write_record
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
    whole = TrainingSet(sample, derive_seed(seed, name, "final"))
    if share.is_last and method.kind.family:
        final = _final(method, whole, grid, headline)
    places, preparation = splits.places(share), method.learner.preparation
    with atomic(output) as partial, partial.open("wb") as file, Path(prepared).open() as lines:
        write_opening(file, final, whole.made)
        whole.made.clear()
        restored = ([*map(preparation.restore, json.loads(line))] for line in lines)
        fits = train_each(method, sample, splits, places, grid, headline, (seed, name), restored)
        for (repeat, fold), fit in zip(places, fits, strict=True):
            write_record(file, fit)
            news = f"{name}, {method.name}: finished repeat {repeat}, fold {fold}."
            print(news)
            if time.monotonic() - last_news > SECONDS_BETWEEN_NEWS:
                print(news, file=sys.stderr, flush=True)
                last_news = time.monotonic()


def _final(method: Variant, whole: TrainingSet, grid: list[float], headline: Balance) -> Plain:
    aim = aim_of(method, grid, headline)
    chosen, choices = searched(method, whole, aim)
    final, remarks = fit_final(chosen.learner, whole, aim, calibrates=True)
    if not final.model.converged[0]:
        remarks.append("did not converge")
    return {"model": encode(final), "remarks": choices + remarks, "settings": chosen.settings}


def predict_test(
    dataset: str,
    test: str,
    final: list[str],
    name: str,
    variant: dict[str, Any],
    grid: list[float],
    headline: Balance,
    seed: int,
    output: str,
) -> None:
    """Predict the `test` file. `final` holds the batch with the final model, if there is one."""
    whole = TrainingSet(Dataset.load(dataset).sample, derive_seed(seed, name, "final"))
    for batch in final:
        whole.made = read_made(batch)
    method, columns = Variant(**variant).on(whole.sample), Dataset.load(test).sample.columns
    with atomic(output) as partial, partial.open("wb") as written:
        write_opening(written, None, {})
        write_record(written, train_fold(method, whole, columns, grid, headline))
