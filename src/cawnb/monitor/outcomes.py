"""Check ranking, prevalence, calibration and the goal on new outcomes. See docs/monitoring.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np

from cawnb.errors import percent
from cawnb.evaluate import recalibration
from cawnb.evaluate.confidence import GoalScore, design_effect
from cawnb.evaluate.confusion import Confusion, hanley_mcneil, typical_weights
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import wilson
from cawnb.evaluate.ranking import Ranked, riskiest, roc_auc
from cawnb.model.final import SavedModel
from cawnb.model.profile import Reference, row_weight
from cawnb.solvers.losses import logit
from cawnb.table.sample import Sample

# A change must be this many standard errors, which an unchanged file shows once in 200 or so...
CLEARLY = 2.8
# ...and large enough to matter: in ROC AUC, in log-odds, and as a calibration slope.
LEAST_DROP, LEAST_SHIFT, LEAST_SLOPE, MOST_SLOPE = 0.03, 0.25, 0.75, 1.5
# Without a figure from training, only a ranking that is clearly below this fails.
BARELY_USEFUL = 0.6


class Finding(NamedTuple):
    """A problem that monitoring found.

    `kind` is "ranking", "goal", "prevalence", "calibration" or "drift". Only drift has a `column`.
    """

    kind: str
    message: str
    column: str | None = None


class TrainingPrevalence(NamedTuple):
    """The proportion of positives in training, and the effective sample size in `rows`."""

    prevalence: float
    rows: float

    @classmethod
    def of(cls, saved: SavedModel, reference: Reference | None) -> "TrainingPrevalence | None":
        """Read it from the reference, or else the model's provenance; None if unknown."""
        if reference and reference.prevalence and reference.rows:
            return cls(reference.prevalence, reference.rows)
        provenance, calibration = saved.provenance, saved.final.calibration
        if "rows" not in provenance:
            return None
        prevalence = (
            calibration.prevalence if calibration else provenance["positives"] / provenance["rows"]
        )
        return cls(prevalence, provenance["rows"])


def _expected_roc_auc(saved: SavedModel, reference: Reference | None) -> float | None:
    """Return training's ROC AUC: from cross-validation, or else from any inner folds."""
    if reference and reference.ignores_weights:
        return reference.roc_auc
    tested = (saved.metrics or {}).get("roc_auc", {}).get("value")
    return tested or (reference.roc_auc if reference else None)


def _ranking(
    expected: float | None, training: TrainingPrevalence | None, rows: Sample, log_odds: np.ndarray
) -> Iterator[Finding]:
    """Yield a finding if ROC AUC is significantly below `expected`, or else `BARELY_USEFUL`."""
    observed = float(roc_auc(Ranked.of(log_odds[None], rows.label, rows.weight))[0])
    # The effective numbers of positives and negatives, in that order.
    class_sizes = np.bincount(rows.label, rows.weight)[::-1] / typical_weights(
        rows.label, rows.weight
    )
    baseline = np.array(expected or BARELY_USEFUL)
    variance = hanley_mcneil(baseline, *class_sizes)
    if expected and training:
        positives = training.prevalence * training.rows
        variance += hanley_mcneil(
            baseline, np.array(positives), np.array(training.rows - positives)
        )
    if baseline - observed > max(CLEARLY * np.sqrt(variance), LEAST_DROP):
        comparison = f"against {expected:.2f} in training" if expected else "and chance is 0.50"
        yield Finding(
            "ranking", f"It ranks the rows badly: ROC AUC is {observed:.2f}, {comparison}."
        )


def _prevalence(training: TrainingPrevalence, rows: Sample) -> Iterator[Finding]:
    """Yield a finding if the prevalence differs significantly and materially from training."""
    effective_size = rows.weight.sum() / row_weight(rows.weight)
    before, now = training.prevalence, rows.prevalence
    pooled = (before * training.rows + now * effective_size) / (training.rows + effective_size)
    standard_error = np.sqrt(pooled * (1 - pooled) * (1 / effective_size + 1 / training.rows))
    shift = logit(np.clip(now, 1e-9, 1 - 1e-9)) - logit(before)
    # Half a row is a continuity correction, since a small count is far from normally distributed.
    if (
        abs(now - before) - 0.5 / effective_size > CLEARLY * standard_error
        and abs(shift) > LEAST_SHIFT
    ):
        yield Finding(
            "prevalence", f"{percent(now)}% are positive, against {percent(before)}% in training."
        )


def _calibration(
    risk: np.ndarray, training: TrainingPrevalence | None, rows: Sample, are_seen: bool
) -> Iterator[Finding]:
    """Yield findings if the calibration intercept is far from 0 or the slope is far from 1.

    `are_seen` says that the model was trained on some of these rows.
    """
    risks = recalibration.PartitionedRisks(
        risk, rows.label, rows.weight, np.zeros(len(rows), int), 0
    )
    # The calibration was itself learned from a sample.
    variance_inflation = 1 + (
        rows.weight.sum() / row_weight(rows.weight) / training.rows if training else 0
    )
    intercept, slope = recalibration.intercept(risks), recalibration.slope(risks)
    if abs(intercept.whole) > max(
        CLEARLY * np.sqrt(variance_inflation * intercept.noise), LEAST_SHIFT
    ):
        adjective = "low" if intercept.whole > 0 else "high"
        mean = np.average(risk, weights=rows.weight)
        yield Finding(
            "calibration",
            f"Its calibrated risks are too {adjective}: they average {percent(mean)}%, and "
            f"{percent(rows.prevalence)}% are positive.",
        )
    is_significant = abs(slope.whole - 1) > CLEARLY * np.sqrt(variance_inflation * slope.noise)
    # On its training rows, any model's calibrated risks look underconfident (slope above 1).
    if is_significant and (
        slope.whole < LEAST_SLOPE or (slope.whole > MOST_SLOPE and not are_seen)
    ):
        adjective = "timid" if slope.whole > 1 else "extreme"
        yield Finding(
            "calibration",
            f"Its calibrated risks are too {adjective}: their slope is {slope.whole:z.2f}, not 1.",
        )


