"""Check risks: by Cox's regression of the labels on their log-odds, and range by range.

A slope of 1 and an intercept of 0 are perfect. The intercept is fitted with the slope held at 1.
Both can hide a range of risks that is off.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from cawnb.evaluate.confidence import design_effect
from cawnb.solvers.losses import logit
from cawnb.solvers.regression import Regression, newton_step
from cawnb.table.sample import Sample


class PartitionedRisks(NamedTuple):
    """Predicted risks and labels, divided into parts such as the folds of a repeat.

    The arrays have shape (rows,). `part` numbers each row's part, from 0 to `parts` - 1.
    """

    probability: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    part: np.ndarray
    parts: int


class Fitted(NamedTuple):
    """A coefficient on all the rows (`whole`), on each part `alone`, and with each part `deleted`.

    The arrays have shape (parts,). `noise` is the variance of `whole` if the rows were independent.
    """

    whole: float
    alone: np.ndarray
    deleted: np.ndarray
    noise: float


def _has_finite_solution(rows: Regression) -> bool:
    """Return whether the rows have both classes and, for a slope, whether those overlap."""
    positive, negative = rows.features[-1, rows.target], rows.features[-1, ~rows.target]
    if not (len(positive) and len(negative)):
        return False
    overlap = positive.min() < negative.max() and negative.min() < positive.max()
    return overlap or len(rows.features) == 1


def _fit(rows: Regression, start: np.ndarray) -> np.ndarray:
    """Return the coefficients, or NaN if the classes are separable or the log-odds all equal."""
    if _has_finite_solution(rows):
        theta, converged = rows.fit(start)
        _, hessian = rows.slopes(theta)
        if converged and np.linalg.eigvalsh(hessian)[0] > 1e-8 * rows.weight.mean():
            return theta
    return np.full(len(start), np.nan)


def _fit_with_deletions(
    rows: PartitionedRisks, features: np.ndarray, offset: np.ndarray, start: np.ndarray
) -> Fitted:
    """Return the regression's last coefficient, on all the rows and by part.

    The fit without a part is approximated by one Newton step from the fit on all the rows.
    """
    regression = Regression(features, offset, rows.label, rows.weight)
    parts = [regression.take(np.flatnonzero(rows.part == k)) for k in range(rows.parts)]
    whole = _fit(regression, start)
    if np.isnan(whole).any():
        alone = np.array([_fit(part, start)[-1] for part in parts])
        return Fitted(np.nan, alone, np.full(rows.parts, np.nan), np.nan)
    alone = np.array([_fit(part, whole)[-1] for part in parts])
    gradient, hessian = regression.slopes(whole)
    deleted = []
    for part in parts:
        part_gradient, part_hessian = part.slopes(whole)
        deleted.append(whole + newton_step(gradient - part_gradient, hessian - part_hessian))
    # The sandwich variance, which allows for the rows' weights.
    inverse = np.linalg.inv(hessian)
    _, gradient_variance = regression._replace(weight=rows.weight**2).slopes(whole)
    noise = float((inverse @ gradient_variance @ inverse)[-1, -1])
    return Fitted(float(whole[-1]), alone, np.array([theta[-1] for theta in deleted]), noise)


def _log_odds(probability: np.ndarray) -> np.ndarray:
    clipped = np.clip(probability, 1e-15, 1 - 1e-15)
    return np.log(clipped / (1 - clipped))


def slope(rows: PartitionedRisks) -> Fitted:
    """Return the calibration slope."""
    z = _log_odds(rows.probability)
    # Perfect calibration is a good start, unless the probabilities are extreme.
    start = np.array([z.mean(), 1]) / max(np.abs(z).mean() / 4, 1)
    features = np.array([np.ones(len(z)), z - z.mean()])
    return _fit_with_deletions(rows, features, np.zeros(len(z)), start)


def intercept(rows: PartitionedRisks) -> Fitted:
    """Return the calibration intercept, with the slope held at 1."""
    features = np.ones((1, len(rows.label)))
    return _fit_with_deletions(rows, features, _log_odds(rows.probability), np.zeros(1))


_SMALL_RISKS = [step * 10.0**power for power in range(-5, -1) for step in (1, 2, 5)]
RISK_EDGES = np.array([0, *_SMALL_RISKS, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1])
# A smaller difference in log-odds would change few decisions.
TOLERANCE = 0.25


class RiskRange(NamedTuple):
    """The `expected` and `observed` positives among the rows with risks from `low` to `high`.

    `z` is the difference in standard errors, from the binomial deviance.
    """

    low: float
    high: float
    expected: float
    observed: float
    z: float


def worst_range(risk: np.ndarray, sample: Sample) -> RiskRange | None:
    """Return the range with the largest z among those off by more than TOLERANCE, or None."""
    risk = np.clip(risk, 1e-12, 1 - 1e-12)
    band = np.searchsorted(RISK_EDGES, risk, "right") - 1
    weight = sample.weight
    variance = weight * risk * (1 - risk)
    quantities = weight, weight * risk, weight * sample.label, variance, weight * variance
    sums = np.array([np.bincount(band, each, len(RISK_EDGES)) for each in quantities])
    clustering = design_effect(sample.label - risk, weight, sample.group)
    ranges = []
    for first, stop in combinations(range(len(RISK_EDGES)), 2):
        if not (sums[0, first] and sums[0, stop - 1]):
            continue
        rows, expected, observed, range_variance, weighted_variance = sums[:, first:stop].sum(
            axis=1
        )
        rate = np.clip(observed / rows, 1e-12, 1 - 1e-12)
        if abs(logit(rate) - logit(expected / rows)) > TOLERANCE:
            deviance = 2 * xlogy(observed, rate * rows / expected)
            deviance += 2 * xlogy(rows - observed, (1 - rate) * rows / (rows - expected))
            z = np.sqrt(max(deviance, 0) * range_variance / weighted_variance / clustering)
            ends = RISK_EDGES[first], RISK_EDGES[stop]
            ranges.append(RiskRange(*map(float, (*ends, expected, observed, z))))
    return max(ranges, key=lambda each: each.z, default=None)
