"""The paper's algorithm, as a competent user would write it. It shares no code with cawnb."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def _log_tables(codes: np.ndarray, y: np.ndarray, levels: int) -> np.ndarray:
    counts = np.array(
        [np.bincount(codes[(y == c) & (codes >= 0)], minlength=levels) for c in (0, 1)]
    )
    seen = counts.sum(axis=0) > 0
    theta = (counts + 1 / max(seen.sum(), 1)) / (counts.sum(axis=1, keepdims=True) + 1)
    return np.column_stack([np.log(theta) * seen, [0, 0]])


def lambda_path(
    train: list[np.ndarray],
    y: np.ndarray,
    test: list[np.ndarray],
    levels: list[int],
    objective: str,
    grid: tuple[float, ...],
) -> tuple[np.ndarray, np.ndarray]:
    """The objective reached at each λ, and the test probabilities."""
    tables = [_log_tables(codes, y, size) for codes, size in zip(train, levels, strict=True)]

    def features(rows: list[np.ndarray]) -> np.ndarray:
        pairs = list(zip(tables, rows, strict=True))
        return np.array([-t[0, codes] for t, codes in pairs] + [t[1, codes] for t, codes in pairs])

    prior = np.log((y.sum() + 0.5) / ((~y).sum() + 0.5))
    sign = 2.0 * y - 1
    signed, offset, unseen = features(train) * sign, prior * sign, features(test)

    def value_and_gradient(weights: np.ndarray, s: np.ndarray) -> tuple[float, np.ndarray]:
        p = expit(weights @ signed + offset)
        q = 1 - p
        if objective == "cll":
            return -s @ np.log(p), -(signed @ (s * q))
        error = s * q * q
        return error.sum(), -2 * (signed @ (error * p))

    start, bounds = np.ones(len(signed)), [(0, 1)] * len(signed)
    options = {"ftol": 1e-12, "gtol": 1e-8}
    fits = [
        minimize(
            value_and_gradient,
            start,
            (np.where(y, 1, balance),),
            "L-BFGS-B",
            True,
            bounds=bounds,
            options=options,
        )
        for balance in grid
    ]
    return np.array([f.fun for f in fits]), expit(np.array([f.x for f in fits]) @ unseen + prior)
