"""The table of methods. Adding a method is adding an entry here."""

from dataclasses import dataclass, replace
from typing import Any

from cawnb.models.bayes import BayesLearner
from cawnb.models.learner import Learner
from cawnb.models.logistic import LogisticLearner


@dataclass(frozen=True)
class Method:
    """`options` are the settings that a named variant may change."""

    title: str
    learner: Any
    options: tuple[str, ...]
    has_lambda: bool = False
    sweeps_thresholds: bool = False


_BINNED = ("discretizer", "bins")
_WEIGHTED = (*_BINNED, "solver", "bounds", "l2")
_BALANCED = (*_WEIGHTED, "scoring")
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
    "cawnb-cll": Method("CAWNBλ-CLL", BayesLearner("cll"), _BALANCED, has_lambda=True),
    "cawnb-mse": Method("CAWNBλ-MSE", BayesLearner("mse"), _BALANCED, has_lambda=True),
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
    def scoring(self) -> str:
        return self.settings.get("scoring", "f1")

    @property
    def learner(self) -> Learner:
        own = {key: value for key, value in self.settings.items() if key != "scoring"}
        return replace(self.kind.learner, **own)
