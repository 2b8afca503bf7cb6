"""Small tables over one to three attributes, and the buckets that index them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cawnb.features.levels import Bins, Levels
from cawnb.learners.smooth.evidence import monotone
from cawnb.model.terms import LookupTerm

MOST_BUCKETS, OWN_BUCKETS = 23, 15


def buckets_of(fine: Levels, values: np.ndarray, weight: np.ndarray) -> Levels:
    """A number's buckets are its bins. Categories go by frequency, and the rarer share buckets."""
    if isinstance(fine, Bins):
        return fine
    count = len(fine.seen)
    rows = np.bincount(fine.of(values), weight, fine.size)[:count]
    rank = np.argsort(np.argsort(-rows, stable=True))
    if count > MOST_BUCKETS:
        shared = (rank - OWN_BUCKETS) * (MOST_BUCKETS - OWN_BUCKETS) // (count - OWN_BUCKETS)
        rank = np.where(rank < OWN_BUCKETS, rank, OWN_BUCKETS + shared)
    return replace(fine, groups=rank.tolist())


def neutral_to_the_unseen(table: LookupTerm, shares: list[np.ndarray]) -> LookupTerm:
    """Where training had no row in an attribute's last bucket, that gets the mean of the others."""
    for way, feature in enumerate(table.features):
        own = shares[feature.attribute]
        if not own[-1]:
            assert table.slots is not None
            mean = np.expand_dims(table.mean_along(way, own).values, way)
            slots = list(table.slots)
            slots[way] = np.append(slots[way][:-1], table.shape[way])
            values = np.concatenate([table.values, mean], way)
            table = LookupTerm(table.features, values, tuple(slots))
    return table


def in_directions(table: LookupTerm, directions: Sequence[int]) -> LookupTerm:
    """A number's slots rise with its bins, so each direction is a plain slice."""
    assert table.slots is not None
    values = table.values
    for way, (feature, slots) in enumerate(zip(table.features, table.slots, strict=True)):
        if directions[feature.attribute] and len(slots) > 1:
            values = values.copy()
            binned = np.moveaxis(values, way, -1)[..., slots[0] : slots[-2] + 1]
            binned[:] = monotone(binned, directions[feature.attribute])
    return table if values is table.values else replace(table, values=values)
