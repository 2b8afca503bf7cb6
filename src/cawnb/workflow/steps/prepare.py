from typing import Any

from cawnb.evaluate.splits import Batch
from cawnb.learners.methods import Variant
from cawnb.study.training.preparing import prepare_each
from cawnb.table.dataset import Dataset
from cawnb.workflow.steps.records import read_record, read_records, write_records


def prepare_folds(
    dataset: str,
    folds: str,
    words: list[str],
    variant: dict[str, Any],
    batch: list[int],
    output: str,
) -> None:
    """`variant` is any of the methods that use this preparation. `words` is one file or none."""
    sample, splits = Dataset.load(dataset).sample, read_record(folds)
    preparation, places = Variant(**variant).learner.preparation, splits.places(Batch(*batch))
    every = zip(splits.places(), read_records(words[0]), strict=True) if words else ()
    weighed = (own for place, own in every if place in places)
    write_records(output, prepare_each(preparation, sample, splits, places, weighed))
