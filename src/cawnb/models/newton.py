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
# The last step is taken without being checked, and leaves an error far below this.
RELATIVE_TOLERANCE = 1e-8
ABSOLUTE_TOLERANCE = 1e-12
# Above this many multiplications for a Hessian, an earlier one serves for small steps.
COSTLY_HESSIAN = 1_000_000
ROWS_FOR_A_FIRST_GUESS = 6000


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
        return _Search(*(part[chosen] for part in vars(self).values()))

    def propose(self, low: float, high: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The next weights, the fall in the objective that they promise, and whether to stop."""
        gradient, down, up = self.gradient, low - self.weights, high - self.weights
        free = np.where(gradient > 0, down < 0, up > 0)
        squared_slope = np.vecdot(gradient * free, gradient)
        damped = self.hessian / self.stretch[:, None, None]
        diagonal = np.einsum("lii->li", damped)
        floor = 1e-13 * np.abs(diagonal).sum(axis=1) + 1e-100
        diagonal += (self.caution * np.sqrt(squared_slope) + floor)[:, None]
        step = box_step(gradient, damped, down, up, free)
        bend = (self.hessian @ step[..., None])[..., 0] / (2 * self.stretch[:, None])
        promise = -np.vecdot(step, gradient + bend)
        tolerance = RELATIVE_TOLERANCE * self.value + ABSOLUTE_TOLERANCE
        done = (np.abs(promise) <= tolerance) & (
            squared_slope <= 100 * tolerance * (1 + self.value)
        )
        return np.minimum(np.maximum(self.weights + step, low), high), promise, done

    def try_step(self, objective: Objective, trial: np.ndarray, promise: np.ndarray) -> None:
        """MSE's negative curvature counts only once the steps are small and keep their promise."""
        is_near = (promise > 0) & (promise < 0.01 * self.value) & (promise < self.promised)
        renew = None
        if objective.design.rows * trial.shape[1] ** 2 > COSTLY_HESSIAN:
            renew = ~(is_near & (promise < np.minimum(3e-3 * self.value, self.promised / 4)))
        value, gradient, hessian = objective.evaluate(trial, self.balance, renew, is_near)
        gain = self.value - value
        is_good = (promise > 0) & (gain > promise / 4)
        self.caution = np.maximum(
            self.caution * np.where(is_good, np.where(gain > promise / 1.5, 0.2, 0.7), 4), 1e-4
        )
        self.stretch = np.where(is_good & (gain > 1.22 * promise), 2.0, 1.0)
        self.promised = promise * is_good
        if renew is not None:
            hessian, renewed = self.hessian.copy(), hessian
            hessian[renew] = renewed
        worse = ~(gain > 0)
        if worse.any():
            trial[worse], value[worse] = self.weights[worse], self.value[worse]
            gradient[worse] = self.gradient[worse]
            # A step that overshot met curvature further on, which the next one should know about.
            hessian[worse] = (hessian[worse] + self.hessian[worse]) / 2
            uphill = worse & (promise <= 0)
            if uphill.any():
                hessian[uphill] = objective.evaluate(trial[uphill], self.balance[uphill])[2]
        self.weights, self.value, self.gradient, self.hessian = trial, value, gradient, hessian


def newton(
    objective: Objective, balances: np.ndarray, start: np.ndarray, bounds: Bounds
) -> Solution:
    """Each λ takes its own steps, so its result does not depend on the rest of the grid."""
    count, width = start.shape
    # With far more weights than rows, a Hessian costs more than many gradients.
    if objective.design.is_sparse or width > min(WIDEST, max(WIDE, objective.design.rows)):
        return lbfgs(objective, balances, start, bounds)
    if count > 1 and (width > WIDE or count * width**2 > HESSIAN_CELLS_AT_ONCE):
        parts = [newton(objective, balances[[i]], start[[i]], bounds) for i in range(count)]
        return Solution(
            *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        )
    if width > WIDE and np.isfinite(bounds).all():
        return wide_newton(objective, balances, start, bounds, RELATIVE_TOLERANCE)
    caution = 0.15
    thinning = min(objective.design.rows // max(ROWS_FOR_A_FIRST_GUESS, 100 * width), 12)
    if thinning >= 4:
        coarse = objective.thinned(thinning)
        start, caution = newton(coarse, balances, start, bounds).weights, 0.03
        opening = *objective.slope(start, balances), thinning * coarse.evaluate(start, balances)[2]
    else:
        opening = objective.evaluate(start, balances)
    solution = Solution(start.copy(), np.empty(count), np.zeros(count, bool))
    habits = np.full(count, caution), np.ones(count), np.full(count, np.inf)
    search = _Search(np.arange(count), balances, start, *opening, *habits)
    for _ in range(MOST_ITERATIONS):
        trial, promise, done = search.propose(*bounds)
        if done.any():
            finished = search.position[done]
            solution.weights[finished] = trial[done]
            solution.value[finished] = (search.value - promise)[done]
            solution.converged[finished] = True
            if done.all():
                return solution
            search, trial, promise = search.only(~done), trial[~done], promise[~done]
        search.try_step(objective, trial, promise)
    solution.weights[search.position], solution.value[search.position] = (
        search.weights,
        search.value,
    )
    return solution
