"""What the user wants of an operating point: the meaning of `scoring`."""

import re
from dataclasses import dataclass

import numpy as np

from cawnb.errors import InputError, quoted
from cawnb.models.decision.confusion import (
    Confusion,
    f1,
    g_mean,
    g_measure,
    precision,
    ratio,
    recall,
)
from cawnb.models.decision.ranking import Ranked, average_precision, log_loss, roc_auc

_PLAIN = {"f1": "F1", "g_measure": "G-measure", "g_mean": "G-mean"}
# These judge the probabilities, whatever the threshold.
_THRESHOLD_FREE = {
    "average_precision": "average precision",
    "roc_auc": "ROC AUC",
    "log_loss": "calibrated log loss",
}
_PLAIN |= _THRESHOLD_FREE
_OTHER = {"recall": "precision", "precision": "recall"}
_SCORES = {score.__name__: score for score in (f1, g_measure, g_mean, precision, recall)}
_FORM = re.compile(r"(f|cost=|recall>=|precision>=)([0-9]*\.?[0-9]+(?:e[-+]?[0-9]{1,2})?)(%?)")
# The rule under which the threshold stays at 0.5 unless λ alone cannot go far enough.
IF_NEEDED = "if needed"


@dataclass(frozen=True)
class Goal:
    """`value` is β for "f", a miss's cost in false alarms, or the floor on recall or precision."""

    kind: str = "f1"
    value: float = 1.0

    @classmethod
    def parse(cls, scoring: object) -> "Goal":
        text = "".join(str(scoring).lower().split()).replace("≥", ">=")
        if text.replace("-", "_") in _PLAIN:
            return cls(text.replace("-", "_"))
        found = _FORM.fullmatch(text)
        if found:
            goal = cls(found[1].rstrip(">="), float(found[2] + ("e-2" if found[3] else "")))
            if 0 < goal.value <= (1 if goal.is_floor else 1e9):
                return goal
        raise InputError(
            f"{quoted(scoring)} is no scoring. Use f1, g_measure, g_mean, an F-beta such as f2, "
            "average_precision, roc_auc, log_loss, cost=20 (a miss costs 20 false alarms), or a "
            "floor such as recall>=0.9 or precision>=80%. In a shell, put a floor in quotes."
        )

    def __str__(self) -> str:
        if self.kind in _PLAIN:
            return self.kind
        sign = ">=" if self.is_floor else "=" if self.kind == "cost" else ""
        return f"{self.kind}{sign}{self.value:.12g}"

    @property
    def is_floor(self) -> bool:
        return self.kind in _OTHER

    @property
    def title(self) -> str:
        """The name of what `score` measures."""
        if self.kind == "cost":
            return "cost for each row"
        return _OTHER.get(self.kind) or _PLAIN.get(self.kind) or f"F{self.value:g}"

    @property
    def floor_text(self) -> str:
        return f"{self.kind} of at least {100 * self.value:g}%"

    @property
    def direction(self) -> int:
        return -1 if self.kind in ("cost", "log_loss") else 1

    @property
    def is_threshold_free(self) -> bool:
        return self.kind in _THRESHOLD_FREE

    @property
    def metric(self) -> str | None:
        """The result tables' name for what it measures, if they have one."""
        if self.kind == "log_loss":
            return "calibrated_log_loss"
        return self.kind if self.kind in _PLAIN else _OTHER.get(self.kind)

    def score_probabilities(
        self, probability: np.ndarray, label: np.ndarray, weight: np.ndarray
    ) -> np.ndarray:
        """For a goal that is free of the threshold. `probability` has axes (model, row)."""
        if self.kind == "log_loss":
            return log_loss(np.where(label, probability, 1 - probability)) @ weight / weight.sum()
        area = roc_auc if self.kind == "roc_auc" else average_precision
        return area(Ranked.of(probability, label, weight))

    def score(self, c: Confusion) -> np.ndarray:
        """Under a floor, this is the other metric. A cost is in false alarms."""
        if self.kind == "cost":
            return ratio(c.fp + self.value * c.fn, c.tp + c.fp + c.fn + c.tn)
        if self.kind == "f":
            found = (1 + self.value**2) * c.tp
            return ratio(found, found + self.value**2 * c.fn + c.fp)
        return _SCORES[_OTHER.get(self.kind, self.kind)](c)

    @property
    def has_closed_form(self) -> bool:
        return self.kind in ("f1", "f", "g_mean")

    def best_balance(self, chance: np.ndarray, weight: np.ndarray, factor: float = 1.0) -> float:
        """The best λ if `chance` is right, for the G-mean or, times `factor`, for an F-score."""
        threshold = chance @ weight / weight.sum()
        if self.kind == "g_mean":
            factor = 1.0
        else:
            order = np.argsort(-chance)
            found, called = (chance * weight)[order].cumsum(), weight[order].cumsum()
            threshold = (found / (self.value**2 * found[-1] + called)).max()
        balance = factor * threshold / max(1 - threshold, 1e-9)
        return float(f"{min(max(balance, 1e-9), 1):.2g}")

    def shortfall(self, c: Confusion) -> np.ndarray:
        """How far below its floor the metric lies; 0 where the floor holds, or there is none."""
        if not self.is_floor:
            return np.zeros(np.shape(c.tp))
        return np.maximum(self.value - 1e-12 - np.nan_to_num(_SCORES[self.kind](c)), 0)

    def merit(self, c: Confusion) -> np.ndarray:
        """Larger is better. Of the points that miss a floor, the nearest is best."""
        short = self.shortfall(c)
        return np.where(short > 0, -short, self.direction * np.nan_to_num(self.score(c)))


def threshold_rule(scoring: str | None, chooses_lambda: bool) -> float | str:
    """A goal is pursued by λ where that is free, and otherwise by the threshold."""
    if scoring is None:
        return 0.5
    if not chooses_lambda or Goal.parse(scoring).is_threshold_free:
        return "auto"
    return IF_NEEDED if Goal.parse(scoring).kind in ("cost", *_OTHER) else 0.5
