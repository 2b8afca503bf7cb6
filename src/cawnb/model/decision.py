"""The rule that turns a risk into a flag."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from cawnb.errors import InputError
from cawnb.table.sample import Columns


@dataclass(frozen=True)
class DecisionRule:
    """A rule that flags a case whose risk is at least `threshold`, or decides by expected loss.

    `amount_attribute` is the index of the attribute that holds the cost of missing each case. A
    case with an amount is flagged if risk × amount exceeds 1 − risk, the expected cost of a false
    alarm. `promised` is the minimum recall or precision that the threshold was set to keep, and
    `threshold_without_margin` is the threshold that only just met that goal on the training rows.
    """

    threshold: float
    amount_attribute: int | None = None
    promised: float | None = None
    threshold_without_margin: float | None = None

    @classmethod
    def plain(cls, threshold: float) -> "DecisionRule":
        """Return the rule for a threshold that a user has given."""
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise InputError(f"A threshold must be from 0 to 1, such as 0.3, not {threshold!r}.")
        return cls(float(threshold))

    @property
    def uses_amounts(self) -> bool:
        return self.amount_attribute is not None

    def amounts(self, columns: Columns) -> np.ndarray:
        """Return each row's amount, with NaN where it is missing or the rule uses none."""
        if self.amount_attribute is None:
            return np.full(len(columns[0].values), np.nan)
        return columns[self.amount_attribute].values

    def flags(self, risk: np.ndarray, amount: np.ndarray | None = None) -> np.ndarray:
        """Return whether each case is flagged. A case without an amount gets the threshold."""
        by_threshold = risk >= self.threshold
        if amount is None or not self.uses_amounts:
            return by_threshold
        return np.where(np.isnan(amount), by_threshold, risk * amount > 1 - risk)

    def thresholds(self, amount: np.ndarray | None) -> np.ndarray:
        """Return the risk at which each case's flag changes, or one risk for all cases."""
        if amount is None or not self.uses_amounts:
            return np.array(self.threshold)
        return np.where(np.isnan(amount), self.threshold, 1 / (1 + np.maximum(amount, 0)))

    def expected_losses(self, risk: np.ndarray, amount: np.ndarray) -> np.ndarray:
        """Return risk × amount. A missing amount counts as the one that the threshold implies."""
        implied_amount = (1 - self.threshold) / max(self.threshold, 1e-12)
        return risk * np.where(np.isnan(amount), implied_amount, amount)


def equivalent_threshold(balance: float, threshold: float = 0.5) -> float:
    """Return the risk that corresponds to a threshold on a model that weights negatives by λ.

    That weighting divides the odds by λ, so the usual threshold of 0.5 becomes λ / (1 + λ).
    """
    if threshold == 1:
        return 1.0
    return balance * threshold / (balance * threshold + (1 - threshold))
