"""Damped Newton steps within bounds, for a whole grid of λ in one batch."""

from dataclasses import dataclass

import numpy as np

from cawnb.models.box_step import box_step
from cawnb.models.objective import Objective
from cawnb.models.solvers import Bounds, Solution, lbfgs
from cawnb.models.wide import wide_newton

MOST_ITERATIONS = 500
WIDE = 300
WIDEST = 2500
HESSIAN_CELLS_AT_ONCE = 2_000_000
# Stop when a step promises this share of the objective or less. The last step is still taken, and
# leaves an error far smaller: most of all where every Hessian is fresh.
TOLERANCE = 2e-8
FRESH_TOLERANCE = 1e-6
GUESS_TOLERANCE = 1e-3
# Above this many multiplications for a Hessian, an earlier one serves for small steps.
COSTLY_HESSIAN = 1_000_000
ROWS_FOR_A_FIRST_GUESS = 1200
ROWS_FOR_A_HESSIAN = 10_000
MOST_BORROWED_HESSIANS = 6


# By the share of its promise that a step kept: how caution and stretch change for the next.
_OUTCOMES = np.array([0.25, 0.67, 1.22])
_CAUTION = np.array([4, 0.7, 0.2, 0.2])
_STRETCH = np.array([1.0, 1.0, 1.0, 2.0])


