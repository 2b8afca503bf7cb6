"""Predictions at one operating point: each test row's probability, risk and flag."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from cawnb.evaluate.ranking import riskiest
from cawnb.model.decision import DecisionRule

# A λ, "auto" for the one that each fold chooses, or None for a method without one.
Balance = float | str | None


class Setting(NamedTuple):
    """The name of an operating point: a λ and a threshold. Either is "auto" if it is fitted.

    `headline` marks the one that represents its method.
    """

    balance: Balance = None
    threshold: float | str = "auto"
    headline: bool = True


@dataclass(frozen=True)
class Predictions:
    """A model's predictions for some test rows, under one decision rule.

    - `probability` ranks the rows, and `risk` is calibrated, or None if this model was not.
    - `flagged` holds the decisions. `threshold` is one value, or one for each row.
    - `capacity`, if set, is the proportion of the rows that `decided` flags by rank instead.
    - `promised` is the minimum recall or precision that the threshold was set to meet, and
      `without_margin` holds the flags of a rule that aims at it without a safety margin.
    """

    probability: np.ndarray
    risk: np.ndarray | None
    flagged: np.ndarray
    threshold: np.ndarray
    capacity: float | None = None
    promised: float | None = None
    without_margin: np.ndarray | None = None
    setting: Setting = Setting()  # noqa: RUF009

    @classmethod
    def of(
        cls,
        rule: DecisionRule,
        risk: np.ndarray,
        amount: np.ndarray | None = None,
        capacity: float | None = None,
    ) -> Self:
        """Apply a decision rule to risks, which serve as the probabilities too."""
        without_margin = None
        if rule.threshold_without_margin is not None:
            without_margin = risk >= rule.threshold_without_margin
        flagged, threshold = rule.flags(risk, amount), rule.thresholds(amount)
        return cls(risk, risk, flagged, threshold, capacity, rule.promised, without_margin)

    def decided(self, weight: np.ndarray) -> Self:
        """Return the predictions with any capacity filled. Tied rows get fractional flags."""
        if not self.capacity:
            return self
        threshold, flagged = riskiest(self.probability, weight, self.capacity)
        return replace(self, flagged=flagged, threshold=np.array(threshold))

    def take(self, rows: np.ndarray) -> Self:
        arrays = {name: value for name, value in vars(self).items() if type(value) is np.ndarray}
        taken: dict[str, Any] = {name: each[rows] for name, each in arrays.items() if each.ndim}
        return replace(self, **taken)
