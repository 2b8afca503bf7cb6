"""Turn log-odds that λ has inflated into probabilities to take at face value: Platt scaling."""

from dataclasses import dataclass
from math import log
from numbers import Real

import numpy as np

from cawnb.errors import InputError
from cawnb.solvers.losses import sigmoid, softplus

MOST_STEPS = 100


def _logit(share: float) -> float:
    return log(share / (1 - share))


@dataclass(frozen=True)
class Calibration:
    """sigmoid(slope · log-odds + intercept) holds where `prevalence` of the rows are positive."""

    slope: float
    intercept: float
    prevalence: float

    def probability(self, log_odds: np.ndarray, prevalence: float | None = None) -> np.ndarray:
        shift = 0.0
        if prevalence is not None:
            if not (isinstance(prevalence, Real) and 0 < prevalence < 1):
                raise InputError(
                    f"prevalence must lie between 0 and 1, such as 0.02, not {prevalence!r}."
                )
            shift = _logit(prevalence) - _logit(self.prevalence)
        return sigmoid(self.slope * log_odds + self.intercept + shift)


def _regress(
    features: np.ndarray, target: np.ndarray, weight: np.ndarray, intercept: float
) -> list[float]:
    """Newton steps, halved while they overshoot. Every fold needs it, so it is kept lean."""
    theta, step, least = np.array([0, intercept]), np.zeros(2), np.inf
    for _ in range(MOST_STEPS):
        log_odds = (theta + step) @ features
        loss = weight @ (softplus(log_odds) - target * log_odds)
        if loss > least:
            step /= 2
            continue
        theta, least, p = theta + step, loss, sigmoid(log_odds)
        gradient = features @ (weight * (target - p))
        (a, b), (_, d) = ((features * (weight * p * (1 - p))) @ features.T).tolist()
        # The slope is undetermined where all the log-odds are alike.
        a += 1e-12 * d
        step = np.array([[d, -b], [-b, a]]) @ gradient / (a * d - b * b)
        if step @ gradient < 1e-11 * loss:
            return (theta + step).tolist()
    return theta.tolist()


def calibrate(log_odds: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Calibration:
    """`log_odds` must come from models that never saw these rows."""
    negatives, positives = np.bincount(label, weight).tolist()
    prevalence = positives / (positives + negatives)
    # Platt's softened targets keep the slope finite where the classes are separable.
    target = np.where(label, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre, spread = float(log_odds.mean()), float(log_odds.std()) + 1e-9
    features = np.array([(log_odds - centre) / spread, np.ones(len(label))])
    slope, intercept = _regress(features, target, weight, _logit(prevalence))
    if slope <= 0:
        # The model is no better than chance, and reversing it would only fit the noise.
        return Calibration(0.0, _logit(prevalence), prevalence)
    return Calibration(slope / spread, intercept - slope * centre / spread, prevalence)