@dataclass
class _Search:
    """The state of each λ that has not converged yet."""

    position: np.ndarray
    balance: np.ndarray
    weights: np.ndarray
    value: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray
    # The Hessian is often singular, so it is damped by the gradient's norm times this.
    caution: np.ndarray
    # Where the loss decays exponentially, steps gain more than promised and are lengthened.
    stretch: np.ndarray
    # What the last step promised, or 0 if it fell short.
    promised: np.ndarray

    def only(self, chosen: np.ndarray) -> "_Search":
        return _Search(*(part.take(chosen, axis=0) for part in vars(self).values()))

    def propose(
        self, bounds: Bounds, tolerance: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The next weights, the fall in the objective that they promise, and whether to stop."""
        gradient, down, up = self.gradient, bounds[0] - self.weights, bounds[1] - self.weights
        free = np.where(gradient > 0, down, up) != 0
        squared_slope = np.vecdot(gradient * free, gradient)
        damped = self.hessian / self.stretch[:, None, None]
        diagonal = np.einsum("lii->li", damped)
        damping = (self.caution * np.sqrt(squared_slope) + 1e-100)[:, None] + 1e-11 * np.abs(
            diagonal
        )
        diagonal += damping
        step, cycled = box_step(gradient, damped, down, up, free)
        # More damping is what stops the cycling.
        self.caution[cycled] *= 20
        bend = (damped @ step[..., None])[..., 0] - damping * step
        promise = -np.vecdot(step, gradient + bend / 2)
        # At λ = 0 the objective can fall towards 0 for ever, long after predictions have settled.
        enough = tolerance * self.value + np.where(self.balance > 0, 1e-12, 1e-6)
        done = (np.abs(promise) <= enough) & (squared_slope <= 100 * enough * (1 + self.value))
        return np.minimum(np.maximum(self.weights + step, bounds[0]), bounds[1]), promise, done

    def try_step(
        self, objective: Objective, trial: np.ndarray, promise: np.ndarray, lender: "_Lender | None"
    ) -> None:
        """MSE's negative curvature counts only once the steps are small and keep their promise."""
        is_near = (promise > 0) & (promise < np.minimum(0.01 * self.value, self.promised))
        if lender:
            value, gradient = objective.slope(trial, self.balance)
            hessian, stale = self.hessian.copy(), ~is_near | (promise > self.promised / 10)
            if stale.any():
                hessian[stale] = lender.hessians(trial[stale], self.balance[stale], is_near[stale])
        elif _is_costly(objective):
            renew = ~(is_near & (promise < np.minimum(3e-3 * self.value, self.promised / 4)))
            value, gradient, renewed = objective.evaluate(trial, self.balance, renew, is_near)
            hessian = self.hessian.copy()
            hessian[renew] = renewed
        else:
            value, gradient, hessian = objective.evaluate(trial, self.balance, None, is_near)
        gain = self.value - value
        kept = gain / np.maximum(promise, 1e-200) * (promise > 0)
        outcome = _OUTCOMES.searchsorted(kept)
        self.caution = np.maximum(self.caution * _CAUTION.take(outcome), 1e-4)
        self.stretch = _STRETCH.take(outcome)
        self.promised = promise * (outcome > 0)
        if not gain.min() > 0:
            worse = ~(gain > 0)
            trial[worse], value[worse] = self.weights[worse], self.value[worse]
            gradient[worse] = self.gradient[worse]
            hessian[worse] = self.hessian[worse]
            uphill = worse & (promise <= 0)
            if uphill.any():
                hessian[uphill] = objective.evaluate(trial[uphill], self.balance[uphill])[2]
        self.weights, self.value, self.gradient, self.hessian = trial, value, gradient, hessian


@dataclass(frozen=True)
class _Lender:
    """A thinned copy of long data, which gives nearly the same Hessian at far less cost."""

    objective: Objective
    thinning: int

    def hessians(
        self, weights: np.ndarray, balances: np.ndarray, exact: np.ndarray | None = None
    ) -> np.ndarray:
        return self.thinning * self.objective.evaluate(weights, balances, None, exact)[2]


def _is_costly(objective: Objective) -> bool:
    return objective.design.rows * objective.design.width**2 > COSTLY_HESSIAN


def newton(
    objective: Objective,
    balances: np.ndarray,
    start: np.ndarray,
    bounds: Bounds,
    tolerance: float | None = None,
) -> Solution:
    """Each λ takes its own steps, so its result does not depend on the rest of the grid."""
    count, width = start.shape
    # With far more weights than rows, a Hessian costs more than many gradients.
    if objective.design.is_sparse or width > min(WIDEST, max(WIDE, objective.design.rows)):
        return lbfgs(objective, balances, start, bounds)
    if count > 1 and (width > WIDE or count * width**2 > HESSIAN_CELLS_AT_ONCE):
        parts = [
            newton(objective, balances[[i]], start[[i]], bounds, tolerance) for i in range(count)
        ]
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return Solution(*map(np.concatenate, fields))
    if width > WIDE and np.isfinite(bounds).all():
        return wide_newton(objective, balances, start, bounds, TOLERANCE)
    tolerance = tolerance or (TOLERANCE if _is_costly(objective) else FRESH_TOLERANCE)
    caution, lender = 0.12, None
    thinning = min(objective.design.rows // max(ROWS_FOR_A_FIRST_GUESS, 40 * width), 12)
    if thinning >= 4 and _is_costly(objective):
        coarse = objective.thinned(thinning)
        start, caution = newton(coarse, balances, start, bounds, GUESS_TOLERANCE).weights, 0.02
        lender = _Lender(coarse, thinning) if coarse.design.rows >= ROWS_FOR_A_HESSIAN else None
    if lender:
        opening = *objective.slope(start, balances), lender.hessians(start, balances)
    else:
        opening = objective.evaluate(start, balances)
    habits = np.full(count, caution), np.ones(count), np.full(count, np.inf)
    search = _Search(np.arange(count), balances, start, *opening, *habits)
    return _descend(search, objective, bounds, tolerance, lender)


def _descend(
    search: _Search, objective: Objective, bounds: Bounds, tolerance: float, lender: _Lender | None
) -> Solution:
    solution = Solution(
        search.weights.copy(), search.value.copy(), np.zeros(len(search.value), bool)
    )
    for iteration in range(MOST_ITERATIONS):
        trial, promise, done = search.propose(bounds, tolerance)
        finished = search.position[done]
        if len(finished):
            solution.weights[finished] = trial[done]
            solution.value[finished] = (search.value - promise)[done]
            solution.converged[finished] = True
            if len(finished) == len(done):
                return solution
            going = np.flatnonzero(~done)
            search, trial, promise = search.only(going), trial[going], promise[going]
        search.try_step(
            objective, trial, promise, lender if iteration < MOST_BORROWED_HESSIANS else None
        )
    solution.weights[search.position], solution.value[search.position] = (
        search.weights,
        search.value,
    )
    return solution