def outcome_findings(
    saved: SavedModel,
    reference: Reference | None,
    rows: Sample,
    log_odds: np.ndarray,
    are_selected: bool,
    are_seen: bool,
) -> Iterator[Finding]:
    """Yield the findings on ranking, prevalence and calibration for the labelled rows.

    If the rows `are_selected` for labelling by their risk, only calibration can be checked without
    bias. `are_seen` says that the model was trained on some of them.
    """
    training, calibration = TrainingPrevalence.of(saved, reference), saved.final.calibration
    if rows.has_both_classes() and not are_selected:
        yield from _ranking(_expected_roc_auc(saved, reference), training, rows, log_odds)
    if training and len(rows) and not are_selected:
        yield from _prevalence(training, rows)
    if calibration and len(rows) and not (reference and reference.ignores_weights):
        risk = calibration.probability(log_odds)
        if rows.has_both_classes():
            yield from _calibration(risk, training, rows, are_seen)
        elif are_selected and not rows.label.any() and risk.sum() > CLEARLY**2:
            yield Finding("calibration", f"None of the {len(rows):,} labelled rows is positive.")


# A score fails below this proportion of training's, and a cost above its inverse.
LEAST_RATIO = 0.8


@dataclass(frozen=True)
class GoalCheck:
    """The `value` of the goal's `measure` on new data, with its 95% interval `low` to `high`.

    `expected` is the required minimum, or else the value in training. `missed` says that the value
    is significantly worse than that.
    """

    scoring: str
    measure: str
    value: float
    low: float | None
    high: float | None
    expected: float | None
    missed: bool


def _check_minimum(
    goal: Goal, minimum: float, flagged: np.ndarray, rows: Sample
) -> GoalCheck | None:
    """Check a minimum recall or precision. Return None if its denominator has no rows."""
    counted = rows.take(rows.label if goal.kind == "recall" else flagged)
    if not len(counted):
        return None
    hits = flagged[rows.label] if goal.kind == "recall" else counted.label
    case_weight = row_weight(counted.weight) * design_effect(hits, counted.weight, counted.group)
    rate = float(np.average(hits, weights=counted.weight))
    effective_size = counted.weight.sum() / case_weight
    missed = bool(wilson(rate, effective_size, CLEARLY)[2] < minimum)
    _, low, high = map(float, wilson(rate, effective_size))
    return GoalCheck(str(goal), goal.kind, rate, low, high, minimum, missed)


def _in_training(saved: SavedModel, reference: Reference | None, goal: Goal) -> GoalScore | None:
    """Return the goal's score in the inner folds, or in cross-validation if the file lacks it."""
    if reference and reference.ignores_weights:
        return None
    if reference and reference.goal_score:
        return GoalScore(*reference.goal_score)
    if not saved.metrics or goal.column or not saved.metrics["precision"]["value"]:
        return None
    rows, positives = saved.provenance["rows"], saved.provenance["positives"]
    tp = positives * saved.metrics["recall"]["value"]
    fp = tp / saved.metrics["precision"]["value"] - tp
    cells = np.array([tp, fp, positives - tp, rows - positives - fp])
    return GoalScore.of_counts(goal, Confusion(*cells))


def check_goal(
    goal: Goal,
    saved: SavedModel,
    reference: Reference | None,
    rows: Sample,
    risk: np.ndarray,
    flagged: np.ndarray,
) -> GoalCheck | None:
    """Check the goal on the labelled rows. Return None if they cannot measure it."""
    if goal.is_constraint:
        return _check_minimum(goal, saved.final.rule.promised or goal.value, flagged, rows)
    if not rows.has_both_classes() or (goal.column and rows.amount is None):
        return None
    if goal.is_threshold_free:
        # The findings on ranking and calibration judge these.
        value = float(goal.score_probabilities(risk[None], rows.label, rows.weight)[0])
        in_training = (saved.metrics or {}).get(str(goal.metric), {}).get("value")
        return GoalCheck(str(goal), goal.title, value, None, None, in_training, False)
    if goal.kind == "top":
        flagged = riskiest(risk, rows.weight, goal.value)[1]
    now = GoalScore.of_flags(goal, flagged, rows)
    before = _in_training(saved, reference, goal)
    missed = False
    if before:
        # A score has deteriorated if it fell, and a cost if it rose.
        if goal.direction > 0:
            lower, higher = now.value, before.value
        else:
            lower, higher = before.value, now.value
        is_significant = higher - lower > CLEARLY * sqrt(now.variance + before.variance)
        missed = is_significant and lower < LEAST_RATIO * higher
    margin = 1.96 * sqrt(now.variance)
    low, high = max(now.value - margin, 0), now.value + margin
    high = high if goal.kind == "cost" else min(high, 1)
    expected = before.value if before else None
    return GoalCheck(str(goal), goal.title, now.value, low, high, expected, missed)
