"""Small tables over one to three attributes, and the buckets that index them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from cawnb.features.smoothing import Axis
from cawnb.learners.smooth.evidence import monotone
from cawnb.learners.smooth.model import Group

MOST_BUCKETS, OWN_BUCKETS = 23, 15


def buckets_of(axis: Axis, rows: np.ndarray) -> np.ndarray:
    """The bucket of each level, from the weight of its `rows`. 0 takes gaps and all else.

    Many categories are ranked by frequency, and the rarer ones share buckets.
    """
    buckets = np.zeros(axis.levels + 1, np.intp)
    if axis.places:
        buckets[: len(axis.places)] = 1 + np.arange(len(axis.places))
        return buckets
    rank = np.argsort(np.argsort(-rows[: axis.levels], stable=True))
    if axis.levels > MOST_BUCKETS:
        shared = (rank - OWN_BUCKETS) * (MOST_BUCKETS - OWN_BUCKETS) // (axis.levels - OWN_BUCKETS)
        rank = np.where(rank < OWN_BUCKETS, rank, OWN_BUCKETS + shared)
    buckets[:-1] = 1 + rank
    return buckets


@dataclass(frozen=True)
class Table:
    """For each of its rising `attributes`, `slots` leads from a bucket to a place in `values`."""

    attributes: Group
    slots: list[np.ndarray]
    values: np.ndarray

    def look_up(self, buckets: Any) -> np.ndarray:
        """`buckets` gives each attribute's rows."""
        cell = self.slots[0].take(buckets[self.attributes[0]])
        for way in range(1, len(self.attributes)):
            cell *= self.values.shape[way]
            cell += self.slots[way].take(buckets[self.attributes[way]])
        return self.values.take(cell)

    @classmethod
    def sum_of(cls, tables: list[Self]) -> Self:
        """They have the same attributes. It has a slot for every bucket."""
        total = np.zeros([len(slots) for slots in tables[0].slots])
        for table in tables:
            values = table.values
            for way, slots in enumerate(table.slots):
                values = values.take(slots, axis=way)
            total += values
        return cls(tables[0].attributes, [np.arange(size) for size in total.shape], total)

    def times(self, factor: float) -> Self:
        """Rounded, which halves the model file."""
        return replace(self, values=(self.values * factor).round(7))

    def _mean(self, way: int, shares: list[np.ndarray]) -> np.ndarray:
        size = self.values.shape[way]
        slot_shares = np.bincount(self.slots[way], shares[self.attributes[way]], size)
        return np.einsum(self.values, range(self.values.ndim), slot_shares, [way])

    def neutral_to_the_unseen(self, shares: list[np.ndarray]) -> "Table":
        """Where training had no row in bucket 0, that gets the mean of the others."""
        table = self
        for way, j in enumerate(self.attributes):
            if not shares[j][0]:
                slots, shape = list(table.slots), list(table.values.shape)
                slots[way] = slots[way].copy()
                slots[way][0], shape[way] = shape[way], 1
                values = np.concatenate(
                    [table.values, table._mean(way, shares).reshape(shape)], way
                )
                table = Table(self.attributes, slots, values)
        return table

    def in_directions(self, directions: list[int]) -> Self:
        """A number's slots rise with its bins, so each direction is a plain slice."""
        if not any(directions[j] for j in self.attributes):
            return self
        values = self.values.copy()
        for way, j in enumerate(self.attributes):
            if directions[j] and len(self.slots[way]) > 1:
                binned = slice(self.slots[way][1], self.slots[way][-1] + 1)
                part = np.moveaxis(values, way, -1)[..., binned]
                part[:] = monotone(part, directions[j])
        return replace(self, values=values)

    def purified(self, shares: list[np.ndarray], start: int = 0) -> Iterator["Table"]:
        """Parts that add up to it, in which nothing is left that fewer attributes could hold."""
        table = self
        for way in range(start, len(self.attributes)):
            mean = table._mean(way, shares)
            attributes = self.attributes[:way] + self.attributes[way + 1 :]
            slots = self.slots[:way] + self.slots[way + 1 :]
            yield from Table(attributes, slots, mean).purified(shares, way)
            rest = table.values - mean[(slice(None),) * way + (None,)]
            table = Table(self.attributes, self.slots, rest)
        yield table

    def encode(self) -> dict[str, list]:
        return {
            "attributes": list(self.attributes),
            "slots": [slot.tolist() for slot in self.slots],
            "shape": list(self.values.shape),
            "values": self.values.ravel().tolist(),
        }

    @classmethod
    def decode(cls, plain: dict[str, list]) -> Self:
        values = np.array(plain["values"], float).reshape(plain["shape"])
        return cls(
            tuple(plain["attributes"]), [np.array(s, np.intp) for s in plain["slots"]], values
        )
