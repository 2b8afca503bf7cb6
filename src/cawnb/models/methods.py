"""The table of methods. Adding a method is adding an entry here."""

from dataclasses import dataclass, replace
from typing import Any

from cawnb.models.bayes import BayesLearner
from cawnb.models.goals import Goal, threshold_rule
from cawnb.models.learner import Learner
from cawnb.models.logistic import LogisticLearner
from cawnb.models.rivals import RivalLearner
from cawnb.models.smooth.learner import SmoothLearner
from cawnb.models.smote import SmoteLearner


@dataclass(frozen=True)
class Method:
    """`options` are the settings that a named variant may change."""

    title: str
    learner: Any
    options: tuple[str, ...]
    has_lambda: bool = False
    sweeps_thresholds: bool = False
    # Ours, not the paper's, so it stays out of the paper's tables and figures.
    is_extension: bool = False

    @property
    def is_own(self) -> bool:
        """Whether it is one of cawnb's additive models, which can be saved and explained."""
        return not isinstance(self.learner, RivalLearner | SmoteLearner)


_BINNED = ("discretizer", "bins")
_WEIGHTED = (*_BINNED, "solver", "bounds", "l2")
_WRAPPED = ("params", "scaler")
# Every method takes these. They steer the choice of an operating point, not the learner.
DECIDING = ("threshold", "scoring")
_EVEN = {"class_weight": "balanced"}
# The penalty that scikit-learn's logistic regression has by default.
_USUAL_L2 = 0.5


def _rival(title: str, estimator: str, defaults: dict[str, Any], **more: Any) -> Method:
    return Method(title, RivalLearner(estimator, defaults, **more), _WRAPPED)


_SCALED = ("scaler", "times", "l2")

METHODS = {
    "nb": Method("Naive Bayes", BayesLearner(weights="none"), _BINNED, sweeps_thresholds=True),
    "logistic": Method("Logistic regression", LogisticLearner(), _SCALED),
    "logistic-minibatch": Method(
        "Logistic, mini-batch",
        LogisticLearner(solver="minibatch"),
        (*_SCALED, "learning_rate", "batch_size", "epochs"),
    ),
    "wanbia-cll": Method("WANBIA-CLL", BayesLearner("cll", "shared"), _WEIGHTED),
    "wanbia-mse": Method("WANBIA-MSE", BayesLearner("mse", "shared"), _WEIGHTED),
    "cawnb-cll": Method("CAWNBλ-CLL", BayesLearner("cll"), _WEIGHTED, has_lambda=True),
    "cawnb-mse": Method("CAWNBλ-MSE", BayesLearner("mse"), _WEIGHTED, has_lambda=True),
    "cawnb-smooth": Method(
        "Smooth CAWNBλ (extension)",
        SmoothLearner(),
        ("interactions", "l2"),
        has_lambda=True,
        is_extension=True,
    ),
    "logistic-balanced": Method(
        "Logistic, class-weighted", LogisticLearner(l2=_USUAL_L2, evens_classes=True), _SCALED
    ),
    "smote-nb": Method(
        "SMOTE + naive Bayes", SmoteLearner(BayesLearner(weights="none")), ("neighbours",)
    ),
    "smote-logistic": Method(
        "SMOTE + logistic", SmoteLearner(LogisticLearner(l2=_USUAL_L2)), ("neighbours",)
    ),
    "easy-ensemble": _rival("EasyEnsemble", "imblearn.ensemble.EasyEnsembleClassifier", {}),
    "svm-cost": _rival("Cost-sensitive SVM", "sklearn.svm.SVC", _EVEN, most_rows=20_000),
    "knn-cost": _rival(
        "Cost-sensitive k-NN",
        "sklearn.neighbors.KNeighborsClassifier",
        {"n_neighbors": 15},
        shifts_odds=True,
    ),
    "tree-cost": _rival(
        "Cost-sensitive tree",
        "sklearn.tree.DecisionTreeClassifier",
        _EVEN | {"min_samples_leaf": 5},
    ),
    "balanced-forest": _rival(
        "Balanced forest", "imblearn.ensemble.BalancedRandomForestClassifier", {}
    ),
    "boosting-balanced": _rival(
        "Boosting, class-weighted",
        "sklearn.ensemble.HistGradientBoostingClassifier",
        _EVEN,
        shrinks_leaves=True,
    ),
    "estimator": Method("Your own classifier", RivalLearner(), ("estimator", *_WRAPPED)),
}


@dataclass(frozen=True)
class Variant:
    """A method as a config names it, with the settings that it changes."""

    name: str
    method: str
    settings: dict[str, Any]

    @property
    def kind(self) -> Method:
        return METHODS[self.method]

    @property
    def title(self) -> str:
        return self.kind.title if self.name == self.method else self.name

    @property
    def goal(self) -> Goal:
        return Goal.parse(self.settings.get("scoring", "f1"))

    @property
    def threshold_rule(self) -> float | str:
        return self.settings.get("threshold", 0.5)

    @property
    def threshold(self) -> float | str:
        """As the tables show it: "auto" wherever a fold may move it."""
        return "auto" if isinstance(self.threshold_rule, str) else self.threshold_rule

    def aimed_at(self, scoring: str | None, is_lambda_free: bool) -> "Variant":
        """With a dataset's `scoring`, unless it has its own, and the threshold that this needs."""
        scoring = self.settings.get("scoring", scoring)
        if scoring is None:
            return self
        rule = threshold_rule(scoring, self.kind.has_lambda and is_lambda_free)
        return replace(self, settings={"scoring": scoring, "threshold": rule} | self.settings)

    @property
    def learner(self) -> Learner:
        own = {key: value for key, value in self.settings.items() if key not in DECIDING}
        return replace(self.kind.learner, **own)
