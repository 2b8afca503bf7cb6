"""Stratified folds, of rows or of whole groups."""

import heapq
from collections.abc import Iterator

import numpy as np

from cawnb.data.sample import Sample, code_type


def assign_folds(sample: Sample, folds: int, seed: int) -> np.ndarray:
    """Shuffle each class and deal its rows out in turn, the positives first."""
    random = np.random.default_rng(seed)
    if sample.group is not None:
        return _assign_groups(sample.group, sample.label, folds, random)
    classes = [np.flatnonzero(sample.label), np.flatnonzero(~sample.label)]
    order = np.concatenate([random.permutation(rows) for rows in classes])
    assignment = np.empty(len(sample), code_type(folds))
    assignment[order] = np.arange(len(sample)) % folds
    return assignment


def _assign_groups(
    group: np.ndarray, label: np.ndarray, folds: int, random: np.random.Generator
) -> np.ndarray:
    """Each group goes to the fold with the fewest positives or, if it has none, negatives."""
    # Numbered by first row, so that neither the groups' names nor absent groups matter.
    _, first, member = np.unique(group, return_index=True, return_inverse=True)
    member = np.argsort(np.argsort(first))[member]
    counts = np.array([np.bincount(member, side) for side in (~label, label)])
    # Large groups go first, for balance; the jitter lets every repeat split differently.
    jitter = random.uniform(1, 3, len(first))
    totals, fold_of = np.zeros((2, folds)), np.empty(len(first), code_type(folds))
    for side, chosen in ((1, counts[1] > 0), (0, counts[1] == 0)):
        own = np.flatnonzero(chosen)
        heap = sorted((totals[side, fold], totals[1 - side, fold], fold) for fold in range(folds))
        for g in own[np.argsort(-counts[side, own] * jitter[own])].tolist():
            same, other, fold = heap[0]
            fold_of[g] = fold
            heapq.heapreplace(heap, (same + counts[side, g], other + counts[1 - side, g], fold))
        for same, other, fold in heap:
            totals[side, fold], totals[1 - side, fold] = same, other
    return fold_of[member]


def most_folds(sample: Sample) -> int:
    """The largest number of folds that can each hold both classes."""
    units = np.arange(len(sample)) if sample.group is None else sample.group
    sides = (sample.label, ~sample.label)
    return min(int(np.count_nonzero(np.bincount(units[side]))) for side in sides)


def split(sample: Sample, assignment: np.ndarray, fold: int) -> tuple[Sample, Sample]:
    """The training rows and the test rows of one fold."""
    held_out = assignment == fold
    return sample.take(np.flatnonzero(~held_out)), sample.take(np.flatnonzero(held_out))


def batch_splits(
    sample: Sample, assignments: np.ndarray, batch: list[int]
) -> Iterator[tuple[int, int, Sample, Sample]]:
    """The repeat, fold, training rows and test rows of each fold in a batch.

    A batch is [start, stop, planned], with folds numbered through all the repeats. It is scaled
    to the real number of folds, which a `fold` column only reveals once it has been read.
    """
    folds = int(assignments.max()) + 1
    start, stop = (end * folds * len(assignments) // batch[2] for end in batch[:2])
    for number in range(start, stop):
        repeat, fold = divmod(number, folds)
        yield repeat, fold, *split(sample, assignments[repeat], fold)


def held_out_rows(assignments: np.ndarray) -> Iterator[np.ndarray]:
    """The test rows of every fold of every repeat, in order."""
    for assignment in assignments:
        for fold in range(int(assignments.max()) + 1):
            yield np.flatnonzero(assignment == fold)
