"""What every method offers to a study and to the estimators."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, TypeGuard

import numpy as np

from cawnb.evaluate.goals import Goal
from cawnb.evaluate.inner import InnerPredictions
from cawnb.model.additive import AdditiveModel
from cawnb.table.sample import Columns, Sample

# At λ = 0 only positives count, so the answer is "positive", with these log-odds as infinite.
CERTAIN = 30.0


class Preparation(Protocol):
    """A scaling or a discretising: a frozen dataclass of settings, which methods may share."""

    def fit(self, sample: Sample) -> Any: ...


class Model(Protocol):
    """An `AdditiveModel`, or a rival's, which cannot be saved."""

    def log_odds(self, columns: Columns) -> np.ndarray:
        """Shape (λ, row)."""


@dataclass(frozen=True)
class Fit:
    """A model at each of the `balances`, and whether each converged.

    `details` holds, for each λ, what only the method's estimator shows, such as the paper's W.
    """

    model: Model
    balances: Sequence[float]
    converged: np.ndarray
    details: Sequence[dict[str, Any]] = ()
    remarks: list[str] = field(default_factory=list)

    def additive(self, place: int = 0) -> AdditiveModel:
        """The model at one λ, for a learner that has a `family`."""
        assert isinstance(self.model, AdditiveModel)
        return self.model.at(place)

    def details_at(self, place: int) -> dict[str, Any]:
        return self.details[place] if self.details else {}

    def shifted(self, balances: Sequence[float]) -> "Fit":
        """From a fit at λ = 1 alone to these, by moving the intercept."""
        model = self.additive()
        model = replace(model, intercept=model.intercept + shifts_for(balances))
        count = len(balances)
        return Fit(model, balances, self.converged.repeat(count), [self.details_at(0)] * count)


def shifts_for(balances: Sequence[float]) -> np.ndarray:
    """Weighting the negatives by λ divides the odds by it, in a model free to follow."""
    return -np.log(np.maximum(balances, np.exp(-2 * CERTAIN)))


class Learner(Protocol):
    """A method with its settings: a frozen dataclass, with a field `missing_as_category`.

    One that obeys each `Column.direction` says so by `keeps_directions = True`.
    """

    @property
    def preparation(self) -> Preparation: ...

    def fit(self, sample: Sample, prepared: Any, balances: Sequence[float], seed: int) -> Fit:
        """`prepared` is what its preparation fitted on these rows. A method without λ gets [1]."""


class AdditiveLearner(Learner, Protocol):
    """Its model is an `AdditiveModel`, and so is explained, saved and exported.

    It says so by having a `family`: a name of its own, which its model files carry.
    """

    family: ClassVar[str]


class MixingLearner(Learner, Protocol):
    """It has inner folds of its own, whose predictions also serve λ, threshold and calibration."""

    def fit_with_inner(
        self, sample: Sample, prepared: Any, seed: int
    ) -> tuple[Fit, InnerPredictions | None]:
        """The fit at λ = 1, and its inner predictions if it had the rows for them."""


class ClosedFormLearner(Learner, Protocol):
    """For some goals it works λ out as it fits, and needs no inner folds."""

    def has_closed_form_lambda(self, goal: Goal) -> bool: ...

    def fit(
        self,
        sample: Sample,
        prepared: Any,
        balances: Sequence[float],
        seed: int,
        goal: Goal | None = None,
    ) -> Fit:
        """The fit's `balances` end in the one for the goal."""


def mixes(learner: Learner) -> TypeGuard[MixingLearner]:
    return hasattr(learner, "fit_with_inner")
