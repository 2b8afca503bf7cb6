from itertools import zip_longest
from pathlib import Path
from typing import Any

from cawnb.study.comparing import compare
from cawnb.study.design import StudyDesign
from cawnb.study.training.trainer import Trained
from cawnb.table.dataset import Dataset
from cawnb.workflow.steps.records import StoredFolds, read_record, write_records


def load_trained(fits: list[list[str]], test_fits: list[str]) -> list[Trained]:
    """`fits` holds each method's batches, and `test_fits` a file for each method or for none."""
    return [
        Trained(
            StoredFolds(batches),
            read_record(Path(batches[-1], "final")),
            read_record(holdout) if holdout else None,
        )
        for batches, holdout in zip_longest(fits, test_fits)
    ]


def score_dataset(
    dataset: str,
    folds: str,
    fits: list[list[str]],
    test: list[str],
    test_fits: list[str],
    design: dict[str, Any],
    output: str,
) -> None:
    """`test` holds one file or none."""
    data, later = Dataset.load(dataset), Dataset.load(test[0]) if test else None
    settled, trained = StudyDesign.restore(design).on(data.sample), load_trained(fits, test_fits)
    write_records(output, [compare(settled, data, read_record(folds), trained, later)])
