"""Whether the featured methods' risks are calibrated, and for which risks acting on them pays."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Self

from cawnb.analyses.analysis import Analysis, DatasetResult
from cawnb.evaluate.curves import Curves
from cawnb.evaluate.evaluation import Evaluation
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.recalibration import TOLERANCE, RiskRange
from cawnb.study.fitted import FittedStudy

# A calibration slope passes within this distance of 1, unless its interval reaches twice as far.
SLOPE_TOLERANCE = 0.2
# A smaller gain in net benefit, as a proportion of the positives, is no reason to use a model.
LEAST_GAIN = 0.01
# In standard errors. About a hundred overlapping ranges of risk are tried.
CLEAR_RANGE, SUSPECT_RANGE = 3.3, 2.8


class CalibrationCheck(NamedTuple):
    """What is wrong with a method's risks, if anything.

    `faults` are of the whole curve, such as "too low". `worst_range` is a range of risks that is
    off, clearly or not. `is_confirmed` says that the slope and the intercept are near their ideals.
    """

    faults: list[str]
    worst_range: RiskRange | None
    is_range_clear: bool
    is_confirmed: bool


@dataclass(frozen=True)
class Trust(Analysis):
    """By method, the check of its calibration and the thresholds at which it has a net benefit."""

    calibrations: dict[str, CalibrationCheck]
    useful_risks: dict[str, list[float]]

    section = "trust.html"

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        if result.answer.has_learned_nothing:
            return None
        featured = {each.name: result.evaluation(each.name) for each in result.answer.featured}
        return cls(
            {name: _calibration(evaluation) for name, evaluation in featured.items()},
            {name: _useful_risks(evaluation.curves) for name, evaluation in featured.items()},
        )


def _calibration(evaluation: Evaluation) -> CalibrationCheck:
    metrics, worst = evaluation.headline.metrics, evaluation.worst_range
    # Each check is an estimate, its ideal value and its tolerance.
    slope = metrics["calibration_slope"], 1, SLOPE_TOLERANCE
    intercept = metrics["calibration_intercept"], 0, TOLERANCE
    faults = [
        {1: "too low", -1: "too high"}.get(_departure(*intercept)),
        {1: "too timid", -1: "too extreme"}.get(_departure(*slope)),
    ]
    z = worst.z if worst else 0
    return CalibrationCheck(
        list(filter(None, faults)),
        worst if z > SUSPECT_RANGE else None,
        z > CLEAR_RANGE,
        _is_near_ideal(*slope) and _is_near_ideal(*intercept),
    )


def _useful_risks(curves: Curves) -> list[float]:
    """Return the longest run of thresholds with more net benefit than flagging all or none."""
    min_gain = LEAST_GAIN * curves.prevalence
    runs = groupby(curves.net_benefit, key=lambda b: b.net_benefit - max(b.treat_all, 0) > min_gain)
    useful_runs = [[point.threshold for point in run] for pays, run in runs if pays]
    return max(useful_runs, key=len, default=[])


def _departure(estimate: Estimate, ideal: float, tolerance: float) -> int:
    """Return 1 or -1 if the estimate is significantly and materially above or below the ideal.

    Return 0 otherwise.
    """
    if estimate.low > ideal and estimate.value > ideal + tolerance:
        return 1
    return -1 if estimate.high < ideal and estimate.value < ideal - tolerance else 0


def _is_near_ideal(estimate: Estimate, ideal: float, tolerance: float) -> bool:
    """Return whether it is within `tolerance` of the ideal, and its interval within twice that."""
    is_near = abs(estimate.value - ideal) <= tolerance
    return (
        is_near and ideal - 2 * tolerance <= estimate.low and estimate.high <= ideal + 2 * tolerance
    )
