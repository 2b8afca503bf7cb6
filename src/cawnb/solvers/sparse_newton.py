"""Newton steps for a sparse design without bounds, such as one-hot coded categories.

Rare categories nearly separate the classes, where L-BFGS-B takes thousands of steps.
"""

from typing import Any

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse.linalg import LinearOperator, cg

from cawnb.solvers.objective import Objective, Solution

MAX_STEPS = 100
MAX_HALVINGS = 30
# A feature that is nonzero in this proportion of the rows is faster in a dense array.
DENSE_PROPORTION = 0.5


class _StepSolver:
    """A conjugate-gradient solver for Newton steps, with a nearly exact preconditioner.

    No row has two of the `exclusive` features, so their block of the Hessian is diagonal. The
    preconditioner eliminates it, which leaves a small system for the dense features. For the other
    features it uses only the diagonal.
    """

    def __init__(self, features: Any, exclusive: slice):
        is_dense = np.diff(features.indptr) >= DENSE_PROPORTION * features.shape[1]
        is_dense[exclusive] = False
        self._exclusive, self._is_dense = exclusive, is_dense
        self._squares = features.power(2)
        self._exclusive_features = features[exclusive]
        self._dense = features[is_dense].toarray()
        self._sparse = features[~is_dense]

    def step(self, curvature: np.ndarray, ridge: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Return the Newton step, given each row's `curvature` and each weight's `ridge`."""
        exclusive, is_dense = self._exclusive, self._is_dense
        diagonal = self._squares @ curvature
        # This outweighs the rounding, where features are collinear.
        ridge = ridge + 1e-12 * (1 + diagonal)
        diagonal += ridge
        weighted = (self._dense * curvature).T
        border = self._exclusive_features @ weighted
        eliminated = border / diagonal[exclusive, None]
        schur = self._dense @ weighted + np.diag(ridge[is_dense]) - border.T @ eliminated
        factors = lu_factor(schur, check_finite=False)

        def precondition(residual: np.ndarray) -> np.ndarray:
            solved = residual / diagonal
            reduced = residual[exclusive] @ eliminated
            solved[is_dense] = lu_solve(factors, residual[is_dense] - reduced, check_finite=False)
            solved[exclusive] -= eliminated @ solved[is_dense]
            return solved

        def times_hessian(direction: np.ndarray) -> np.ndarray:
            margins = direction[is_dense] @ self._dense + direction[~is_dense] @ self._sparse
            product = ridge * direction
            product[is_dense] += self._dense @ (curvature * margins)
            product[~is_dense] += self._sparse @ (curvature * margins)
            return product

        shape = len(gradient), len(gradient)
        hessian, inverse = (
            LinearOperator(shape, f, dtype=float) for f in (times_hessian, precondition)
        )
        return cg(hessian, -gradient, rtol=1e-2, maxiter=300, M=inverse)[0]


def _minimise(
    objective: Objective, solver: _StepSolver, balance: float, weights: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float, bool]:
    """Return the weights, the value and whether they converged, at one λ, by line search."""
    (rows,) = objective.design
    balances = np.array([balance])
    s = rows.positive_count + balance * rows.negative_count
    ridge = np.zeros(len(weights)) if objective.l2 is None else 2 * objective.l2
    (value,), (gradient,) = objective.value_and_gradient(weights[None], balances)
    for _ in range(MAX_STEPS):
        curvature = s * objective.loss(rows.margins(weights[None]))[2][0]
        step = solver.step(curvature, ridge, gradient)
        is_last = -gradient @ step <= tolerance * value + (1e-12 if balance else 1e-6)
        for _ in range(MAX_HALVINGS):
            (trial_value,), (trial_gradient,) = objective.value_and_gradient(
                (weights + step)[None], balances
            )
            if trial_value <= value + 1e-4 * gradient @ step:
                weights, value, gradient = weights + step, trial_value, trial_gradient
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
    """Minimise the objective of a sparse design at each λ in turn."""
    (rows,) = objective.design
    exclusive = objective.design.exclusive
    assert exclusive is not None
    solver = _StepSolver(rows.features, exclusive)
    solutions = (
        _minimise(objective, solver, *pair, tolerance) for pair in zip(balances, start, strict=True)
    )
    return Solution(*map(np.array, zip(*solutions, strict=True)))
