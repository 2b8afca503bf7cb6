import json
from pkgutil import resolve_name
from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.prepare.splits import Batch, Splits
from cawnb.storage import atomic

PREPARATIONS = {
    "Discretising": "cawnb.prepare.discretise:Discretising",
    "Framing": "cawnb.prepare.framing:Framing",
    "Scaling": "cawnb.prepare.scale:Scaling",
    "Smoothing": "cawnb.prepare.smoothing:Smoothing",
}


def prepare_folds(
    dataset: str, folds: str, kind: str, settings: dict[str, Any], batch: list[int], output: str
) -> None:
    """Write each fold's cut points or means, fitted on its training rows, as a line of JSON."""
    preparation = resolve_name(PREPARATIONS[kind])(**settings)
    sample, splits = Dataset.load(dataset).sample, Splits.load(folds)
    with atomic(output) as partial, partial.open("w") as file:
        for repeat, fold in splits.places(Batch(*batch)):
            train, _ = splits.rows(repeat, fold)
            file.write(json.dumps(preparation.fit(sample.take(train)), default=vars) + "\n")
