"""Collapse identical discretised rows into one with a count."""

import numpy as np

ROWS_PROBED = 20_000


def distinct_rows(
    codes: list[np.ndarray], levels: list[int], label: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray | slice, np.ndarray]:
    """One row for each pattern of label and codes, and the total weight of that pattern."""
    if len(label) > 5 * ROWS_PROBED:
        probe = slice(None, None, len(label) // ROWS_PROBED)
        _, count = distinct_rows(
            [values[probe] for values in codes], levels, label[probe], weight[probe]
        )
        if len(count) > 0.98 * len(label[probe]):
            # So few rows repeat that sorting them would cost more than it saves.
            return slice(None), weight
    lowest = np.array(codes).min(axis=1, initial=0).tolist()
    # `least` is what the codes below 0 take from every key.
    key, span, least = label.astype(np.int64), 2, 0
    for values, size, low in zip(codes, levels, lowest, strict=True):
        if size <= 1 and not low:
            continue
        if span * (size - low) >= 2**62:
            distinct, key = np.unique(key, return_inverse=True)
            span, least = len(distinct), 0
        key *= size - low
        key += values
        span, least = span * (size - low), least * (size - low) + low
    key -= least
    if span > 8 * len(key) + 4096:
        distinct, key = np.unique(key, return_inverse=True)
        span = len(distinct)
    count = np.bincount(key, weight, minlength=span)
    example = np.empty(span, np.intp)
    example[key] = np.arange(len(key))
    (present,) = (count > 0).nonzero()
    return example.take(present), count.take(present)
