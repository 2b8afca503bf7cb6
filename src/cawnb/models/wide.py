"""Newton steps for one λ and hundreds of weights.

Most weights then rest on a bound and most rows lie far from the boundary, so each step's Hessian
covers only the rest of both, in single precision. Values and gradients stay exact.
"""

import numpy as np

from cawnb.models.box_step import box_step
from cawnb.models.objective import Objective
from cawnb.models.solvers import Bounds, Solution

MOST_ITERATIONS = 500
ROWS_AT_ONCE = 64
LITTLE = 0.1
# The passes that each step may spend on finding which weights are pinned.
PASSES = 5


def _hessian(
    objective: Objective, weights: np.ndarray, balance: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """Without MSE's negative curvature."""
    total = np.zeros((len(free), len(free)), np.float32)
    for rows in objective.design:
        curvature = objective.loss(rows.margins(weights))[2]
        curvature *= rows.positive_count + balance * rows.negative_count
        # Rows of little curvature are thinned evenly, and those kept stand for the rest.
        little = LITTLE * max(curvature.max(), 1e-200)
        passed = np.floor(np.cumsum(np.clip(curvature / little, 0, 1)) + 0.5)
        near = np.flatnonzero(np.diff(passed, prepend=0))
        curvature = np.maximum(curvature, little)
        scaled = np.empty((len(near), len(free)), np.float32)
        for start in range(0, len(near), ROWS_AT_ONCE):
            own = near[start : start + ROWS_AT_ONCE]
            part = rows.features.T[own].take(free, axis=1)
            np.multiply(part, np.sqrt(curvature[own, None]), out=scaled[start : start + len(own)])
        total += scaled.T @ scaled
    if objective.l2 is not None:
        total[np.diag_indices(len(free))] += 2 * objective.l2[free]
    return total


def _shrunk(
    objective: Objective, balance: np.ndarray, start: np.ndarray, bounds: Bounds
) -> np.ndarray:
    """The best of some multiples of the start. With many attributes, W = 1 is far too confident."""
    candidates = np.clip(0.7 ** np.arange(12)[:, None] * start, *bounds)
    return candidates[objective.slope(candidates, np.repeat(balance, 12))[0].argmin()]


def wide_newton(
    objective: Objective, balance: np.ndarray, start: np.ndarray, bounds: Bounds, tolerance: float
) -> Solution:
    low, high = bounds
    weights, caution = _shrunk(objective, balance, start[0], bounds), 0.1
    (value,), (gradient,) = objective.slope(weights[None], balance)
    for _ in range(MOST_ITERATIONS):
        free = np.flatnonzero(np.where(gradient > 0, weights > low, weights < high))
        slope, enough = gradient[free], tolerance * value + 1e-12
        if slope @ slope <= enough**2:
            return Solution(weights[None], np.array([value]), np.array([True]))
        hessian = _hessian(objective, weights, balance, free)
        diagonal = np.einsum("ii->i", hessian)
        # The first term outweighs the rounding of single precision.
        diagonal += 2e-6 * diagonal + caution * np.sqrt(slope @ slope) + 1e-30
        limits = (low - weights[None, free], high - weights[None, free])
        all_free = np.ones((1, len(free)), bool)
        (step,), _ = box_step(slope[None], hessian[None], *limits, all_free, PASSES)
        promise = -step @ (slope + hessian @ step.astype(np.float32) / 2)
        if abs(promise) <= enough and slope @ slope <= 100 * enough * (1 + value):
            return Solution(weights[None], np.array([value]), np.array([True]))
        for length in (1, 0.4, 0.1):
            trial = weights.copy()
            trial[free] = np.clip(weights[free] + length * step, low, high)
            (reached,), (new_gradient,) = objective.slope(trial[None], balance)
            if reached < value:
                break
        is_good = length == 1 and value - reached > promise / 4 > 0
        caution = max(caution * (0.4 if is_good else 4), 1e-4)
        if reached < value:
            weights, value, gradient = trial, reached, new_gradient
    return Solution(weights[None], np.array([value]), np.array([False]))
