"""Logistic regression: h(x) = sigmoid(θ·x) on scaled features with a bias."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, reduce
from typing import Any, ClassVar, Self

import numpy as np

from cawnb.features.scaling import NominalScale, Scaler, Scaling
from cawnb.solvers.losses import cll, sigmoid
from cawnb.solvers.newton import newton
from cawnb.solvers.objective import Design, Objective, Rows
from cawnb.table.sample import Columns, Sample

# Too small to move an ordinary fit, but it gives separable data one finite answer.
SMALLEST_L2 = 1e-8
# A rare category is nearly always separable, which would drive its weight into the hundreds.
SMALLEST_CATEGORY_L2 = 1e-4
# Mini-batch noise never vanishes, so it has converged when no slope of the mean loss is above this.
SETTLED_SLOPE = 0.05
SPARSE_FROM = 300
# Coefficients are read in original units, where a tiny gain in loss can be a visible change.
EXACT = 1e-10


@dataclass(frozen=True)
class LogisticModel:
    """Fitted for a grid of λ. `theta` has shape (λ, features + 1), with the bias last."""

    scaler: Scaler
    theta: np.ndarray
    loss: np.ndarray
    converged: np.ndarray
    loss_history: np.ndarray | None = None
    family: ClassVar[str] = "logistic"

    @cached_property
    def by_attribute(self) -> list[np.ndarray]:
        return np.split(self.theta, np.cumsum([s.width for s in self.scaler.scales]), axis=1)[:-1]

    def log_odds(self, columns: Columns) -> np.ndarray:
        total = np.repeat(self.theta[:, -1:], len(columns[0].values), axis=1)
        for j, column in enumerate(columns):
            total += self._along_grid(j, column.values)
        return total

    @property
    def intercept(self) -> float:
        return float(self.theta[0, -1])

    @property
    def terms(self) -> list[tuple[int, ...]]:
        return [(j,) for j in range(len(self.scaler.scales))]

    def contributions(
        self, values: Mapping[int, np.ndarray], terms: Iterable[int]
    ) -> Iterator[np.ndarray]:
        return (self._along_grid(j, values[j])[0] for j in terms)

    def encode(self) -> dict[str, Any]:
        attributes = [
            {"scale": asdict(scale), "weights": theta[0].tolist()}
            for scale, theta in zip(self.scaler.scales, self.by_attribute, strict=True)
        ]
        return {"intercept": self.intercept, "attributes": attributes, "loss": float(self.loss[0])}

    @classmethod
    def decode(cls, plain: dict[str, Any]) -> Self:
        converged = np.array([plain["converged"]])
        scaler = Scaling().restore({"scales": [entry["scale"] for entry in plain["attributes"]]})
        theta = [weight for entry in plain["attributes"] for weight in entry["weights"]]
        theta.append(plain["intercept"])
        return cls(scaler, np.array([theta], float), np.array([plain["loss"]]), converged)

    def _along_grid(self, attribute: int, values: np.ndarray) -> np.ndarray:
        scale, theta = self.scaler.scales[attribute], self.by_attribute[attribute]
        if isinstance(scale, NominalScale):
            return np.column_stack([theta, np.zeros(len(theta))])[:, scale.positions(values)]
        # Not a matrix product, whose rounding depends on how many rows come at once.
        return reduce(np.add, theta.T[:, :, None] * scale.features(values)[:, None])


@dataclass(frozen=True)
class LogisticLearner:
    solver: str = "newton"
    scaler: str = "standard"
    times: int = 1
    l2: float = 0.0
    learning_rate: float = 0.1
    batch_size: int = 70
    epochs: int = 1000
    missing_as_category: bool = False
    evens_classes: bool = False

    @property
    def preparation(self) -> Scaling:
        return Scaling(self.scaler, self.times, self.missing_as_category)

    def fit(
        self, sample: Sample, prepared: Scaler, balances: Sequence[float], seed: int = 0
    ) -> LogisticModel:
        sample, grid = self._evened(sample), np.asarray(balances, float)
        objective, total = self.build_objective(sample, prepared), _total_weight(sample, grid)
        if self.solver == "newton":
            negatives, positives = np.bincount(sample.label, sample.weight, 2) + 0.5
            start = np.zeros((len(grid), prepared.width + 1))
            start[:, -1] = np.log(positives / negatives / np.maximum(grid, 1e-3))
            found = newton(objective, grid, start, (-np.inf, np.inf), EXACT)
            return LogisticModel(prepared, found.weights, found.value / total, found.converged)
        features = _with_bias(prepared.features(sample.columns)).T.copy()
        descents = [self._descend(features, sample, balance, seed) for balance in grid]
        theta, history = (np.array(part) for part in zip(*descents, strict=True))
        value, gradient = objective.value_and_gradient(theta, grid)
        converged = np.abs(gradient).max(axis=1) <= SETTLED_SLOPE * total
        return LogisticModel(prepared, theta, value / total, converged, history)

    def _evened(self, sample: Sample) -> Sample:
        return sample.with_even_classes(sample.weight.sum()) if self.evens_classes else sample

    def build_objective(self, sample: Sample, prepared: Scaler) -> Objective:
        """The summed cross-entropy, plus l2·‖θ‖² on all but the bias."""
        is_sparse = prepared.width >= max(SPARSE_FROM, 8 * len(sample.columns) * self.times**2)

        def build(rows: slice) -> Rows:
            part = sample.take(rows)
            if not is_sparse:
                features = _with_bias(prepared.features(part.columns))
                return Rows.signed(features, 0.0, part.label, part.weight)
            from scipy import sparse

            stack = [prepared.sparse_features(part.columns), np.ones((1, len(part)))]
            return Rows.signed(sparse.vstack(stack, format="csr"), 0.0, part.label, part.weight)

        design = Design(build, len(sample), prepared.width + 1, sparse=is_sparse)
        floors = [
            SMALLEST_CATEGORY_L2 if isinstance(s, NominalScale) else SMALLEST_L2
            for s in prepared.scales
        ]
        l2 = np.append(
            np.repeat(np.maximum(floors, self.l2), [s.width for s in prepared.scales]), 0
        )
        return Objective(cll, design, l2)

    def _descend(
        self, features: np.ndarray, sample: Sample, balance: float, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The tutorial's solver. Returns θ and the mean cross-entropy after each epoch."""
        random = np.random.default_rng(seed)
        y, sign = sample.label.astype(float), 2.0 * sample.label - 1
        s = sample.weight * np.where(sample.label, 1, balance)
        shrink = np.append(np.full(features.shape[1] - 1, 2 * self.l2 / s.sum()), 0)
        # Drawing rows in proportion to s makes each batch's plain mean follow the weighted loss.
        cumulative = np.cumsum(s) / s.sum()
        steps = len(y) // self.batch_size + 1
        theta = random.random(size=(features.shape[1],))
        history = np.empty(self.epochs)
        for epoch in range(self.epochs):
            draws = random.random((steps, self.batch_size))
            for batch in np.searchsorted(cumulative[:-1], draws, side="right"):
                x = features[batch]
                gradient = (sigmoid(x @ theta) - y[batch]) @ x / self.batch_size
                # The penalty's step is implicit, so that a large l2 cannot make θ oscillate.
                theta = (theta - self.learning_rate * gradient) / (1 + self.learning_rate * shrink)
            history[epoch] = np.logaddexp(0, -sign * (features @ theta)) @ s / s.sum()
        return theta, history


def _total_weight(sample: Sample, grid: np.ndarray) -> np.ndarray:
    return sample.weight[sample.label].sum() + grid * sample.weight[~sample.label].sum()


def _with_bias(features: np.ndarray) -> np.ndarray:
    return np.vstack([features, np.ones(features.shape[1])])
