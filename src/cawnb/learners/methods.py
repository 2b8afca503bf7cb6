"""The table of methods. Adding a method is adding an entry here."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from cawnb.evaluate.goals import CONFIDENCE, Goal
from cawnb.learners.bayes import BayesLearner
from cawnb.learners.boosted.learner import BoostedLearner
from cawnb.learners.boosters import (
    CatBoostLearner,
    ExplainableLearner,
    HistogramLearner,
)
from cawnb.learners.external import ExternalLearner
from cawnb.learners.light_gbm import LightGBMLearner
from cawnb.learners.logistic import LogisticLearner
from cawnb.learners.scorecard.learner import ScorecardLearner
from cawnb.learners.smooth.learner import SmoothLearner
from cawnb.learners.smote import SmoteLearner
from cawnb.table.sample import Sample


@dataclass(frozen=True)
class Method:
    """An entry of `METHODS`. `options` are the settings that a named variant may change."""

    title: str
    colour: str | None
    learner: Any
    options: tuple[str, ...]
    # It is scored along the grid of λ.
    has_lambda: bool = False
    # It is also scored at each of the config's `thresholds`.
    sweeps_thresholds: bool = False
    # Ours, not the paper's, so it stays out of the paper's tables and figures.
    is_extension: bool = False
    # The distribution, in the optional extra `peers`, that it needs.
    needs: str | None = None

    @property
    def settings(self) -> tuple[str, ...]:
        """Return every key that a config may give the method."""
        return (*self.options, *DECIDING, *(["lambda"] if self.has_lambda else []))

    @property
    def lambda_is_threshold(self) -> bool:
        """Return whether λ stands for a threshold on the calibrated risk of a single fit."""
        return self.has_lambda and self.is_extension

    @property
    def family(self) -> str | None:
        """Return the learner's family, or None if its model cannot be saved and explained."""
        return getattr(self.learner, "family", None)


_BINNED = ("discretizer", "bins")
_WEIGHTED = (*_BINNED, "solver", "bounds", "l2")
_SCALED = ("scaler", "times", "l2")
_WRAPPED = ("params", "features", "scaler")
# Every method takes these. They steer the choices made in each training fold, not the learner.
DECIDING = ("threshold", "scoring", "search")
_BALANCED = {"class_weight": "balanced"}
# The penalty that scikit-learn's logistic regression has by default.
_USUAL_L2 = 0.5


def _weighted(title: str, colour: str, objective: Any, weights: Any) -> Method:
    learner = BayesLearner(objective, weights)
    return Method(title, colour, learner, _WEIGHTED, has_lambda=weights == "class")


def _external(
    title: str, colour: str, estimator: str, defaults: dict[str, Any], **settings: Any
) -> Method:
    return Method(title, colour, ExternalLearner(estimator, defaults, **settings), _WRAPPED)


# The colours are Okabe and Ito's, and Paul Tol's.
METHODS = {
    "nb": Method(
        "Naive Bayes",
        "#333333",
        BayesLearner(weights="none"),
        _BINNED,
        sweeps_thresholds=True,
    ),
    "logistic": Method("Logistic regression", "#009e73", LogisticLearner(), _SCALED),
    "logistic-minibatch": Method(
        "Logistic, mini-batch",
        "#99ddcc",
        LogisticLearner(solver="minibatch"),
        (*_SCALED, "learning_rate", "batch_size", "epochs"),
    ),
    "wanbia-cll": _weighted("WANBIA-CLL", "#cc79a7", "cll", "shared"),
    "wanbia-mse": _weighted("WANBIA-MSE", "#e6c229", "mse", "shared"),
    "cawnb-cll": _weighted("CAWNBλ-CLL", "#0072b2", "cll", "class"),
    "cawnb-mse": _weighted("CAWNBλ-MSE", "#d55e00", "mse", "class"),
    "cawnb-smooth": Method(
        "Smooth CAWNBλ",
        "#7b3fb8",
        SmoothLearner(),
        ("interactions", "l2"),
        has_lambda=True,
        is_extension=True,
    ),
    "cawnb-boosted": Method(
        "Boosted CAWNBλ",
        "#00b4d8",
        BoostedLearner(),
        (),
        has_lambda=True,
        is_extension=True,
    ),
    "cawnb-scorecard": Method(
        "Points card",
        "#8c510a",
        ScorecardLearner(),
        ("size",),
        has_lambda=True,
        is_extension=True,
    ),
    "logistic-balanced": Method(
        "Logistic, class-weighted",
        "#117733",
        LogisticLearner(l2=_USUAL_L2, evens_classes=True),
        _SCALED,
    ),
    "smote-nb": Method(
        "SMOTE + naive Bayes",
        "#999999",
        SmoteLearner(BayesLearner(weights="none")),
        ("neighbours",),
    ),
    "smote-logistic": Method(
        "SMOTE + logistic",
        "#999933",
        SmoteLearner(LogisticLearner(l2=_USUAL_L2)),
        ("neighbours",),
    ),
    "easy-ensemble": _external(
        "EasyEnsemble", "#882255", "imblearn.ensemble.EasyEnsembleClassifier", {}
    ),
    "svm-cost": _external(
        "Cost-sensitive SVM", "#88ccee", "sklearn.svm.SVC", _BALANCED, most_rows=20_000
    ),
    "knn-cost": _external(
        "Cost-sensitive k-NN",
        "#ee99aa",
        "sklearn.neighbors.KNeighborsClassifier",
        {"n_neighbors": 15},
        shifts_odds=True,
    ),
    "tree-cost": _external(
        "Cost-sensitive tree",
        "#997700",
        "sklearn.tree.DecisionTreeClassifier",
        _BALANCED | {"min_samples_leaf": 5},
    ),
    "balanced-forest": _external(
        "Balanced forest",
        "#332288",
        "imblearn.ensemble.BalancedRandomForestClassifier",
        {},
        evens_rows=True,
    ),
    "boosting-balanced": Method(
        "Boosting, class-weighted",
        "#aa4499",
        HistogramLearner(
            "sklearn.ensemble.HistGradientBoostingClassifier",
            # Its validation split would hold too few positives to stop by.
            _BALANCED | {"early_stopping": False},
        ),
        _WRAPPED,
    ),
    "lightgbm": Method(
        "LightGBM",
        "#66aa00",
        LightGBMLearner(
            "lightgbm.LGBMClassifier",
            {"learning_rate": 0.03, "num_leaves": 15, "n_estimators": 2000}
            | {"colsample_bytree": 0.6, "subsample": 0.8, "subsample_freq": 1}
            | {"n_jobs": 1, "deterministic": True, "force_col_wise": True, "verbose": -1},
        ),
        _WRAPPED,
        needs="lightgbm",
    ),
    "catboost": Method(
        "CatBoost",
        "#bb5566",
        CatBoostLearner(
            "catboost.CatBoostClassifier",
            {"thread_count": 1, "verbose": False, "allow_writing_files": False},
        ),
        _WRAPPED,
        needs="catboost",
    ),
    "ebm": Method(
        "Explainable boosting",
        "#225555",
        ExplainableLearner(
            "interpret.glassbox.ExplainableBoostingClassifier",
            {"outer_bags": 2, "n_jobs": 1, "random_state": None},
        ),
        _WRAPPED,
        needs="interpret-core",
    ),
    "estimator": Method("Your own classifier", None, ExternalLearner(), ("estimator", *_WRAPPED)),
}


