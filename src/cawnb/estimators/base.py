"""The scikit-learn contract that all the estimators share."""

import inspect
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from numbers import Integral, Real
from types import NoneType
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cawnb.errors import DataWarning, InputError, listing
from cawnb.estimators.arguments import (
    checked_amounts,
    checked_groups,
    checked_weights,
    columns_by_name,
    columns_in_order,
    densified,
    guarded,
    input_places,
    learn_columns,
    positions,
    rarer_class,
    require_sound_pos_label,
)
from cawnb.estimators.one_row import RowPredictor
from cawnb.evaluate.folds import seed_from
from cawnb.evaluate.goals import Goal
from cawnb.leakage.copies import with_counts_as_cases
from cawnb.learners.learner import AdditiveLearner, Range
from cawnb.learners.words import with_words_weighed
from cawnb.model.decision import DecisionRule
from cawnb.model.final import FinalModel, SavedModel, trimmed
from cawnb.persistence.encoding import encode
from cawnb.persistence.old_models import decode_any
from cawnb.persistence.old_states import upgraded_state
from cawnb.report.text.formatting import promise_text
from cawnb.report.text.messages import fit_text, note_text
from cawnb.solvers.losses import sigmoid
from cawnb.study.training.finishing import final_model
from cawnb.study.training.tuning import GRID, TrainingSet, Tuning
from cawnb.table.columns.design import is_off_scale, with_mean_of_one
from cawnb.table.formats.frame import as_pandas
from cawnb.table.ordering import order_by_values
from cawnb.table.privacy import without_individuals
from cawnb.table.sample import DIRECTIONS, Columns, Sample, with_directions
from cawnb.table.schema import Schema

PICKLE_VERSION = 5
# The classes count as balanced if their proportions are this close to 0.5.
BALANCED_TOLERANCE = 0.05
_Proportion = Annotated[float, Range(0, 1)]


def _goal_shortfalls(rule: DecisionRule, goal: Goal) -> Iterator[str]:
    """Yield a message for each way in which the fitted rule offers less than the goal asks for."""
    if rule.promised is not None and rule.promised < goal.value:
        promise = promise_text(goal, rule.promised)
        yield f"cannot promise {goal.constraint_text} on these rows, only {promise}"
    if goal.column and not rule.uses_amounts:
        yield (
            "uses one threshold for every amount. To decide case by case it must be calibrated, "
            f"have no fixed `threshold`, and know {goal.column!r} for the negatives too"
        )


