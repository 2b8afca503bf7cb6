"""Newton steps for one λ and hundreds of weights.

Most weights then rest on a bound and most rows lie far from the boundary, so each step's Hessian
covers only the rest of both, in single precision. Values and gradients stay exact.
"""

from dataclasses import dataclass

import numpy as np

from cawnb.solvers.objective import Bounds, Objective, Solution
from cawnb.solvers.steps import NewtonState, box_step, descend, is_stationary

ROWS_AT_ONCE = 64
# A row's curvature is low if it is below this proportion of the largest in its block.
LOW_CURVATURE = 0.1
# The passes that each step may spend on finding which weights are pinned.
PASSES = 5


def _hessian(
    objective: Objective, weights: np.ndarray, balance: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """Return an approximate Hessian of the `free` weights, without MSE's negative curvature."""
    hessian = np.zeros((len(free), len(free)), np.float32)
    for rows in objective.design:
        curvature = objective.loss(rows.margins(weights))[2]
        curvature *= rows.positive_count + balance * rows.negative_count
        # Rows of low curvature are sampled evenly, and those kept are weighted up for the rest.
        cutoff = LOW_CURVATURE * max(curvature.max(), 1e-200)
        kept_so_far = np.floor(np.cumsum(np.clip(curvature / cutoff, 0, 1)) + 0.5)
        kept = np.flatnonzero(np.diff(kept_so_far, prepend=0))
        curvature = np.maximum(curvature, cutoff)
        scaled = np.empty((len(kept), len(free)), np.float32)
        for start in range(0, len(kept), ROWS_AT_ONCE):
            block = kept[start : start + ROWS_AT_ONCE]
            part = rows.features.T[block].take(free, axis=1)
            np.multiply(
                part, np.sqrt(curvature[block, None]), out=scaled[start : start + len(block)]
            )
        hessian += scaled.T @ scaled
    if objective.l2 is not None:
        hessian[np.diag_indices(len(free))] += 2 * objective.l2[free]
    return hessian


def _shrunk_start(
    objective: Objective, balance: np.ndarray, start: np.ndarray, bounds: Bounds
) -> np.ndarray:
    """Return the multiple of the start that has the lowest objective, out of twelve.

    With many attributes, W = 1 is far too confident.
    """
    candidates = np.clip(0.7 ** np.arange(12)[:, None] * start, *bounds)
    values, _ = objective.value_and_gradient(candidates, np.repeat(balance, 12))
    return candidates[values.argmin()]


@dataclass(frozen=True)
class _WideStepper:
    """A `Stepper` for one λ, which moves only the weights that no bound holds."""

    objective: Objective
    bounds: Bounds
    tolerance: float

    def propose(self, state: NewtonState) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        low, high = self.bounds
        (weights,), (gradient,) = state.weights, state.gradient
        free = np.flatnonzero(np.where(gradient > 0, weights > low, weights < high))
        free_gradient = gradient[free]
        tolerance = self.tolerance * state.value + 1e-12
        converged = state.weights, np.zeros(1), np.ones(1, bool)
        if free_gradient @ free_gradient <= tolerance[0] ** 2:
            return converged
        hessian = _hessian(self.objective, weights, state.balance, free)
        diagonal = np.einsum("ii->i", hessian)
        # The first term outweighs the rounding of single precision.
        diagonal += (
            2e-6 * diagonal
            + float(state.damping[0]) * np.sqrt(free_gradient @ free_gradient)
            + 1e-30
        )
        limits = (low - weights[None, free], high - weights[None, free])
        all_free = np.ones((1, len(free)), bool)
        (step,), _ = box_step(free_gradient[None], hessian[None], *limits, all_free, PASSES)
        decrease = -step[None] @ (free_gradient + hessian @ step.astype(np.float32) / 2)
        if is_stationary(decrease, free_gradient @ free_gradient, state.value, tolerance):
            return converged
        trial = state.weights.copy()
        trial[0, free] = np.clip(weights[free] + step, low, high)
        return trial, decrease, np.zeros(1, bool)

    def try_step(
        self, state: NewtonState, trial: np.ndarray, predicted_decrease: np.ndarray, iteration: int
    ) -> float:
        """Take the step or a shorter one, and return the factor for the damping.

        A Hessian costs far more than a value here, so a step that fails is shortened first.
        """
        for length in (1, 0.4, 0.1):
            weights = trial - (1 - length) * (trial - state.weights)
            value, gradient = self.objective.value_and_gradient(weights, state.balance)
            if value < state.value:
                is_good = length == 1 and state.value - value > predicted_decrease / 4 > 0
                state.weights, state.value, state.gradient = weights, value, gradient
                return 0.4 if is_good else 4
        return 4


def wide_newton(
    objective: Objective, balance: np.ndarray, start: np.ndarray, bounds: Bounds, tolerance: float
) -> Solution:
    """Minimise the objective at one λ. `balance` has shape (1,), and `start` (1, width)."""
    weights = _shrunk_start(objective, balance, start[0], bounds)[None]
    value, gradient = objective.value_and_gradient(weights, balance)
    state = NewtonState(np.arange(1), balance, weights, value, gradient, damping=np.full(1, 0.1))
    return descend(_WideStepper(objective, bounds, tolerance), state)
