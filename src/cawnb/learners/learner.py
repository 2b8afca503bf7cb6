"""What every method offers to the workflow and to the estimators."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self, TypeGuard

import numpy as np

from cawnb.evaluate.goals import Goal
from cawnb.table.sample import Columns, Sample


class Preparation(Protocol):
    """A scaling or a discretising: a frozen dataclass of settings, which methods may share."""

    def fit(self, sample: Sample) -> Any: ...


class Model(Protocol):
    @property
    def converged(self) -> np.ndarray:
        """One flag for each λ."""

    def log_odds(self, columns: Columns) -> np.ndarray:
        """Shape (λ, row)."""


class Learner(Protocol):
    """A method with its settings: a frozen dataclass."""

    @property
    def preparation(self) -> Preparation: ...

    def fit(self, sample: Sample, prepared: Any, balances: Sequence[float], seed: int) -> Model: ...


class AdditiveModel(Model, Protocol):
    """At its first λ, the log-odds are the intercept plus the terms. It can be saved."""

    family: ClassVar[str]

    def encode(self) -> dict[str, Any]:
        """Its part of the model file, at its first λ."""

    @classmethod
    def decode(cls, plain: dict[str, Any]) -> Self: ...

    @property
    def intercept(self) -> float: ...

    @property
    def terms(self) -> list[tuple[int, ...]]:
        """The attributes that each term depends on: one, two or three."""

    def contributions(
        self, values: Mapping[int, np.ndarray], terms: Iterable[int]
    ) -> Iterator[np.ndarray]:
        """Each of these terms for each row. `values` holds their attributes' columns."""


class MixingLearner(Learner, Protocol):
    """It has inner folds of its own, whose predictions also serve λ, threshold and calibration."""

    def fit_with_inner(self, sample: Sample, prepared: Any, seed: int) -> tuple[Any, Any]:
        """The model at λ = 1, and its `InnerPredictions` if it had the rows for them."""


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
    ) -> Any:
        """The model's `balances` end in the one for the goal."""


def mixes(learner: Learner) -> TypeGuard[MixingLearner]:
    return hasattr(learner, "fit_with_inner")
