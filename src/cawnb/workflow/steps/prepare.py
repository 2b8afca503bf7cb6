from typing import Any

from cawnb.evaluate.splits import Batch
from cawnb.learners.methods import Variant
from cawnb.study.training.preparing import prepare_each
from cawnb.table.dataset import Dataset
from cawnb.workflow.steps.records import read_record, write_records


def prepare_folds(
    dataset: str, folds: str, variant: dict[str, Any], batch: list[int], output: str
) -> None:
    """`variant` is any of the methods that use this preparation."""
    sample, splits = Dataset.load(dataset).sample, read_record(folds)
    preparation, places = Variant(**variant).learner.preparation, splits.places(Batch(*batch))
    write_records(output, prepare_each(preparation, sample, splits, places))
