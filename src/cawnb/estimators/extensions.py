"""The smooth and boosted extensions of the paper's method, as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any

from cawnb.estimators.base import BinaryEstimator
from cawnb.estimators.docstrings import with_shared_docs
from cawnb.evaluate.goals import CONFIDENCE
from cawnb.learners.boosted.learner import BoostedLearner
from cawnb.learners.smooth.learner import SmoothLearner
from cawnb.model.final import FinalModel


@with_shared_docs
class SmoothCAWNBClassifier(BinaryEstimator):
    """Our extension of CAWNBλ: smoothed evidence, slopes and interactions, with learned weights.

    Parameters
    ----------
    {balance_as_threshold}
    interactions : int, default=None
        The maximum number of interaction terms (joint tables and products). None means 20,
        growing to 60 with the number of rows. With 0, each attribute acts alone.
    l2 : float, default=2.0
        Adds l2·‖w‖² to the summed loss.
    {increasing_and_decreasing}
    {nominal}
    {text}
    {calendar}
    {missing_as_category}
    {pos_label}
    {scoring_and_confidence}
    {threshold_and_calibrate_as_threshold}
    random_state : int, RandomState or None, default=0
        Seeds the inner folds, and the subsampling of very large datasets.

    Attributes
    ----------
    {common_attributes}
    {fitted_balance_as_threshold}
    objective_ : float
        The penalised loss on the training data.

    References
    ----------
    docs/models.md describes the model's terms and how they are fitted, and docs/benchmarks.md
    how well it scores.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from cawnb import SmoothCAWNBClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = SmoothCAWNBClassifier().fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.explain(X[:5]).shape
    (5, 31)
    """

    _learner_class = SmoothLearner
    _lambda_is_threshold = True

    def __init__(
        self,
        balance: float | str = "auto",
        *,
        interactions: int | None = None,
        l2: float = 2.0,
        increasing: Sequence[str | int] | None = None,
        decreasing: Sequence[str | int] | None = None,
        nominal: str | Sequence[str | int] | None = None,
        text: Sequence[str | int] | None = None,
        calendar: Sequence[str | int] | None = None,
        missing_as_category: bool = False,
        pos_label: Any = None,
        scoring: str | None = None,
        confidence: float = CONFIDENCE,
        threshold: float | str | None = None,
        calibrate: bool = True,
        random_state: Any = 0,
    ):
        self.balance = balance
        self.interactions = interactions
        self.l2 = l2
        self.increasing = increasing
        self.decreasing = decreasing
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

    def _set_method_attributes(self, final: FinalModel) -> None:
        self.objective_ = float(final.details["loss"])


@with_shared_docs
class BoostedCAWNBClassifier(BinaryEstimator):
    """The recommended model: smooth evidence mixed with boosted tables of up to three attributes.

    It chooses its penalty, its number of rounds and its mixing weights from the training rows.

    Parameters
    ----------
    {balance_as_threshold}
    {increasing_and_decreasing}
    {nominal}
    {text}
    {calendar}
    missing_as_category : bool, default=True
        Treat a missing value as a separate category. The boosted tables learn from missing
        values either way.
    {pos_label}
    {scoring_and_confidence}
    {threshold_and_calibrate_as_threshold}
    random_state : int, RandomState or None, default=0
        Seeds the inner folds, and the rows and columns sampled in each round.

    Attributes
    ----------
    {common_attributes}
    {fitted_balance_as_threshold}

    References
    ----------
    docs/models.md describes the ensemble's members and how they are mixed, and
    docs/benchmarks.md how well it scores.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from cawnb import BoostedCAWNBClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = BoostedCAWNBClassifier().fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.explain(X[:5]).shape
    (5, 31)
    """

    _learner_class = BoostedLearner
    _lambda_is_threshold = True

    def __init__(
        self,
        balance: float | str = "auto",
        *,
        increasing: Sequence[str | int] | None = None,
        decreasing: Sequence[str | int] | None = None,
        nominal: str | Sequence[str | int] | None = None,
        text: Sequence[str | int] | None = None,
        calendar: Sequence[str | int] | None = None,
        missing_as_category: bool = True,
        pos_label: Any = None,
        scoring: str | None = None,
        confidence: float = CONFIDENCE,
        threshold: float | str | None = None,
        calibrate: bool = True,
        random_state: Any = 0,
    ):
        self.balance = balance
        self.increasing = increasing
        self.decreasing = decreasing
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
