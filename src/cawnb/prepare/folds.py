"""Stratified folds."""

from collections.abc import Iterator

import numpy as np

from cawnb.data.sample import Sample, code_type


def assign_folds(sample: Sample, folds: int, seed: int) -> np.ndarray:
    """Shuffle each class and deal its rows out in turn, the positives first."""
    random = np.random.default_rng(seed)
    classes = [np.flatnonzero(sample.label), np.flatnonzero(~sample.label)]
    order = np.concatenate([random.permutation(rows) for rows in classes])
    assignment = np.empty(len(sample), code_type(folds))
    assignment[order] = np.arange(len(sample)) % folds
    return assignment


def most_folds(sample: Sample) -> int:
    """The largest number of folds that can each hold both classes."""
    return int(min(sample.label.sum(), (~sample.label).sum()))


def split(sample: Sample, assignment: np.ndarray, fold: int) -> tuple[Sample, Sample]:
    """The training rows and the test rows of one fold."""
    held_out = assignment == fold
    return sample.take(np.flatnonzero(~held_out)), sample.take(np.flatnonzero(held_out))


def splits(
    sample: Sample, assignments: np.ndarray, batch: range
) -> Iterator[tuple[Sample, Sample]]:
    """Split for each fold of a batch. Folds are numbered through all the repeats."""
    folds = int(assignments.max()) + 1
    for number in batch:
        repeat, fold = divmod(number, folds)
        yield split(sample, assignments[repeat], fold)


def held_out_rows(assignments: np.ndarray) -> Iterator[np.ndarray]:
    """The test rows of every fold of every repeat, in order."""
    for assignment in assignments:
        for fold in range(int(assignments.max()) + 1):
            yield np.flatnonzero(assignment == fold)
