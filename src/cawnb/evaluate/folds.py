"""Assign rows, or whole groups, to stratified folds, by seeds that no job's order can change."""

import heapq

import numpy as np

from cawnb.storage import digest
from cawnb.table.sample import Sample, code_type


def derive_seed(*coordinates: str | int) -> int:
    """Return a 32-bit seed hashed from coordinates such as the run's seed, dataset and repeat."""
    return int(digest(*coordinates), 16) % 2**32


def seed_from(random_state: "np.random.RandomState") -> int:
    """Draw the seed that an estimator takes from its `random_state`."""
    return int(random_state.randint(2**31))


def assign_folds(sample: Sample, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold, stratified by class and keeping groups whole.

    Without groups, each class is shuffled and assigned to the folds in turn, the positives first.
    """
    random = np.random.default_rng(seed)
    if sample.group is not None:
        return _assign_groups(sample.group, sample.label, folds, random)
    classes = [np.flatnonzero(sample.label), np.flatnonzero(~sample.label)]
    order = np.concatenate([random.permutation(rows) for rows in classes])
    assignment = np.empty(len(sample), code_type(folds))
    assignment[order] = np.arange(len(sample)) % folds
    return assignment


def _assign_groups(
    group: np.ndarray, label: np.ndarray, folds: int, random: "np.random.Generator"
) -> np.ndarray:
    """Return each row's fold, assigning whole groups greedily.

    A group with positives goes to the fold with the fewest positives so far. Any other group goes
    to the fold with the fewest negatives.
    """
    # Numbered by first row, so that neither the groups' names nor absent groups matter.
    _, first_row, member = np.unique(group, return_index=True, return_inverse=True)
    member = np.argsort(np.argsort(first_row))[member]
    # Shape (2, groups): each group's negatives and positives.
    counts = np.array([np.bincount(member, in_class) for in_class in (~label, label)])
    # Large groups go first, for balance; the jitter lets every repeat split differently.
    jitter = random.uniform(1, 3, len(first_row))
    totals = np.zeros((2, folds))
    fold_of = np.empty(len(first_row), code_type(folds))
    for row_class, chosen in ((1, counts[1] > 0), (0, counts[1] == 0)):
        groups = np.flatnonzero(chosen)
        heap = sorted(
            (totals[row_class, fold], totals[1 - row_class, fold], fold) for fold in range(folds)
        )
        largest_first = groups[np.argsort(-counts[row_class, groups] * jitter[groups])]
        for g in largest_first.tolist():
            same, other, fold = heap[0]
            fold_of[g] = fold
            heapq.heapreplace(
                heap, (same + counts[row_class, g], other + counts[1 - row_class, g], fold)
            )
        for same, other, fold in heap:
            totals[row_class, fold], totals[1 - row_class, fold] = same, other
    return fold_of[member]


def max_stratified_folds(sample: Sample) -> int:
    """Return the largest number of folds that can each hold both classes."""
    units = np.arange(len(sample)) if sample.group is None else sample.group
    classes = (sample.label, ~sample.label)
    return min(int(np.count_nonzero(np.bincount(units[in_class]))) for in_class in classes)
