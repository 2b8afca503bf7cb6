"""Cox's check of probabilities: regress the labels on their log-odds.

A slope of 1 and an intercept of 0 are perfect. The intercept is fitted with the slope held at 1.
"""

from typing import NamedTuple

import numpy as np

from cawnb.solvers.losses import sigmoid

MOST_STEPS = 40
# The error after a Newton step is about the square of its length.
SHORT_STEP = 1e-5


class Parts(NamedTuple):
    """Rows, each in one of so many parts, such as the folds of a repeat."""

    probability: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    part: np.ndarray
    parts: int


class Fitted(NamedTuple):
    """A coefficient on all the rows, on each part alone, and with each part left out."""

    whole: float
    alone: np.ndarray
    deleted: np.ndarray


def _newton_terms(
    rows: Parts, x: np.ndarray, offset: np.ndarray, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each part's gradient and Hessian. `x` is (feature, row), and `theta` (part, feature)."""
    p = sigmoid(offset + (theta[rows.part].T * x).sum(axis=0))
    residual, curvature = rows.weight * (rows.label - p), rows.weight * p * (1 - p)
    gradient = [np.bincount(rows.part, residual * a, rows.parts) for a in x]
    hessian = [[np.bincount(rows.part, curvature * a * b, rows.parts) for a in x] for b in x]
    return np.array(gradient).T, np.array(hessian).T + 1e-12 * np.eye(len(x))


def _step(gradient: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    ridge = 1e-14 * np.abs(hessian).max(axis=(1, 2), keepdims=True) + 1e-100
    return np.linalg.solve(hessian + ridge * np.eye(hessian.shape[1]), gradient[..., None])[..., 0]


def _has_answer(rows: Parts, x: np.ndarray) -> np.ndarray:
    """For each part: whether it has both classes and, for a slope, whether they overlap."""
    low, high = np.full((2, rows.parts), np.inf), np.full((2, rows.parts), -np.inf)
    np.minimum.at(low, (rows.label * 1, rows.part), x[-1] if len(x) > 1 else -1)
    np.maximum.at(high, (rows.label * 1, rows.part), x[-1])
    return (high[0] > low[1]) & (high[1] > low[0])


def _fit(rows: Parts, x: np.ndarray, offset: np.ndarray, start: np.ndarray) -> np.ndarray:
    """For each part. NaN where the classes are separable, or the log-odds all alike."""
    theta, reach = np.tile(start, (rows.parts, 1)), np.sqrt((x * x).mean(axis=1))
    has_answer = _has_answer(rows, x)
    for _ in range(MOST_STEPS):
        gradient, hessian = _newton_terms(rows, x, offset, theta)
        step = _step(gradient, hessian) * has_answer[:, None]
        length = np.abs(step) @ reach
        theta += step / np.maximum(length / 2, 1)[:, None]
        if length.max() < SHORT_STEP:
            break
    is_determined = has_answer & (np.linalg.eigvalsh(hessian)[:, 0] > 1e-8 * rows.weight.mean())
    return np.where((is_determined & (length < SHORT_STEP))[:, None], theta, np.nan)


def _fitted(rows: Parts, x: np.ndarray, offset: np.ndarray, start: np.ndarray) -> Fitted:
    """Of the last coefficient. One Newton step from the whole's gives each part's deletion."""
    (whole,) = _fit(rows._replace(part=np.zeros_like(rows.part), parts=1), x, offset, start)
    alone = _fit(rows, x, offset, np.where(np.isnan(whole), start, whole))[:, -1]
    if np.isnan(whole).any():
        return Fitted(np.nan, alone, np.full(rows.parts, np.nan))
    gradient, hessian = _newton_terms(rows, x, offset, np.tile(whole, (rows.parts, 1)))
    deleted = whole + _step(gradient.sum(axis=0) - gradient, hessian.sum(axis=0) - hessian)
    return Fitted(float(whole[-1]), alone, deleted[:, -1])


def _log_odds(probability: np.ndarray) -> np.ndarray:
    inside = np.clip(probability, 1e-15, 1 - 1e-15)
    return np.log(inside / (1 - inside))


def slope(rows: Parts) -> Fitted:
    z = _log_odds(rows.probability)
    # Perfect calibration is a good start, unless the probabilities are extreme.
    start = np.array([z.mean(), 1]) / max(np.abs(z).mean() / 4, 1)
    return _fitted(rows, np.array([np.ones(len(z)), z - z.mean()]), np.zeros(len(z)), start)


def intercept(rows: Parts) -> Fitted:
    return _fitted(rows, np.ones((1, len(rows.label))), _log_odds(rows.probability), np.zeros(1))
