"""Fit a direction, a calibration and a threshold to the incumbent, as a method would get.

All three use its ranks among the training rows, so its scale does not matter.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from cawnb.evaluate.calibrating import fit_platt, platt_targets
from cawnb.evaluate.deciding import amount_attribute, fit_rule
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.predictions import Predictions, Setting
from cawnb.evaluate.splits import Narrowed, Splits
from cawnb.learners.methods import INCUMBENT, IncumbentVariant
from cawnb.model.calibration import PlattScaling
from cawnb.model.decision import DecisionRule
from cawnb.solvers.losses import sigmoid
from cawnb.solvers.regression import Regression
from cawnb.study.training.trainer import FoldFit, Trained
from cawnb.table.dataset import Dataset, Incumbent
from cawnb.table.sample import Sample

# This keeps the incumbent's order in its probabilities, and is too small to move them.
TIE_BREAK = 1e-8
# The association, in standard errors, needed to take a decision's commoner value as its alarm.
MIN_Z_TO_REVERSE = 2.0
# These set the number of linear pieces in the calibration spline.
POSITIVES_IN_A_PIECE, MAX_PIECES = 35, 6


@dataclass(frozen=True)
class NormalScores:
    """A map from a value's rank among the training values to a standard normal quantile.

    `levels` holds the distinct training values, sorted. `below` has shape (levels + 1,): the
    proportion of the rows below each level, and last that of all the rows.
    """

    levels: np.ndarray
    below: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weight: np.ndarray) -> Self:
        levels, level = np.unique(values, return_inverse=True)
        rows = np.append(0, np.bincount(level, weight / weight.mean()).cumsum())
        # Half a row at each end keeps a value beyond the range finite.
        return cls(levels, (rows + 0.5) / (len(values) + 1))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        first = np.searchsorted(self.levels, values, "left")
        last = np.searchsorted(self.levels, values, "right")
        return special.ndtri((self.below[first] + self.below[last]) / 2)


@dataclass(frozen=True)
class SplineCalibration:
    """A calibration whose log-odds are linear between `knots`. Both arrays have shape (knots,).

    One straight line would not do: even the true log-odds are not linear in normal scores.
    """

    knots: np.ndarray
    log_odds: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, rows: Sample, linear: PlattScaling) -> Self:
        """Fit the spline, starting from `linear`, with knots at quantiles of the positives."""
        pieces = int(np.clip(rows.label.sum() // POSITIVES_IN_A_PIECE, 1, MAX_PIECES))
        inner_knots = np.quantile(scores[rows.label], np.arange(1, pieces) / pieces, method="lower")
        knots = np.unique([scores.min(), *inner_knots, scores.max()])
        hat_basis = np.array([np.interp(scores, knots, corner) for corner in np.eye(len(knots))])
        target = platt_targets(rows.label, rows.weight)
        regression = Regression(hat_basis, np.zeros(len(rows)), target, rows.weight)
        return cls(knots, regression.fit(linear.slope * knots + linear.intercept)[0])

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(np.interp(scores, self.knots, self.log_odds))


def _association(values: np.ndarray, rows: Sample) -> float:
    """Return a z-statistic for how strongly the risk rises with the values."""
    scores = NormalScores.of(values, rows.weight)(values)
    scores -= np.average(scores, weights=rows.weight)
    terms = rows.weight * scores
    label_sd = np.sqrt(rows.prevalence * (1 - rows.prevalence))
    return float(terms @ rows.label / (label_sd * np.linalg.norm(terms) + 1e-12))


def _direction(kind: str, values: np.ndarray, rows: Sample) -> int:
    """Return 1 if higher values mean more risk, or else -1.

    A yes-or-no decision has a fixed meaning that noise must not reverse, so its rarer value is
    taken as the alarm unless the association is clear.
    """
    association = _association(values, rows)
    if kind == "decision" and abs(association) < MIN_Z_TO_REVERSE:
        return 1 if np.average(values, weights=rows.weight) <= 0.5 else -1
    return 1 if association >= 0 else -1


def _riskiness(incumbent: Incumbent, values: np.ndarray, rows: Sample) -> np.ndarray:
    """Return each category's proportion of positives, shrunk towards the mean by one row."""
    codes = values.astype(int)
    count = len(incumbent.levels)
    one_row = rows.weight.mean()
    positives = np.bincount(codes, rows.weight * rows.label, count)
    totals = np.bincount(codes, rows.weight, count)
    return (positives + one_row * rows.prevalence) / (totals + one_row)


