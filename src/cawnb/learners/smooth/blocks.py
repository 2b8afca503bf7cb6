"""The blocks of features that get weights, and how each weight turns back into terms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations, combinations_with_replacement

import numpy as np

from cawnb.features.feature import Feature
from cawnb.features.filling import Imputer, filled
from cawnb.features.levels import Levels
from cawnb.features.numbers import AsinhScaler
from cawnb.features.smoothing import View, growth
from cawnb.leakage.copies import leave_one_out_weight
from cawnb.learners.smooth.evidence import Evidence, kernel, monotone
from cawnb.model.additive import AdditiveModel, LookupTerm, ProductTerm, Term
from cawnb.table.sample import Sample


@dataclass
class Sums:
    """An accumulator of a model's terms.

    Every array's first axis is λ. Several blocks may add to one product.
    """

    constant: np.ndarray
    tables: list[LookupTerm] = field(default_factory=list)
    products: dict[tuple[Feature, ...], np.ndarray] = field(default_factory=dict)

    def add_table(self, features: tuple[Levels, ...], values: np.ndarray) -> None:
        """Add a lookup term, trimming `values` to the features' levels, as tables are padded."""
        unpadded = tuple(slice(feature.size) for feature in features)
        self.tables.append(LookupTerm(features, np.ascontiguousarray(values[:, *unpadded])))

    def add_product(self, features: tuple[Feature, ...], coefficient: np.ndarray) -> None:
        self.products[features] = self.products.get(features, 0) + coefficient

    def model(self, filler: Imputer | None) -> AdditiveModel:
        terms: list[Term] = [*self.tables]
        terms += (ProductTerm(features, values) for features, values in self.products.items())
        return AdditiveModel(self.constant, terms, filler)


# Each class's covariance borrows this many rows for each attribute from the pooled one.
POOLED_ROWS = 0.3
GAUSSIAN_RIDGE = 3e-4
WHITENING_RIDGE = 3e-3


