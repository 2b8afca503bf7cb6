"""Σ s_i · loss_i for log-odds that are linear in the weights, at many λ at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from cawnb.solvers.losses import Loss, cll

BLOCK_ROWS = 3000
LOOKUP_ROWS = 16_000
NARROW = 100
KEPT_CELLS = 2**23
KEPT_WIDE_CELLS = 2**26
PAIR_CELLS = 2**21
ROUGH_PAIR_CELLS = 2**18
# The least and the most, for all weights or for each.
Bounds = tuple[Any, Any]


@cache
def pair_slots(width: int) -> np.ndarray:
    """Where each entry of a symmetric matrix lies in the list of its lower triangle."""
    larger = np.maximum.outer(np.arange(width), np.arange(width))
    return larger * (larger + 1) // 2 + np.minimum.outer(np.arange(width), np.arange(width))


def pair_products(features: np.ndarray) -> np.ndarray:
    """The lower triangle's products. The last two axes are (feature or pair, row)."""
    features, (*stack, width, rows) = np.ascontiguousarray(features), features.shape
    products = np.empty((*stack, width * (width + 1) // 2, rows), features.dtype)
    for i in range(width):
        pairs = products[..., i * (i + 1) // 2 : (i + 1) * (i + 2) // 2, :]
        np.multiply(features[..., : i + 1, :], features[..., i, None, :], out=pairs)
    return products


def in_single_precision(curvature: np.ndarray) -> np.ndarray:
    single = curvature.astype(np.float32)
    # Adding and removing this zeroes the tiniest values, whose subnormal products are slow.
    single += 1e-18
    single -= 1e-18
    return single


def from_single_precision(hessians: np.ndarray) -> np.ndarray:
    hessians = hessians.astype(float)
    # This outweighs the rounding, which could turn a flat direction downhill.
    np.einsum("lii->li", hessians)[:] *= 1 + 1e-6
    return hessians


def drop_negative(loss: Loss, curvature: np.ndarray, exact: np.ndarray | None) -> None:
    """In place, for each λ whose Hessian need not be `exact`."""
    if loss is not cll:
        least = 0 if exact is None else np.where(exact, -np.inf, 0)[:, None]
        np.maximum(curvature, least, out=curvature)


def penalise(
    l2: np.ndarray,
    distance: np.ndarray,
    value: np.ndarray,
    gradient: np.ndarray,
    hessian: np.ndarray | None,
) -> None:
    """Add Σ l2·distance², in place."""
    pull = l2 * distance
    value += np.vecdot(pull, distance)
    gradient += 2 * pull
    if hessian is not None:
        np.einsum("lii->li", hessian)[:] += 2 * l2


@dataclass(frozen=True)
class Rows:
    """Training rows, signed so that offset + weights @ features is each row's margin."""

    features: Any
    offset: np.ndarray
    positive_count: np.ndarray
    negative_count: np.ndarray

    @classmethod
    def signed(cls, features: Any, offset: float, label: np.ndarray, count: np.ndarray) -> "Rows":
        sign = 2.0 * label - 1
        return cls(features * sign, offset * sign, count * label, count * ~label)

    def margins(self, weights: np.ndarray) -> np.ndarray:
        margins = weights @ self.features
        margins += self.offset
        return margins

    def gradients(self, slopes: np.ndarray) -> np.ndarray:
        return slopes @ self.features.T

    @cached_property
    def _pair_products(self) -> np.ndarray:
        return pair_products(self.features)

    @cached_property
    def _rough_features(self) -> np.ndarray:
        return np.ascontiguousarray(self.features, np.float32)

    def rough_hessians(self, curvature: np.ndarray) -> np.ndarray:
        """In single precision, which is twice as quick. Steps are judged by exact values."""
        features, single = self._rough_features, in_single_precision(curvature)
        if len(single) <= 3:
            return from_single_precision(
                np.array([(features * row) @ features.T for row in single])
            )
        # Each row of the lower triangle, for all λ at once.
        rows = [features[: i + 1] @ (single * own).T for i, own in enumerate(features)]
        return from_single_precision(np.concatenate(rows).T.take(pair_slots(len(features)), axis=1))

    def hessians(self, curvature: np.ndarray, by_pairs: bool) -> np.ndarray:
        """With the products of all pairs of features kept, one product serves every λ."""
        if by_pairs and len(curvature) > 2:
            return (self._pair_products @ curvature.T.copy()).T.take(
                pair_slots(len(self.features)), 1
            )
        return np.array([self._hessian(row) for row in curvature])

    def _hessian(self, curvature: np.ndarray) -> np.ndarray:
        if len(self.features) < NARROW or curvature.min() < 0:
            return (self.features * curvature) @ self.features.T
        # Rows far from the boundary add next to nothing, and a symmetric product is half the work.
        near = np.flatnonzero(curvature > 1e-4 * curvature.max())
        scaled = self.features[:, near]
        scaled *= np.sqrt(curvature[near])
        return scaled @ scaled.T


@dataclass(frozen=True)
class TableRows:
    """Rows whose features are entries of one table, whose attributes `owner` gives.

    For one λ, looking up a weighted table is quicker than building the features. Attributes are
    looked up several at a time: `slots` has a row for each bundle, and points at a row of
    `members`, which lists the entries.
    """

    table: np.ndarray
    owner: np.ndarray
    members: np.ndarray
    slots: np.ndarray
    offset: np.ndarray
    positive_count: np.ndarray
    negative_count: np.ndarray

    def margins(self, weights: np.ndarray) -> np.ndarray:
        weighted = np.vecdot(self.table, weights.reshape(-1, self.table.shape[1])[self.owner])
        bundled, total = weighted[self.members.T].sum(axis=0), self.offset.copy()
        for bundle in self.slots:
            # Nothing is ever clipped, but this mode is three times as quick as the checked one.
            total += bundled.take(bundle, mode="clip")
        return total[None]

    def gradients(self, slopes: np.ndarray) -> np.ndarray:
        bundled = np.zeros(len(self.members))
        for bundle in self.slots:
            bundled += np.bincount(bundle, slopes[0], len(bundled))
        each = bundled.repeat(self.members.shape[1])
        totals = np.bincount(self.members.ravel(), each, len(self.table))
        parts = [np.bincount(self.owner, totals * column) for column in self.table.T]
        return np.array(parts).T.reshape(1, -1)


class Design:
    """Rows in blocks that fit the processor's cache. Large data is rebuilt on every pass.

    `rough` says that the features are alike enough in scale for single-precision Hessians.
    """

    def __init__(
        self,
        build: Callable[[slice], Rows],
        rows: int,
        width: int,
        sparse: bool = False,
        look_up: Callable[[slice], TableRows] | None = None,
        rough: bool = False,
    ):
        self.rows, self.width, self._build, self.is_sparse = rows, width, build, sparse
        self._look_up = look_up
        pairs, self.allows_rough = rows * width**2 / 2, rough
        self.is_rough = rough and pairs > ROUGH_PAIR_CELLS and width < NARROW
        self.keeps_pairs = pairs <= PAIR_CELLS
        size = rows if sparse else BLOCK_ROWS if width < NARROW else max(BLOCK_ROWS, 8 * width)
        self._slices = [slice(start, start + size) for start in range(0, rows, size)]
        keep = sparse or rows * width <= (KEPT_CELLS if width < NARROW else KEPT_WIDE_CELLS)
        self._kept = [build(rows) for rows in self._slices] if keep else None

    def __iter__(self) -> Iterator[Rows]:
        return iter(self._kept) if self._kept else map(self._build, self._slices)

    def for_one_gradient(self) -> Iterator[Rows | TableRows]:
        if self._kept or self._look_up is None:
            return iter(self)
        starts = range(0, self.rows, LOOKUP_ROWS)
        return (self._look_up(slice(start, start + LOOKUP_ROWS)) for start in starts)

    def thinned(self, step: int) -> "Design":
        def spread(make: Any) -> Any:
            return make and (
                lambda r: make(slice(r.start * step, r.stop * step, (r.step or 1) * step))
            )

        rows, look_up = -(-self.rows // step), spread(self._look_up)
        return Design(spread(self._build), rows, self.width, False, look_up, self.allows_rough)


@dataclass(frozen=True)
class Objective:
    """s_i is 1 for a positive row and λ for a negative one. The penalty is Σ l2·(w - anchor)²."""

    loss: Loss
    design: Design
    l2: np.ndarray | None = None
    anchor: float | np.ndarray = 0.0

    def thinned(self, step: int) -> "Objective":
        """On every `step`-th row, with enough penalty to keep rare features from running off."""
        l2 = np.zeros(self.design.width) if self.l2 is None else self.l2 / step
        return replace(self, design=self.design.thinned(step), l2=np.maximum(l2, 0.01))

    def value_and_gradient(
        self, weights: np.ndarray, balances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A value and a gradient for each row of `weights`."""
        return self.evaluate(weights, balances, np.zeros(len(weights), bool))[:2]

    def evaluate(
        self,
        weights: np.ndarray,
        balances: np.ndarray,
        wanted: np.ndarray | None = None,
        exact: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Values and gradients, with the Hessians that are `wanted`: all, by default.

        A Hessian that is not `exact` leaves out negative curvature.
        """
        value: Any = 0
        gradient: Any = 0
        second: Any = 0
        has_hessians = wanted is None or wanted.any()
        rows: Any
        for rows in (
            self.design if has_hessians or len(weights) > 1 else self.design.for_one_gradient()
        ):
            s = balances[:, None] * rows.negative_count
            s += rows.positive_count
            loss, slope, curvature = self.loss(rows.margins(weights))
            value = value + np.vecdot(s, loss)
            gradient = gradient + rows.gradients(np.multiply(s, slope, out=slope))
            if has_hessians:
                drop_negative(self.loss, curvature, exact)
                curvature *= s
                chosen = curvature if wanted is None else curvature[wanted]
                if self.design.is_rough:
                    second = second + rows.rough_hessians(chosen)
                else:
                    second = second + rows.hessians(chosen, self.design.keeps_pairs)
        if self.l2 is not None:
            penalise(
                self.l2, weights - self.anchor, value, gradient, second if has_hessians else None
            )
        return value, gradient, second


@dataclass(frozen=True)
class Solution:
    """One row or entry for each λ."""

    weights: np.ndarray
    value: np.ndarray
    converged: np.ndarray