@dataclass(frozen=True)
class Rule:
    """The fitted map from the incumbent's values to probabilities and flags.

    `direction` is 1 if higher values mean more risk. An incumbent whose values are words is ordered
    by `riskiness` instead, which has shape (categories,).

    A threshold applies to the `linear` calibration, which keeps the incumbent's order. Expected
    losses need the most accurate risks, and so use the `spline`.
    """

    direction: int
    riskiness: np.ndarray | None
    scores: NormalScores
    linear: PlattScaling
    spline: SplineCalibration
    decision: DecisionRule

    @classmethod
    def learn(
        cls, incumbent: Incumbent, values: np.ndarray, rows: Sample, goal: Goal, amount: int | None
    ) -> Self:
        """Fit the rule on training rows.

        `amount` is the index of the attribute with each case's cost, if known at prediction time.
        """
        riskiness = _riskiness(incumbent, values, rows) if incumbent.kind == "words" else None
        direction = _direction(incumbent.kind, values, rows) if riskiness is None else 1
        oriented = _oriented(values, direction, riskiness)
        scores = NormalScores.of(oriented, rows.weight)
        linear = fit_platt(scores(oriented), rows.label, rows.weight)
        spline = SplineCalibration.of(scores(oriented), rows, linear)
        if incumbent.kind == "decision":
            both_risks = linear.probability(scores(direction * np.arange(2)))
            decision = DecisionRule(float(both_risks.mean()))
        else:
            # The score was not fitted to these rows, so they need no inner folds.
            decision = fit_rule(goal, linear.probability(scores(oriented)), rows, amount)
        return cls(direction, riskiness, scores, linear, spline, decision)

    def flags(self, values: np.ndarray) -> np.ndarray:
        """Return which values reach the threshold."""
        scores = self.scores(_oriented(values, self.direction, self.riskiness))
        return self.decision.flags(self.linear.probability(scores))

    def applied(
        self, values: np.ndarray, amount: np.ndarray | None, capacity: float | None
    ) -> Predictions:
        """Return the probabilities and flags for new values.

        New values that fall between the same two training values keep their order.
        """
        oriented = _oriented(values, self.direction, self.riskiness)
        scores = self.scores(oriented)
        rank = np.unique(oriented, return_inverse=True)[1]
        log_odds = self.linear.slope * scores + self.linear.intercept
        probability = sigmoid(log_odds + TIE_BREAK * rank / len(rank))
        risk = self.spline.probability(scores)
        deciding = risk if self.decision.uses_amounts else probability
        decided = Predictions.of(self.decision, deciding, amount, capacity)
        return replace(decided, probability=probability, risk=risk)


def _oriented(values: np.ndarray, direction: int, riskiness: np.ndarray | None) -> np.ndarray:
    """Return the values transformed so that higher means more risk."""
    return direction * values if riskiness is None else riskiness[values.astype(int)]


class IncumbentFits:
    """The incumbent, fitted like a method on the rows that have a value for it.

    `splits` and `test` hold only those rows. `rules` has one rule for each fold.
    """

    def __init__(self, data: Dataset, goal: Goal, splits: Splits, test: Dataset | None):
        incumbent, values, outcomes = data.description.incumbent, data.in_use, data.sample.outcomes
        assert incumbent is not None and values is not None
        settings = {"scoring": str(goal), "threshold": "auto", "confidence": goal.confidence}
        self.variant = IncumbentVariant(INCUMBENT, INCUMBENT, settings).on(outcomes)
        self.splits = Narrowed.of(splits, data)

        def learn(rows: np.ndarray) -> Rule:
            amount = amount_attribute(goal, data.sample.take(rows)) if goal.column else None
            return Rule.learn(incumbent, values[rows], outcomes.take(rows), goal, amount)

        def predict(rule: Rule, values: np.ndarray, tested: Sample) -> FoldFit:
            return FoldFit({Setting(): rule.applied(values, tested.amount, self.variant.capacity)})

        self.rules = [learn(train) for train, _ in self.splits]
        self.final_rule = learn(self.splits.kept)
        folds = [
            predict(rule, values[rows], outcomes.take(rows))
            for rule, (_, rows) in zip(self.rules, self.splits, strict=True)
        ]
        self.test, holdout = None, None
        if test and test.in_use is not None:
            self.test_rows = np.flatnonzero(~np.isnan(test.in_use))
            self.test = test.take(self.test_rows)
            holdout = predict(self.final_rule, test.in_use[self.test_rows], self.test.sample)
        self.trained = Trained(folds, None, holdout)