def covariance(scaled: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the covariance of standardised attributes (attribute, row), with missing as 0."""
    known = np.where(np.isnan(scaled), 0, scaled)
    return (known * weight) @ known.T / weight.sum()


def whitening(correlation: np.ndarray, strength: float) -> np.ndarray:
    """Return a symmetric map that stretches the directions in which the data hardly varies.

    A plain penalty all but forbids them, though the signal may be the difference between two nearly
    collinear columns.
    """
    variances, directions = np.linalg.eigh(correlation)
    stretch = np.sqrt(1 + strength / (np.maximum(variances, 0) + WHITENING_RIDGE))
    return (directions * stretch) @ directions.T


@dataclass(frozen=True)
class Gaussians:
    """The log ratio of the classes' normal densities: constant + linear·z + z·quadratic·z.

    `linear` has shape (attribute,) and `quadratic` (attribute, attribute). `left_out` is each
    training row's leave-one-out log ratio, with shape (row,).
    """

    constant: float
    linear: np.ndarray
    quadratic: np.ndarray
    left_out: np.ndarray

    @classmethod
    def fit(
        cls, scaled: np.ndarray, label: np.ndarray, weight: np.ndarray, left_out_weight: np.ndarray
    ) -> "Gaussians":
        """Fit a normal density to each class of `scaled`, which has axes (attribute, row).

        `left_out_weight` is the weight to remove to leave each row out. That is a rank-one change,
        so it has a closed form.
        """
        width = len(scaled)
        class_weights = [weight * ~label, weight * label]
        means = [scaled @ class_weight / class_weight.sum() for class_weight in class_weights]
        offsets = [scaled - mean[:, None] for mean in means]
        scatters = [
            (offset * class_weight) @ offset.T
            for offset, class_weight in zip(offsets, class_weights, strict=True)
        ]
        borrowed = POOLED_ROWS * width
        pooled = borrowed * (scatters[0] + scatters[1]) / weight.sum()
        class_terms = []
        for class_weight, mean, offset, scatter in zip(
            class_weights, means, offsets, scatters, strict=True
        ):
            rows = class_weight.sum()
            # A class that is all one case must not vanish.
            removed = np.minimum(left_out_weight * (class_weight > 0), rows / 2)
            regularised = scatter + pooled + (rows + borrowed) * GAUSSIAN_RIDGE * np.eye(width)
            inverse = np.linalg.inv(regularised)
            log_determinant = np.linalg.slogdet(regularised)[1]
            distance = ((inverse @ offset) * offset).sum(axis=0)
            offset_scale = rows / (rows - removed)
            remaining_rows = rows + borrowed - removed
            determinant_ratio = np.maximum(1 - removed * offset_scale * distance, 1e-3)
            left_out = (
                remaining_rows * offset_scale**2 * distance / determinant_ratio
                + np.log(determinant_ratio)
                - width * np.log(remaining_rows)
            )
            precision = (rows + borrowed) * inverse
            constant = mean @ precision @ mean + log_determinant - width * np.log(rows + borrowed)
            # The four fields, for -2 times this class's log density.
            class_terms.append(
                (constant, -2 * precision @ mean, precision, left_out + log_determinant)
            )
        return cls(
            *((negative - positive) / 2 for negative, positive in zip(*class_terms, strict=True))
        )


BANDWIDTH = 0.1
JOINT_BANDWIDTH = 0.065
WHITENING = 3.0
PRODUCT_PENALTY = 2.0
MOST_IN_TRIPLES = 8
MOST_LEVELS_IN_TRIPLES = 8


@dataclass(frozen=True)
class Block:
    """A group of features that the regression weights, and the way to turn them into terms.

    `values` gives the features of a slice of the fitting rows, with axes (feature, row). `absorb`
    adds them to the sums, at weights of shape (λ, feature). If `is_evidence`, the weights are never
    negative. `penalty` multiplies l2. `only` narrows a block of candidates to those chosen.
    """

    values: Callable[[slice], np.ndarray]
    absorb: Callable[[Sums, np.ndarray], None]
    is_evidence: bool
    penalty: float = 1.0
    only: Callable[[np.ndarray], "Block"] | None = None


def intercept(label: np.ndarray) -> Block:
    def absorb(sums: Sums, weights: np.ndarray) -> None:
        sums.constant[:] += weights[:, 0]

    return Block(lambda rows: np.ones((1, len(label[rows]))), absorb, is_evidence=False, penalty=0)


@dataclass(frozen=True)
class FittingRows:
    """The training data of the smooth model.

    Tables count the `whole` sample. Weights are fitted on its subsample `rows`, whose rescaled
    weights are `weight`.
    """

    whole: Sample
    views: list[View]
    rows: np.ndarray | slice
    weight: np.ndarray

    @cached_property
    def label(self) -> np.ndarray:
        return self.whole.label[self.rows]

    @cached_property
    def left_out_weight(self) -> np.ndarray:
        """Return the weight to remove from the counts to leave each fitting row out.

        If part of a heavy row were left in, its evidence would leak its label.
        """
        return leave_one_out_weight(self.whole)[self.rows]

    @cached_property
    def growth(self) -> float:
        return growth(float(self.whole.weight.sum()))

    def scaler(self, j: int) -> AsinhScaler:
        scaler = self.views[j].scaler
        assert scaler is not None
        return scaler

    def values(self, j: int) -> np.ndarray:
        return self.whole.columns[j].values[self.rows]

    def single(self, j: int) -> Block:
        """Return the block of attribute j's evidence.

        On long data, a number gets a second feature, which is almost unsmoothed.
        """
        axis = self.views[j].fine
        codes = axis.feature.of(self.whole.columns[j].values)[None]
        levels = np.array([axis.levels])
        kernels: list[np.ndarray | None] = [None]
        if axis.places:
            bandwidths = [BANDWIDTH, 0.6 / axis.levels] if self.growth > 1 else [BANDWIDTH]
            kernels = [kernel(axis, width, axis.levels + 1)[None] for width in bandwidths]
        group = np.zeros((1, 1), int)
        evidences = [Evidence.count(group, codes, self.whole, levels, matrix) for matrix in kernels]
        codes = codes[:, self.rows]
        tables = np.vstack([evidence.tables() for evidence in evidences])
        direction = self.whole.columns[j].direction
        bins = slice(len(axis.places or ()))
        if direction:
            tables[:, bins] = monotone(tables[:, bins], direction)

        def values(rows: slice) -> np.ndarray:
            if direction:
                return tables[:, codes[0, rows]]
            return np.vstack([self.left_out(evidence, codes, rows) for evidence in evidences])

        def absorb(sums: Sums, weights: np.ndarray) -> None:
            sums.add_table((axis.feature,), weights @ tables)

        return Block(values, absorb, is_evidence=True)

    def slope(self, j: int) -> Block:
        """Return the block of a linear term in numeric attribute j.

        With a direction, the feature takes that sign and its weight is kept non-negative, like that
        of evidence.
        """
        direction = self.whole.columns[j].direction
        sign = direction or 1

        def absorb(sums: Sums, weights: np.ndarray) -> None:
            sums.add_product((self.scaler(j),), sign * weights[:, 0])

        return Block(
            lambda rows: sign * self.scaler(j).of(self.values(j)[rows])[None],
            absorb,
            is_evidence=bool(direction),
        )

    def left_out(self, evidence: Evidence, codes: np.ndarray, rows: slice) -> np.ndarray:
        """Return the leave-one-out evidence of these fitting rows, with axes (table, row)."""
        return evidence.left_out(codes[:, rows], self.label[rows], self.left_out_weight[rows])


class NumericBlocks:
    """The blocks in which these numeric attributes act together."""

    def __init__(self, training: FittingRows, attributes: list[int]):
        self._training, self.attributes = training, attributes
        self._scalers = [training.scaler(j) for j in attributes]
        scaled = np.empty((len(attributes), len(training.label)))
        for row, scaler in zip(scaled, self._scalers, strict=True):
            row[:] = scaler.with_missing(training.values(scaler.attribute))
        self._correlation = covariance(scaled, training.weight)
        self._scaled = filled(scaled, self._correlation)

    @property
    def filler(self) -> Imputer | None:
        return Imputer(self._scalers, self._correlation) if self._scalers else None

    def slopes(self) -> Block:
        """Return the block of linear terms in the whitened attributes."""
        stretch = whitening(self._correlation, WHITENING)

        def absorb(sums: Sums, weights: np.ndarray) -> None:
            for scaler, slope in zip(self._scalers, (weights @ stretch).T, strict=True):
                sums.add_product((scaler,), slope)

        return Block(lambda rows: stretch @ self._scaled[:, rows], absorb, is_evidence=False)

    def gaussian(self) -> Block:
        """Return the block of one feature: the log ratio of the classes' normal densities."""
        training, scalers = self._training, self._scalers
        gaussians = Gaussians.fit(
            self._scaled, training.label, training.weight, training.left_out_weight
        )

        def absorb(sums: Sums, weights: np.ndarray) -> None:
            if not weights.any():
                return
            sums.constant[:] += weights[:, 0] * gaussians.constant
            for a, scaler in enumerate(scalers):
                sums.add_product((scaler,), weights[:, 0] * gaussians.linear[a])
                for b in range(a, len(scalers)):
                    # The matrix is symmetric, so an entry off the diagonal counts twice.
                    factor = gaussians.quadratic[a, b] * (1 if a == b else 2)
                    sums.add_product((scaler, scalers[b]), weights[:, 0] * factor)

        return Block(lambda rows: gaussians.left_out[None, rows], absorb, is_evidence=True)

    def products(self) -> Block:
        """Return the candidate block of all squares and pairwise products."""
        pairs = combinations_with_replacement(range(len(self.attributes)), 2)
        return self._products(np.array(list(pairs)))

    def _products(self, pairs: np.ndarray) -> Block:
        def values(rows: slice) -> np.ndarray:
            scaled = self._scaled[:, rows]
            return scaled[pairs[:, 0]] * scaled[pairs[:, 1]]

        def absorb(sums: Sums, weights: np.ndarray) -> None:
            for (a, b), weight in zip(pairs.tolist(), weights.T, strict=True):
                sums.add_product((self._scalers[a], self._scalers[b]), weight)

        return Block(
            values,
            absorb,
            is_evidence=False,
            penalty=PRODUCT_PENALTY,
            only=lambda kept: self._products(pairs[kept]),
        )


class Joint:
    """The evidence of these attributes in pairs and, where they have few levels, in threes."""

    def __init__(self, training: FittingRows, attributes: list[int], triples_among: list[int]):
        self._training = training
        self._axes = [training.views[j].coarse for j in attributes]
        columns = [training.whole.columns[j] for j in attributes]
        self._codes = np.array(
            [
                axis.feature.of(column.values).astype(np.int16)
                for axis, column in zip(self._axes, columns, strict=True)
            ]
        )
        self._levels = np.array([axis.levels for axis in self._axes])
        with_few_levels = [
            place
            for place in map(attributes.index, triples_among)
            if self._levels[place] <= MOST_LEVELS_IN_TRIPLES
        ]
        self._groups = (
            list(combinations(range(len(attributes)), 2)),
            list(combinations(sorted(with_few_levels[:MOST_IN_TRIPLES]), 3)),
        )

    def candidates(self) -> Iterator[Block]:
        """Yield a candidate block for the pairs and one for the triples, where there are any."""
        bandwidth = JOINT_BANDWIDTH * self._training.growth ** (-1 / 6)
        for groups in map(np.array, filter(None, self._groups)):
            used = sorted(set(groups.flat))
            size = int(self._levels[used].max()) + 1
            kernels = np.zeros((len(self._axes), size, size))
            kernels[used] = [kernel(self._axes[place], bandwidth, size) for place in used]
            whole = self._training.whole
            yield self._block(Evidence.count(groups, self._codes, whole, self._levels, kernels))

    @cached_property
    def _fitting_codes(self) -> np.ndarray:
        return self._codes[:, self._training.rows]

    def _absorb(self, evidence: Evidence, sums: Sums, weights: np.ndarray) -> None:
        for group, table, weight in zip(evidence.groups, evidence.tables(), weights.T, strict=True):
            if weight.any():
                features = tuple(self._axes[place].feature for place in group)
                sums.add_table(features, np.multiply.outer(weight, table))

    def _block(self, evidence: Evidence) -> Block:
        return Block(
            lambda rows: self._training.left_out(evidence, self._fitting_codes, rows),
            partial(self._absorb, evidence),
            is_evidence=True,
            only=lambda kept: self._block(evidence.only(kept)),
        )
