"""The scikit-learn contract that all the estimators share."""

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cawnb.data.frames import retype_columns, type_columns
from cawnb.data.sample import Columns, Sample
from cawnb.errors import InputError, listing
from cawnb.models.learner import Learner
from cawnb.models.losses import sigmoid
from cawnb.models.tuning import GRID, SCORINGS, choose, inner_predictions


class BinaryEstimator(ClassifierMixin, BaseEstimator):
    """Checks the input, settles the positive class and λ, and hands over to a learner."""

    balance: float | str
    nominal: Any
    pos_label: Any
    scoring: str
    random_state: Any

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _expose(self, model: Any) -> None:
        """Set the fitted attributes that are particular to the method."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on a DataFrame or an array. A row of weight 2 counts as that row twice."""
        learner = self._learner()
        self._require_choice("scoring", SCORINGS)
        if self.balance != "auto":
            self._require_number("balance", 0, 1, also=" or 'auto'")
        sample = self._sample(X, y, sample_weight)
        seed = int(check_random_state(self.random_state).randint(2**31))
        if self.balance == "auto":
            inner = inner_predictions(learner, sample, GRID, seed)
            self.balance_ = GRID[choose(inner, GRID, self.scoring).best(range(len(GRID)))]
        else:
            self.balance_ = float(self.balance)
        model = learner.fit(sample, learner.preparation.fit(sample), [self.balance_], seed)
        self._model: Any = model
        self._schema = tuple(column.take(np.arange(0)) for column in sample.columns)
        self.converged_ = bool(model.converged[0])
        self._expose(model)
        if not self.converged_:
            message = f"The solver of {self!r} did not converge; its weights may not be the best."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`, as scikit-learn expects."""
        columns = self._columns(X)
        return self._model.log_odds(columns)[0] * self._direction

    def predict_proba(self, X: Any) -> np.ndarray:
        """One column for each of `classes_`. λ < 1 raises the positive class's on purpose."""
        log_odds = self.decision_function(X)
        return np.column_stack([sigmoid(-log_odds), sigmoid(log_odds)])

    def predict_log_proba(self, X: Any) -> np.ndarray:
        log_odds = self.decision_function(X)
        return -np.logaddexp(0, np.column_stack([log_odds, -log_odds]))

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class. A tie goes to the positive one."""
        is_positive = sigmoid(self.decision_function(X) * self._direction) >= 0.5
        return self.classes_[(is_positive == (self._direction > 0)).astype(int)]

    @property
    def _direction(self) -> int:
        return 1 if self.pos_label_ == self.classes_[1] else -1

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame) or 0 in X.shape:
            mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
            array = np.asarray(X, object) if mixed else X
            array = check_array(array, dtype=None, ensure_all_finite=False, estimator=self)
            frame = pd.DataFrame(array, copy=False)
        else:
            frame = X
        validate_data(
            self, X if hasattr(X, "columns") else frame, reset=reset, skip_check_array=True
        )
        return frame

    def _columns(self, X: Any) -> Columns:
        check_is_fitted(self, "converged_")
        return retype_columns(self._frame(X, reset=False), self._schema)

    def _sample(self, X: Any, y: Any, sample_weight: Any) -> Sample:
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        frame, y = self._frame(X, reset=True), column_or_1d(y, warn=True)
        if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
            raise InputError("Input y contains NaN or infinity. Leave those rows out.")
        check_classification_targets(y)
        check_consistent_length(frame, y)
        weight = _weights(sample_weight, len(y))
        if not weight.all():
            frame, y, weight = frame.iloc[weight > 0], y[weight > 0], weight[weight > 0]
        self._settle_classes(y, weight)
        return Sample(type_columns(frame, self.nominal), y == self.pos_label_, weight)

    def _settle_classes(self, y: np.ndarray, weight: np.ndarray) -> None:
        classes = np.unique(y)
        shown = listing(map(repr, classes.tolist()))
        if len(classes) == 1:
            raise InputError(f"y has only one class, {shown}. Two are needed.")
        if len(classes) > 2:
            raise InputError(f"Only binary classification is supported. Merge these: {shown}.")
        if self.pos_label is None:
            position = int(weight[y == classes[1]].sum() <= weight[y == classes[0]].sum())
        elif self.pos_label in classes.tolist():
            position = classes.tolist().index(self.pos_label)
        else:
            raise InputError(f"pos_label={self.pos_label!r} is not one of the classes: {shown}.")
        self.classes_: np.ndarray = classes
        self.pos_label_ = classes[position]

    def _require_choice(self, name: str, choices: tuple[Any, ...]) -> None:
        if getattr(self, name) not in choices:
            raise InputError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")

    def _require_number(
        self, name: str, low: float, high: float = np.inf, whole: bool = False, also: str = ""
    ) -> None:
        value: Any = getattr(self, name)
        is_number = isinstance(value, Integral if whole else Real) and np.isfinite(float(value))
        if not (is_number and low <= value <= high):
            span = f"of at least {low}" if high == np.inf else f"from {low} to {high}"
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{name} must be {kind} {span}{also}, not {value!r}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


def _weights(sample_weight: Any, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weight = np.asarray(sample_weight, float)
    if weight.shape != (rows,):
        raise InputError(f"sample_weight has shape {weight.shape}; expected ({rows},).")
    if not np.isfinite(weight).all() or (weight < 0).any():
        raise InputError("sample_weight must be finite and not negative.")
    if not weight.any():
        raise InputError("Every sample weight is zero. At least one must be above zero.")
    return weight
