"""Fit a decision rule to out-of-fold risks, for every method and for the incumbent."""

from dataclasses import replace

import numpy as np

from cawnb.evaluate.confidence import case_weight_of, lower_bound
from cawnb.evaluate.confusion import Confusion, confusion
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.inner import InnerPredictions
from cawnb.evaluate.ranking import riskiest
from cawnb.model.decision import DecisionRule
from cawnb.solvers.losses import logit, sigmoid
from cawnb.table.formats.table import position_of
from cawnb.table.sample import Sample

# A difference must be this many standard errors to justify leaving the simpler choice.
CLEAR_ERRORS = 2.0


def amount_attribute(goal: Goal, sample: Sample) -> int | None:
    """Return the index of the goal's cost column, if it is known at prediction time.

    It must be a numeric attribute. If few negatives have an amount, it is taken to have been
    recorded after the outcome.
    """
    names = [column.name for column in sample.columns]
    index = position_of(goal.column, names) if goal.column else None
    if index is None or sample.columns[index].categories is not None:
        return None
    has_amount = sample.columns[index].values > 0
    is_known = has_amount[~sample.label].mean() > has_amount[sample.label].mean() / 2
    return index if is_known else None


def fit_rule(goal: Goal, risk: np.ndarray, rows: Sample, amount: int | None = None) -> DecisionRule:
    """Return the decision rule that best serves the goal.

    `risk` is calibrated, and comes from models that were not fitted to `rows`. `amount` is the
    result of `amount_attribute`. A goal that needs no threshold gets the one for F1.
    """
    if goal.is_constraint:
        thresholds, counts = _sweep_positives(risk, rows)
        best, promised = best_within_constraint(goal, counts, case_weight_of(goal, risk, rows))
        without_margin = float(thresholds[goal.merit(counts).argmax()])
        return DecisionRule(float(thresholds[best]), None, promised, without_margin)
    deciding_goal = Goal() if goal.is_threshold_free else goal
    return DecisionRule(_best_threshold(deciding_goal, risk, rows), amount)


def fit_model_rule(goal: Goal, inner: InnerPredictions, amount: int | None = None) -> DecisionRule:
    """Return a model's decision rule. For an F-score, it is shrunk towards the model's own.

    That is the threshold on its raw probability that would be best for a perfect model. It counts
    for as much as one positive, and so matters only where there are few.
    """
    rule = fit_rule(goal, inner.risk, inner.rows, amount)
    if goal.kind not in ("f1", "f") and not goal.is_threshold_free:
        return rule
    ideal = 1 / (1 + goal.value**2)
    # The best threshold lies between those of a useless and of a perfect model.
    own = np.clip(inner.calibration.probability(logit(ideal)), ideal * inner.rows.prevalence, ideal)
    positives = inner.rows.weight @ inner.rows.label
    threshold = sigmoid((positives * logit(rule.threshold) + logit(own)) / (positives + 1))
    return replace(rule, threshold=float(threshold))


def best_within_constraint(goal: Goal, counts: Confusion, case_weight: float) -> tuple[int, float]:
    """Return the index of the best operating point within the constraint, and the minimum it meets.

    If no point meets the goal's minimum with enough confidence, the minimum is lowered to the
    highest that some point does meet.
    """
    bounds = lower_bound(goal, counts, case_weight)
    promised = min(goal.value, float(bounds.max()))
    benefit = -counts.fp if goal.kind == "recall" else counts.tp
    return int(np.where(bounds >= promised, benefit, -np.inf).argmax()), promised


def merit_of(goal: Goal, rule: DecisionRule, risk: np.ndarray, rows: Sample) -> float:
    """Return how well these risks serve the goal under the rule. Larger is better."""
    if goal.is_threshold_free:
        score = goal.score_probabilities(risk[None], rows.label, rows.weight)[0]
        return round(goal.direction * float(score), 10)
    if rule.promised is not None and rule.promised < goal.value:
        return rule.promised - goal.value
    if goal.kind == "top":
        flagged = riskiest(risk, rows.weight, goal.value)[1]
    else:
        flagged = rule.flags(risk, rows.amount)
    goal, weight = goal.priced(rows)
    return float(goal.merit(confusion(flagged, rows.label, weight)))


def _best_threshold(goal: Goal, risk: np.ndarray, rows: Sample) -> float:
    """Return the threshold that is best if the risks are right, unless the outcomes disagree.

    The threshold that is best for the outcomes is noisier. It is used only if it is clearly better:
    the proportion of positives between the two thresholds is far from the break-even risk.
    """
    goal, weight = goal.priced(rows)
    thresholds, counts = _sweep(risk, weight * rows.label, weight * ~rows.label)
    by_outcomes = float(thresholds[goal.merit(counts).argmax()])
    # Risks cannot tell which misses are the costly ones, and a capacity needs only their order.
    if goal.kind == "top" or not np.allclose(weight, rows.weight):
        return by_outcomes
    by_risks = _break_even_risk(goal, risk, weight)
    between = (risk >= by_risks) != (risk >= by_outcomes)
    surplus = (weight * (rows.label - by_risks))[between]
    return by_outcomes if abs(surplus.sum()) > CLEAR_ERRORS * np.linalg.norm(surplus) else by_risks


def _break_even_risk(goal: Goal, risk: np.ndarray, weight: np.ndarray) -> float:
    """Return the risk at which one more alarm neither helps nor harms the goal's expected score."""
    if goal.kind == "cost":
        return 1 / (1 + goal.value)
    _, counts = _sweep(risk, weight * risk, weight * (1 - risk))
    best_index = goal.merit(counts).argmax()
    best = Confusion(*(cell[best_index] for cell in counts))
    step = 1e-6 * min(best.tp, best.fp)
    with_fewer_tp = best._replace(tp=best.tp - step, fn=best.fn + step)
    with_fewer_fp = best._replace(fp=best.fp - step, tn=best.tn + step)
    tp_gain = goal.merit(best) - goal.merit(with_fewer_tp)
    fp_cost = goal.merit(with_fewer_fp) - goal.merit(best)
    return float(fp_cost / (fp_cost + tp_gain)) if fp_cost > 0 else 0.5


def _sweep(
    risk: np.ndarray, positive: np.ndarray, negative: np.ndarray
) -> tuple[np.ndarray, Confusion]:
    """Return every threshold that gives different flags, from the highest, with its counts.

    `positive` and `negative` are each row's weight in the two classes.
    """
    negated_levels, level = np.unique(-risk, return_inverse=True)
    levels = -negated_levels
    tp, fp = (np.bincount(level, weight).cumsum() for weight in (positive, negative))
    thresholds = (levels + np.append(levels[1:], 0)) / 2
    # Halfway between neighbouring floats could round to the lower one, and flag its rows.
    thresholds[:-1] = np.maximum(thresholds[:-1], np.nextafter(levels[1:], 1))
    return thresholds, Confusion(tp, fp, tp[-1] - tp, fp[-1] - fp)


def _sweep_positives(risk: np.ndarray, rows: Sample) -> tuple[np.ndarray, Confusion]:
    """Return the thresholds that lie just below a positive. The others only add false alarms."""
    thresholds, counts = _sweep(risk, rows.weight * rows.label, rows.weight * ~rows.label)
    adds_positive = np.diff(counts.tp, prepend=0) > 0
    return thresholds[adds_positive], Confusion(*(cell[adds_positive] for cell in counts))
