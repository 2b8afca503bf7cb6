"""One training set, which remembers its fits so that later steps can reuse them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from cawnb.data.sample import Sample
from cawnb.models.decision.goals import Goal
from cawnb.models.decision.inner import FOLDS, InnerPredictions, inner_predictions
from cawnb.models.learner import ClosedFormLearner, Learner, MixingLearner


def key_of(learner: Learner, balances: Sequence[float], *more: Any) -> str:
    """Text, because a rival's parameters cannot be hashed."""
    return repr((learner, [*map(float, balances)], *more))


@dataclass
class TrainingSet:
    """`made` holds what has been fitted and chosen on it so far, and can be pickled."""

    sample: Sample
    seed: int
    made: dict[Any, Any] = field(default_factory=dict)

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self.made:
            self.made[key] = make()
        return self.made[key]

    def prepared(self, learner: Learner) -> Any:
        return self.once(learner.preparation, lambda: learner.preparation.fit(self.sample))

    def fit(self, learner: Learner, balances: Sequence[float]) -> Any:
        return self.once(
            key_of(learner, balances),
            lambda: learner.fit(self.sample, self.prepared(learner), balances, self.seed),
        )

    def fit_for(self, learner: ClosedFormLearner, balances: Sequence[float], goal: Goal) -> Any:
        return learner.fit(self.sample, self.prepared(learner), balances, self.seed, goal)

    def fit_with_inner(self, learner: MixingLearner) -> tuple[Any, InnerPredictions | None]:
        return self.once(
            key_of(learner, []),
            lambda: learner.fit_with_inner(self.sample, self.prepared(learner), self.seed),
        )

    def inner(
        self, learner: Learner, balances: Sequence[float], folds: int = FOLDS
    ) -> InnerPredictions | None:
        return inner_predictions(learner, self.sample, balances, self.seed, folds)
