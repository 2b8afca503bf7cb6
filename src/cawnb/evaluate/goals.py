"""The goal that a decision rule should serve, and what rules that need no model score by it."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cawnb.errors import InputError, quoted
from cawnb.evaluate.confusion import (
    Confusion,
    f1,
    g_mean,
    g_measure,
    precision,
    ratio,
    recall,
)
from cawnb.evaluate.ranking import Ranked, average_precision, log_loss, roc_auc
from cawnb.table.sample import Sample

# The title of each goal that takes no parameter. Its key is also the value of `scoring`.
_TITLES = {"f1": "F1", "g_measure": "G-measure", "g_mean": "G-mean"}
# These judge the probabilities, whatever the threshold.
_THRESHOLD_FREE = {
    "average_precision": "average precision",
    "roc_auc": "ROC AUC",
    "log_loss": "calibrated log loss",
}
_TITLES |= _THRESHOLD_FREE
# The metric to maximise, by the metric that has a minimum.
_MAXIMISED = {"recall": "precision", "precision": "recall"}
_SCORES = {score.__name__: score for score in (f1, g_measure, g_mean, precision, recall)}
_WITH_NUMBER = re.compile(
    r"(f|cost=|top=|recall>=|precision>=)([0-9]*\.?[0-9]+(?:e[-+]?[0-9]{1,2})?)(%?)"
)
_COST_COLUMN = re.compile(r"(?i)cost\s*=\s*(?![-+$\s]*[0-9.,e+-]*%?$|inf$|nan$)(.+)")
CONFIDENCE = 0.9


@dataclass(frozen=True)
class Goal:
    """What to optimise, and under which constraint.

    The meaning of `value` depends on `kind`:

    - "f": β of the F-beta score.
    - "cost": the cost of a miss, in false alarms. It may come from a `column` instead.
    - "recall", "precision": the minimum. It must hold on new cases with this `confidence`.
    - "top": the proportion of rows to flag. It may be a `count` of the dataset's rows instead.
    """

    kind: str = "f1"
    value: float = 1.0
    column: str | None = None
    count: int | None = None
    confidence: float = CONFIDENCE

    @classmethod
    def parse(cls, scoring: object, confidence: float = CONFIDENCE) -> "Goal":
        """Return the goal that `scoring` describes, or raise an InputError."""
        text = "".join(str(scoring).lower().split()).replace("≥", ">=")
        if text.replace("-", "_") in _TITLES:
            return cls(text.replace("-", "_"))
        if column_match := _COST_COLUMN.fullmatch(str(scoring).strip()):
            return cls("cost", column=column_match[1])
        if re.fullmatch(r"top=[1-9][0-9]{0,11}", text):
            return cls("top", count=int(text[4:]))
        match = _WITH_NUMBER.fullmatch(text)
        if match:
            prefix, digits, percent_sign = match.groups()
            goal = cls(prefix.rstrip(">="), float(digits + ("e-2" if percent_sign else "")))
            largest = 1 if goal.is_constraint or goal.kind == "top" else 1e9
            if 0 < goal.value <= largest:
                return replace(goal, confidence=confidence) if goal.is_constraint else goal
        raise InputError(
            f"{quoted(scoring)} is no scoring. Use f1, g_measure, g_mean, an F-beta such as f2, "
            "average_precision, roc_auc, log_loss, cost=20 (a miss costs 20 false alarms), "
            "cost=<column>, a capacity such as top=2% or top=100, or a minimum such as "
            "recall>=0.9 or precision>=80%. In a shell, put a minimum in quotes."
        )

    def __str__(self) -> str:
        if self.kind in _TITLES:
            return self.kind
        if self.kind == "top":
            return f"top={self.count}" if self.count else f"top={100 * self.value:.12g}%"
        if self.column:
            return f"cost={self.column}"
        sign = ">=" if self.is_constraint else "=" if self.kind == "cost" else ""
        return f"{self.kind}{sign}{self.value:.12g}"

    def sized(self, rows: float) -> "Goal":
        """Return the goal with its `count` turned into a proportion of the dataset's `rows`.

        That proportion then applies in every fold.
        """
        return replace(self, value=min(self.count / rows, 1)) if self.count and rows else self

    def priced(self, rows: Any) -> tuple["Goal", np.ndarray]:
        """Return a goal with one fixed cost, and row weights, that together equal the cost column.

        The cost is the positives' mean amount, and each positive is reweighted by its amount.
        Without a cost column, the goal and the weights are returned unchanged.
        """
        if not self.column or rows.amount is None:
            return self, rows.weight
        losses = np.where(rows.label, rows.weight * rows.amount, 0)
        mean_cost = float(losses.sum() / (rows.weight @ rows.label)) if losses.any() else 0.0
        weight = np.where(rows.label, losses / (mean_cost or 1), rows.weight)
        return replace(self, value=mean_cost), weight

    @property
    def is_constraint(self) -> bool:
        return self.kind in _MAXIMISED

    @property
    def title(self) -> str:
        """The name of what `score` measures."""
        if self.kind == "cost":
            return "cost for each row"
        if self.kind == "top":
            return f"precision in the top {str(self)[4:]}"
        return _MAXIMISED.get(self.kind) or _TITLES.get(self.kind) or f"F{self.value:g}"

    @property
    def constraint_text(self) -> str:
        return f"{self.kind} of at least {100 * self.value:g}%"

    @property
    def direction(self) -> int:
        """1 if a higher score is better, and -1 if a lower one is."""
        return -1 if self.kind in ("cost", "log_loss") else 1

    @property
    def is_threshold_free(self) -> bool:
        return self.kind in _THRESHOLD_FREE

    @property
    def metric(self) -> str | None:
        """The key in METRICS of what the goal measures, or None if it has none."""
        if self.kind == "log_loss":
            return "calibrated_log_loss"
        return self.kind if self.kind in _TITLES else _MAXIMISED.get(self.kind)

    def score_probabilities(
        self, probability: np.ndarray, label: np.ndarray, weight: np.ndarray
    ) -> np.ndarray:
        """Return each model's score under a threshold-free goal.

        `probability` has shape (models, rows).
        """
        if self.kind == "log_loss":
            likelihood = np.where(label, probability, 1 - probability)
            return log_loss(likelihood) @ weight / weight.sum()
        area = roc_auc if self.kind == "roc_auc" else average_precision
        return area(Ranked.of(probability, label, weight))

    def score(self, c: Confusion, missed: np.ndarray | None = None) -> np.ndarray:
        """Return the goal's score for a confusion matrix.

        Under a minimum recall this is precision, and the reverse. A cost is per row, in false
        alarms, and `missed` is the sum of the misses' amounts. Unused capacity counts as wasted.
        """
        if self.kind == "cost":
            misses = missed if self.column and missed is not None else self.value * c.fn
            return ratio(c.fp + misses, c.rows)
        if self.kind == "top":
            return ratio(c.tp, np.maximum(c.tp + c.fp, self.value * c.rows))
        if self.kind == "f":
            weighted_tp = (1 + self.value**2) * c.tp
            return ratio(weighted_tp, weighted_tp + self.value**2 * c.fn + c.fp)
        return _SCORES[_MAXIMISED.get(self.kind, self.kind)](c)

    def shortfall(self, c: Confusion) -> np.ndarray:
        """Return how far the constrained metric is below its minimum, or 0 if it is not.

        A goal without a constraint gives 0.
        """
        if not self.is_constraint:
            return np.zeros(np.shape(c.tp))
        achieved = np.nan_to_num(_SCORES[self.kind](c))
        return np.maximum(self.value - 1e-12 - achieved, 0)

    def merit(self, c: Confusion) -> np.ndarray:
        """Return a value by which to rank operating points. Larger is better.

        Of the points that break a constraint, the nearest to meeting it is best.
        """
        if self.kind == "top":
            spare_capacity = self.value - ratio(c.tp + c.fp, c.rows)
            return np.where(
                spare_capacity < -1e-12, spare_capacity, self.score(c) + 1e-9 * (1 - spare_capacity)
            )
        shortfall = self.shortfall(c)
        return np.where(shortfall > 0, -shortfall, self.direction * np.nan_to_num(self.score(c)))


class Baseline(NamedTuple):
    name: str
    score: float


def baselines(goal: Goal, tested: Sample, prevalence: float | np.ndarray) -> list[Baseline]:
    """Return the trivial rules' scores on the tested rows, the best first.

    `prevalence` is that of the training rows: one value for all the tested rows, or one for each.
    """
    goal, _ = goal.priced(tested)
    negatives, positives = np.bincount(tested.label, tested.weight, 2)
    class_weight = np.array([positives, negatives])
    if goal.kind == "top":
        return [Baseline("random", float(class_weight[0] / class_weight.sum()))]
    if goal.is_threshold_free:
        # Rows are ranked only within a fold, where a constant prediction ties them all.
        constant = np.full((1, len(tested)), prevalence if goal.kind == "log_loss" else 0.5)
        score = goal.score_probabilities(constant, tested.label, tested.weight)
        return [Baseline("constant", float(score[0]))]
    flagged = np.array([0, 1])
    counts = Confusion(*np.outer(class_weight, flagged), *np.outer(class_weight, 1 - flagged))
    names = ("nobody", "everybody")
    scores = np.nan_to_num(goal.score(counts))
    # A baseline that breaks the constraint is left out. Flagging nobody raises no false alarm, so
    # it counts as meeting a minimum precision.
    is_eligible = goal.shortfall(counts) == 0
    is_eligible[0 if goal.kind == "precision" else 1] = True
    order = np.argsort(-goal.merit(counts), stable=True)
    return [Baseline(names[i], float(scores[i])) for i in order if is_eligible[i]]
