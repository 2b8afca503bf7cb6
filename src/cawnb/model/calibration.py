"""Turn log-odds that λ has inflated into probabilities to take at face value: Platt scaling."""

from dataclasses import dataclass
from math import log
from numbers import Real

import numpy as np

from cawnb.errors import InputError
from cawnb.solvers.losses import sigmoid
from cawnb.solvers.regression import Regression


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


def softened(label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Platt's targets, which keep a slope finite where the classes are separable."""
    negatives, positives = np.bincount(label, weight).tolist()
    return np.where(label, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def calibrate(log_odds: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Calibration:
    """`log_odds` must come from models that never saw these rows."""
    negatives, positives = np.bincount(label, weight).tolist()
    prevalence, target = positives / (positives + negatives), softened(label, weight)
    centre, spread = float(log_odds.mean()), float(log_odds.std()) + 1e-9
    features = np.array([(log_odds - centre) / spread, np.ones(len(label))])
    regression = Regression(features, np.zeros(len(label)), target, weight)
    slope, intercept = regression.fit(np.array([0, _logit(prevalence)]))[0].tolist()
    if slope <= 0:
        # The model is no better than chance, and reversing it would only fit the noise.
        return Calibration(0.0, _logit(prevalence), prevalence)
    return Calibration(slope / spread, intercept - slope * centre / spread, prevalence)
