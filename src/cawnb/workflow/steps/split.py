from typing import Any

from cawnb.evaluate.splits import effort, outer_splits
from cawnb.table.dataset import Dataset
from cawnb.workflow.steps.records import write_records


def split_folds(dataset: str, name: str, seed: int, cv: dict[str, Any], output: str) -> list[int]:
    """Returns the `folds` that would repeat this, and then the repeats and folds that were made.

    Under `time`, periods can merge, so asking for as many as were made would give others.
    """
    data = Dataset.load(dataset)
    folds, repeats = effort(data.sample, **cv)
    splits = outer_splits(data, name, seed, folds, repeats)
    write_records(output, [splits])
    return [splits.shape[1] if data.sample.time is None else folds, *splits.shape]
