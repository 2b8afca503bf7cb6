"""Weighted naive Bayes: S(c|x) = π_c · Π_j θ_{c,j,x_j} ^ w_cj."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, ClassVar, Self

import numpy as np

from cawnb.features.discretising import Discretiser, Discretising, coded
from cawnb.learners.patterns import distinct_rows
from cawnb.learners.probability_tables import ProbabilityTables, estimate_tables, slot_layout
from cawnb.solvers.lbfgs import lbfgs
from cawnb.solvers.losses import LOSSES
from cawnb.solvers.newton import newton
from cawnb.solvers.objective import Bounds, Design, Objective, Rows
from cawnb.table.sample import MISSING, UNSEEN, Columns, Sample, code_type


@dataclass(frozen=True)
class BayesModel:
    """Fitted for a grid of λ. `weights` has shape (λ, class, attribute)."""

    discretiser: Discretiser
    tables: ProbabilityTables
    weights: np.ndarray
    objective: np.ndarray
    converged: np.ndarray
    family: ClassVar[str] = "bayes"

    def log_odds(self, columns: Columns) -> np.ndarray:
        """log S(1|x) - log S(0|x), of shape (λ, row)."""
        weighted = self._weighted()
        return self._summed(self.intercept, weighted[:, 1] - weighted[:, 0], columns)

    def log_scores(self, columns: Columns) -> np.ndarray:
        """log S(c|x), of shape (λ, class, row)."""
        return self._summed(self.tables.log_prior[:, None], self._weighted(), columns)

    @property
    def intercept(self) -> float:
        return float(self.tables.log_prior[1] - self.tables.log_prior[0])

    @property
    def terms(self) -> list[tuple[int, ...]]:
        return [(j,) for j in range(len(self.tables.starts))]

    def contributions(
        self, values: Mapping[int, np.ndarray], terms: Iterable[int]
    ) -> Iterator[np.ndarray]:
        negative, positive = self._weighted()[0]
        evidence, cuts, starts = positive - negative, self.discretiser.cuts, self.tables.starts
        for j in terms:
            yield evidence.take(np.add(coded(values[j], cuts[j]), starts[j], dtype=np.intp))

    def encode(self) -> dict[str, Any]:
        tables, attributes = self.tables, []
        stops = [start + UNSEEN for start in tables.starts[1:]] + [len(tables.owner)]
        for j, (start, stop) in enumerate(zip(tables.starts, stops, strict=True)):
            attributes.append(
                {
                    "cuts": self.discretiser.cuts[j],
                    "weights": self.weights[0, :, j].tolist(),
                    "log_likelihood": tables.log_likelihood[:, start:stop].tolist(),
                    "log_likelihood_missing": tables.log_likelihood[:, start + MISSING].tolist(),
                }
            )
        objective = float(self.objective[0])
        return {"log_prior": tables.log_prior.tolist(), "attributes": attributes, "loss": objective}

    @classmethod
    def decode(cls, plain: dict[str, Any]) -> Self:
        converged = np.array([plain["converged"]])
        attributes = plain["attributes"]
        parts = [
            np.column_stack([[0, 0], entry["log_likelihood_missing"], entry["log_likelihood"]])
            for entry in attributes
        ]
        starts, owner = slot_layout(tuple(len(entry["log_likelihood"][0]) for entry in attributes))
        informative = [j for j, part in enumerate(parts) if part.any()]
        prior = np.array(plain["log_prior"], float)
        tables = ProbabilityTables(prior, np.hstack(parts), starts.tolist(), owner, informative)
        weights = np.array([entry["weights"] for entry in attributes], float).T[None]
        discretiser = Discretiser([entry["cuts"] for entry in attributes])
        return cls(discretiser, tables, weights, np.array([plain["loss"]]), converged)

    def _weighted(self) -> np.ndarray:
        """w_cj · log θ_cjv"""
        return self.weights.take(self.tables.owner, axis=2) * self.tables.log_likelihood

    def _summed(self, prior: np.ndarray | float, terms: np.ndarray, columns: Columns) -> np.ndarray:
        codes = self.discretiser.codes(columns)
        # With the slots first, each row's terms for the whole grid are one contiguous copy.
        by_slot = np.ascontiguousarray(terms.T)
        total = np.zeros((len(codes[0]), *by_slot.shape[1:]))
        for j in self.tables.informative:
            total += by_slot.take(np.add(codes[j], self.tables.starts[j], dtype=np.intp), axis=0)
        return np.add(total.T, prior, order="C")


@dataclass(frozen=True)
class BayesLearner:
    objective: str = "cll"
    weights: str = "class"
    solver: str = "newton"
    discretizer: str = "mdl"
    bins: int = 10
    bounds: Bounds = (0.0, 1.0)
    l2: float = 0.0
    missing_as_category: bool = False

    @property
    def preparation(self) -> Discretising:
        return Discretising(self.discretizer, None if self.discretizer == "mdl" else self.bins)

    def fit(
        self, sample: Sample, prepared: Discretiser, balances: Sequence[float], seed: int = 0
    ) -> BayesModel:
        grid, (tables, objective) = (
            np.asarray(balances, float),
            self.build_objective(sample, prepared),
        )
        weights, used = np.ones((len(grid), 2, len(sample.columns))), tables.informative
        start = np.ones((len(grid), objective.design.width))
        if self.weights == "none" or not used:
            value, _ = objective.value_and_gradient(start, grid)
            return BayesModel(prepared, tables, weights, value, np.ones(len(grid), bool))
        if self.solver == "newton" and self.weights == "class" and not self.l2:
            start = self._head_start(tables, grid)
        solve = newton if self.solver == "newton" else lbfgs
        found = solve(objective, grid, start.clip(*self.bounds), self.bounds)
        weights[:, :, used] = found.weights.reshape(len(grid), len(used), -1).swapaxes(1, 2)
        return BayesModel(prepared, tables, weights, found.value, found.converged)

    def _head_start(self, tables: ProbabilityTables, grid: np.ndarray) -> np.ndarray:
        """A start nearer the answer than W = 1, which depends on the tables and λ alone."""
        attributes, is_zero = len(tables.informative), grid == 0
        start = np.ones((len(grid), attributes, 2))
        if self.objective == "cll":
            # Naive Bayes overcounts as attributes add up, and λ adds about log(1/λ) to the odds.
            positive = tables.log_likelihood[1][tables.log_likelihood[1] != 0]
            start *= attributes**-0.16
            start[..., 1] -= (np.log(grid + is_zero) / (np.exp(positive) @ positive))[:, None]
        # With only positives counted, raising w_0j and lowering w_1j helps every row.
        start[is_zero] = [bound if isfinite(bound) else 1 for bound in self.bounds[::-1]]
        return start.reshape(len(grid), -1)

    def build_objective(
        self, sample: Sample, prepared: Discretiser
    ) -> tuple[ProbabilityTables, Objective]:
        """The tables, and the objective as a function of the informative attributes' weights."""
        codes, levels = prepared.codes(sample.columns), prepared.levels(sample.columns)
        example, count = distinct_rows(codes, levels, sample.label, sample.weight)
        codes, label = [values[example] for values in codes], sample.label[example]
        tables = estimate_tables(codes, levels, label, count, self.missing_as_category)
        design = _design(tables, codes, label, count, by_class=self.weights == "class")
        l2 = np.full(design.width, self.l2) if self.l2 else None
        return tables, Objective(LOSSES[self.objective], design, l2, anchor=1.0)


