"""Deal rows, or whole groups, into stratified folds."""

import heapq

import numpy as np

from cawnb.table.sample import Sample, code_type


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
    group: np.ndarray, label: np.ndarray, folds: int, random: "np.random.Generator"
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
        groups = np.flatnonzero(chosen)
        heap = sorted((totals[side, fold], totals[1 - side, fold], fold) for fold in range(folds))
        for g in groups[np.argsort(-counts[side, groups] * jitter[groups])].tolist():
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
