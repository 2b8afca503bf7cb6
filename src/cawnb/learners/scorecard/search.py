"""Choose a card's conditions by forward selection and exchanges, and round their points."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cawnb.features.levels import Bins, Categories, Levels, seen_codes
from cawnb.solvers.losses import sigmoid
from cawnb.solvers.regression import Regression
from cawnb.table.sample import MISSING, Column, Sample

QUANTILES = np.array([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99])
MOST_CATEGORIES, LONGEST_LIST = 30, 5
# A condition must hold for at least this many rows, and fail for as many.
FEWEST_ROWS = 5
# A category's risk is shrunk towards the mean by a prior worth this many rows.
PRIOR_ROWS = 10


@dataclass(frozen=True)
class Candidates:
    """The candidate conditions on one attribute.

    `holds` has axes (condition, level), and no condition holds for an unseen category. `signs` has
    shape (condition,): each may only add points (1), only take them away (-1), or do either (0).
    """

    feature: Levels
    holds: np.ndarray
    signs: np.ndarray


def roundest(low: float, high: float, near: float) -> float:
    """Return the number in [low, high) with the fewest digits, the closest to `near` on a tie.

    A final 5 counts as half a digit: 15 is rounder than 12.
    """
    if low <= 0 < high:
        return 0.0
    largest_power = floor(log10(max(abs(low), abs(high), 1e-300)))
    for power in range(largest_power, largest_power - 17, -1):
        for step in (Decimal(10) ** power, Decimal(10) ** power / 2):
            multiples = {rounding(Decimal(near) / step) for rounding in (floor, ceil)}
            inside = [cut for k in sorted(multiples) if low <= (cut := float(k * step)) < high]
            if inside:
                return min(inside, key=lambda cut: abs(cut - near))
    return near


def round_cuts(values: np.ndarray, weight: np.ndarray) -> list[float]:
    """Return round-number cut points, one near each of the QUANTILES.

    Each is no further from its quantile than halfway to the neighbouring ones.
    """
    distinct = np.unique(values)
    if len(distinct) < 2:
        return []
    edges = np.concatenate(
        [[QUANTILES[0] / 2], (QUANTILES[1:] + QUANTILES[:-1]) / 2, [(1 + QUANTILES[-1]) / 2]]
    )
    middles, ends = (
        np.quantile(values, s, method="inverted_cdf", weights=weight) for s in (QUANTILES, edges)
    )
    cuts: dict[int, float] = {}
    for low, middle, high in zip(ends[:-1], middles, ends[1:], strict=True):
        # Up to the next value, a cut splits the rows in the same way. The last value splits none.
        low, middle, high = np.minimum([low, middle, high], distinct[-2]).tolist()
        next_value = float(distinct[np.searchsorted(distinct, high, "right")])
        cut = roundest(low, next_value, middle)
        cuts.setdefault(int(np.searchsorted(distinct, cut, "right")), cut)
    return sorted(cuts.values())


def _numeric_candidates(j: int, column: Column, weight: np.ndarray) -> Candidates:
    """Return a condition for each cut of numeric attribute j, and one for a missing value.

    Each names the side of its cut away from the median, so that a missing value scores as the
    median does.
    """
    known = ~column.is_absent
    bins = Bins(j, round_cuts(column.values[known], weight[known]))
    mass = np.bincount(bins.of(column.values), weight, bins.size)[:-1]
    is_upper = mass.cumsum()[:-1] >= mass.sum() / 2
    is_above = np.arange(len(mass)) > np.arange(len(bins.cuts))[:, None]
    holds = np.zeros((len(bins.cuts) + 1, bins.size), bool)
    holds[:-1, :-1] = is_above == is_upper[:, None]
    holds[-1, -1] = True
    cut_signs = np.where(is_upper, 1, -1) * column.direction
    return Candidates(bins, holds, np.append(cut_signs, 0))


def _categorical_candidates(j: int, sample: Sample, risk: np.ndarray) -> Candidates:
    """Return a condition for each category alone, and for the riskiest or safest few together.

    Any two of these sets are disjoint or nested.
    """
    column, weight = sample.columns[j], sample.weight
    feature = Categories(j, seen_codes(column, sample, with_missing=True, most=MOST_CATEGORIES))
    levels = feature.of(column.values)
    prior = PRIOR_ROWS * weight.mean()
    mass, expected = (np.bincount(levels, w, feature.size)[:-1] for w in (weight, weight * risk))
    excess = (expected - mass * np.average(risk, weights=weight)) / (mass + prior)
    order = [k for k in np.argsort(excess, stable=True) if feature.seen[k] != MISSING]
    category_sets = [[k] for k in range(len(mass))]
    if len(mass) == 2:
        # So that an unseen category scores as the commoner one does.
        category_sets = [[int(mass.argmin())]]
    for length in range(2, min(LONGEST_LIST, len(order) // 2) + 1):
        category_sets += [order[:length], order[-length:]]
    holds = np.zeros((len(category_sets), feature.size), bool)
    for condition, members in zip(holds, category_sets, strict=True):
        condition[members] = True
    return Candidates(feature, holds, np.zeros(len(category_sets), int))


def candidates(j: int, sample: Sample, risk: np.ndarray) -> Candidates:
    """Return the conditions on attribute j that have enough rows on each side.

    `risk` is the teacher's probability for each row.
    """
    column, weight = sample.columns[j], sample.weight
    is_number = column.categories is None
    if is_number:
        proposed = _numeric_candidates(j, column, weight)
    else:
        proposed = _categorical_candidates(j, sample, risk)
    level_weights = np.bincount(proposed.feature.of(column.values), weight, proposed.feature.size)
    rows = proposed.holds @ level_weights
    fewest = min(FEWEST_ROWS * weight.min(), weight.sum() / 10)
    is_usable = np.minimum(rows, weight.sum() - rows) >= fewest
    if column.is_of_text:
        # Nobody could score a text by hand.
        is_usable[:] = False
    return Candidates(proposed.feature, proposed.holds[is_usable], proposed.signs[is_usable])


# A score test shortlists this many conditions, and a refit picks the best of them.
SHORTLIST = 5
EXCHANGE_ROUNDS = 2
# A smaller fall in the loss, as a proportion of it, is not worth a line on the card.
LEAST_GAIN = 1e-4


class CandidateCard(NamedTuple):
    """A card before rounding. `theta` is the intercept, then a weight for each condition."""

    conditions: list[int]
    theta: np.ndarray
    loss: float


class CardSearch:
    """A search for the conditions of a card, which are numbered through all the attributes.

    `risk`, the teacher's probability for each row, stands in for the labels.
    """

    def __init__(self, offered: list[Candidates], sample: Sample, risk: np.ndarray):
        self._weight, self._risk = sample.weight, risk
        self._levels = [
            candidates.feature.of(sample.columns[candidates.feature.attribute].values)
            for candidates in offered
        ]
        self.offered = offered
        self.signs = np.concatenate([candidates.signs for candidates in offered])
        # Each condition's attribute, and its index among that attribute's conditions.
        self.places = [
            (j, k) for j, candidates in enumerate(offered) for k in range(len(candidates.holds))
        ]
        ones, rows = np.ones(len(sample)), np.arange(len(sample))
        # Indicators with axes (level, row); the levels run through all the attributes.
        self._by_level = sparse.vstack(
            [
                sparse.csr_array((ones, (levels, rows)), (candidates.feature.size, len(sample)))
                for candidates, levels in zip(offered, self._levels, strict=True)
            ],
            format="csr",
        )
        # Axes (condition, level).
        self._holds = sparse.block_diag(
            [1.0 * candidates.holds for candidates in offered], format="csr"
        )

    def _rows_of(self, condition: int) -> np.ndarray:
        """Return a mask of the rows for which the condition holds."""
        j, k = self.places[condition]
        return self.offered[j].holds[k][self._levels[j]]

    def _patterns(self, conditions: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's pattern of conditions, and the features (feature, pattern).

        A pattern's features are a 1, and then whether each condition holds.
        """
        pattern, features = np.zeros(len(self._risk), np.intp), np.ones((1, 1))
        for condition in conditions:
            pattern, features = _refined(pattern, features, self._rows_of(condition))
        return pattern, features

    def _regression(self, pattern: np.ndarray, features: np.ndarray) -> Regression:
        weight = np.bincount(pattern, self._weight)
        target = np.bincount(pattern, self._weight * self._risk) / weight
        return Regression(features, np.zeros(len(weight)), target, weight)

    def regression(self, conditions: list[int]) -> Regression:
        """Return the regression on these conditions, merging the rows that agree in them all."""
        return self._regression(*self._patterns(conditions))

    def _shortlist(
        self, card: CandidateCard, pattern: np.ndarray, features: np.ndarray
    ) -> np.ndarray:
        """Return the most promising conditions to add, by Rao's score test.

        The test allows for what the card's present conditions can already explain.
        """
        p = sigmoid(card.theta @ features)[pattern]
        curvature = self._weight * p * (1 - p)
        hessian = (features * np.bincount(pattern, curvature)) @ features.T
        row_terms = np.column_stack(
            [self._weight * (self._risk - p), features.T[pattern] * curvature[:, None]]
        )
        sums = self._holds @ (self._by_level @ row_terms)
        gradient, cross_curvature = sums[:, 0], sums[:, 1:]
        variance = cross_curvature[:, 0] - np.vecdot(
            cross_curvature @ np.linalg.pinv(hessian), cross_curvature
        )
        is_eligible = (variance > 1e-6 * cross_curvature[:, 0]) & (gradient * self.signs >= 0)
        scores = np.where(is_eligible, gradient**2 / np.maximum(variance, 1e-300), 0)
        best = np.argsort(-scores.round(9), stable=True)[:SHORTLIST]
        return best[scores[best] > 0]

    def _fitted(
        self, conditions: list[int], regression: Regression, start: np.ndarray
    ) -> CandidateCard:
        theta = regression.fit(start)[0]
        return CandidateCard(conditions, theta, regression.loss(theta))

    def _with_one_more(self, conditions: list[int], start: np.ndarray) -> CandidateCard | None:
        """Return the best card with one more condition that obeys the signs, or None."""
        pattern, features = self._patterns(conditions)
        card = self._fitted(conditions, self._regression(pattern, features), start)
        extended = []
        for addition in self._shortlist(card, pattern, features).tolist():
            regression = self._regression(*_refined(pattern, features, self._rows_of(addition)))
            extended.append(
                self._fitted([*conditions, addition], regression, np.append(card.theta, 0))
            )
        feasible = (
            trial
            for trial in extended
            if (trial.theta[1:] * self.signs[trial.conditions] >= 0).all()
        )
        return min(feasible, key=lambda trial: round(trial.loss, 7), default=None)

    def grown(self, size: int) -> CandidateCard:
        """Return a card of up to `size` conditions, adding the best one at a time."""
        card = self._fitted([], self.regression([]), np.zeros(1))
        while len(card.conditions) < size:
            longer = self._with_one_more(card.conditions, card.theta)
            if longer is None or longer.loss > (1 - LEAST_GAIN) * card.loss:
                break
            card = longer
        return card

    def exchanged(self, card: CandidateCard) -> CandidateCard:
        """Return the card after swapping each condition for another that lowers the loss."""
        for _ in range(EXCHANGE_ROUNDS):
            before = card
            for condition in before.conditions:
                place = card.conditions.index(condition)
                others = [other for other in card.conditions if other != condition]
                changed = self._with_one_more(others, np.delete(card.theta, place + 1))
                if changed and changed.loss < (1 - LEAST_GAIN) * card.loss:
                    card = changed
            if card is before:
                break
        return card


