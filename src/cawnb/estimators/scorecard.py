"""The points card as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cawnb.estimators.base import BinaryEstimator
from cawnb.learners.scorecard.learner import MOST_CONDITIONS, ScorecardLearner
from cawnb.model.card import Card, Line, totals_of
from cawnb.model.final import FinalModel
from cawnb.report.card import card_text


class ScorecardClassifier(BinaryEstimator):
    """A card of a few conditions with whole points, learned from the boosted model. Print it.

    Parameters
    ----------
    size : int, default=10
        The most conditions. Several on one number become its bands.
    balance : float or "auto", default="auto"
        λ, from 0 to 1. It leaves the points as they are, and moves the total that is flagged.
    increasing : list of str or int, default=None
        Numeric columns in which the positive class's probability may only rise, in every row.
    decreasing : list of str or int, default=None
        Likewise, in which it may only fall.
    nominal : "all" or list of str or int, default=None
        Columns to treat as categories. Words, category and boolean columns always are.
    text : list of str or int, default=None
        Columns of free text, whose words are weighed. The model keeps those that 3 rows have.
    calendar : list of str or int, default=None
        Dates or timestamps, to be used by their hour, weekday and month in place of their days.
    pos_label : int, str or bool, default=None
        The class that λ favours. None is the rarer one.
    scoring : str, default=None
        The goal: "f1", "g_measure", "g_mean", an F-beta such as "f2", "cost=20" (a miss costs 20
        false alarms), or a floor such as "recall>=0.9" or "precision>=0.8". `balance="auto"`
        pursues it by λ, and for a cost or a floor by the threshold too if it must, with a warning.
        With a fixed λ the threshold moves. None chooses λ by F1, and keeps the threshold at 0.5.
        "average_precision", "roc_auc" and "log_loss" choose λ, and move the threshold for F1.
        "cost=amount" takes each miss's cost from that column. "top=2%" or "top=100" moves the
        threshold so as to flag that part of as many rows as `fit` had.
    calibrate : bool, default=True
        Prepare `predict_calibrated_proba`, from the inner folds that it has anyway.
    random_state : int, RandomState or None, default=0
        Seeds the inner folds and the teacher.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    pos_label_ : int, str or bool
        The positive label.
    balance_ : float
        The λ that was used.
    threshold_ : float
        The probability from which `predict` gives the positive label.
    converged_ : bool
        Whether the solver converged. If not, `fit` also warns.
    feature_importances_ : ndarray of shape (n_features_in_,)
        The mean size of each attribute's share in training, scaled to sum to 1.
    n_features_in_ : int
        The number of columns that `fit` had.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they were all text.
    card_ : DataFrame
        A row for each line: its "attribute", "condition" and "points", and the "share" of the
        training rows that it holds for. Whatever is not listed scores 0.
    threshold_points_ : int or None
        The total from which `predict` gives the positive label. None if no total reaches it.

    References
    ----------
    docs/models.md gives the recipe, and docs/benchmarks.md the evidence.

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

    _family = ScorecardLearner.family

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
        self.calibrate = calibrate
        self.random_state = random_state

    def _learner(self) -> ScorecardLearner:
        self._require_number("size", 1, MOST_CONDITIONS, whole=True)
        return ScorecardLearner(int(self.size))

    def _expose(self, final: FinalModel) -> None:
        card = Card.of(final, self._recipe)
        self.card_ = pd.DataFrame(card.lines, columns=Line._fields)
        self.threshold_points_ = card.threshold

    def predict_points(self, X: Any) -> np.ndarray:
        """Each row's total. More points mean more risk of the positive class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples,)
            Whole numbers.
        """
        columns = self._columns(X)
        return totals_of(self._final.model, self._final.details["point"], columns)

    def _shown(self) -> tuple[Card, str]:
        outcome = f"{self._recipe.target or 'y'} = {self.pos_label_}"
        return Card.of(self._final, self._recipe), outcome

    def __str__(self) -> str:
        return card_text(*self._shown()) if hasattr(self, "card_") else repr(self)

    def _repr_html_(self) -> str:
        from sklearn.utils import estimator_html_repr

        from cawnb.report.page.render import render_card

        return render_card(*self._shown()) if hasattr(self, "card_") else estimator_html_repr(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": str(self), "text/html": self._repr_html_()}
