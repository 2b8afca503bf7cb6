"""Make discretised rows cheaper: collapse identical ones, and bundle their attributes."""

from math import prod

import numpy as np

from cawnb.data.sample import UNSEEN, code_type

ROWS_PROBED = 20_000
BUNDLE_CELLS = 400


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


def bundled(
    codes: list[np.ndarray], entries: list[np.ndarray], label: np.ndarray, half: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `members` and `slots` of TableRows, for attributes taken a few at a time.

    `entries` gives each attribute's table entries from UNSEEN up; a positive row's lie `half`
    further on. Entry 0 must hold zeros, as it pads the shorter bundles.
    """
    bundles: list[list[int]] = [[]]
    for j, levels in enumerate(entries):
        if bundles[-1] and prod(len(entries[i]) for i in bundles[-1]) * len(levels) > BUNDLE_CELLS:
            bundles.append([])
        bundles[-1].append(j)
    members, width = [], max(map(len, bundles))
    for bundle in bundles:
        side, *grid = np.meshgrid([0, half], *(entries[j] for j in bundle), indexing="ij")
        listed = np.column_stack([(levels + side).ravel() for levels in grid])
        members.append(np.pad(listed, ((0, 0), (0, width - len(bundle)))))
    starts = np.cumsum([0, *map(len, members)]).tolist()
    slots = np.empty((len(bundles), len(label)), code_type(starts[-1]))
    for slot, bundle, start in zip(slots, bundles, starts, strict=False):
        slot[:] = label
        for j in bundle:
            slot *= len(entries[j])
            slot += codes[j] - UNSEEN
        slot += start
    return np.vstack(members), slots
