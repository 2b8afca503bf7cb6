"""From a card's weights to whole points."""

from itertools import product
from typing import NamedTuple

import numpy as np

from cawnb.solvers.regression import Regression

# Fewer would tie more rows, which costs a card most where it matters: among the riskiest.
MOST_POINTS = 9
# What the largest weight is scaled to, before all are rounded.
LARGEST = np.arange(5, MOST_POINTS + 0.5, 0.25)


class Points(NamedTuple):
    """The log-odds are `intercept` plus `scale` for each point."""

    points: np.ndarray
    scale: float
    intercept: float
    loss: float


def _scaled(points: np.ndarray, rows: Regression, start: np.ndarray) -> Points:
    totals = points @ rows.features[1:]
    line = rows._replace(features=np.array([totals, np.ones(len(totals))]))
    theta = line.fit(start)[0]
    return Points(points, float(theta[0]), float(theta[1]), round(line.loss(theta), 7))


def whole_points(theta: np.ndarray, rows: Regression) -> Points:
    """The best of several roundings, and then of single points more or less. No sign changes."""
    intercept, weights = theta[0], theta[1:]
    if not weights.any():
        return Points(np.zeros(len(weights)), 1.0, float(intercept), 0.0)
    scales = np.abs(weights).max() / LARGEST
    roundings = (_scaled((weights / s).round(), rows, np.array([s, intercept])) for s in scales)
    best, before = min(roundings, key=lambda own: own.loss), None
    while best is not before:
        before = best
        for place, step in product(range(len(weights)), (-1, 1)):
            points = best.points.copy()
            points[place] += step
            if 0 <= points[place] * np.sign(weights[place]) <= MOST_POINTS:
                changed = _scaled(points, rows, np.array([best.scale, best.intercept]))
                best = changed if changed.loss < best.loss and changed.scale > 0 else best
    common = max(int(np.gcd.reduce(best.points.astype(int))), 1)
    return best._replace(points=best.points / common, scale=best.scale * common)
