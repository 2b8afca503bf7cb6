"""The points card as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import estimator_html_repr

from cawnb.estimators.base import BinaryEstimator
from cawnb.estimators.docstrings import with_shared_docs
from cawnb.evaluate.goals import CONFIDENCE
from cawnb.learners.scorecard.learner import ScorecardLearner
from cawnb.model.card import Card, CardLine
from cawnb.model.final import FinalModel
from cawnb.report.text.card import card_text


@with_shared_docs
class ScorecardClassifier(BinaryEstimator):
    """A scorecard: a few conditions worth whole points, distilled from the boosted model.

    Print the fitted estimator to see the card.

    Parameters
    ----------
    size : int, default=10
        The maximum number of conditions. Several on one numeric column become its bands.
    {balance_as_threshold}
    {increasing_and_decreasing}
    {nominal}
    text : list of str or int, default=None
        Columns of free text. They get no line on the card, since nobody could score a text by hand.
    {calendar}
    {pos_label}
    {scoring_and_confidence}
    {threshold_and_calibrate_as_threshold}
    random_state : int, RandomState or None, default=0
        Seeds the inner folds and the boosted model that the card learns from.

    Attributes
    ----------
    {common_attributes}
    {fitted_balance_as_threshold}
    card_ : DataFrame
        A row for each line: its "attribute", "condition" and "points", and its "share", the
        proportion of training rows that meet it. Whatever is not listed scores 0.
    threshold_points_ : int or None
        The total from which `predict` gives the positive label. None if no total reaches it.

    References
    ----------
    docs/models.md describes how the card is built, and docs/benchmarks.md how well it scores.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from cawnb import ScorecardClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = ScorecardClassifier(size=5).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.85
    True
    >>> len(model.card_) <= 5
    True
    """

    _learner_class = ScorecardLearner
    _lambda_is_threshold = True

    def __init__(
        self,
        size: int = 10,
        *,
        balance: float | str = "auto",
        increasing: Sequence[str | int] | None = None,
        decreasing: Sequence[str | int] | None = None,
        nominal: str | Sequence[str | int] | None = None,
        text: Sequence[str | int] | None = None,
        calendar: Sequence[str | int] | None = None,
        pos_label: Any = None,
        scoring: str | None = None,
        confidence: float = CONFIDENCE,
        threshold: float | str | None = None,
        calibrate: bool = True,
        random_state: Any = 0,
    ):
        self.size = size
        self.balance = balance
        self.increasing = increasing
        self.decreasing = decreasing
        self.nominal = nominal
        self.text = text
        self.calendar = calendar
        self.pos_label = pos_label
        self.scoring = scoring
        self.confidence = confidence
        self.threshold = threshold
        self.calibrate = calibrate
        self.random_state = random_state

    def _set_method_attributes(self, final: FinalModel) -> None:
        card = Card.of(final, self._schema)
        self.card_ = pd.DataFrame(card.lines, columns=CardLine._fields)
        self.threshold_points_ = card.threshold

    def predict_points(self, X: Any) -> np.ndarray:
        """Return each row's total points. More points mean a higher risk of the positive class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Whole numbers.
        """
        log_odds = self._positive_log_odds(X)
        return self._final.points(log_odds)

    def _card_and_outcome(self) -> tuple[Card, str]:
        """Return the card, and the outcome that it predicts in words, such as "y = 1"."""
        outcome = f"{self._schema.target or 'y'} = {self.pos_label_}{self._schema.within}"
        return Card.of(self._final, self._schema), outcome

    def __str__(self) -> str:
        return card_text(*self._card_and_outcome()) if hasattr(self, "card_") else repr(self)

    def _repr_html_(self) -> str:

        from cawnb.report.page.render import render_card

        return (
            render_card(*self._card_and_outcome())
            if hasattr(self, "card_")
            else estimator_html_repr(self)
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": str(self), "text/html": self._repr_html_()}
