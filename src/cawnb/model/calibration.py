"""Turn a model's log-odds into a risk: by Platt scaling, and by a curve where a line fails."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Real

import numpy as np

from cawnb.errors import InputError
from cawnb.features.sql import Dialect, number
from cawnb.solvers.losses import logit, sigmoid


@dataclass(frozen=True)
class PlattScaling:
    """A Platt scaling: risk = sigmoid(slope · log-odds + intercept).

    The risk is calibrated for data in which the proportion of positives is `prevalence`.
    """

    slope: float
    intercept: float
    prevalence: float

    @property
    def is_identity(self) -> bool:
        return self.slope == 1 and self.intercept == 0

    def probability(self, log_odds: np.ndarray, prevalence: float | None = None) -> np.ndarray:
        """Return the calibrated risk, adjusted to another `prevalence` if one is given."""
        shift = 0.0
        if prevalence is not None:
            if not (isinstance(prevalence, Real) and 0 < prevalence < 1):
                raise InputError(
                    f"prevalence must lie between 0 and 1, such as 0.02, not {prevalence!r}."
                )
            shift = float(logit(prevalence) - logit(self.prevalence))
        return sigmoid(self.slope * log_odds + self.intercept + shift)


@dataclass(frozen=True)
class Curve:
    """An increasing map of log-odds, which is linear between its `knots` and beyond them.

    `slopes` has one more entry than `knots`, and `start` is the value at the first knot. Without
    knots it changes nothing.
    """

    knots: Sequence[float] = ()
    slopes: Sequence[float] = (1.0,)
    start: float = 0.0

    def pieces(self, log_odds: np.ndarray) -> list[np.ndarray]:
        """Return, for each slope, how much of the way from the first knot lies in its range."""
        edges = [-np.inf, *self.knots, np.inf]
        origins = [self.knots[0], *self.knots]
        ranges = zip(edges[:-1], edges[1:], origins, strict=True)
        return [np.clip(log_odds, low, high) - origin for low, high, origin in ranges]

    def __call__(self, log_odds: np.ndarray) -> np.ndarray:
        if not self.knots:
            return log_odds
        pairs = zip(self.slopes, self.pieces(log_odds), strict=True)
        return np.asarray(self.start + sum(slope * piece for slope, piece in pairs))

    @cached_property
    def inverse(self) -> "Curve":
        if not self.knots:
            return self
        values = self(np.array(self.knots)).tolist()
        return Curve(values, [1 / slope for slope in self.slopes], self.knots[0])

    def mean_slope(self, origin: float, log_odds: np.ndarray) -> np.ndarray:
        """Return the mean slope between `origin` and each of the log-odds."""
        rise, run = self(log_odds) - self(np.array(origin)), log_odds - origin
        at_origin = np.full(len(run), self.slopes[bisect(self.knots, origin)])
        return np.divide(rise, run, out=at_origin, where=np.abs(run) > 1e-9)

    def sql(self, log_odds: str, dialect: Dialect) -> str:
        if not self.knots:
            return log_odds
        first, last = number(self.knots[0]), number(self.knots[-1])
        pieces = [f"{dialect.least}({log_odds}, {first}) - {first}"]
        for low, high in pairwise(self.knots):
            pieces.append(f"{dialect.clipped(log_odds, low, high)} - {number(low)}")
        pieces.append(f"{dialect.greatest}({log_odds}, {last}) - {last}")
        pairs = zip(self.slopes, pieces, strict=True)
        rise = " + ".join(f"{number(slope)} * ({piece})" for slope, piece in pairs)
        return f"({number(self.start)} + ({rise}))"


@dataclass(frozen=True)
class Calibration:
    """A Platt scaling, whose log-odds then pass through a curve."""

    line: PlattScaling
    curve: Curve

    def probability(self, log_odds: np.ndarray) -> np.ndarray:
        return sigmoid(self.curve(self.line.slope * log_odds + self.line.intercept))

    def uncalibrated(self, risk: np.ndarray | float) -> np.ndarray:
        """Return the model's raw probability that the calibration maps to this risk."""
        return sigmoid((self.curve.inverse(logit(risk)) - self.line.intercept) / self.line.slope)
