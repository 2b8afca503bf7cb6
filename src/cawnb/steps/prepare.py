import json
from dataclasses import asdict
from typing import Any

import numpy as np

from cawnb.data.dataset import Dataset
from cawnb.prepare.discretise import Discretising
from cawnb.prepare.folds import batch_splits
from cawnb.prepare.scale import Scaling
from cawnb.prepare.smoothing import Smoothing
from cawnb.storage import atomic

PREPARATIONS = {kind.__name__: kind for kind in (Discretising, Scaling, Smoothing)}


def prepare_folds(
    dataset: str, folds: str, kind: str, settings: dict[str, Any], batch: list[int], output: str
) -> None:
    """Write each fold's cut points or means, fitted on its training rows, as a line of JSON."""
    preparation = PREPARATIONS[kind](**settings)
    with atomic(output) as partial, partial.open("w") as file:
        for _, _, train, _ in batch_splits(Dataset.load(dataset).sample, np.load(folds), batch):
            file.write(json.dumps(asdict(preparation.fit(train))) + "\n")
