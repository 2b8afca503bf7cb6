"""Newton steps for many small problems at once, where NumPy's overhead outweighs the arithmetic."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cawnb.solvers.damping import descend
from cawnb.solvers.newton import (
    FRESH_TOLERANCE,
    TOLERANCE,
    BatchSearch,
    BatchStepper,
    is_costly,
    newton,
)
from cawnb.solvers.objective import (
    BLOCK_ROWS,
    Bounds,
    Design,
    Objective,
    Solution,
    drop_negative,
    from_single_precision,
    in_single_precision,
    pair_products,
    pair_slots,
    penalise,
)
from cawnb.solvers.sparse_newton import sparse_newton

MOST_WEIGHTS = 60
MOST_ROWS = min(2048, BLOCK_ROWS)
FEWEST_ROUGH_WEIGHTS = 12


class Problem(NamedTuple):
    """The arguments of `newton`. A sparse objective has no bounds."""

    objective: Objective
    balances: np.ndarray
    start: np.ndarray
    bounds: Bounds
    tolerance: float | None = None


def _padded(design: Design) -> tuple[int, int]:
    """Its weights and rows in a stack. No other problem has a say, so none can change a result."""
    width = next((size for size in (5, 10) if design.width <= size), design.width)
    return width, next(
        (size for size in (16, 80) if design.rows <= size), -(-design.rows // 128) * 128
    )


def _side_by_side(arrays: list[Any], width: int) -> np.ndarray:
    """With zeros up to this width on their last axis."""
    stacked = np.zeros((len(arrays), *arrays[0].shape[:-1], width))
    for place, array in zip(stacked, arrays, strict=True):
        place[..., : array.shape[-1]] = array
    return stacked


class _Stack:
    """Problems of one kind, padded with zeros to one size. A `position` is problem × λ."""

    def __init__(self, problems: Sequence[Problem]):
        objectives = [problem.objective for problem in problems]
        first, self.balances = objectives[0], np.array([problem.balances for problem in problems])
        self._loss, self._anchor, self._grid = first.loss, first.anchor, self.balances.shape[1]
        width, size = _padded(first.design)
        self._features = np.zeros((len(objectives), width, size))
        self._offset, positive, negative = np.zeros((3, len(objectives), 1, size))
        bounds = np.zeros((2, len(objectives), width))
        for k, (rows,) in enumerate(objective.design for objective in objectives):
            bounds[0, k, : len(rows.features)], bounds[1, k, : len(rows.features)] = problems[
                k
            ].bounds
            used = slice(len(rows.offset))
            self._features[k, : len(rows.features), used] = rows.features
            self._offset[k, 0, used] = rows.offset
            positive[k, 0, used], negative[k, 0, used] = rows.positive_count, rows.negative_count
        self._counts = (positive + self.balances[..., None] * negative).reshape(-1, size)
        self.bounds, self._l2 = bounds.repeat(self._grid, axis=1), None
        if first.l2 is not None:
            self._l2 = _side_by_side([each.l2 for each in objectives], width).repeat(self._grid, 0)
        self._is_rough = first.design.allows_rough and width >= FEWEST_ROUGH_WEIGHTS
        if self._grid > 2:
            self._pairs = pair_products(
                self._features.astype(np.float32 if self._is_rough else float)
            )

    def _times(
        self,
        position: np.ndarray,
        values: np.ndarray,
        matrices: np.ndarray,
        transposed: bool = False,
    ) -> np.ndarray:
        """Each position's row of `values`, times its problem's matrix or that `transposed`."""
        start, stop = position[0] // self._grid, position[-1] // self._grid + 1
        places, count = position - start * self._grid, (stop - start) * self._grid
        if len(places) < count:
            every = np.zeros((count, values.shape[1]), values.dtype)
            every[places] = values
            values = every
        values, matrices = values.reshape(stop - start, self._grid, -1), matrices[start:stop]
        # BLAS is up to three times as quick when neither factor is transposed.
        products = (matrices @ values.mT.copy()).mT if transposed else values @ matrices
        # One layout however many problems there are, as NumPy's rounding depends on it.
        products = np.ascontiguousarray(products).reshape(count, -1)
        return products.take(places, axis=0) if len(places) < count else products

    def _hessians(self, position: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        if self._grid <= 2:
            features = self._features.take(position // self._grid, axis=0)
            return (features * curvature[:, None]) @ features.mT
        slots = pair_slots(self._features.shape[1])
        if not self._is_rough:
            return self._times(position, curvature, self._pairs, True).take(slots, axis=1)
        triangles = self._times(position, in_single_precision(curvature), self._pairs, True)
        return from_single_precision(triangles.take(slots, axis=1))

    def evaluate(
        self, weights: np.ndarray, position: np.ndarray, exact: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        problem, counts = position // self._grid, self._counts.take(position, axis=0)
        margins = self._times(position, weights, self._features)
        margins += self._offset[problem, 0]
        loss, slope, curvature = self._loss(margins)
        drop_negative(self._loss, curvature, exact)
        slope *= counts
        curvature *= counts
        value = np.vecdot(counts, loss)
        gradient = self._times(position, slope, self._features, True)
        hessian = self._hessians(position, curvature)
        if self._l2 is not None:
            l2 = self._l2.take(position, axis=0)
            penalise(l2, weights - self._anchor, value, gradient, hessian)
        return value, gradient, hessian


@dataclass(frozen=True)
class _StackStepper(BatchStepper):
    stack: _Stack

    def bounds_of(self, search: BatchSearch) -> Any:
        return self.stack.bounds.take(search.position, axis=1)

    def evaluate(
        self, search: BatchSearch, trial: np.ndarray, decrease: np.ndarray, iteration: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.stack.evaluate(trial, search.position, search.is_near(decrease))

    def safe_hessians(self, search: BatchSearch, chosen: np.ndarray) -> np.ndarray:
        return self.stack.evaluate(search.weights[chosen], search.position[chosen])[2]


def newton_together(problems: Sequence[Problem]) -> list[Solution]:
    """They share a loss and a form of penalty. Large ones are solved one by one."""
    solutions, alike = {}, defaultdict(list)
    for k, (objective, balances, start, bounds, tolerance) in enumerate(problems):
        design = objective.design
        if design.is_sparse:
            solutions[k] = sparse_newton(objective, balances, start, tolerance or TOLERANCE)
        elif design.width > MOST_WEIGHTS or design.rows > MOST_ROWS or is_costly(objective):
            solutions[k] = newton(objective, balances, start, bounds, tolerance)
        else:
            alike[*_padded(design), design.allows_rough, len(balances), tolerance].append(k)
    for (width, *_, grid, tolerance), members in alike.items():
        stack = _Stack([problems[k] for k in members])
        start = _side_by_side([problems[k].start for k in members], width).reshape(-1, width)
        first = stack.evaluate(start, np.arange(len(start)))
        search = BatchSearch.begun(stack.balances.ravel(), start, *first)
        found = descend(_StackStepper(tolerance or FRESH_TOLERANCE, stack), search)
        for place, k in enumerate(members):
            own = slice(place * grid, (place + 1) * grid)
            weights = found.weights[own, : problems[k].objective.design.width]
            solutions[k] = Solution(weights, found.value[own], found.converged[own])
    return [solutions[k] for k in range(len(problems))]