def _design(
    tables: ProbabilityTables,
    codes: list[np.ndarray],
    label: np.ndarray,
    count: np.ndarray,
    by_class: bool,
) -> Design:
    """log-odds = log π_1/π_0 + Σ_j (w_1j · log θ_1j - w_0j · log θ_0j): linear in W."""
    used = tables.informative
    classes = 2 if by_class else 1
    evidence = tables.log_likelihood.T * (-1, 1)
    evidence = evidence if by_class else evidence.sum(axis=1, keepdims=True)
    # One table for all attributes, negated for negative rows, so that a block is a single lookup.
    signed = np.concatenate([-evidence, evidence])
    small = code_type(len(signed))
    slots = np.array([codes[j] for j in used], small).reshape(len(used), len(label))
    slots += np.array([tables.starts[j] for j in used], small)[:, None]
    slots += label * small.type(len(evidence))
    prior = tables.log_prior[1] - tables.log_prior[0]

    def build(rows: slice) -> Rows:
        block = slots[:, rows].T.astype(np.intp, order="C")
        features = signed.take(block, axis=0).reshape(len(block), -1).T
        is_positive, size = label[rows], count[rows]
        return Rows(
            features, np.where(is_positive, prior, -prior), size * is_positive, size * ~is_positive
        )

    return Design(build, len(label), classes * len(used), single_precision=True)
