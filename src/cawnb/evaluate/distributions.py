"""Tails and quantiles for tests and intervals. Importing SciPy's would add 0.4 s to most jobs."""

from collections.abc import Callable
from functools import cache
from math import erfc, exp, lgamma, log, log1p, sqrt

import numpy as np

LEVEL = 0.05


def _critical(tail: Callable[[float], float]) -> float:
    """Where a falling tail reaches `LEVEL`."""
    low, high = 0.0, 1.0
    while tail(high) > LEVEL:
        high *= 2
    while high - low > 1e-14 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if tail(middle) > LEVEL else (low, middle)
    return low


def _incomplete_beta(a: float, b: float, odds: float) -> float:
    """I(a, b) at odds / (1 + odds), by its hypergeometric series."""
    x, term, total, k = odds / (1 + odds), 1.0, 0.0, 0
    while term > 1e-17 * total:
        total, term, k = total + term, term * x * (a + b + k) / (a + 1 + k), k + 1
    scale = a * log(odds) - (a + b) * log1p(odds) + lgamma(a + b) - lgamma(a + 1) - lgamma(b)
    return exp(scale) * total


def student_tails(t: float, freedom: float) -> float:
    """P(|T| > t)"""
    if not (t >= 0 and freedom > 0):
        return np.nan
    if t < 2 and t * t < freedom:
        return 1 - _incomplete_beta(0.5, freedom / 2, max(t * t / freedom, 1e-300))
    return _incomplete_beta(freedom / 2, 0.5, max(freedom / (t * t), 1e-300))


@cache
def student_critical(freedom: float) -> float:
    return _critical(lambda t: student_tails(t, freedom)) if freedom > 0 else np.nan


def chi_squared_tail(statistic: float, freedom: int) -> float:
    half = max(statistic / 2, 1e-300)
    powers = (twice / 2 for twice in range(freedom % 2, freedom - 1, 2))
    terms = (exp(power * log(half) - half - lgamma(power + 1)) for power in powers)
    return freedom % 2 * erfc(sqrt(half)) + sum(terms)


def range_critical(count: int) -> float:
    """Of the range of so many standard normal values."""
    least, spacing = np.linspace(-9, 9, 721, retstep=True)
    density = count * spacing * np.exp(-(least**2) / 2) / np.sqrt(2 * np.pi)

    def above(width: float) -> np.ndarray:
        return np.array([*map(erfc, (least + width) / sqrt(2))]) / 2

    return _critical(lambda width: 1 - density @ (above(0) - above(width)) ** (count - 1))
