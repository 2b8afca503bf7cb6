"""What every method offers to the workflow and to the estimators."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from cawnb.data.sample import Columns, Sample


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
        """The attributes that each term depends on: one, or a pair."""

    def term(self, index: int, *values: np.ndarray) -> np.ndarray:
        """`values` are the columns of that term's attributes."""