class BinaryEstimator(ClassifierMixin, BaseEstimator):
    """The base class of cawnb's classifiers.

    It validates the input, chooses the positive class and λ, and leaves the fitting to a learner.
    A subclass sets `_learner_class`, and may define `_set_method_attributes`.
    """

    balance: float | str
    nominal: Any
    text: Any
    calendar: Any
    pos_label: Any
    scoring: str | None
    confidence: float
    threshold: float | str | None
    calibrate: bool | str
    random_state: Any
    # `load_model` picks an estimator by this class's `family`.
    _learner_class: ClassVar[Any] = None
    # Whether λ only stands for a threshold, instead of weighting the loss.
    _lambda_is_threshold: ClassVar[bool] = False
    # The parameters of a loaded model whose method has no class, kept for saving it again.
    _stored_parameters: dict[str, Any]
    _is_clone = False

    @classmethod
    def _parameters_from(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Return the constructor's arguments among the `parameters` of a model file."""
        return {key: value for key, value in stored.items() if key in cls().get_params()}

    def _learner(self) -> AdditiveLearner:
        """Return the learner, after checking the parameters against what its fields declare."""
        if self._learner_class is None:
            raise InputError("This model's method has no estimator, so only a study can fit it.")
        settings = {}
        for name, declared in self._learner_class.__annotations__.items():
            if name in self.get_params():
                self._require(name, declared)
                settings[name] = getattr(self, name)
        return self._learner_class(**settings)

    def _set_method_attributes(self, final: FinalModel) -> None:
        """Set the fitted attributes that are particular to the method."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the model, choosing λ and the threshold from these rows unless they are fixed.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Numbers, dates, text, categories or booleans, with missing values allowed. Text is
            read as in a file, but no column is dropped. The order of the rows does not matter.
        y : array-like of shape (n_samples,)
            Two distinct labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts: a row of weight 2 counts as that row twice. Fractions whose mean is far from 1
            are scaled to a mean of 1.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same value, such as a patient's, stay together in the inner folds. With
            None, such entities are detected from the data.

        Returns
        -------
        self
            The fitted estimator. If the fit fails, an earlier one is left as it was.
        """
        previous_state = dict(vars(self))
        try:
            self._fit(as_pandas(X), y, sample_weight, groups)
        except BaseException:
            self.__dict__ = previous_state
            raise
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        learner = self._learner()
        tuning = self._tuning()
        sample, schema = self._sample(X, y, sample_weight, groups)
        goal = tuning.goal.sized(sample.weight.sum())
        if goal.column:
            sample = replace(sample, amount=checked_amounts(goal.column, sample))
        is_tuned = self.balance == "auto" or tuning.threshold == "auto" or self._lambda_is_threshold
        calibrates = is_tuned if self.calibrate == "auto" else bool(self.calibrate)
        has_inner_folds = is_tuned or calibrates
        sample, messages = guarded(sample, has_inner_folds)
        for message in messages:
            warnings.warn(message, DataWarning, stacklevel=3)
        if has_inner_folds:
            sample = with_counts_as_cases(sample)
        sample, schema = without_individuals(sample, schema)
        # Sort the rows, so that the fit does not depend on their order in X.
        sample = sample.take(order_by_values(sample, None, ()))
        sample, schema = with_words_weighed(sample, schema)
        seed = seed_from(check_random_state(self.random_state))
        rows = TrainingSet(sample, seed)
        final, notes = final_model(learner, rows, replace(tuning, goal=goal), calibrates)
        self._set_fitted_model(*trimmed(final, schema))
        # These notes are about reaching a goal, so they concern only a user who has set one.
        if self.scoring:
            for problem in [*map(fit_text, notes), *_goal_shortfalls(final.rule, goal)]:
                message = f"{self!r} {problem}; threshold_ is {self.threshold_:.3g}."
                warnings.warn(message, stacklevel=3)
        if not self.converged_:
            message = f"The solver of {self!r} did not converge; its weights may not be the best."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _tuning(self) -> Tuning:
        """Validate the parameters that every estimator has, and return the tuning they ask for."""
        self._require("calibrate", Literal["auto", False, True])
        if not (isinstance(self.confidence, Real) and 0.5 <= self.confidence < 1):
            raise InputError(f"confidence must be from 0.5 to below 1, not {self.confidence!r}.")
        if self.balance != "auto":
            self._require("balance", _Proportion, also=" or 'auto'")
        threshold = self.threshold
        if threshold is None:
            threshold = "auto" if self.balance == "auto" or self.scoring is not None else 0.5
        elif threshold != "auto":
            self._require("threshold", _Proportion, also=", 'auto' or None")
            threshold = float(threshold)
        goal = Goal() if self.scoring is None else Goal.parse(self.scoring, float(self.confidence))
        candidates = GRID if self.balance == "auto" else (float(self.balance),)
        return Tuning(candidates, goal, threshold, self._lambda_is_threshold)

    def _set_fitted_model(self, final: FinalModel, schema: Schema) -> None:
        """Store a fitted or loaded model, and set the fitted attributes from it."""
        self._final, self._schema = final, schema
        self.balance_ = final.balance
        self.converged_ = final.converged
        for stale_attribute in ("provenance_", "metrics_", "_row_predictor"):
            self.__dict__.pop(stale_attribute, None)
        if final.profile:
            self.feature_importances_ = np.bincount(input_places(schema), final.profile.importances)
        self._set_method_attributes(final)

    @property
    def threshold_(self) -> float:
        """The probability from which a row is flagged. Set it to move the decision rule."""
        return self._final.rule.threshold

    @threshold_.setter
    def threshold_(self, threshold: float) -> None:
        check_is_fitted(self, "converged_")
        records = vars(self).get("provenance_", {}), vars(self).get("metrics_")
        saved = SavedModel(self._final, self._schema, ("", ""), {}, *records).at_threshold(
            threshold
        )
        self._set_fitted_model(saved.final, saved.schema)
        self.provenance_, self.metrics_ = saved.provenance, saved.metrics

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of `classes_[1]`.

        Where `threshold_` is not 0.5, `decision_function(X) > 0` disagrees with `predict`, which
        compares the positive class's probability with `threshold_`.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The log-odds.
        """
        return self._positive_log_odds(X) * self._log_odds_sign

    def _positive_log_odds(self, X: Any) -> np.ndarray:
        columns = self._columns(X)
        return self._final.log_odds(columns)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability: a calibrated risk, unless `calibrate` says otherwise.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            One column for each of `classes_`.
        """
        log_odds = self.decision_function(X)
        return np.column_stack([sigmoid(-log_odds), sigmoid(log_odds)])

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithm of `predict_proba`, exact even where that rounds to 0.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            One column for each of `classes_`.
        """
        log_odds = self.decision_function(X)
        return -np.logaddexp(0, np.column_stack([log_odds, -log_odds]))

    def predict(self, X: Any) -> np.ndarray:
        """Predict the positive class wherever its probability is at least `threshold_`.

        Under `scoring="cost=<column>"`, predict it wherever risk × amount exceeds 1 − risk.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            One of `classes_` for each row.
        """
        columns = self._columns(X)
        is_second_class = self._final.score(columns).flagged == self._positive_is_second
        return self.classes_[is_second_class.astype(int)]

    def predict_calibrated_proba(self, X: Any, prevalence: float | None = None) -> np.ndarray:
        """Return the calibrated risks, at the training prevalence or at another one.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`.
        prevalence : float, default=None
            The proportion of positives where the model is used. None means that in training.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            One column for each of `classes_`.
        """
        log_odds = self._positive_log_odds(X)
        if self._final.calibration is None:
            raise InputError(
                "This model has no calibration. Fit it with calibrate=True, "
                "on at least two rows of each class."
            )
        positive = self._final.calibration.probability(log_odds, prevalence)
        if self._positive_is_second:
            return np.column_stack([1 - positive, positive])
        return np.column_stack([positive, 1 - positive])

    def predict_one(self, row: Mapping[str, Any], reasons: int = 0) -> dict[str, Any]:
        """Predict one case, many times faster than `predict` on a frame of one row.

        Parameters
        ----------
        row : dict or Series
            Each attribute's value under its name, in any order. None is a missing value. Other
            keys are ignored.
        reasons : int, default=0
            How many of the strongest reasons to add.

        Returns
        -------
        dict
            The positive class's "probability", the "prediction" and, if the model has one, the
            "calibrated_probability". Then "reason_1" and so on, as `cawnb predict` words them, or
            None where fewer attributes push towards the prediction. A card adds its "points", and
            a model that decides by an amount its "expected_loss". If any attributes have a category
            that training never met, or lie far outside its range, "unusual" lists them.
        """
        if not isinstance(row, Mapping | pd.Series):
            raise InputError(f"predict_one takes a dict of one case, not {type(row).__name__}.")
        if not isinstance(reasons, Integral) or reasons < 0:
            raise InputError(f"reasons must be a whole number from 0, not {reasons!r}.")
        if "_row_predictor" not in vars(self):
            check_is_fitted(self, "converged_")
            labels = self._negative_and_positive()
            self._row_predictor = RowPredictor(self._final, self._schema, labels)
        prediction, notes = self._row_predictor(row, reasons)
        for note in notes:
            warnings.warn(note_text(note), DataWarning, stacklevel=2)
        return prediction

    def explain(self, X: Any) -> pd.DataFrame:
        """Return each attribute's exact contribution to the positive class's log-odds.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, with the columns seen in `fit`.

        Returns
        -------
        DataFrame of shape (n_samples, n_features + 1)
            Each row sums to the log-odds. The last column, "baseline", is the log-odds of an
            average training row or, on a card, of a total of 0. Nearly collinear columns, whose
            contributions would cancel, split their sum equally. A column of `calendar`, or of
            `text` whose values repeat, has a contribution for each of its parts.
        """
        columns = self._columns(X)
        names = self._schema.names
        baseline, by_attribute = self._final.explain(columns)
        contributions = [*by_attribute, np.full(by_attribute.shape[1], baseline)]
        baseline_name = "baseline"
        while baseline_name in names:
            baseline_name = f"({baseline_name})"
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.column_stack(contributions), index, [*names, baseline_name])

    @property
    def _positive_is_second(self) -> bool:
        """Whether the positive class is `classes_[1]`. The inner model always puts it second."""
        return bool(self.pos_label_ == self.classes_[1])

    @property
    def _log_odds_sign(self) -> int:
        """The factor that turns the positive class's log-odds into those of `classes_[1]`."""
        return 1 if self._positive_is_second else -1

    def _negative_and_positive(self) -> list[Any]:
        """Return the two labels as Python values, the negative one first."""
        labels = self.classes_.tolist()
        return labels if self._positive_is_second else labels[::-1]

    def _validated_frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Return X as a DataFrame. Record its columns if `reset`, and otherwise check them."""
        X = densified(X)
        if not isinstance(X, pd.DataFrame) or 0 in X.shape:
            # NumPy would turn the numbers into text too, in a list that has any strings.
            has_strings = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
            array = np.asarray(X, object) if has_strings else X
            array = check_array(array, dtype=None, ensure_all_finite=False, estimator=self)
            frame = pd.DataFrame(array, copy=False)
        else:
            frame = X
        validate_data(
            self, X if hasattr(X, "columns") else frame, reset=reset, skip_check_array=True
        )
        return frame

    def _in_training_order(self, X: Any) -> Any:
        """Reorder a frame that has exactly the training columns, and leave any other X alone."""
        names = list(getattr(self, "feature_names_in_", ()))
        is_shuffled = isinstance(X, pd.DataFrame) and list(X.columns) != names
        return X[names] if is_shuffled and Counter(X.columns) == Counter(names) else X

    def _columns(self, X: Any) -> Columns:
        """Read new data by the model's schema, and warn of anything unusual in it."""
        check_is_fitted(self, "converged_")
        # Only a model from a study knows its target's name.
        if self._schema.target is None:
            frame = self._validated_frame(self._in_training_order(as_pandas(X)), reset=False)
            columns, notes = columns_in_order(frame, self._schema)
        else:
            columns, notes = columns_by_name(X, self._schema)
        for note in notes:
            warnings.warn(note_text(note), DataWarning, stacklevel=4)
        return columns

    def _sample(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> tuple[Sample, Schema]:
        """Validate the arguments of `fit`, set the classes, and return the rows and schema."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        # Tools that recode y fit a clone, and hand it a plain array of integers.
        may_be_recoded = self._is_clone and isinstance(y, np.ndarray) and y.dtype == np.intp
        frame = self._validated_frame(X, reset=True)
        y = column_or_1d(y, warn=True)
        if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
            raise InputError("Input y contains NaN or infinity. Leave those rows out.")
        check_classification_targets(y)
        check_consistent_length(frame, y)
        weight = checked_weights(sample_weight, len(y))
        group = checked_groups(groups, len(y))
        if not weight.all():
            is_kept = weight > 0
            group = None if group is None else group[is_kept]
            frame, y, weight = frame.iloc[is_kept], y[is_kept], weight[is_kept]
        if may_be_recoded:
            require_sound_pos_label(self.pos_label, y)
        self._set_classes(y, weight)
        # Whole weights are counts, whatever their mean.
        if (weight % 1).any() and is_off_scale(weight):
            weight = with_mean_of_one(weight)
        columns, schema, notes = learn_columns(frame, self.nominal, self.text, self.calendar)
        names = schema.inputs
        for note in notes:
            warnings.warn(note_text(note), DataWarning, stacklevel=4)
        monotonic_constraints = (
            (key, names[j])
            for key in DIRECTIONS
            for j in positions(key, getattr(self, key, None), names)
        )
        columns = with_directions(columns, monotonic_constraints)
        if not hasattr(self, "feature_names_in_"):
            schema = replace(schema, columns=[])
        negative, positive = self._negative_and_positive()
        schema = replace(schema, positive=[str(positive)], negative=[str(negative)])
        return Sample(columns, y == self.pos_label_, weight, group), schema

    def _set_classes(self, y: np.ndarray, weight: np.ndarray) -> None:
        """Set `classes_`, and `pos_label_` to `pos_label` or else to the rarer class."""
        classes = np.unique(y)
        class_list = listing(map(repr, classes.tolist()))
        if len(classes) == 1:
            raise InputError(f"y has only one class, {class_list}. Two are needed.")
        if len(classes) > 2:
            raise InputError(f"Only binary classification is supported. Merge these: {class_list}.")
        if self.pos_label is None:
            position = rarer_class(y == classes[1], weight)
            self._warn_if_balanced(classes.tolist()[position], y)
        elif self.pos_label in classes.tolist():
            position = classes.tolist().index(self.pos_label)
        else:
            raise InputError(
                f"pos_label={self.pos_label!r} is not one of the classes: {class_list}."
            )
        self.classes_: np.ndarray = classes
        self.pos_label_ = classes[position]

    def _warn_if_balanced(self, chosen: Any, y: np.ndarray) -> None:
        """Warn if the positive class was chosen by rarity, but the classes are about balanced.

        After resampling, rarity no longer shows which class matters. There is no warning if the
        choice is 1 or True, which usually is the class that matters, or if it has no effect.
        """
        is_balanced = abs(np.mean(y == chosen) - 0.5) < BALANCED_TOLERANCE
        if is_balanced and chosen != 1 and (self.scoring is not None or self.balance != 1):
            message = (
                f"The classes are about even, and {chosen!r} was taken as the positive one, which "
                "λ and `scoring` favour. Set pos_label to choose."
            )
            warnings.warn(message, DataWarning, stacklevel=6)

    def _require(self, name: str, declared: Any, also: str = "") -> None:
        """Raise unless a parameter is of the declared type. `also` names its other valid values."""
        value, arguments = getattr(self, name), get_args(declared)
        if NoneType in arguments:
            if value is not None:
                self._require(name, arguments[0], " or None")
        elif declared is bool or get_origin(declared) is Literal:
            if value not in (choices := arguments or (False, True)):
                raise InputError(f"{name} must be one of {choices}, not {value!r}.")
        elif get_origin(declared) is Annotated:
            is_whole, low, high = arguments[0] is int, arguments[1].low, arguments[1].high
            is_number = isinstance(value, Integral if is_whole else Real) and np.isfinite(
                float(value)
            )
            if not (is_number and low <= value <= high):
                span = f"of at least {low}" if high == np.inf else f"from {low} to {high}"
                kind = "a whole number" if is_whole else "a number"
                raise InputError(f"{name} must be {kind} {span}{also}, not {value!r}.")

    def __getstate__(self) -> dict[str, Any]:
        """Return the state with the model as plain data, so that a pickle names no inner class."""
        state = super().__getstate__() | {"_pickle_version": PICKLE_VERSION}
        state.pop("_row_predictor", None)
        if "_final" in state:
            state["_final"] = encode(self._final, self._schema.names)
            state["_schema"] = asdict(self._schema)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_pickle_version", 1)
        if version > PICKLE_VERSION:
            raise InputError(
                f"This pickle has format version {version}, and this cawnb reads up to "
                f"{PICKLE_VERSION}. Upgrade cawnb."
            )
        if "_final" in state:
            if version < 4:
                state = upgraded_state(state, version)
            state["_final"] = decode_any(state["_final"], version)
            state["_schema"] = Schema.restore(state["_schema"])
        # Parameters added since the pickle was written take their defaults.
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        super().__setstate__(defaults | state)

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        clone._is_clone = True
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = True
        return tags
