"""Put rows in an order that depends on their values alone, not on the file."""

from collections.abc import Sequence

import numpy as np

from cawnb.table.sample import Column, Sample


def lexical_order(keys: list[np.ndarray]) -> np.ndarray:
    """Return the indices of a stable sort by each key in turn.

    A later key is read only for the rows that still tie.
    """
    order = np.arange(len(keys[0]))
    # The positions in `order` that still tie, their ranks so far, and a bound on the ranks' range.
    tied = order.copy()
    rank = np.zeros(len(order), np.int64)
    span = 1
    # The original order is the last key, which makes the sort stable.
    for key_index, key in enumerate([*keys, order.copy()]):
        level = key[order[tied]]
        if level.dtype.kind == "f":
            level = np.unique(level, return_inverse=True)[1]
        else:
            level = level.astype(np.int64)
        level -= level.min()
        rank = rank * (level.max() + 1) + level
        span *= int(level.max() + 1)
        # Pack several keys into one rank before paying for a sort.
        if span < 16 * len(tied) and key_index < len(keys):
            continue
        by_rank = np.argsort(rank)
        order[tied] = order[tied][by_rank]
        rank = rank[by_rank]
        starts_run = np.append(True, rank[1:] != rank[:-1])
        still_tied = ~(starts_run & np.append(starts_run[1:], True))
        tied = tied[still_tied]
        rank = np.cumsum(starts_run[still_tied])
        span = int(still_tied.sum())
        if not span:
            break
    return order


def _rising_with_risk(values: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Return the values, negated if they tend to be lower for positive rows.

    A score and its negative then put otherwise identical rows in the same order.
    """
    known = ~np.isnan(values)
    rank = np.unique(values[known], return_inverse=True)[1]
    is_rising = len(rank) * float(rank @ label[known]) >= float(rank.sum()) * label[known].sum()
    return values if is_rising else -values


def order_by_values(
    sample: Sample,
    fold: np.ndarray | None,
    others: Sequence[Column],
    in_use: np.ndarray | None = None,
) -> np.ndarray:
    """Return the indices that sort the rows by label, attributes and design columns.

    The incumbent is the last key, so it only orders rows that no method can tell apart.
    """
    keys = sample.weight, sample.time, sample.group, fold, sample.amount
    design = [key for key in keys if key is not None]
    design += [column.values for column in others]
    if in_use is not None:
        design.append(_rising_with_risk(in_use, sample.label))
    return lexical_order([sample.label, *(c.values for c in reversed(sample.columns)), *design])
