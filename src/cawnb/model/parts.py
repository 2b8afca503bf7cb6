"""Regroup a model's terms by the attributes that they depend on, for reasons and effects.

A joint table of several attributes also contains each attribute's main effect. Purification moves
that into the attribute's own part. Otherwise the other attributes would get credit for it too.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from cawnb.features.feature import Feature
from cawnb.model.additive import AdditiveModel, FeatureValues, LookupTerm, Term
from cawnb.table.sample import Column, Columns, Sample

# Attribute indices, in ascending order.
Group = tuple[int, ...]
# For each feature of a joint table, the proportion of training rows at each of its levels.
LevelProportions = Mapping[Feature, np.ndarray]


def level_shares(model: AdditiveModel, sample: Sample) -> LevelProportions:
    """Return the weighted proportion of rows at each level of each feature in a joint table."""
    proportions = {}
    weight = sample.weight / sample.weight.sum()
    for term in model.terms:
        if isinstance(term, LookupTerm) and len(term.features) > 1:
            sizes = map(len, term.slots) if term.slots else term.shape
            for feature, size in zip(term.features, sizes, strict=True):
                if feature not in proportions:
                    levels = feature.of(sample.columns[feature.attribute].values)
                    proportions[feature] = np.bincount(levels, weight, size)
    return proportions


def purified(
    term: LookupTerm, proportions: LevelProportions, start: int = 0
) -> Iterator[LookupTerm]:
    """Decompose a table into a constant, main effects and pure interactions that sum to it.

    This is the functional ANOVA decomposition: no yielded table contains an effect that a table of
    fewer features could hold.
    """
    for axis in range(start, len(term.features)):
        mean = term.mean_along(axis, proportions[term.features[axis]])
        yield from purified(mean, proportions, axis)
        term = replace(term, values=term.values - np.expand_dims(mean.values, axis))
    yield term


class Parts:
    """A decomposition of the log-odds into `constant` plus one part for each of the `groups`."""

    def __init__(self, model: AdditiveModel, proportions: LevelProportions):
        self.constant = float(model.intercept)
        self._filler = model.filler
        terms: list[Term] = []
        tables: dict[tuple[Feature, ...], list[LookupTerm]] = defaultdict(list)
        for term in model.terms:
            if isinstance(term, LookupTerm) and all(f in proportions for f in term.features):
                for table in purified(term, proportions):
                    tables[table.features].append(table)
            else:
                terms.append(term)
        self.constant += sum(float(table.values) for table in tables.pop((), []))
        for features, same_features in tables.items():
            # One table for an attribute or a pair is quicker to look up. For three it is too large.
            if len(features) < 3:
                same_features = [
                    LookupTerm(
                        features, reduce(np.add, (t.by_level().values for t in same_features))
                    )
                ]
            terms += same_features
        self._terms: dict[Group, list[Term]] = defaultdict(list)
        for term in terms:
            self._terms[tuple(sorted({f.attribute for f in term.features}))].append(term)
        self.groups = sorted(self._terms, key=lambda group: (len(group) > 1, group))

    def of(self, values: Mapping[int, np.ndarray], groups: list[Group]) -> Iterator[np.ndarray]:
        """Yield each group's part, with shape (row,). `values` maps attributes to their columns."""
        computed = FeatureValues(values, self._filler)
        for group in groups:
            yield sum((term.of(computed) for term in self._terms[group]), np.zeros(computed.rows))

    def by_attribute(self, columns: Columns) -> np.ndarray:
        """Return each attribute's part of the log-odds, with shape (attribute, row).

        The part of an interaction is split equally among its attributes.
        """
        values = {j: column.values for j, column in enumerate(columns)}
        sums = np.zeros((len(columns), len(values[0])))
        for group, part in zip(self.groups, self.of(values, self.groups), strict=True):
            for j in group:
                sums[j] += part / len(group)
        return sums


def terms_by_attribute(
    model: AdditiveModel, proportions: LevelProportions
) -> dict[int, list[Term]]:
    """Return, for each attribute, terms that add up to its row of `Parts.by_attribute`.

    No term is larger than the model's term that it comes from.
    """
    terms_of: dict[int, list[Term]] = defaultdict(list)
    for term in model.terms:
        attributes = {feature.attribute for feature in term.features}
        if not (isinstance(term, LookupTerm) and all(f in proportions for f in term.features)):
            for j in attributes:
                terms_of[j].append(replace(term, values=term.values / len(attributes)))
            continue
        tables = {j: np.zeros(term.shape) for j in attributes}
        for table in purified(term, proportions):
            absent_axes = [axis for axis, f in enumerate(term.features) if f not in table.features]
            involved = {feature.attribute for feature in table.features}
            for j in involved:
                tables[j] += np.expand_dims(table.values, absent_axes) / len(involved)
        for j, values in tables.items():
            terms_of[j].append(replace(term, values=values))
    return dict(terms_of)


# Contributions with a correlation this negative mostly cancel, so neither means much alone.
CANCELLING_CORRELATION = -0.8
# Numeric columns whose rank correlation exceeds this in absolute value are collinear.
COLLINEAR_CORRELATION = 0.99
MOST_COLLINEAR_CANDIDATES = 200


def find_collinear(contributions: np.ndarray, sample: Sample) -> list[list[int]]:
    """Return the groups of attributes, by index, that should be explained as one reason.

    Numeric columns with nearly identical ranks are merged first. Then the groups with the most
    negatively correlated contributions are merged, until none cancel each other. `contributions` is
    centred, with shape (attribute, row).
    """
    root_weight = np.sqrt(sample.weight / sample.weight.sum())
    sizes = np.linalg.norm(contributions * root_weight, axis=1)
    candidate_count = min(MOST_COLLINEAR_CANDIDATES, (sizes > 1e-6).sum())
    largest = np.argsort(-sizes, stable=True)[:candidate_count]
    scaled = contributions[largest] * root_weight
    groups = [[j] for j in largest.tolist()]
    covariance = scaled @ scaled.T
    ranks = np.reshape([_ranks(sample.columns[j], sample.weight) for j in largest], scaled.shape)
    rank_correlation = (ranks * root_weight**2) @ ranks.T
    are_collinear = np.triu(np.abs(rank_correlation), 1) > COLLINEAR_CORRELATION
    while groups:
        spread = np.sqrt(np.abs(covariance.diagonal())) + 1e-6
        # -2 is below any real correlation, so collinear pairs are merged first.
        correlation = np.where(are_collinear, -2, covariance / np.outer(spread, spread))
        a, b = divmod(int(correlation.argmin()), len(groups))
        if correlation[a, b] > CANCELLING_CORRELATION:
            break
        groups[a], groups[b] = groups[a] + groups[b], []
        for matrix in (covariance, covariance.T):
            matrix[a], matrix[b] = matrix[a] + matrix[b], 0
        are_collinear[b] = are_collinear[:, b] = False
    return sorted(sorted(group) for group in groups if len(group) > 1)


def _ranks(column: Column, weight: np.ndarray) -> np.ndarray:
    """Return a column's standardised weighted ranks, with 0 for missing values and categories."""
    if column.categories is not None:
        return np.zeros(len(weight))
    inverse = np.unique(column.values, return_inverse=True)[1]
    mass = np.bincount(inverse, weight) / weight.sum()
    ranks = mass.cumsum() - mass / 2 - 0.5
    return np.where(column.is_absent, 0, ranks[inverse] / np.sqrt(ranks**2 @ mass + 1e-12))
