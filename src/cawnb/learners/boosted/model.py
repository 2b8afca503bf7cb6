"""The fitted model: a smooth model plus tables, with λ as a shift of the log-odds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from cawnb.learners.boosted.tables import Table
from cawnb.learners.smooth.model import Group, SmoothModel
from cawnb.learners.smooth.regression import CERTAIN
from cawnb.table.sample import Columns

ROWS_AT_ONCE = 30_000


@dataclass(frozen=True)
class BoostedModel:
    """`smooth` has one λ. For each attribute, `buckets` goes by the levels of its fine axis, and
    `shares` gives each bucket's part of the training rows.
    """

    smooth: SmoothModel
    buckets: list[np.ndarray]
    shares: list[np.ndarray]
    tables: list[Table]
    shifts: np.ndarray
    family: ClassVar[str] = "boosted"

    def at(self, balances: Sequence[float]) -> Self:
        """Weighting the negatives by λ divides the odds by it, in a model free to follow."""
        return replace(self, shifts=-np.log(np.maximum(balances, np.exp(-2 * CERTAIN))))

    @property
    def converged(self) -> np.ndarray:
        return self.smooth.converged.repeat(len(self.shifts))

    def log_odds(self, columns: Columns) -> np.ndarray:
        total = self.smooth.log_odds(columns)[0]
        for start in range(0, len(total), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            buckets = self.buckets_of({j: c.values[rows] for j, c in enumerate(columns)})
            for table in self.tables:
                total[rows] += table.look_up(buckets)
        return total + self.shifts[:, None]

    def buckets_of(self, values: Mapping[int, np.ndarray]) -> dict[int, np.ndarray]:
        views = self.smooth.views
        return {j: self.buckets[j].take(views[j].fine.codes(values[j])) for j in values}

    @cached_property
    def _parts(self) -> dict[Group, list[Table]]:
        parts = defaultdict(list)
        for table in self.tables:
            for part in table.purified(self.shares):
                parts[part.attributes].append(part)
        # One table for an attribute or a pair is quicker to look up. For three it would be larger.
        return {
            group: [Table.sum_of(own)] if 0 < len(group) < 3 else own
            for group, own in parts.items()
        }

    @property
    def intercept(self) -> float:
        constants = sum(float(part.values) for part in self._parts.get((), []))
        return self.smooth.intercept + float(self.shifts[0]) + constants

    @cached_property
    def terms(self) -> list[Group]:
        singles = self.smooth.terms[: len(self.buckets)]
        return singles + sorted(g for g in {*self.smooth.terms, *self._parts} if len(g) > 1)

    def contributions(
        self, values: Mapping[int, np.ndarray], terms: Iterable[int]
    ) -> Iterator[np.ndarray]:
        groups, buckets = [self.terms[k] for k in terms], self.buckets_of(values)
        place = {group: k for k, group in enumerate(self.smooth.terms)}
        smooth = self.smooth.contributions(values, [place[g] for g in groups if g in place])
        for group in groups:
            total = next(smooth) if group in place else np.zeros(len(buckets[group[0]]))
            for part in self._parts.get(group, []):
                total += part.look_up(buckets)
            yield total

    def encode(self) -> dict[str, Any]:
        return self.smooth.encode() | {
            "intercept": self.smooth.intercept + float(self.shifts[0]),
            "buckets": [buckets.tolist() for buckets in self.buckets],
            "bucket_shares": [shares.tolist() for shares in self.shares],
            "tables": [table.encode() for table in self.tables],
        }

    @classmethod
    def decode(cls, plain: dict[str, Any]) -> Self:
        return cls(
            SmoothModel.decode(plain),
            [np.array(buckets, np.intp) for buckets in plain["buckets"]],
            [np.array(shares, float) for shares in plain["bucket_shares"]],
            list(map(Table.decode, plain["tables"])),
            np.zeros(1),
        )
