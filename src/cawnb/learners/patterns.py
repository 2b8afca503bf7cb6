"""Collapse identical discretised rows into one with a count."""

import numpy as np

ROWS_PROBED = 20_000


def distinct_rows(
    levels: list[np.ndarray], sizes: list[int], label: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray | slice, np.ndarray]:
    """One row for each pattern of label and levels, and the total weight of that pattern."""
    if len(label) > 5 * ROWS_PROBED:
        probe = slice(None, None, len(label) // ROWS_PROBED)
        _, count = distinct_rows(
            [values[probe] for values in levels], sizes, label[probe], weight[probe]
        )
        if len(count) > 0.98 * len(label[probe]):
            # So few rows repeat that sorting them would cost more than it saves.
            return slice(None), weight
    key, span = label.astype(np.int64), 2
    for values, size in zip(levels, sizes, strict=True):
        if span * size >= 2**62:
            distinct, key = np.unique(key, return_inverse=True)
            span = len(distinct)
        key *= size
        key += values
        span *= size
    if span > 8 * len(key) + 4096:
        distinct, key = np.unique(key, return_inverse=True)
        span = len(distinct)
    count = np.bincount(key, weight, minlength=span)
    example = np.empty(span, np.intp)
    example[key] = np.arange(len(key))
    (present,) = (count > 0).nonzero()
    return example.take(present), count.take(present)
