import json
from dataclasses import asdict
from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.models.methods import PREPARATIONS
from cawnb.prepare.splits import Batch, Splits
from cawnb.storage import atomic


def prepare_folds(
    dataset: str, folds: str, kind: str, settings: dict[str, Any], batch: list[int], output: str
) -> None:
    """Write each fold's cut points or means, fitted on its training rows, as a line of JSON."""
    preparation = PREPARATIONS[kind](**settings)
    sample, splits = Dataset.load(dataset).sample, Splits.load(folds)
    with atomic(output) as partial, partial.open("w") as file:
        for repeat, fold in splits.places(Batch(*batch)):
            train, _ = splits.rows(repeat, fold)
            file.write(json.dumps(asdict(preparation.fit(sample.take(train)))) + "\n")
