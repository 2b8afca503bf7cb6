"""Newton steps for a sparse design without bounds, such as one-hot coded categories.

Rare categories nearly separate the classes, where L-BFGS-B takes thousands of steps.
"""

from typing import Any

import numpy as np

from cawnb.solvers.objective import Objective, Solution

MOST_STEPS, MOST_HALVINGS = 100, 30
# Beyond this, factoring the Hessian costs more than conjugate gradients.
WIDEST_FACTORED = 1200


def _step(features: Any, curvature: np.ndarray, ridge: np.ndarray, gradient: np.ndarray) -> Any:
    from scipy import sparse
    from scipy.sparse.linalg import cg

    hessian = (features * curvature) @ features.T + sparse.diags_array(ridge + 1e-12)
    if len(gradient) <= WIDEST_FACTORED:
        return np.linalg.solve(hessian.toarray(), -gradient)
    scaling = sparse.diags_array(1 / hessian.diagonal())
    return cg(hessian, -gradient, rtol=1e-5, maxiter=500, M=scaling)[0]


def _minimise(
    objective: Objective, balance: float, weights: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float, bool]:
    (rows,), balances = objective.design, np.array([balance])
    count = rows.positive_count + balance * rows.negative_count
    ridge = np.zeros(len(weights)) if objective.l2 is None else 2 * objective.l2
    (value,), (gradient,) = objective.value_and_gradient(weights[None], balances)
    for _ in range(MOST_STEPS):
        curvature = count * objective.loss(rows.margins(weights[None]))[2][0]
        step = _step(rows.features, curvature, ridge, gradient)
        is_last = -gradient @ step <= tolerance * value + (1e-12 if balance else 1e-6)
        for _ in range(MOST_HALVINGS):
            (lower,), (slope,) = objective.value_and_gradient((weights + step)[None], balances)
            if lower <= value + 1e-4 * gradient @ step:
                weights, value, gradient = weights + step, lower, slope
                break
            step /= 2
        else:
            return weights, value, bool(is_last)
        if is_last:
            return weights, value, True
    return weights, value, False


def sparse_newton(
    objective: Objective, balances: np.ndarray, start: np.ndarray, tolerance: float
) -> Solution:
    found = (_minimise(objective, *pair, tolerance) for pair in zip(balances, start, strict=True))
    return Solution(*map(np.array, zip(*found, strict=True)))
