from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.prepare.splits import outer_splits


def split_folds(dataset: str, name: str, seed: int, cv: dict[str, Any], output: str) -> None:
    outer_splits(Dataset.load(dataset), name, seed, **cv).save(output)
