"""Platt scaling, which turns log-odds into a risk."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from cawnb.errors import InputError
from cawnb.solvers.losses import logit, sigmoid
from cawnb.solvers.regression import Regression

# A model that is no better than chance gets nearly constant risks, which preserve its ranking.
LEAST_SLOPE = 1e-3


@dataclass(frozen=True)
class PlattScaling:
    """A Platt scaling: risk = sigmoid(slope · log-odds + intercept).

    The risk is calibrated for data in which the proportion of positives is `prevalence`.
    """

    slope: float
    intercept: float
    prevalence: float

    @property
    def is_identity(self) -> bool:
        return self.slope == 1 and self.intercept == 0

    def probability(self, log_odds: np.ndarray, prevalence: float | None = None) -> np.ndarray:
        """Return the calibrated risk, adjusted to another `prevalence` if one is given."""
        shift = 0.0
        if prevalence is not None:
            if not (isinstance(prevalence, Real) and 0 < prevalence < 1):
                raise InputError(
                    f"prevalence must lie between 0 and 1, such as 0.02, not {prevalence!r}."
                )
            shift = float(logit(prevalence) - logit(self.prevalence))
        return sigmoid(self.slope * log_odds + self.intercept + shift)

    def uncalibrated(self, risk: np.ndarray | float) -> np.ndarray:
        """Return the model's raw probability that the calibration maps to this risk."""
        return sigmoid((logit(risk) - self.intercept) / self.slope)


def platt_targets(label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return Platt's smoothed targets, which keep the slope finite for separable classes."""
    negatives, positives = np.bincount(label, weight).tolist()
    return np.where(label, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def fit_platt(log_odds: np.ndarray, label: np.ndarray, weight: np.ndarray) -> PlattScaling:
    """Fit Platt scaling. `log_odds` must come from models that never saw these rows."""
    negatives, positives = np.bincount(label, weight).tolist()
    prevalence = positives / (positives + negatives)
    target = platt_targets(label, weight)
    centre, spread = float(log_odds.mean()), float(log_odds.std()) + 1e-9
    features = np.array([(log_odds - centre) / spread, np.ones(len(label))])
    regression = Regression(features, np.zeros(len(label)), target, weight)
    slope, intercept = regression.fit(np.array([0, logit(prevalence)]))[0].tolist()
    if slope > LEAST_SLOPE:
        slope /= spread
    else:
        slope, intercept = LEAST_SLOPE / max(spread, 1), float(logit(prevalence))
    # With few digits, the slope multiplies a card's points exactly, so equal totals stay tied.
    slope = float(np.float32(slope))
    return PlattScaling(slope, intercept - slope * centre, prevalence)
