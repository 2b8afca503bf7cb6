"""The methods as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cawnb.errors import InputError
from cawnb.models.bayes import BayesLearner, BayesModel
from cawnb.models.estimator_base import BinaryEstimator
from cawnb.models.logistic import LogisticLearner, LogisticModel
from cawnb.models.smooth.learner import SmoothLearner
from cawnb.models.smooth.model import SmoothModel
from cawnb.prepare.scale import MOST_TIMES, NumericScale


class CAWNBClassifier(BinaryEstimator):
    """Naive Bayes with learned attribute weights, for two classes of which one is rare.

    Parameters
    ----------
    objective : {"cll", "mse"}
        Learn the weights by conditional log-likelihood or by squared error.
    balance : float or "auto"
        λ, from 0 to 1: the negative class's share of the objective. "auto" chooses from
        0, 0.1, ..., 1 by 5-fold cross-validation on the training data.
    weights : {"class", "shared", "none"}
        A weight for each class and attribute (CAWNB), for each attribute (WANBIA), or naive Bayes.
    solver : {"newton", "lbfgs"}
        "lbfgs" is the paper's; "newton" reaches the same objective sooner.
    discretizer : {"mdl", "quantile", "uniform"}
        How numeric attributes are cut into bins.
    bins : int
        The number of bins, for "quantile" and "uniform".
    nominal : "all" or list of names or positions
        Numeric columns to treat as categories. Text, category and boolean columns always are.
    missing_as_category : bool
        Treat a missing value as a value, instead of dropping its factor.
    bounds : (float, float)
        The range of each weight.
    l2 : float
        Adds l2·‖W - 1‖² to the summed objective, which pulls towards naive Bayes.
    pos_label : label
        The class that λ favours. By default the rarer one.
    scoring : str or None
        The goal: "f1", "g_measure", "g_mean", an F-beta such as "f2", "cost=20" (a miss costs 20
        false alarms), or a floor such as "recall>=0.9" or "precision>=0.8". `balance="auto"`
        pursues it by λ, and for a cost or a floor by the threshold too if it must, with a warning.
        With a fixed λ the threshold moves. None chooses λ by F1, and keeps the threshold at 0.5.
    calibrate : bool
        Prepare `predict_calibrated_proba`, from out-of-fold predictions.
    random_state : int, RandomState or None
        Seeds the inner folds.

    Attributes
    ----------
    classes_, pos_label_ : the two labels, and the positive one.
    balance_, threshold_ : the λ and the threshold used.
    weights_ : array (2, attributes), in the order of `classes_`.
    cut_points_ : for each attribute, its cuts, or None if it is nominal.
    objective_ : the objective's value on the training data.
    converged_ : whether the solver converged. If not, `fit` also warns.
    """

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
        missing_as_category: bool = False,
        bounds: tuple[float, float] = (0.0, 1.0),
        l2: float = 0.0,
        pos_label: Any = None,
        scoring: str | None = None,
        calibrate: bool = False,
        random_state: Any = 0,
    ):
        self.objective = objective
        self.balance = balance
        self.weights = weights
        self.solver = solver
        self.discretizer = discretizer
        self.bins = bins
        self.nominal = nominal
        self.missing_as_category = missing_as_category
        self.bounds = bounds
        self.l2 = l2
        self.pos_label = pos_label
        self.scoring = scoring
        self.calibrate = calibrate
        self.random_state = random_state

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """log S(c|x) before normalising, one column for each of `classes_`."""
        columns = self._columns(X)
        model: Any = self._final.model
        return model.log_scores(columns)[0, :: self._direction].T

    def _learner(self) -> BayesLearner:
        self._require_choice("objective", ("cll", "mse"))
        self._require_choice("weights", ("class", "shared", "none"))
        self._require_choice("solver", ("newton", "lbfgs"))
        self._require_choice("discretizer", ("mdl", "quantile", "uniform"))
        self._require_choice("missing_as_category", (False, True))
        self._require_number("bins", 2, whole=True)
        self._require_number("l2", 0)
        bounds = np.asarray(self.bounds, float)
        if bounds.shape != (2,) or not bounds[0] < bounds[1]:
            raise InputError(f"bounds must be (low, high) with low < high, not {self.bounds!r}.")
        return BayesLearner(
            self.objective,
            self.weights,
            self.solver,
            self.discretizer,
            self.bins,
            (bounds[0], bounds[1]),
            self.l2,
            self.missing_as_category,
        )

    def _expose(self, model: BayesModel) -> None:
        self.weights_ = model.weights[0, :: self._direction].copy()
        self.cut_points_ = [c if c is None else np.array(c) for c in model.discretiser.cuts]
        self.objective_ = float(model.objective[0])


class LogisticClassifier(BinaryEstimator):
    """Two-class logistic regression, with its own imputing, one-hot coding and scaling.

    Parameters
    ----------
    solver : {"newton", "minibatch"}
        The exact solver, or mini-batch gradient descent.
    scaler : {"standard", "minmax"}
        How numeric features are scaled.
    times : int
        The power expansion. 1 is none; 3 gives powers 1, 2, 3 and 6.
    l2 : float
        Adds l2·‖θ‖² on the scaled features to the summed cross-entropy.
    learning_rate, batch_size, epochs
        The settings of "minibatch".
    balance, nominal, missing_as_category, pos_label, scoring, calibrate, random_state
        As in `CAWNBClassifier`. `random_state` also seeds "minibatch".

    Attributes
    ----------
    classes_, pos_label_, balance_, threshold_, converged_ : as in `CAWNBClassifier`.
    coef_, intercept_ : arrays (1, features) and (1,), in the data's own units, for the log-odds
        of `classes_[1]`. An attribute's features are its powers, or its categories sorted as text.
    loss_ : the mean cross-entropy on the training data, with the penalty.
    loss_history_ : the mean cross-entropy after each epoch of "minibatch", or None.
    """

    def __init__(
        self,
        solver: str = "newton",
        *,
        scaler: str = "standard",
        times: int = 1,
        l2: float = 0.0,
        balance: float | str = 1.0,
        learning_rate: float = 0.1,
        batch_size: int = 70,
        epochs: int = 1000,
        nominal: str | Sequence[str | int] | None = None,
        missing_as_category: bool = False,
        pos_label: Any = None,
        scoring: str | None = None,
        calibrate: bool = False,
        random_state: Any = 0,
    ):
        self.solver = solver
        self.scaler = scaler
        self.times = times
        self.l2 = l2
        self.balance = balance
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.epochs = epochs
        self.nominal = nominal
        self.missing_as_category = missing_as_category
        self.pos_label = pos_label
        self.scoring = scoring
        self.calibrate = calibrate
        self.random_state = random_state

    def _learner(self) -> LogisticLearner:
        self._require_choice("solver", ("newton", "minibatch"))
        self._require_choice("scaler", ("standard", "minmax"))
        self._require_choice("missing_as_category", (False, True))
        self._require_number("times", 1, MOST_TIMES, whole=True)
        self._require_number("l2", 0)
        self._require_number("learning_rate", 1e-12)
        self._require_number("batch_size", 1, whole=True)
        self._require_number("epochs", 1, whole=True)
        return LogisticLearner(
            self.solver,
            self.scaler,
            self.times,
            self.l2,
            self.learning_rate,
            self.batch_size,
            self.epochs,
            self.missing_as_category,
        )

    def _expose(self, model: LogisticModel) -> None:
        theta = model.theta[0] * self._direction
        coefficients, intercept, start = theta[:-1].copy(), theta[-1], 0
        for scale in model.scaler.scales:
            if isinstance(scale, NumericScale):
                own = slice(start, start + len(scale.powers))
                slopes = theta[own] / scale.spread
                intercept -= slopes @ scale.centre
                with np.errstate(all="ignore"):
                    coefficients[own] = slopes / scale.unit ** np.array(scale.powers)
            start += scale.width
        self.coef_, self.intercept_ = coefficients[None], np.array([intercept])
        self.loss_ = float(model.loss[0])
        self.loss_history_ = None if model.loss_history is None else model.loss_history[0]


class SmoothCAWNBClassifier(BinaryEstimator):
    """Our extension of CAWNBλ: smoothed evidence, slopes and interactions, weighted by λ-CLL.

    Parameters
    ----------
    balance : float or "auto"
        λ, from 0 to 1. For an F-score or the G-mean, "auto" works it out from the model's own
        probabilities. For another `scoring`, it searches as `CAWNBClassifier` does.
    interactions : int or None
        The most joint tables and products to add. None is 20, growing to 60 on long data.
        With 0, each attribute acts alone.
    l2 : float
        Adds l2·‖w‖² to the summed loss.
    nominal, missing_as_category, pos_label, scoring, calibrate, random_state
        As in `CAWNBClassifier`. `random_state` also samples the rows of very long data.

    Attributes
    ----------
    classes_, pos_label_, balance_, threshold_, converged_ : as in `CAWNBClassifier`.
    objective_ : the penalised loss on the training data.
    """

    def __init__(
        self,
        balance: float | str = "auto",
        *,
        interactions: int | None = None,
        l2: float = 2.0,
        nominal: str | Sequence[str | int] | None = None,
        missing_as_category: bool = False,
        pos_label: Any = None,
        scoring: str | None = None,
        calibrate: bool = False,
        random_state: Any = 0,
    ):
        self.balance = balance
        self.interactions = interactions
        self.l2 = l2
        self.nominal = nominal
        self.missing_as_category = missing_as_category
        self.pos_label = pos_label
        self.scoring = scoring
        self.calibrate = calibrate
        self.random_state = random_state

    def _learner(self) -> SmoothLearner:
        self._require_choice("missing_as_category", (False, True))
        self._require_number("l2", 0)
        if self.interactions is not None:
            self._require_number("interactions", 0, whole=True, also=" or None")
        return SmoothLearner(self.interactions, self.l2, self.missing_as_category)

    def _expose(self, model: SmoothModel) -> None:
        self.objective_ = float(model.loss[0])
