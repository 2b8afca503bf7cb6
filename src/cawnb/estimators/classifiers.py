"""The paper's methods as scikit-learn estimators, and the list of all cawnb's estimators."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cawnb.errors import InputError
from cawnb.estimators.base import BinaryEstimator
from cawnb.estimators.docstrings import with_shared_docs
from cawnb.estimators.extensions import BoostedCAWNBClassifier, SmoothCAWNBClassifier
from cawnb.estimators.scorecard import ScorecardClassifier
from cawnb.evaluate.goals import CONFIDENCE
from cawnb.features.levels import Bins, Categories
from cawnb.features.numbers import Power
from cawnb.learners.bayes import BayesLearner
from cawnb.learners.logistic import LogisticLearner
from cawnb.model.final import FinalModel

# `cawnb` exports these, and `load_model` picks among them by family.
__all__ = [
    "BoostedCAWNBClassifier",
    "CAWNBClassifier",
    "LogisticClassifier",
    "ScorecardClassifier",
    "SmoothCAWNBClassifier",
]


@with_shared_docs
class CAWNBClassifier(BinaryEstimator):
    """Naive Bayes with learned attribute weights, for two classes of which one is rare.

    Parameters
    ----------
    objective : {"cll", "mse"}, default="cll"
        Learn the weights by conditional log-likelihood or by squared error.
    {balance_weighted}
    weights : {"class", "shared", "none"}, default="class"
        A weight for each class and attribute (CAWNB), for each attribute (WANBIA), or naive Bayes.
    solver : {"newton", "lbfgs"}, default="newton"
        "lbfgs" is the paper's; "newton" reaches the same objective sooner.
    discretizer : {"mdl", "quantile", "uniform"}, default="mdl"
        How numeric attributes are cut into bins.
    bins : int, default=10
        The number of bins, for "quantile" and "uniform".
    bounds : (float, float), default=(0.0, 1.0)
        The range of each weight.
    l2 : float, default=0.0
        Adds l2·‖W - 1‖² to the summed objective, which pulls towards naive Bayes.
    {nominal}
    {text}
    {calendar}
    {missing_as_category}
    {pos_label}
    {scoring_and_confidence}
    {threshold_and_calibrate_weighted}
    random_state : int, RandomState or None, default=0
        Seeds the inner folds.

    Attributes
    ----------
    {common_attributes}
    {fitted_balance_weighted}
    weights_ : ndarray of shape (2, n_features_in_)
        The weights, in the order of `classes_`.
    cut_points_ : list of ndarray or None
        Each attribute's bin edges, or None if it is nominal.
    objective_ : float
        The objective's value on the training data.

    References
    ----------
    Fan, Li and Shen's CAWNBλ, with the formulas in docs/method.md. The "mdl" cuts are those of
    Fayyad and Irani (1993).

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from cawnb import CAWNBClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = CAWNBClassifier(balance=0.5).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.weights_.shape
    (2, 30)
    """

    _learner_class = BayesLearner

    @classmethod
    def _parameters_from(cls, stored: dict[str, Any]) -> dict[str, Any]:
        bounds = tuple(map(float, stored["bounds"]))
        return super()._parameters_from(stored | {"bounds": bounds})

    def __init__(
        self,
        objective: str = "cll",
        balance: float | str = 1.0,
        *,
        weights: str = "class",
        solver: str = "newton",
        discretizer: str = "mdl",
        bins: int = 10,
        nominal: str | Sequence[str | int] | None = None,
        text: Sequence[str | int] | None = None,
        calendar: Sequence[str | int] | None = None,
        missing_as_category: bool = False,
        bounds: tuple[float, float] = (0.0, 1.0),
        l2: float = 0.0,
        pos_label: Any = None,
        scoring: str | None = None,
        confidence: float = CONFIDENCE,
        threshold: float | str | None = None,
        calibrate: bool | str = "auto",
        random_state: Any = 0,
    ):
        self.objective = objective
        self.balance = balance
        self.weights = weights
        self.solver = solver
        self.discretizer = discretizer
        self.bins = bins
        self.nominal = nominal
        self.text = text
        self.calendar = calendar
        self.missing_as_category = missing_as_category
        self.bounds = bounds
        self.l2 = l2
        self.pos_label = pos_label
        self.scoring = scoring
        self.confidence = confidence
        self.threshold = threshold
        self.calibrate = calibrate
        self.random_state = random_state

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """Return each class's log score, log S(c|x), before normalising and calibrating.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            One column for each of `classes_`.
        """
        columns = self._columns(X)
        details = self._final.details
        scores = np.tile(details["log_prior"], (len(columns[0].values), 1))
        for feature, table in zip(
            self._final.model.features, details["log_likelihood"], strict=True
        ):
            levels = feature.of(columns[feature.attribute].values)
            class_weights = np.array(details["weights"])[:, feature.attribute]
            scores += class_weights * np.transpose(table)[levels]
        return scores if self._positive_is_second else scores[:, ::-1]

    def _learner(self) -> Any:
        learner: Any = super()._learner()
        bounds = np.asarray(self.bounds, float)
        if bounds.shape != (2,) or not bounds[0] < bounds[1]:
            raise InputError(f"bounds must be (low, high) with low < high, not {self.bounds!r}.")
        return replace(learner, bounds=(bounds[0], bounds[1]))

    def _set_method_attributes(self, final: FinalModel) -> None:
        weights = np.array(final.details["weights"], float)
        self.weights_ = weights if self._positive_is_second else weights[::-1].copy()
        self.cut_points_ = [np.empty(0) if a.is_numeric else None for a in self._schema.attributes]
        for feature in final.model.features:
            if isinstance(feature, Bins):
                self.cut_points_[feature.attribute] = np.array(feature.cuts)
        self.objective_ = float(final.details["loss"])


@with_shared_docs
class LogisticClassifier(BinaryEstimator):
    """Two-class logistic regression, with its own imputing, one-hot coding and scaling.

    Parameters
    ----------
    solver : {"newton", "minibatch"}, default="newton"
        The exact solver, or mini-batch gradient descent.
    scaler : {"standard", "minmax"}, default="standard"
        How numeric features are scaled.
    times : int, default=1
        The power expansion. 1 is none; 3 gives powers 1, 2, 3 and 6.
    l2 : float, default=0.0
        Adds l2·‖θ‖² on the scaled features to the summed cross-entropy.
    {balance_weighted}
    evens_classes : bool, default=False
        Give both classes the same total weight, before λ.
    learning_rate : float, default=0.1
        The step size of "minibatch".
    batch_size : int, default=70
        The number of rows in each step of "minibatch".
    epochs : int, default=1000
        The number of passes that "minibatch" makes over the rows.
    {nominal}
    {text}
    {calendar}
    {missing_as_category}
    {pos_label}
    {scoring_and_confidence}
    {threshold_and_calibrate_weighted}
    random_state : int, RandomState or None, default=0
        Seeds the inner folds, and "minibatch".

    Attributes
    ----------
    {common_attributes}
    {fitted_balance_weighted}
    coef_ : ndarray of shape (1, n_coefficients)
        The coefficients of the log-odds of `classes_[1]`, in the data's original units. An
        attribute has one for each of its powers, or for each of its categories sorted as text.
        `SelectFromModel` and `RFE` then use `feature_importances_` instead.
    intercept_ : ndarray of shape (1,)
        The constant term.
    loss_ : float
        The mean cross-entropy on the training data, with the penalty.
    loss_history_ : ndarray of shape (epochs,) or None
        The mean cross-entropy after each epoch of "minibatch".

    References
    ----------
    docs/method.md gives the formulas and both solvers.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from cawnb import LogisticClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = LogisticClassifier(l2=0.5).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.coef_.shape
    (1, 30)
    """

    _learner_class = LogisticLearner

    def __init__(
        self,
        solver: str = "newton",
        *,
        scaler: str = "standard",
        times: int = 1,
        l2: float = 0.0,
        balance: float | str = 1.0,
        evens_classes: bool = False,
        learning_rate: float = 0.1,
        batch_size: int = 70,
        epochs: int = 1000,
        nominal: str | Sequence[str | int] | None = None,
        text: Sequence[str | int] | None = None,
        calendar: Sequence[str | int] | None = None,
        missing_as_category: bool = False,
        pos_label: Any = None,
        scoring: str | None = None,
        confidence: float = CONFIDENCE,
        threshold: float | str | None = None,
        calibrate: bool | str = "auto",
        random_state: Any = 0,
    ):
        self.solver = solver
        self.scaler = scaler
        self.times = times
        self.l2 = l2
        self.balance = balance
        self.evens_classes = evens_classes
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.epochs = epochs
        self.nominal = nominal
        self.text = text
        self.calendar = calendar
        self.missing_as_category = missing_as_category
        self.pos_label = pos_label
        self.scoring = scoring
        self.confidence = confidence
        self.threshold = threshold
        self.calibrate = calibrate
        self.random_state = random_state

    @property
    def coef_(self) -> np.ndarray:
        if "coef_" not in vars(self):
            raise AttributeError("coef_ is set by fit.")
        coefficients = vars(self)["coef_"]
        has_categories = not all(each.is_numeric for each in self._schema.used.values())
        is_by_column = coefficients.size == self.n_features_in_ and not has_categories
        # The selectors prefer `coef_` if there is one, and offer no way to say that it won't do.
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if caller.startswith("sklearn.feature_selection") and not is_by_column:
            raise AttributeError(
                'coef_ has no one value for each column. Give importance_getter="auto" or '
                '"feature_importances_".'
            )
        return coefficients

    @coef_.setter
    def coef_(self, coefficients: np.ndarray) -> None:
        self.__dict__["coef_"] = coefficients

    def _set_method_attributes(self, final: FinalModel) -> None:
        coefficients = []
        intercept = float(final.model.intercept)
        for term in final.model.terms:
            (feature,) = term.features
            values = term.values
            if isinstance(feature, Categories):
                spellings = self._schema.attributes[feature.attribute].spellings
                codes = feature.seen[: feature.size - 1]
                names = np.array(["" if code < 0 else spellings[code] for code in codes], object)
                values = values[np.argsort(names, stable=True)]
            elif isinstance(feature, Power):
                # Undo the scaling, to give the coefficient in the data's original units.
                slope = values / feature.spread
                intercept -= slope * feature.centre
                with np.errstate(all="ignore"):
                    values = slope / np.float64(feature.unit) ** feature.power
            coefficients.append(values)
        self.coef_ = self._log_odds_sign * np.hstack(coefficients)[None]
        self.intercept_ = self._log_odds_sign * np.array([intercept])
        self.loss_ = float(final.details["loss"])
        history = final.details.get("loss_history")
        self.loss_history_ = None if history is None else np.array(history)
