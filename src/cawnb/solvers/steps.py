"""The steps of Newton's method: within bounds, and damped until they lower the objective."""

from dataclasses import dataclass
from functools import cache
from typing import Protocol, Self, TypeVar

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from cawnb.solvers.objective import NARROW, Solution

# Below this, solving the settled models again is quicker than setting them aside.
SMALL_BATCH_CELLS = 1200
MOST_PASSES = 12
# Releasing weights can cycle, so later passes only pin them.
RELEASING_PASSES = 6


_identity = cache(np.eye)


def _solve_large(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve a symmetric system by Cholesky, or by LU if it is not positive definite."""
    try:
        factor = cho_factor(matrix.T, lower=True, check_finite=False)
        return cho_solve(factor, right.astype(matrix.dtype), check_finite=False)
    except np.linalg.LinAlgError:
        return np.linalg.solve(matrix, right)


def _solve_free(
    gradient: np.ndarray, hessian: np.ndarray, step: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """Return the step that is best in the free weights and keeps the others as they are.

    The result has shape (models, width, 1).
    """
    if gradient.shape[1] < NARROW:
        system = np.where(free[..., None], hessian, _identity(gradient.shape[1]))
        return np.linalg.solve(system, np.where(free, -gradient, step)[..., None])
    solved = np.where(free, 0, step)
    for model_step, model_gradient, model_hessian, is_free in zip(
        solved, gradient, hessian, free, strict=True
    ):
        free_block = (
            model_hessian if is_free.all() else model_hessian[is_free].compress(is_free, axis=1)
        )
        right_side = -(model_gradient + model_hessian @ model_step.astype(model_hessian.dtype))[
            is_free
        ]
        model_step[is_free] = _solve_large(free_block, right_side)
    return solved[..., None]


def box_step(
    gradient: np.ndarray,
    hessian: np.ndarray,
    down: np.ndarray,
    up: np.ndarray,
    free: np.ndarray,
    passes: int = MOST_PASSES,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise g·s + s·H·s/2 for down ≤ s ≤ up, starting from a guess at the `free` weights.

    Each pass solves for the free weights, pins those that cross a bound, and releases pinned ones
    whose descent direction points away from their bound. `hessian` has shape
    (models, width, width), and the other arrays (models, width).

    Return the steps, and whether each model cycled and so got a suboptimal step.
    """
    result = step = np.zeros(gradient.shape)
    cycled = np.zeros(len(step), bool)
    unsettled: np.ndarray | slice = slice(None)
    for attempt in range(passes):
        solved = _solve_free(gradient, hessian, step, free)
        unclipped = np.where(free, solved[..., 0], step)
        result[unsettled] = step = np.minimum(np.maximum(unclipped, down), up)
        changes = step != unclipped
        if attempt < min(RELEASING_PASSES, passes - 2) and not free.all():
            gradient_at_step = (
                gradient + (hessian @ solved.astype(hessian.dtype, copy=False))[..., 0]
            )
            released = ~free & np.where(gradient_at_step > 0, step > down, step < up)
            if attempt >= 2 and free.shape[1] < NARROW and np.count_nonzero(released):
                # Releasing only the weight with the steepest gradient seldom cycles.
                steepness = np.abs(gradient_at_step) * released
                released &= steepness == steepness.max(axis=1, keepdims=True)
            changes |= released
        if not np.count_nonzero(changes):
            break
        free = free ^ changes
        if attempt == RELEASING_PASSES - 1:
            cycled[unsettled] = changes.any(axis=1)
        if len(free) > 1 and hessian.size > SMALL_BATCH_CELLS:
            again = np.flatnonzero(changes.any(axis=1))
            unsettled = np.arange(len(result))[unsettled][again]
            state = gradient, hessian, down, up, free, step
            gradient, hessian, down, up, free, step = (part.take(again, axis=0) for part in state)
    return result, cycled


MAX_ITERATIONS = 500
MIN_DAMPING = 1e-4


@dataclass
class NewtonState:
    """The state of each λ that has not converged yet.

    `weights` and `gradient` have shape (λs, width), and the other fields (λs,). `position` is the
    index in the grid, `balance` is λ, and `value` is the objective.
    """

    position: np.ndarray
    balance: np.ndarray
    weights: np.ndarray
    value: np.ndarray
    gradient: np.ndarray
    # The Hessian is often singular, so the gradient's norm times this is added to its diagonal.
    damping: np.ndarray

    def only(self, chosen: np.ndarray) -> Self:
        """Return the state of the λs at the `chosen` indices."""
        return type(self)(*(part.take(chosen, axis=0) for part in vars(self).values()))


State = TypeVar("State", bound=NewtonState, contravariant=True)


class Stepper(Protocol[State]):
    """A way to propose and take steps, for `descend`."""

    def propose(self, state: State) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the next weights, their predicted decrease, and whether each λ has converged."""

    def try_step(
        self, state: State, trial: np.ndarray, predicted_decrease: np.ndarray, iteration: int
    ) -> np.ndarray | float:
        """Move `state` where the objective falls, and return the factor for the damping."""


def is_stationary(
    predicted_decrease: np.ndarray,
    squared_gradient: np.ndarray,
    value: np.ndarray,
    tolerance: np.ndarray,
) -> np.ndarray:
    """Return whether each λ has converged.

    Heavy damping also predicts a small decrease, so the gradient must be small as well.
    """
    return (np.abs(predicted_decrease) <= tolerance) & (
        squared_gradient <= 100 * tolerance * (1 + value)
    )


def descend(stepper: Stepper[State], state: State) -> Solution:
    """Take damped Newton steps until every λ has converged, or for MAX_ITERATIONS."""
    solution = Solution(state.weights.copy(), state.value.copy(), np.zeros(len(state.value), bool))
    for iteration in range(MAX_ITERATIONS):
        trial, predicted_decrease, done = stepper.propose(state)
        finished = state.position[done]
        if len(finished):
            solution.weights[finished] = trial[done]
            solution.value[finished] = (state.value - predicted_decrease)[done]
            solution.converged[finished] = True
            if len(finished) == len(done):
                return solution
            unconverged = np.flatnonzero(~done)
            state = state.only(unconverged)
            trial, predicted_decrease = trial[unconverged], predicted_decrease[unconverged]
        factor = stepper.try_step(state, trial, predicted_decrease, iteration)
        state.damping = np.maximum(state.damping * factor, MIN_DAMPING)
    solution.weights[state.position] = state.weights
    solution.value[state.position] = state.value
    return solution
