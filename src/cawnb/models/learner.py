"""What every method offers to the workflow and to the estimators."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from cawnb.data.sample import Columns, Sample
from cawnb.models.goals import Goal


class Preparation(Protocol):
    """A scaling or a discretising. What it fits is a dataclass of plain numbers and lists."""

    def fit(self, sample: Sample) -> Any: ...

    def restore(self, fitted: dict[str, Any]) -> Any: ...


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
    """At its first λ, the log-odds are the intercept plus the terms."""

    @property
    def intercept(self) -> float: ...

    @property
    def terms(self) -> list[tuple[int, ...]]:
        """The attributes that each term depends on: one, two or three."""

    def contributions(
        self, values: Mapping[int, np.ndarray], terms: Iterable[int]
    ) -> Iterator[np.ndarray]:
        """Each of these terms for each row. `values` holds their attributes' columns."""


@runtime_checkable
class AimingLearner(Learner, Protocol):
    """For some goals it works λ out as it fits, and needs no inner folds."""

    def works_out(self, goal: Goal) -> bool: ...

    def fit(
        self,
        sample: Sample,
        prepared: Any,
        balances: Sequence[float],
        seed: int,
        goal: Goal | None = None,
    ) -> Any:
        """The model's `balances` end in the one for the goal."""


def aiming(
    learner: Learner, candidates: Sequence[float], goal: Goal, threshold: float | str
) -> AimingLearner | None:
    """The learner, if λ is free and it can work that out."""
    is_free = len(candidates) > 1 and threshold == 0.5
    return (
        learner
        if is_free and isinstance(learner, AimingLearner) and learner.works_out(goal)
        else None
    )
