"""Weighted naive Bayes: S(c|x) = π_c · Π_j θ_{c,j,x_j} ^ w_cj."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Annotated, ClassVar, Literal

import numpy as np

from cawnb.features.cuts import Discretising
from cawnb.features.levels import Levels
from cawnb.learners.learner import Fit, Penalty, Range
from cawnb.model.additive import AdditiveModel, LookupTerm, Term
from cawnb.solvers.losses import LOSSES
from cawnb.solvers.newton import lbfgs, newton
from cawnb.solvers.objective import Bounds, Design, Objective, SignedRows, Solution
from cawnb.table.sample import Sample, code_type

ROWS_PROBED = 20_000


def distinct_rows(
    levels: list[np.ndarray], sizes: list[int], label: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray | slice, np.ndarray]:
    """Return a row index for each pattern of label and levels, and each pattern's total weight.

    A long table with almost no duplicate rows is left as it is: the index is then `slice(None)`.
    """
    if len(label) > 5 * ROWS_PROBED:
        probe = slice(None, None, len(label) // ROWS_PROBED)
        _, count = distinct_rows(
            [values[probe] for values in levels], sizes, label[probe], weight[probe]
        )
        if len(count) > 0.98 * len(label[probe]):
            # So few rows repeat that sorting them would cost more than it saves.
            return slice(None), weight
    # Encode each pattern as one integer below `n_keys`, renumbering before it would overflow.
    key = label.astype(np.int64)
    n_keys = 2
    for values, size in zip(levels, sizes, strict=True):
        if n_keys * size >= 2**62:
            distinct, key = np.unique(key, return_inverse=True)
            n_keys = len(distinct)
        key *= size
        key += values
        n_keys *= size
    if n_keys > 8 * len(key) + 4096:
        distinct, key = np.unique(key, return_inverse=True)
        n_keys = len(distinct)
    count = np.bincount(key, weight, minlength=n_keys)
    pattern_rows = np.empty(n_keys, np.intp)
    pattern_rows[key] = np.arange(len(key))
    (present,) = (count > 0).nonzero()
    return pattern_rows.take(present), count.take(present)


@dataclass(frozen=True)
class ProbabilityTables:
    """The class priors and conditional probabilities of naive Bayes, as logarithms.

    `log_prior` is log π_c, with shape (class,). `log_likelihood` holds log θ_cjv, with shape
    (class, level), for each informative attribute j.

    An attribute with one value has θ = 1, and no table. A value unseen in training has log θ = 0 in
    both classes, which drops its factor.
    """

    log_prior: np.ndarray
    log_likelihood: dict[int, np.ndarray]

    @property
    def log_prior_odds(self) -> float:
        return self.log_prior[1] - self.log_prior[0]


def estimate_tables(
    levels: list[np.ndarray],
    sizes: list[int],
    label: np.ndarray,
    weight: np.ndarray,
    missing_as_category: bool = False,
) -> ProbabilityTables:
    """Estimate the smoothed probability tables from weighted rows.

    For each attribute, `levels` holds each row's level and `sizes` the number of levels. The last
    level is for missing values.
    """
    n_c = np.bincount(label, weight, minlength=2)
    prior = (n_c + 1 / 2) / (n_c.sum() + 1)
    tables = {}
    for j, (values, size) in enumerate(zip(levels, sizes, strict=True)):
        n_cv = np.bincount(size * label + values, weight, minlength=2 * size).reshape(2, size)
        if not missing_as_category:
            n_cv[:, -1] = 0
        seen = n_cv[0] + n_cv[1] > 0
        if (k := np.count_nonzero(seen)) > 1:
            theta = (n_cv + 1 / k) / (n_cv.sum(axis=1, keepdims=True) + 1)
            tables[j] = np.log(theta) * seen
    return ProbabilityTables(np.log(prior), tables)


WeightSolver = Literal["newton", "lbfgs"]
Discretizer = Literal["mdl", "quantile", "uniform"]
BinCount = Annotated[int, Range(2)]


@dataclass(frozen=True)
class BayesLearner:
    """The learner for naive Bayes and for the paper's weighted forms of it.

    `weights` is "none" (naive Bayes), "shared" (WANBIA: a weight for each attribute) or "class"
    (CAWNB: a weight for each class and attribute).
    """

    objective: Literal["cll", "mse"] = "cll"
    weights: Literal["class", "shared", "none"] = "class"
    solver: WeightSolver = "newton"
    discretizer: Discretizer = "mdl"
    bins: BinCount = 10
    bounds: Bounds = (0.0, 1.0)
    l2: Penalty = 0.0
    missing_as_category: bool = False
    family: ClassVar[str] = "bayes"

    @property
    def preparation(self) -> Discretising:
        bins = None if self.discretizer == "mdl" else self.bins
        return Discretising(self.discretizer, bins, self.missing_as_category)

    def fit(
        self, sample: Sample, prepared: list[Levels], balances: Sequence[float], seed: int = 0
    ) -> Fit:
        """Estimate the probability tables, and fit the weights W at each λ in `balances`."""
        tables, objective = self.build_objective(sample, prepared)
        solution = self._solve(tables, objective, np.asarray(balances, float))
        informative = list(tables.log_likelihood)
        # Axes (λ, class, attribute). An uninformative attribute keeps its weights of 1.
        weights = np.ones((len(balances), 2, len(prepared)))
        if informative:
            weights[:, :, informative] = solution.weights.reshape(
                len(balances), -1, len(informative)
            )
        terms: list[Term] = []
        for j, log_theta in tables.log_likelihood.items():
            weighted = weights[:, :, j, None] * log_theta
            terms.append(LookupTerm((prepared[j],), weighted[:, 1] - weighted[:, 0]))
        model = AdditiveModel(np.full(len(balances), tables.log_prior_odds), terms)
        table_details = {
            "log_prior": tables.log_prior,
            "log_likelihood": [*tables.log_likelihood.values()],
        }
        details = [
            {"weights": weights_at_lambda, **table_details, "loss": loss}
            for weights_at_lambda, loss in zip(weights, solution.value.tolist(), strict=True)
        ]
        return Fit(model, balances, solution.converged, details)

    def build_objective(
        self, sample: Sample, features: list[Levels]
    ) -> tuple[ProbabilityTables, Objective]:
        """Return the tables, and the objective over the informative attributes' weights."""
        levels = [feature.of(sample.columns[feature.attribute].values) for feature in features]
        sizes = [feature.size for feature in features]
        pattern_rows, count = distinct_rows(levels, sizes, sample.label, sample.weight)
        levels = [values[pattern_rows] for values in levels]
        label = sample.label[pattern_rows]
        tables = estimate_tables(levels, sizes, label, count, self.missing_as_category)
        design = _design(tables, levels, label, count, by_class=self.weights == "class")
        l2 = np.full(design.width, self.l2) if self.l2 else None
        return tables, Objective(LOSSES[self.objective], design, l2, anchor=1.0)

    def _solve(self, tables: ProbabilityTables, objective: Objective, grid: np.ndarray) -> Solution:
        """Return the optimal weights at each λ in `grid`, or W = 1 if there are none to fit."""
        start = np.ones((len(grid), objective.design.width))
        if self.weights == "none" or not tables.log_likelihood:
            value, _ = objective.value_and_gradient(start, grid)
            return Solution(start, value, np.ones(len(grid), bool))
        if self.solver == "newton" and self.weights == "class" and not self.l2:
            start = self._initial_weights(tables, grid)
        solve = newton if self.solver == "newton" else lbfgs
        return solve(objective, grid, start.clip(*self.bounds), self.bounds)

    def _initial_weights(self, tables: ProbabilityTables, grid: np.ndarray) -> np.ndarray:
        """Return starting weights nearer the optimum than W = 1, with shape (λ, weight).

        They depend on the tables and λ alone.
        """
        n_attributes = len(tables.log_likelihood)
        is_zero = grid == 0
        start = np.ones((len(grid), 2, n_attributes))
        if self.objective == "cll":
            # Naive Bayes overcounts as attributes add up, and λ adds about log(1/λ) to the odds.
            log_theta_1 = np.concatenate([table[1] for table in tables.log_likelihood.values()])
            start *= n_attributes**-0.16
            start[:, 1] -= (np.log(grid + is_zero) / (np.exp(log_theta_1) @ log_theta_1))[:, None]
        # With only positives counted, raising w_0j and lowering w_1j helps every row.
        lower, upper = self.bounds
        start[is_zero] = [[bound if isfinite(bound) else 1] for bound in (upper, lower)]
        return start.reshape(len(grid), -1)