@dataclass(frozen=True)
class Variant:
    """A method as a config names it, with the settings that it changes.

    `rows` is the whole dataset's total weight, once that is known.
    """

    name: str
    method: str
    settings: dict[str, Any]
    rows: float = 0.0

    def on(self, sample: Sample) -> "Variant":
        """Return a copy whose `rows` is the sample's total weight."""
        return replace(self, rows=float(sample.weight.sum()))

    @property
    def kind(self) -> Method:
        return METHODS[self.method]

    @property
    def title(self) -> str:
        return self.kind.title if self.name == self.method else self.name

    @property
    def title_beside_the_paper(self) -> str:
        """The title in a manuscript's table, where our own models must not pass for the paper's."""
        is_marked = self.kind.is_extension and self.name == self.method
        return f"{self.title} (extension)" if is_marked else self.title

    @property
    def goal(self) -> Goal:
        confidence = self.settings.get("confidence", CONFIDENCE)
        return Goal.parse(self.settings.get("scoring", "f1"), confidence).sized(self.rows)

    @property
    def threshold(self) -> float | str:
        """Return a fixed threshold, or "auto" for a decision rule fitted in each training fold."""
        return self.settings.get("threshold", 0.5)

    @property
    def capacity(self) -> float | None:
        """Return the proportion of each test set to flag by rank, or None without such a goal."""
        return self.goal.value if self.goal.kind == "top" and self.threshold == "auto" else None

    def with_goal(self, scoring: str | None, confidence: float) -> "Variant":
        """Return the variant with a dataset's goal and a decision rule fitted to that goal.

        The variant's own settings, including its `scoring`, take precedence.
        """
        scoring = self.settings.get("scoring", scoring)
        if scoring is None:
            return self
        defaults: dict[str, Any] = {"scoring": scoring, "threshold": "auto"}
        if Goal.parse(scoring).is_constraint:
            defaults["confidence"] = confidence
        return replace(self, settings=defaults | self.settings)

    def alternatives(self) -> list[tuple[str, "Variant"]]:
        """Return a description and a variant for each combination of values in `search`."""
        search = self.settings.get("search", {})
        combinations = []
        for values in product(*search.values()):
            chosen = dict(zip(search, values, strict=True))
            description = ", ".join(f"{key} = {value}" for key, value in chosen.items())
            if "params" in self.kind.options:
                chosen = {"params": self.settings.get("params", {}) | chosen}
            settings = {key: value for key, value in self.settings.items() if key != "search"}
            combinations.append((description, replace(self, settings=settings | chosen)))
        return combinations

    @property
    def keeps_directions(self) -> bool:
        return getattr(self.learner, "keeps_directions", False)

    @property
    def learner(self) -> Any:
        """Return the method's learner with this variant's settings applied."""
        ignored = (*DECIDING, "confidence", "lambda")
        changes = {key: value for key, value in self.settings.items() if key not in ignored}
        return replace(self.kind.learner, **changes)


INCUMBENT = "incumbent"


class IncumbentVariant(Variant):
    """The model or rule in use today. It appears beside the methods, but has no learner."""

    @property
    def kind(self) -> Method:
        return Method("In use today", "#e69f00", None, ())
