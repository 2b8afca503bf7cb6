"""Fit a calibration to log-odds that come from models that never saw their rows."""

from dataclasses import replace

import numpy as np

from cawnb.evaluate.confidence import design_effect
from cawnb.model.calibration import Calibration, Curve, PlattScaling
from cawnb.solvers.losses import cll, logit, sigmoid
from cawnb.solvers.newton import newton
from cawnb.solvers.objective import Design, Objective, SignedRows
from cawnb.solvers.regression import Regression
from cawnb.table.sample import Sample

# The model's own ranking counts for as much as this many positives.
OWN_POSITIVES = 5
KNOT_QUANTILES = (0.15, 0.5, 0.85)
# A curve's slopes are drawn towards 1 by this penalty, and stay above the least slope.
SLOPE_PENALTY, LEAST_SLOPE = 0.5, 0.05
# A curve replaces the line only if the penalised sum of the log losses falls by this much.
LEAST_GAIN = 4.0


def platt_targets(label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return Platt's smoothed targets, which keep the slope finite for separable classes."""
    negatives, positives = np.bincount(label, weight).tolist()
    return np.where(label, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def fit_platt(log_odds: np.ndarray, label: np.ndarray, weight: np.ndarray) -> PlattScaling:
    """Fit Platt scaling. The fewer the positives, the less it may flatten the model's log-odds."""
    negatives, positives = np.bincount(label, weight).tolist()
    prevalence = positives / (positives + negatives)
    target = platt_targets(label, weight)
    centre, spread = float(log_odds.mean()), float(log_odds.std()) + 1e-9
    features = np.array([(log_odds - centre) / spread, np.ones(len(label))])
    regression = Regression(features, np.zeros(len(label)), target, weight)
    slope, intercept = regression.fit(np.array([0, logit(prevalence)]))[0].tolist()
    slope /= spread
    # Widely spread log-odds are overconfident, so the least slope applies to standardised ones.
    least_slope = OWN_POSITIVES / (OWN_POSITIVES + positives) / max(spread, 1)
    if slope < least_slope:
        slope = least_slope
        regression = Regression(features[1:], slope * (log_odds - centre), target, weight)
        (intercept,) = regression.fit(np.array([logit(prevalence)]))[0].tolist()
    # With few digits, the slope multiplies a card's points exactly, so equal totals stay tied.
    slope = float(np.float32(slope))
    return PlattScaling(slope, intercept - slope * centre, prevalence)


def _fit_curve(log_odds: np.ndarray, rows: Sample) -> Curve:
    """Return a curve for log-odds after Platt scaling, without knots unless they clearly help."""
    label, weight = rows.label, rows.weight
    knots = np.quantile(
        log_odds[label], KNOT_QUANTILES, method="inverted_cdf", weights=weight[label]
    )
    curve = Curve(np.unique(knots).tolist())
    features = np.array([*curve.pieces(log_odds), np.ones(len(rows))])
    slope_count = len(features) - 1
    straight = np.append(np.ones(slope_count), curve.knots[0])
    design = Design(
        lambda part: SignedRows.signed(features[:, part], 0.0, label[part], weight[part]),
        len(rows),
        len(straight),
    )
    penalty = np.append(np.full(slope_count, SLOPE_PENALTY), 1e-3)
    bounds = np.append(np.full(slope_count, LEAST_SLOPE), -np.inf), np.inf
    objective = Objective(cll, design, penalty, straight)
    bent = newton(objective, np.ones(1), straight[None], bounds).weights[0]
    loss = Regression(features, np.zeros(len(rows)), label, weight).loss
    gain = loss(straight) - loss(bent) - penalty @ (bent - straight) ** 2
    if gain <= LEAST_GAIN * design_effect(label - sigmoid(log_odds), weight, rows.group):
        return Curve()
    return replace(curve, slopes=bent[:-1].tolist(), start=float(bent[-1]))


def calibrate(log_odds: np.ndarray, rows: Sample) -> Calibration:
    line = fit_platt(log_odds, rows.label, rows.weight)
    return Calibration(line, _fit_curve(line.slope * log_odds + line.intercept, rows))
