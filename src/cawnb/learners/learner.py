"""The interface that every method offers to a study and to the estimators."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Annotated, Any, ClassVar, Literal, Protocol, TypeGuard

import numpy as np

from cawnb.evaluate.inner import InnerPredictions
from cawnb.model.additive import AdditiveModel
from cawnb.notes import Note
from cawnb.table.sample import Columns, Sample


class Preparation(Protocol):
    """A preprocessing step, such as scaling or discretising, which methods may share.

    It is a frozen dataclass of settings.
    """

    def fit(self, sample: Sample) -> Any: ...


class Model(Protocol):
    """A fitted model: an `AdditiveModel`, or a third-party one, which cannot be saved."""

    def log_odds(self, columns: Columns) -> np.ndarray:
        """Return the log-odds of the positive class, with shape (λ, row)."""


@dataclass(frozen=True)
class Fit:
    """A model fitted at each λ in `balances`. `converged` has shape (λ,).

    `details` holds, for each λ, what only the method's estimator shows, such as the paper's W.
    """

    model: Model
    balances: Sequence[float]
    converged: np.ndarray
    details: Sequence[dict[str, Any]] = ()
    notes: list[Note] = field(default_factory=list)

    def additive(self, place: int = 0) -> AdditiveModel:
        """Return the model at the λ with index `place`, for a learner that has a `family`."""
        assert isinstance(self.model, AdditiveModel)
        return self.model.at(place)

    def details_at(self, place: int) -> dict[str, Any]:
        return self.details[place] if self.details else {}


class Learner(Protocol):
    """A method with its settings: a frozen dataclass, with a field `missing_as_category`.

    One that obeys each `Column.direction` says so by `keeps_directions = True`.
    """

    @property
    def preparation(self) -> Preparation: ...

    def fit(self, sample: Sample, prepared: Any, balances: Sequence[float], seed: int) -> Fit:
        """Fit a model at each λ. `prepared` is its preparation, fitted on these rows.

        An extension, or a method without λ, is only ever asked for λ = 1.
        """


class AdditiveLearner(Learner, Protocol):
    """A learner whose model is an `AdditiveModel`, and so can be explained, saved and exported.

    It declares this by having a `family`: a unique name, which its model files carry.
    """

    family: ClassVar[str]


class MixingLearner(Learner, Protocol):
    """A learner that makes its own inner folds.

    Their held-out predictions also calibrate it and fit its decision rule.
    """

    def fit_with_inner(
        self, sample: Sample, prepared: Any, seed: int
    ) -> tuple[Fit, InnerPredictions | None]:
        """Return the fit and its inner predictions, which are None if there are too few rows."""


def mixes(learner: Learner) -> TypeGuard[MixingLearner]:
    """Return whether the learner is a `MixingLearner`."""
    return hasattr(learner, "fit_with_inner")


@dataclass(frozen=True)
class Range:
    """The range of a numeric setting, which the config and the estimators both enforce."""

    low: float
    high: float = inf

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return handler(source) | {"ge": self.low} | ({} if self.high == inf else {"le": self.high})


# The settings that several learners have.
Count = Annotated[int, Range(1)]
Penalty = Annotated[float, Range(0)]
ScalerName = Literal["standard", "minmax"]
