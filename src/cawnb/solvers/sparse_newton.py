"""Newton steps for a sparse design without bounds, such as one-hot coded categories.

Rare categories nearly separate the classes, where L-BFGS-B takes thousands of steps.
"""

from typing import Any

import numpy as np

from cawnb.solvers.objective import Objective, Solution

MOST_STEPS, MOST_HALVINGS = 100, 30
# A feature that is not zero in this share of the rows is quicker in a dense array.
DENSE_SHARE = 0.5


class _Curvature:
    """Solves for a Newton step by conjugate gradients, with a preconditioner that is nearly exact.

    No row has two of the `exclusive` features, so their block of the Hessian is diagonal. That is
    eliminated, which leaves a small system for the dense features. The rest go by their diagonal.
    """

    def __init__(self, features: Any, exclusive: slice):
        is_dense = np.diff(features.indptr) >= DENSE_SHARE * features.shape[1]
        is_dense[exclusive] = False
        self._exclusive, self._is_dense = exclusive, is_dense
        self._squares, self._own = features.power(2), features[exclusive]
        self._dense, self._scattered = features[is_dense].toarray(), features[~is_dense]

    def step(self, curvature: np.ndarray, ridge: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        from scipy.linalg import lu_factor, lu_solve
        from scipy.sparse.linalg import LinearOperator, cg

        exclusive, is_dense = self._exclusive, self._is_dense
        diagonal = self._squares @ curvature
        # This outweighs the rounding, where features are copies of each other.
        ridge = ridge + 1e-12 * (1 + diagonal)
        diagonal += ridge
        weighted = (self._dense * curvature).T
        border = self._own @ weighted
        eliminated = border / diagonal[exclusive, None]
        schur = self._dense @ weighted + np.diag(ridge[is_dense]) - border.T @ eliminated
        factors = lu_factor(schur, check_finite=False)

        def precondition(residual: np.ndarray) -> np.ndarray:
            solved, reduced = residual / diagonal, residual[exclusive] @ eliminated
            solved[is_dense] = lu_solve(factors, residual[is_dense] - reduced, check_finite=False)
            solved[exclusive] -= eliminated @ solved[is_dense]
            return solved

        def times_hessian(direction: np.ndarray) -> np.ndarray:
            margins = direction[is_dense] @ self._dense + direction[~is_dense] @ self._scattered
            product = ridge * direction
            product[is_dense] += self._dense @ (curvature * margins)
            product[~is_dense] += self._scattered @ (curvature * margins)
            return product

        shape = len(gradient), len(gradient)
        hessian, inverse = (
            LinearOperator(shape, f, dtype=float) for f in (times_hessian, precondition)
        )
        return cg(hessian, -gradient, rtol=1e-2, maxiter=300, M=inverse)[0]


def _minimise(
    objective: Objective, solver: _Curvature, balance: float, weights: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float, bool]:
    (rows,), balances = objective.design, np.array([balance])
    count = rows.positive_count + balance * rows.negative_count
    ridge = np.zeros(len(weights)) if objective.l2 is None else 2 * objective.l2
    (value,), (gradient,) = objective.value_and_gradient(weights[None], balances)
    for _ in range(MOST_STEPS):
        curvature = count * objective.loss(rows.margins(weights[None]))[2][0]
        step = solver.step(curvature, ridge, gradient)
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
    (rows,), exclusive = objective.design, objective.design.exclusive
    assert exclusive is not None
    solver = _Curvature(rows.features, exclusive)
    found = (
        _minimise(objective, solver, *pair, tolerance) for pair in zip(balances, start, strict=True)
    )
    return Solution(*map(np.array, zip(*found, strict=True)))
