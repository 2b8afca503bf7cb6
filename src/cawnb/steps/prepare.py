from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.models.methods import Variant
from cawnb.prepare.splits import Batch
from cawnb.steps.records import read_record, write_records
from cawnb.study.preparing import prepare_each


def prepare_folds(
    dataset: str, folds: str, variant: dict[str, Any], batch: list[int], output: str
) -> None:
    """`variant` is any of the methods that use this preparation."""
    sample, splits = Dataset.load(dataset).sample, read_record(folds)
    preparation, places = Variant(**variant).learner.preparation, splits.places(Batch(*batch))
    write_records(output, prepare_each(preparation, sample, splits, places))
