"""Solve for a whole grid of λ: by damped Newton steps within bounds, or the paper's L-BFGS-B."""

from dataclasses import dataclass

import numpy as np

from cawnb.solvers.objective import Bounds, Objective, Solution
from cawnb.solvers.sparse_newton import sparse_newton
from cawnb.solvers.steps import NewtonState, box_step, descend, is_stationary
from cawnb.solvers.wide import wide_newton

MAX_LBFGS_ITERATIONS = 15_000


def lbfgs(
    objective: Objective, balances: np.ndarray, start: np.ndarray, bounds: Bounds
) -> Solution:
    """Minimise the objective at each λ by L-BFGS-B, the paper's solver.

    The tolerances are tighter than SciPy's defaults, which stop early enough to change a
    probability.
    """
    from scipy.optimize import minimize

    def evaluate(weights: np.ndarray, balance: float) -> tuple[float, np.ndarray]:
        value, gradient = objective.value_and_gradient(weights[None], np.array([balance]))
        return value[0], gradient[0]

    def has_converged(weights: np.ndarray, value: float, gradient: np.ndarray) -> bool:
        # A line search that fails at the limit of precision has still found the minimum.
        projected_gradient = np.abs(np.clip(weights - gradient, *bounds) - weights).max()
        return bool(projected_gradient <= 1e-5 * max(value, 1))

    options = {"ftol": 1e-13, "gtol": 1e-8, "maxcor": 20, "maxiter": MAX_LBFGS_ITERATIONS}
    limits = np.column_stack([np.broadcast_to(bound, start.shape[1]) for bound in bounds])
    results = [
        minimize(evaluate, first, (balance,), "L-BFGS-B", jac=True, bounds=limits, options=options)
        for balance, first in zip(balances, start, strict=True)
    ]
    return Solution(
        np.array([r.x for r in results]),
        np.array([r.fun for r in results]),
        np.array([r.success or has_converged(r.x, r.fun, r.jac) for r in results]),
    )


# Numbers of weights above which `newton` changes solver.
WIDE = 300
WIDEST = 2500
HESSIAN_CELLS_AT_ONCE = 2_000_000
# Stop when the predicted decrease is this proportion of the objective. The last step is still
# taken, so the remaining error is far smaller, especially when no Hessian is subsampled.
TOLERANCE = 1e-6
SUBSAMPLED_TOLERANCE = 2e-7
GUESS_TOLERANCE = 1e-2
FIRST_DAMPING = 0.12
# Above this many multiplications for a Hessian, long data starts from a fit on a subsample.
COSTLY_HESSIAN = 1_000_000
ROWS_FOR_A_FIRST_GUESS = 1200
ROWS_FOR_A_HESSIAN = 10_000
MOST_SUBSAMPLED_HESSIANS = 6

# The gain ratio is the actual decrease over the predicted one. These edges divide it into four
# ranges, each with a factor for the damping and one for the length of the next step.
_GAIN_RATIOS = np.array([0.25, 0.67, 1.22])
_DAMPING_FACTORS = np.array([4, 0.7, 0.2, 0.2])
_STRETCHES = np.array([1.0, 1.0, 1.0, 2.0])


@dataclass
class BatchSearch(NewtonState):
    """The Newton state with each λ's Hessian.

    `hessian` has shape (λs, width, width). `stretch` and `last_decrease` have shape (λs,).
    """

    hessian: np.ndarray
    # Where the loss decays exponentially, steps gain more than predicted and are lengthened.
    stretch: np.ndarray
    # The last step's predicted decrease, or 0 if it fell short.
    last_decrease: np.ndarray

    def is_near(self, decrease: np.ndarray) -> np.ndarray:
        """Return whether each λ is near its minimum: its steps are small and well predicted.

        Only then is MSE's negative curvature included in the Hessian.
        """
        return (decrease > 0) & (decrease < np.minimum(0.01 * self.value, self.last_decrease))


@dataclass(frozen=True)
class SubsampledHessian:
    """The Hessian estimated from every `stride`-th row: nearly the same, at far less cost."""

    objective: Objective
    stride: int

    def at(
        self, weights: np.ndarray, balances: np.ndarray, exact: np.ndarray | None = None
    ) -> np.ndarray:
        return self.stride * self.objective.evaluate(weights, balances, exact)[2]


