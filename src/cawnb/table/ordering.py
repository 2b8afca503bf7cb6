"""Put rows in an order that depends on their values alone, not on the file."""

from collections.abc import Sequence

import numpy as np

from cawnb.table.sample import Column, Sample


def lexical_order(keys: list[np.ndarray]) -> np.ndarray:
    """A stable sort by each key in turn, which reads later keys only for rows that still tie."""
    order = np.arange(len(keys[0]))
    tied, rank, span = order.copy(), np.zeros(len(order), np.int64), 1
    for number, key in enumerate([*keys, order.copy()]):
        level = key[order[tied]]
        level = (
            np.unique(level, return_inverse=True)[1]
            if level.dtype.kind == "f"
            else level.astype(np.int64)
        )
        level -= level.min()
        rank, span = rank * (level.max() + 1) + level, span * int(level.max() + 1)
        if span < 16 * len(tied) and number < len(keys):
            continue
        by_rank = np.argsort(rank)
        order[tied], rank = order[tied][by_rank], rank[by_rank]
        starts = np.append(True, rank[1:] != rank[:-1])
        still = ~(starts & np.append(starts[1:], True))
        tied, rank, span = tied[still], np.cumsum(starts[still]), int(still.sum())
        if not span:
            break
    return order


def _rising_with_risk(values: np.ndarray, label: np.ndarray) -> np.ndarray:
    """So that a score and its negative put otherwise identical rows in the same order."""
    known = ~np.isnan(values)
    rank = np.unique(values[known], return_inverse=True)[1]
    is_rising = len(rank) * float(rank @ label[known]) >= float(rank.sum()) * label[known].sum()
    return values if is_rising else -values


def order_by_values(
    sample: Sample,
    fold: np.ndarray | None,
    subgroups: Sequence[Column],
    in_use: np.ndarray | None = None,
) -> np.ndarray:
    """The incumbent comes last, so it only orders rows that no method can tell apart."""
    keys = sample.weight, sample.time, sample.group, fold, sample.amount
    design = [key for key in keys if key is not None]
    design += [column.values for column in subgroups]
    if in_use is not None:
        design.append(_rising_with_risk(in_use, sample.label))
    return lexical_order([sample.label, *(c.values for c in reversed(sample.columns)), *design])
