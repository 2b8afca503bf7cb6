"""Damped, projected Newton steps for a whole grid of λ in one batch."""

import numpy as np

from cawnb.models.objective import Objective
from cawnb.models.solvers import Bounds, Solution, lbfgs

MOST_ITERATIONS = 300
WIDEST = 300
RELATIVE_TOLERANCE = 1e-11
ABSOLUTE_TOLERANCE = 1e-12


def newton(
    objective: Objective, balances: np.ndarray, start: np.ndarray, bounds: Bounds
) -> Solution:
    """Each λ takes its own steps and leaves the batch when it has converged.

    The Hessian is often singular, and for MSE indefinite, so it is damped by the gradient's norm
    times a caution that rises after a poor step and falls after a good one.
    """
    if start.shape[1] > WIDEST:
        return lbfgs(objective, balances, start, bounds)
    low, high = bounds
    solution = Solution(start.copy(), np.empty(len(start)), np.zeros(len(start), bool))
    running = np.arange(len(start))
    weights, caution = start, np.ones(len(start))
    value, gradient, hessian = objective.evaluate(weights, balances, hessian=True)
    for _ in range(MOST_ITERATIONS):
        step, slack = _step(gradient, hessian, low - weights, high - weights, caution)
        expected = -np.vecdot(step, gradient + (hessian @ step[..., None])[..., 0] / 2)
        tolerance = RELATIVE_TOLERANCE * value + ABSOLUTE_TOLERANCE
        done = (np.abs(expected) <= tolerance) & (slack**2 <= 1e4 * tolerance * (1 + value))
        if done.any():
            finished = running[done]
            solution.weights[finished], solution.value[finished] = weights[done], value[done]
            solution.converged[finished] = True
            if done.all():
                return solution
            state = running, weights, caution, value, gradient, hessian, step, expected
            running, weights, caution, value, gradient, hessian, step, expected = (
                part[~done] for part in state
            )
        trial = np.minimum(np.maximum(weights + step, low), high)
        reached = objective.evaluate(trial, balances[running], hessian=True)
        gain = value - reached[0]
        good = (expected > 0) & (gain > 0.25 * expected)
        caution = caution * np.where(good, 0.25, 8)
        worse = ~(gain > 0)
        if worse.any():
            for new, old in zip(
                (trial, *reached), (weights, value, gradient, hessian), strict=True
            ):
                new[worse] = old[worse]
        weights, (value, gradient, hessian) = trial, reached
    solution.weights[running], solution.value[running] = weights, value
    return solution


def _step(
    gradient: np.ndarray, hessian: np.ndarray, down: np.ndarray, up: np.ndarray, caution: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The damped step within [down, up], and the norm of the gradient on the free weights.

    A weight that the step would carry past a bound is pinned there, and the rest solved again.
    """
    free = np.where(gradient > 0, down < 0, up > 0)
    slack = np.sqrt(np.vecdot(gradient * free, gradient))
    identity = np.eye(gradient.shape[1])
    damping = caution * slack + 1e-13 * np.abs(hessian.trace(axis1=1, axis2=2)) + 1e-100
    damped = hessian + damping[:, None, None] * identity
    step = np.zeros(gradient.shape)
    for _ in range(4):
        system = np.where(free[..., None], damped, identity)
        wanted = np.linalg.solve(system, np.where(free, -gradient, step)[..., None])[..., 0]
        step = np.minimum(np.maximum(np.where(free, wanted, step), down), up)
        pinned = free & (step != wanted)
        if not pinned.any():
            break
        free &= ~pinned
    return step, slack
