"""Σ s_i · loss_i for log-odds that are linear in the weights, at many λ at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cawnb.models.losses import Loss

BLOCK_CELLS = 2**17
KEPT_CELLS = 2**23
OUTER_PRODUCT_CELLS = 2**18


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
    def _outer_products(self) -> np.ndarray:
        return (self.features[:, None] * self.features).reshape(-1, len(self.offset))

    def hessians(self, curvature: np.ndarray) -> np.ndarray:
        width = len(self.features)
        if len(curvature) > 1 and self.features.size * width <= OUTER_PRODUCT_CELLS:
            return (curvature @ self._outer_products.T).reshape(-1, width, width)
        return np.stack([(self.features * row) @ self.features.T for row in curvature])


class Design:
    """Rows in blocks that fit the processor's cache. Large data is rebuilt on every pass."""

    def __init__(self, build: Callable[[slice], Rows], rows: int, width: int, whole: bool = False):
        self.rows, self.width = rows, width
        step = rows if whole else max(BLOCK_CELLS // max(width, 1), 256)
        self._build = build
        self._slices = [slice(start, start + step) for start in range(0, rows, step)]
        keep = whole or rows * width <= KEPT_CELLS
        self._kept = [build(rows) for rows in self._slices] if keep else None

    def __iter__(self) -> Iterator[Rows]:
        return iter(self._kept) if self._kept else map(self._build, self._slices)


@dataclass(frozen=True)
class Objective:
    """s_i is 1 for a positive row and λ for a negative one. The penalty is Σ l2·(w - anchor)²."""

    loss: Loss
    design: Design
    l2: np.ndarray | None = None
    anchor: float = 0.0

    def evaluate(
        self, weights: np.ndarray, balances: np.ndarray, hessian: bool = False
    ) -> tuple[np.ndarray, np.ndarray, Any]:
        """Values, gradients and, if asked, Hessians: one of each for every row of `weights`."""
        value: Any = 0
        gradient: Any = 0
        second: Any = 0
        for rows in self.design:
            s = rows.positive_count + balances[:, None] * rows.negative_count
            loss, slope, curvature = self.loss(weights @ rows.features + rows.offset)
            value = value + np.vecdot(s, loss)
            gradient = gradient + (s * slope) @ rows.features.T
            if hessian:
                second = second + rows.hessians(s * curvature)
        if self.l2 is not None:
            value = value + (weights - self.anchor) ** 2 @ self.l2
            gradient = gradient + 2 * self.l2 * (weights - self.anchor)
            second = second + np.diag(2 * self.l2) if hessian else second
        return value, gradient, second