def _design(
    tables: ProbabilityTables,
    levels: list[np.ndarray],
    label: np.ndarray,
    count: np.ndarray,
    by_class: bool,
) -> Design:
    """Return the design that gives each row's log-odds as a linear function of W.

    log-odds = log π_1/π_0 + Σ_j (w_1j · log θ_1j - w_0j · log θ_0j).
    """
    log_likelihood = tables.log_likelihood
    evidence = np.hstack([np.empty((2, 0)), *log_likelihood.values()]) * [[-1], [1]]
    if not by_class:
        evidence = evidence.sum(axis=0, keepdims=True)
    # One table for all attributes, negated for negative rows, so that a block is a single lookup.
    signed = np.hstack([-evidence, evidence])
    slots = np.empty((len(log_likelihood), len(label)), code_type(signed.shape[1]))
    start = label * slots.dtype.type(evidence.shape[1])
    for attribute_slots, (j, table) in zip(slots, log_likelihood.items(), strict=True):
        attribute_slots[:] = start + levels[j]
        start += table.shape[1]
    offset = np.where(label, tables.log_prior_odds, -tables.log_prior_odds)

    def build(rows: slice) -> SignedRows:
        features = signed.take(slots[:, rows], axis=1).reshape(-1, len(offset[rows]))
        return SignedRows(
            features, offset[rows], count[rows] * label[rows], count[rows] * ~label[rows]
        )

    return Design(build, len(label), len(evidence) * len(log_likelihood), single_precision=True)
