"""How sure a rule's results are: bounds on its recall or precision, and its score's variance."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from cawnb.evaluate.confusion import Confusion, confusion, typical_weights, variance_of_counts
from cawnb.evaluate.goals import Goal
from cawnb.table.sample import Sample


def lower_bound(goal: Goal, counts: Confusion, case_weight: float) -> np.ndarray:
    """Return the one-sided Clopper–Pearson bound on the goal's constrained metric.

    `case_weight` is the total row weight that is as informative as one independent case.
    """
    errors = counts.fn if goal.kind == "recall" else counts.fp
    errors = np.maximum(errors, 0) / case_weight
    hits = counts.tp / case_weight
    return np.where(hits > 0, betaincinv(hits, errors + 1, 1 - goal.confidence), 0)


def case_weight_of(goal: Goal, risk: np.ndarray, rows: Sample) -> float:
    """Return the total row weight that is as informative as one independent case.

    This is Kish's effective weight, times the design effect of the groups. Both are measured on
    the rows that the constrained metric counts.
    """
    if goal.kind == "recall":
        counted = np.flatnonzero(rows.label)
        # With its margin, the threshold misses about half of the positives that the goal allows.
        values = risk[counted] <= np.quantile(risk[counted], (1 - goal.value) / 2)
    else:
        # The riskiest rows, as many as there are positives, stand in for the alarms.
        counted = np.flatnonzero(risk >= np.sort(risk)[-rows.label.sum()])
        values = rows.label[counted]
    weight = rows.weight[counted]
    effective_weight = float(weight @ weight / weight.sum())
    group = None if rows.group is None else rows.group[counted]
    return effective_weight * design_effect(values, weight, group)


def design_effect(values: np.ndarray, weight: np.ndarray, group: np.ndarray | None) -> float:
    """Return the factor by which grouping inflates the variance of the values' weighted mean."""
    if group is None:
        return 1.0
    group = np.unique(group, return_inverse=True)[1]
    group_weight = np.bincount(group, weight)
    group_count = int(group.max()) + 1
    # The effect is largest when all the rows of a group have the same value.
    largest_effect = float(group_weight @ group_weight / (weight @ weight))
    if group_count == 1 or values.min() == values.max():
        return largest_effect
    residuals = weight * (values - np.average(values, weights=weight))
    group_residuals = np.bincount(group, residuals)
    grouped_variance = group_residuals @ group_residuals * group_count / (group_count - 1)
    independent_variance = residuals @ residuals * len(values) / (len(values) - 1)
    return float(np.clip(grouped_variance / independent_variance, 1, largest_effect))


class GoalScore(NamedTuple):
    value: float
    variance: float

    @classmethod
    def of_counts(
        cls, goal: Goal, counts: Confusion, row_weights: tuple[float, float] = (1, 1)
    ) -> "GoalScore":
        """Score a confusion matrix. `row_weights` is the result of `typical_weights`."""
        variance = variance_of_counts(goal.score, counts, row_weights)
        return cls(float(goal.score(counts)), float(variance))

    @classmethod
    def of_flags(cls, goal: Goal, flagged: np.ndarray, rows: Sample) -> "GoalScore":
        """Score the flags, allowing for the rows' weights, amounts and groups."""
        goal, weight = goal.priced(rows)
        counts = confusion(flagged, rows.label, weight)
        value, variance = cls.of_counts(goal, counts, typical_weights(rows.label, weight))
        errors = np.abs(1.0 * flagged - rows.label)
        return cls(value, variance * design_effect(errors, weight, rows.group))
