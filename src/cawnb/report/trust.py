"""Whether a method's risks can be taken at face value, and whether acting on them pays."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from cawnb.report.wording import decimals
from cawnb.study.results import DatasetResult, Estimate

# Risks count as true within these, and as unsettled if an interval reaches beyond twice as far.
SLOPE_TOLERANCE, INTERCEPT_TOLERANCE = 0.2, 0.25
# A smaller gain in net benefit, as a share of the positives, is no reason to use a model.
LEAST_GAIN = 0.01
# Peduzzi et al. (1996).
EVENTS_FOR_A_PARAMETER = 10


class Judgement(NamedTuple):
    verdict: str
    grounds: str


def _departure(estimate: Estimate, ideal: float, tolerance: float) -> int:
    """1 or -1 where it lies above or below the ideal, both clearly and by enough to matter."""
    if estimate.low > ideal and estimate.value > ideal + tolerance:
        return 1
    return -1 if estimate.high < ideal and estimate.value < ideal - tolerance else 0


def _is_settled(estimate: Estimate, ideal: float, tolerance: float) -> bool:
    is_near = abs(estimate.value - ideal) <= tolerance
    return (
        is_near and ideal - 2 * tolerance <= estimate.low and estimate.high <= ideal + 2 * tolerance
    )


def _stated(estimate: Estimate) -> str:
    value, low, high = (decimals(x, 2) for x in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"


def calibration(result: DatasetResult, method: str) -> Judgement:
    metrics = result.findings(method).headline.metrics
    slope, intercept = metrics["calibration_slope"], metrics["calibration_intercept"]
    spread, level = (slope, 1, SLOPE_TOLERANCE), (intercept, 0, INTERCEPT_TOLERANCE)
    faults = [
        {1: "too low", -1: "too high"}.get(_departure(*level)),
        {1: "too timid", -1: "too extreme"}.get(_departure(*spread)),
    ]
    if any(faults):
        verdict = f"No: its calibrated risks are {' and '.join(filter(None, faults))}."
    elif _is_settled(*spread) and _is_settled(*level):
        verdict = "Yes: its calibrated risks match what happened."
    else:
        verdict = "Only roughly: these rows neither confirm its calibrated risks nor refute them."
    return Judgement(
        verdict,
        f"The calibration slope is {_stated(slope)} and the intercept {_stated(intercept)}; "
        "1 and 0 are ideal.",
    )


def _useful_risks(result: DatasetResult, method: str) -> list[float]:
    """The longest run of thresholds at which it has more net benefit than either simple rule."""
    curves = result.findings(method).curves
    least = LEAST_GAIN * curves.prevalence
    runs = groupby(curves.net_benefit, key=lambda b: b.net_benefit - max(b.treat_all, 0) > least)
    return max(([b.threshold for b in run] for pays, run in runs if pays), key=len, default=[])


def benefit(result: DatasetResult, method: str) -> Judgement:
    risks, goal = _useful_risks(result, method), result.goal
    if not result.findings(method).headline.metrics["roc_auc"].low > 0.5:
        return Judgement("Not shown.", "Its interval for ROC AUC includes 50%, which is chance.")
    if not risks:
        return Judgement("No.", "At no risk does it gain more than one of those two rules.")
    low, high = risks[0], risks[-1]
    fewest, most = (float(f"{(1 - risk) / risk:.2g}") for risk in (high, low))
    span = f"from a risk between {100 * low:.3g}% and {100 * high:.3g}%"
    grounds = f"That is, if a catch is worth between {fewest:g} and {most:g} false alarms."
    if goal.kind == "cost" and not goal.column and not low <= 1 / (1 + goal.value) <= high:
        return Judgement(
            f"Not at your cost of {goal.value:g}; only if you would act {span}.", grounds
        )
    return Judgement(f"Yes, if you would act {span}.", grounds)


def too_few_positives(result: DatasetResult) -> Iterator[str]:
    facts = result.facts
    events, needed = (
        min(facts.positives, facts.negatives),
        EVENTS_FOR_A_PARAMETER * facts.parameters,
    )
    if events < needed:
        side = "positives" if events == facts.positives else "negatives"
        yield (
            f"{events:,} {side} are few for attributes with {facts.parameters:,} parameters: the "
            f"rule of Peduzzi et al. (1996) asks for {EVENTS_FOR_A_PARAMETER} each, or {needed:,}. "
            "Another sample could give another model, and other risks for the same row."
        )
