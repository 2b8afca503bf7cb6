"""Σ s_i · loss_i for log-odds that are linear in the weights, at many λ at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from cawnb.models.losses import Loss, cll

BLOCK_ROWS = 3000
NARROW = 100
KEPT_CELLS = 2**23
KEPT_WIDE_CELLS = 2**26
PAIR_CELLS = 2**23


@cache
def _pair_slots(width: int) -> np.ndarray:
    """Where each entry of a symmetric matrix lies in the list of its lower triangle."""
    larger = np.maximum.outer(np.arange(width), np.arange(width))
    return larger * (larger + 1) // 2 + np.minimum.outer(np.arange(width), np.arange(width))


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

    @cached_property
    def _pair_products(self) -> np.ndarray:
        features, width = np.ascontiguousarray(self.features), len(self.features)
        products = np.empty((width * (width + 1) // 2, len(self.offset)))
        for i, feature in enumerate(features):
            np.multiply(features[: i + 1], feature, out=products[i * (i + 1) // 2 :][: i + 1])
        return products

    def hessians(self, curvature: np.ndarray, by_pairs: bool) -> np.ndarray:
        """With the products of all pairs of features kept, one product serves every λ."""
        if by_pairs and len(curvature) > 2:
            return (curvature @ self._pair_products.T).take(_pair_slots(len(self.features)), axis=1)
        return np.array([self._hessian(row) for row in curvature])

    def _hessian(self, curvature: np.ndarray) -> np.ndarray:
        if len(self.features) < NARROW or curvature.min() < 0:
            return (self.features * curvature) @ self.features.T
        # Rows far from the boundary add next to nothing, and a symmetric product is half the work.
        near = np.flatnonzero(curvature > 1e-4 * curvature.max())
        scaled = self.features[:, near]
        scaled *= np.sqrt(curvature[near])
        return scaled @ scaled.T


class Design:
    """Rows in blocks that fit the processor's cache. Large data is rebuilt on every pass."""

    def __init__(self, build: Callable[[slice], Rows], rows: int, width: int, sparse: bool = False):
        self.rows, self.width, self._build, self.is_sparse = rows, width, build, sparse
        self.keeps_pairs = rows * width**2 / 2 <= PAIR_CELLS
        size = rows if sparse else BLOCK_ROWS if width < NARROW else max(BLOCK_ROWS, 8 * width)
        self._slices = [slice(start, start + size) for start in range(0, rows, size)]
        keep = sparse or rows * width <= (KEPT_CELLS if width < NARROW else KEPT_WIDE_CELLS)
        self._kept = [build(rows) for rows in self._slices] if keep else None

    def __iter__(self) -> Iterator[Rows]:
        return iter(self._kept) if self._kept else map(self._build, self._slices)

    def thinned(self, step: int) -> "Design":
        def build(rows: slice) -> Rows:
            return self._build(slice(rows.start * step, rows.stop * step, step))

        return Design(build, -(-self.rows // step), self.width)


@dataclass(frozen=True)
class Objective:
    """s_i is 1 for a positive row and λ for a negative one. The penalty is Σ l2·(w - anchor)²."""

    loss: Loss
    design: Design
    l2: np.ndarray | None = None
    anchor: float = 0.0

    def thinned(self, step: int) -> "Objective":
        """On every `step`-th row, with enough penalty to keep rare features from running off."""
        l2 = np.zeros(self.design.width) if self.l2 is None else self.l2 / step
        return replace(self, design=self.design.thinned(step), l2=np.maximum(l2, 0.01))

    def slope(self, weights: np.ndarray, balances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
        for rows in self.design:
            s = rows.positive_count + balances[:, None] * rows.negative_count
            loss, slope, curvature = self.loss(weights @ rows.features + rows.offset)
            value = value + np.vecdot(s, loss)
            gradient = gradient + (s * slope) @ rows.features.T
            if has_hessians:
                if self.loss is not cll:
                    least = 0 if exact is None else np.where(exact, -np.inf, 0)[:, None]
                    curvature = np.maximum(curvature, least)
                curvature *= s
                chosen = curvature if wanted is None else curvature[wanted]
                second = second + rows.hessians(chosen, self.design.keeps_pairs)
        if self.l2 is not None:
            value = value + (weights - self.anchor) ** 2 @ self.l2
            gradient = gradient + 2 * self.l2 * (weights - self.anchor)
            second = second + np.diag(2 * self.l2) if has_hessians else second
        return value, gradient, second