def _refined(
    pattern: np.ndarray, features: np.ndarray, holds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's pattern and the patterns' features, split by one more condition."""
    split = 2 * pattern + holds
    is_present = np.bincount(split) > 0
    parent_pattern, condition_holds = np.divmod(np.flatnonzero(is_present), 2)
    return (is_present.cumsum() - 1)[split], np.vstack(
        [features[:, parent_pattern], condition_holds]
    )


# Fewer would tie more rows, which costs a card most where it matters: among the riskiest.
MOST_POINTS = 9
# What the largest weight is scaled to, before all are rounded.
TRIAL_MAXIMA = np.arange(5, MOST_POINTS + 0.5, 0.25)


class Points(NamedTuple):
    """A card's integer `points`, with shape (condition,), and their loss.

    The log-odds are `intercept` plus `scale` for each point.
    """

    points: np.ndarray
    scale: float
    intercept: float
    loss: float


def _fit_scale(points: np.ndarray, rows: Regression, start: np.ndarray) -> Points:
    """Fit the scale and the intercept that turn these points into log-odds."""
    totals = points @ rows.features[1:]
    line = rows._replace(features=np.array([totals, np.ones(len(totals))]))
    theta = line.fit(start)[0]
    return Points(points, float(theta[0]), float(theta[1]), round(line.loss(theta), 7))


def whole_points(theta: np.ndarray, rows: Regression) -> Points:
    """Return integer points for `theta`, which is the intercept and then the weights.

    Start from the best of several roundings, then add or remove single points while the loss falls.
    No weight changes its sign.
    """
    intercept, weights = theta[0], theta[1:]
    if not weights.any():
        return Points(np.zeros(len(weights)), 1.0, float(intercept), 0.0)
    scales = np.abs(weights).max() / TRIAL_MAXIMA
    roundings = (_fit_scale((weights / s).round(), rows, np.array([s, intercept])) for s in scales)
    best = min(roundings, key=lambda rounding: rounding.loss)
    before = None
    while best is not before:
        before = best
        for condition, step in product(range(len(weights)), (-1, 1)):
            points = best.points.copy()
            points[condition] += step
            if 0 <= points[condition] * np.sign(weights[condition]) <= MOST_POINTS:
                changed = _fit_scale(points, rows, np.array([best.scale, best.intercept]))
                if changed.loss < best.loss and changed.scale > 0:
                    best = changed
    divisor = max(int(np.gcd.reduce(best.points.astype(int))), 1)
    return best._replace(points=best.points / divisor, scale=best.scale * divisor)
