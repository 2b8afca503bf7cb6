from typing import Any

from cawnb.evaluate.splits import effort, outer_splits
from cawnb.table.dataset import Dataset
from cawnb.workflow.steps.records import write_records


def split_folds(dataset: str, name: str, seed: int, cv: dict[str, Any], output: str) -> list[int]:
    """Returns the folds and the repeats, for the published config."""
    data = Dataset.load(dataset)
    chosen = effort(data.sample, **cv)
    write_records(output, [outer_splits(data, name, seed, *chosen)])
    return list(chosen)