@dataclass(frozen=True)
class _GridStepper:
    """A `Stepper` that takes bounded Newton steps for a batch of λs."""

    objective: Objective
    bounds: Bounds
    tolerance: float
    subsampled: SubsampledHessian | None

    def propose(self, state: BatchSearch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        low, high = self.bounds
        gradient = state.gradient
        down, up = low - state.weights, high - state.weights
        free = np.where(gradient > 0, down, up) != 0
        squared_gradient = np.vecdot(gradient * free, gradient)
        damped = state.hessian / state.stretch[:, None, None]
        diagonal = np.einsum("lii->li", damped)
        ridge = (state.damping * np.sqrt(squared_gradient) + 1e-100)[:, None]
        ridge = ridge + 1e-11 * np.abs(diagonal)
        diagonal += ridge
        step, cycled = box_step(gradient, damped, down, up, free)
        # More damping is what stops the cycling.
        state.damping[cycled] *= 20
        hessian_times_step = (damped @ step[..., None])[..., 0] - ridge * step
        predicted_decrease = -np.vecdot(step, gradient + hessian_times_step / 2)
        # At λ = 0 the objective can fall towards 0 for ever, long after predictions have settled.
        tolerance = self.tolerance * state.value + np.where(state.balance > 0, 1e-12, 1e-6)
        done = is_stationary(predicted_decrease, squared_gradient, state.value, tolerance)
        trial = np.minimum(np.maximum(state.weights + step, low), high)
        return trial, predicted_decrease, done

    def try_step(
        self,
        state: BatchSearch,
        trial: np.ndarray,
        predicted_decrease: np.ndarray,
        iteration: int,
    ) -> np.ndarray:
        value, gradient, hessian = self._evaluate(state, trial, predicted_decrease, iteration)
        gain = state.value - value
        gain_ratio = gain / np.maximum(predicted_decrease, 1e-200) * (predicted_decrease > 0)
        outcome = _GAIN_RATIOS.searchsorted(gain_ratio)
        state.stretch = _STRETCHES.take(outcome)
        state.last_decrease = predicted_decrease * (outcome > 0)
        if not gain.min() > 0:
            worse = ~(gain > 0)
            trial[worse], value[worse] = state.weights[worse], state.value[worse]
            gradient[worse], hessian[worse] = state.gradient[worse], state.hessian[worse]
            uphill = worse & (predicted_decrease <= 0)
            if uphill.any():
                # Negative curvature gave these an uphill step, so recompute without it.
                hessian[uphill] = self.objective.evaluate(trial[uphill], state.balance[uphill])[2]
        state.weights, state.value = trial, value
        state.gradient, state.hessian = gradient, hessian
        return _DAMPING_FACTORS.take(outcome)

    def _evaluate(
        self, state: BatchSearch, trial: np.ndarray, decrease: np.ndarray, iteration: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the value, gradient and Hessian at `trial`. Early Hessians may be subsampled."""
        is_near = state.is_near(decrease)
        if self.subsampled and iteration < MOST_SUBSAMPLED_HESSIANS:
            value, gradient = self.objective.value_and_gradient(trial, state.balance)
            return value, gradient, self.subsampled.at(trial, state.balance, is_near)
        return self.objective.evaluate(trial, state.balance, is_near)


def newton(
    objective: Objective,
    balances: np.ndarray,
    start: np.ndarray,
    bounds: Bounds,
    tolerance: float | None = None,
) -> Solution:
    """Minimise the objective at each λ in `balances`, by the solver that suits the design.

    `start` has shape (λs, width). Each λ takes separate steps, so its result does not depend on the
    rest of the grid. A sparse design ignores `bounds`.
    """
    count, width = start.shape
    if objective.design.is_sparse:
        return sparse_newton(objective, balances, start, tolerance or TOLERANCE)
    # With far more weights than rows, a Hessian costs more than many gradients.
    if width > min(WIDEST, max(WIDE, objective.design.rows)):
        return lbfgs(objective, balances, start, bounds)
    if count > 1 and (width > WIDE or count * width**2 > HESSIAN_CELLS_AT_ONCE):
        solutions = [
            newton(objective, balances[[i]], start[[i]], bounds, tolerance) for i in range(count)
        ]
        fields = zip(*(vars(solution).values() for solution in solutions), strict=True)
        return Solution(*map(np.concatenate, fields))
    if width > WIDE and np.isfinite(bounds).all():
        return wide_newton(objective, balances, start, bounds, SUBSAMPLED_TOLERANCE)
    damping = FIRST_DAMPING
    subsampled = None
    stride = min(objective.design.rows // max(ROWS_FOR_A_FIRST_GUESS, 40 * width), 12)
    if stride >= 4 and objective.design.rows * width**2 > COSTLY_HESSIAN:
        coarse = objective.subsampled(stride)
        # At λ = 0 the start is usually the answer, which the subsample's penalty would spoil.
        is_nonzero = balances > 0
        start = start.copy()
        damping = 0.02
        if is_nonzero.any():
            guess = newton(coarse, balances[is_nonzero], start[is_nonzero], bounds, GUESS_TOLERANCE)
            start[is_nonzero] = guess.weights
        if coarse.design.rows >= ROWS_FOR_A_HESSIAN:
            subsampled = SubsampledHessian(coarse, stride)
    if subsampled:
        value, gradient = objective.value_and_gradient(start, balances)
        hessian = subsampled.at(start, balances)
    else:
        value, gradient, hessian = objective.evaluate(start, balances)
    state = BatchSearch(
        position=np.arange(count),
        balance=balances,
        weights=start,
        value=value,
        gradient=gradient,
        damping=np.full(count, damping),
        hessian=hessian,
        stretch=np.ones(count),
        last_decrease=np.full(count, np.inf),
    )
    tolerance = tolerance or (SUBSAMPLED_TOLERANCE if subsampled else TOLERANCE)
    return descend(_GridStepper(objective, bounds, tolerance, subsampled), state)
