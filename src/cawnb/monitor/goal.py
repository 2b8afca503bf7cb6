"""Check whether a model still meets the goal that it was trained for."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from cawnb.evaluate.confidence import design_effect
from cawnb.evaluate.confusion import Confusion
from cawnb.evaluate.goal_score import GoalScore
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import wilson
from cawnb.evaluate.ranking import riskiest
from cawnb.model.final import SavedModel
from cawnb.model.profile import Reference, row_weight
from cawnb.monitor.outcomes import CLEARLY
from cawnb.table.sample import Sample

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
