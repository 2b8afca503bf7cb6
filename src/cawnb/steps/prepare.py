import json
from itertools import groupby
from pkgutil import resolve_name
from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.prepare.blocks import Blocks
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
    """Write each fold's cut points or means, fitted on its training rows, as a line of JSON.

    Five methods share the cut points, so those of the fold's inner training sets follow its own.
    """
    preparation = resolve_name(PREPARATIONS[kind])(**settings)
    sample, splits = Dataset.load(dataset).sample, Splits.load(folds)
    with atomic(output) as partial, partial.open("w") as file:
        for repeat, places in groupby(splits.places(Batch(*batch)), key=lambda place: place[0]):
            blocks, inner = Blocks.of(sample, splits, repeat), {}
            for _, fold in places:
                fitted = [preparation.fit(sample.take(splits.rows(repeat, fold)[0]))]
                if blocks and kind == "Discretising":
                    for pair in blocks.pairs(fold):
                        if pair not in inner:
                            inner[pair] = preparation.fit(blocks.training(pair))
                        fitted.append(inner[pair])
                file.write(json.dumps(fitted, default=vars) + "\n")
