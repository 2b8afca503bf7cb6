"""Logistic regression: h(x) = sigmoid(θ·x) on scaled features with a bias."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from scipy import sparse

from cawnb.features.levels import Categories
from cawnb.features.scaling import MOST_TIMES, Scaler, Scaling, width_of
from cawnb.learners.learner import Count, Fit, Penalty, Range, ScalerName
from cawnb.model.additive import AdditiveModel, LookupTerm, ProductTerm, Term
from cawnb.solvers.losses import cll, sigmoid
from cawnb.solvers.newton import newton
from cawnb.solvers.objective import Design, Objective, SignedRows
from cawnb.table.sample import Sample

# Too small to move an ordinary fit, but it gives separable data one finite answer.
SMALLEST_L2 = 1e-8
# A rare category is nearly always separable, which would drive its weight into the hundreds.
SMALLEST_CATEGORY_L2 = 1e-4
# Mini-batch noise never vanishes, so convergence means no gradient of the mean loss exceeds this.
MINIBATCH_TOLERANCE = 0.05
# With about this many categories, a sparse design is the quicker.
SPARSE_FROM = 100
# Coefficients are read in original units, where a tiny gain in loss can be a visible change.
NEWTON_TOLERANCE = 1e-10


Times = Annotated[int, Range(1, MOST_TIMES)]
LearningRate = Annotated[float, Range(1e-12)]


@dataclass(frozen=True)
class LogisticLearner:
    """The learner for logistic regression, by Newton's method or mini-batch gradient descent."""

    solver: Literal["newton", "minibatch"] = "newton"
    scaler: ScalerName = "standard"
    times: Times = 1
    l2: Penalty = 0.0
    learning_rate: LearningRate = 0.1
    batch_size: Count = 70
    epochs: Count = 1000
    missing_as_category: bool = False
    evens_classes: bool = False
    family: ClassVar[str] = "logistic"

    @property
    def preparation(self) -> Scaling:
        return Scaling(self.scaler, self.times, self.missing_as_category)

    def fit(
        self, sample: Sample, prepared: Scaler, balances: Sequence[float], seed: int = 0
    ) -> Fit:
        sample = self._with_classes_balanced(sample)
        grid = np.asarray(balances, float)
        objective = self.build_objective(sample, prepared)
        total_weight = _total_weight(sample, grid)
        if self.solver == "newton":
            negatives, positives = np.bincount(sample.label, sample.weight, 2) + 0.5
            start = np.zeros((len(grid), prepared.width + 1))
            start[:, -1] = np.log(positives / negatives / np.maximum(grid, 1e-3))
            solution = newton(objective, grid, start, (-np.inf, np.inf), NEWTON_TOLERANCE)
            details = [{"loss": loss} for loss in (solution.value / total_weight).tolist()]
            return Fit(_model(prepared, solution.weights), balances, solution.converged, details)
        features = _with_bias(prepared.matrix(sample.columns)).T.copy()
        descents = [self._minibatch_descent(features, sample, balance, seed) for balance in grid]
        theta, histories = (np.array(part) for part in zip(*descents, strict=True))
        value, gradient = objective.value_and_gradient(theta, grid)
        converged = np.abs(gradient).max(axis=1) <= MINIBATCH_TOLERANCE * total_weight
        details = [
            {"loss": loss, "loss_history": loss_history}
            for loss, loss_history in zip((value / total_weight).tolist(), histories, strict=True)
        ]
        return Fit(_model(prepared, theta), balances, converged, details)

    def _with_classes_balanced(self, sample: Sample) -> Sample:
        return sample.with_even_classes(sample.weight.sum()) if self.evens_classes else sample

    def build_objective(self, sample: Sample, prepared: Scaler) -> Objective:
        """Return the objective: the summed cross-entropy, plus l2·‖θ‖² on all but the bias."""
        widths = list(map(width_of, prepared.features))
        is_sparse = prepared.width >= SPARSE_FROM + 2 * len(widths)
        widest = int(np.argmax(widths))
        exclusive = slice(sum(widths[:widest]), sum(widths[: widest + 1])) if is_sparse else None

        def build(rows: slice) -> SignedRows:
            part = sample.take(rows)
            if not is_sparse:
                features = _with_bias(prepared.matrix(part.columns))
                return SignedRows.signed(features, 0.0, part.label, part.weight)
            stack = [prepared.sparse_matrix(part.columns), np.ones((1, len(part)))]
            return SignedRows.signed(
                sparse.vstack(stack, format="csr"), 0.0, part.label, part.weight
            )

        design = Design(build, len(sample), prepared.width + 1, exclusive)
        minimum_l2 = [
            SMALLEST_CATEGORY_L2 if isinstance(feature, Categories) else SMALLEST_L2
            for feature in prepared.features
        ]
        l2 = np.append(np.repeat(np.maximum(minimum_l2, self.l2), widths), 0)
        return Objective(cll, design, l2)

    def _minibatch_descent(
        self, features: np.ndarray, sample: Sample, balance: float, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Run the tutorial's solver, and return θ and the mean cross-entropy after each epoch.

        `features` has shape (row, feature), with the bias last.
        """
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


def _model(scaler: Scaler, theta: np.ndarray) -> AdditiveModel:
    """Return `theta` as an additive model. It has axes (λ, weight), with the bias last."""
    terms: list[Term] = []
    start = 0
    for feature in scaler.features:
        coefficients = theta[:, start : start + width_of(feature)]
        if isinstance(feature, Categories):
            # An unseen category adds nothing.
            table = np.column_stack([coefficients, np.zeros(len(coefficients))])
            terms.append(LookupTerm((feature,), table))
        else:
            terms.append(ProductTerm((feature,), coefficients[:, 0]))
        start += width_of(feature)
    return AdditiveModel(theta[:, -1], terms)


def _total_weight(sample: Sample, grid: np.ndarray) -> np.ndarray:
    """Return the sample's total weight at each λ, which multiplies the negatives' weights."""
    return sample.weight[sample.label].sum() + grid * sample.weight[~sample.label].sum()


def _with_bias(features: np.ndarray) -> np.ndarray:
    return np.vstack([features, np.ones(features.shape[1])])
