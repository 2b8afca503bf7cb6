"""Boost several models at once, and stop early when their held-out loss stops falling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np

from cawnb.features.levels import Bins, Levels
from cawnb.learners.boosted.growing import Drawn, grow
from cawnb.learners.smooth.evidence import monotone
from cawnb.model.additive import LookupTerm
from cawnb.solvers.losses import softplus

MOST_BUCKETS, UNSHARED_BUCKETS = 23, 15


def buckets_of(feature_levels: Levels, values: np.ndarray, weight: np.ndarray) -> Levels:
    """Return the buckets by which the tables look up an attribute.

    A number's buckets are its bins. Categories are ranked by frequency and, beyond MOST_BUCKETS of
    them, the rarer ones share buckets.
    """
    if isinstance(feature_levels, Bins):
        return feature_levels
    count = len(feature_levels.seen)
    frequencies = np.bincount(feature_levels.of(values), weight, feature_levels.size)[:count]
    rank = np.argsort(np.argsort(-frequencies, stable=True))
    if count > MOST_BUCKETS:
        shared = (
            (rank - UNSHARED_BUCKETS)
            * (MOST_BUCKETS - UNSHARED_BUCKETS)
            // (count - UNSHARED_BUCKETS)
        )
        rank = np.where(rank < UNSHARED_BUCKETS, rank, UNSHARED_BUCKETS + shared)
    return replace(feature_levels, groups=rank.tolist())


def neutral_to_the_unseen(table: LookupTerm, proportions: list[np.ndarray]) -> LookupTerm:
    """Return the table with a neutral value for missing or unseen values that training lacked.

    Where training had no row in an attribute's last bucket, that gets the weighted mean of the
    others. `proportions` holds, for each attribute, the proportion of the rows in each bucket.
    """
    for way, feature in enumerate(table.features):
        bucket_proportions = proportions[feature.attribute]
        if not bucket_proportions[-1]:
            assert table.slots is not None
            mean = np.expand_dims(table.mean_along(way, bucket_proportions).values, way)
            slots = list(table.slots)
            slots[way] = np.append(slots[way][:-1], table.shape[way])
            values = np.concatenate([table.values, mean], way)
            table = LookupTerm(table.features, values, tuple(slots))
    return table


def in_directions(table: LookupTerm, directions: Sequence[int]) -> LookupTerm:
    """Return the table made monotone along each attribute that has a direction.

    A number's slots rise with its bins, so its values are a plain slice of the table.
    """
    assert table.slots is not None
    values = table.values
    for way, (feature, slots) in enumerate(zip(table.features, table.slots, strict=True)):
        if directions[feature.attribute] and len(slots) > 1:
            values = values.copy()
            binned = np.moveaxis(values, way, -1)[..., slots[0] : slots[-2] + 1]
            binned[:] = monotone(binned, directions[feature.attribute])
    return table if values is table.values else replace(table, values=values)


LEARNING_RATE = 0.1
# Boosting stops once PATIENCE rounds have gained no more than LEAST_GAIN times the first loss.
PATIENCE, LEAST_GAIN = 20, 3e-4
MOST_ROUNDS = 1000
# Each round looks at a number through this many bins, whose edges shift at random.
BINS = 12
COLUMN_FRACTION, MOST_COLUMNS = 0.7, 200
ROW_FRACTION, MOST_ROWS, MOST_DRAW_PROBABILITY = 0.4, 6000, 0.8


class GrownTable(NamedTuple):
    """One boosting step, as grown: a row's cell is the sum of its attributes' `bits`.

    `bits` has an array of shape (level,) for each attribute, and `values` has shape (cell,).
    """

    attributes: list[int]
    bits: list[np.ndarray]
    values: np.ndarray

    def table(self, features: list[Levels]) -> LookupTerm:
        """Return the step as a lookup table, with its attributes in ascending order."""
        ways = np.argsort(self.attributes).tolist()
        cells = np.zeros((), np.intp)
        slots = []
        for way in ways:
            distinct = np.bincount(self.bits[way]).nonzero()[0]
            cells = cells[..., None] + distinct
            slots.append(distinct.searchsorted(self.bits[way]))
        return LookupTerm(
            tuple(features[j] for j in sorted(self.attributes)), self.values[cells], tuple(slots)
        )


@dataclass(frozen=True)
class Booster:
    """A gradient booster that fits several models, each with its own weights on the same rows.

    `buckets` holds the levels of the `features`, with axes (attribute, row). `is_nominal` and
    `directions` have shape (attribute,), and `label` (row,). The training weights, `weight`, and
    the validation weights, `held_out`, have axes (model, row).
    """

    features: list[Levels]
    buckets: np.ndarray
    is_nominal: np.ndarray
    directions: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    held_out: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([feature.size for feature in self.features])

    def fit(self, seed: int) -> list[list[GrownTable]]:
        """Return each model's steps, up to the round with the lowest total held-out loss.

        Each model starts from its own prior log-odds.
        """
        held_out_indices = np.flatnonzero(self.held_out)
        sign = (
            np.where(self.label, -1, 1).astype(np.float32).take(held_out_indices % len(self.label))
        )
        weight = self.held_out.take(held_out_indices)
        losses, rounds = [], []
        for log_odds, steps in islice(self._rounds(np.random.default_rng(seed)), MOST_ROUNDS):
            losses.append(softplus(sign * log_odds.take(held_out_indices)) @ weight)
            rounds.append(steps)
            earlier_best = min(losses[:-PATIENCE], default=np.inf)
            if earlier_best - min(losses) <= LEAST_GAIN * losses[0]:
                break
        best_round = int(np.argmin(losses))
        return [list(steps) for steps in zip(*rounds[: best_round + 1], strict=True)]

    def _rounds(self, random: np.random.Generator) -> Iterator[tuple[np.ndarray, list[GrownTable]]]:
        """Yield the log-odds (model, row) and each model's new step, round after round.

        The log-odds are one array, updated in place.
        """
        weight, label = self.weight.astype(np.float32), self.label.astype(np.float32)
        prior = np.log(weight @ label / (weight @ (1 - label)))
        log_odds = np.repeat(prior[:, None], len(label), axis=1)
        has_missing = ~self.is_nominal & (self.buckets == self.sizes[:, None] - 1).any(axis=1)
        while True:
            attributes, bins = self._draw_columns(has_missing, random)
            p = 0.5 + 0.5 * np.tanh(log_odds / 2)
            gradient = weight * (label - p)
            curvature = weight * p * (1 - p)
            drawn = self._draw_rows(attributes, bins, gradient, curvature, random)
            steps = []
            for model_log_odds, bits, values in zip(log_odds, *grow(drawn), strict=True):
                used = np.flatnonzero(bits.any(axis=1)).tolist() or [0]
                step = GrownTable(
                    attributes[used].tolist(),
                    [bits[c].take(bins[c, : self.sizes[attributes[c]]]) for c in used],
                    LEARNING_RATE * values,
                )
                model_log_odds += self._step_log_odds(step)
                steps.append(step)
            yield log_odds, steps

    def _step_log_odds(self, step: GrownTable) -> np.ndarray:
        """Return what a step adds to each row's log-odds, under any monotone constraints."""
        if self.directions[step.attributes].any():
            table = in_directions(step.table(self.features), self.directions.tolist())
            return table.of({f: self.buckets[f.attribute] for f in table.features})
        pairs = zip(step.attributes, step.bits, strict=True)
        return step.values[sum(bits.take(self.buckets[j], mode="clip") for j, bits in pairs)]

    def _draw_columns(
        self, has_missing: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw a round's attributes, numeric ones first, and return them with their bins.

        The bins have axes (drawn attribute, bucket).
        """
        count = min(ceil(COLUMN_FRACTION * len(self.sizes)), MOST_COLUMNS)
        attributes = random.permutation(len(self.sizes))[:count]
        attributes = attributes[np.argsort(self.is_nominal[attributes], stable=True)]
        sizes, is_nominal = self.sizes[attributes], self.is_nominal[attributes]
        width = np.where(is_nominal, 1, np.maximum((sizes - 1) / BINS, 1))[:, None]
        shift = random.random((count, 1)) * (width > 1)
        buckets = np.minimum(np.arange(sizes.max()), sizes[:, None] - 2)
        bins = 1 + (buckets / width + shift).astype(np.intp)
        # Missing values lie below all numbers in one round, and above them in another.
        is_above = has_missing[attributes] & (random.random(count) < 0.5)
        bins[np.arange(count), sizes - 1] = np.where(is_above, bins.max(axis=1) + 1, 0)
        return attributes, bins

    def _draw_rows(
        self,
        attributes: np.ndarray,
        bins: np.ndarray,
        gradient: np.ndarray,
        curvature: np.ndarray,
        random: np.random.Generator,
    ) -> Drawn:
        """Draw a round's rows for each model, by importance sampling.

        Rows with a larger gradient or curvature are drawn more often, and then count for less.
        """
        models, rows = gradient.shape
        importance = np.abs(gradient) + curvature + 1e-20
        expected_draws = models * min(ROW_FRACTION * 0.8 * rows, MOST_ROWS)
        probability = np.minimum(
            importance * (expected_draws / importance.sum()), MOST_DRAW_PROBABILITY
        )
        drawn_indices = np.flatnonzero(random.random(probability.shape, np.float32) < probability)
        model, row = np.divmod(drawn_indices, rows)
        probability = probability.take(drawn_indices).astype(float)
        row_bins = [
            bin_of_bucket.take(self.buckets[j].take(row, mode="clip"), mode="clip")
            for j, bin_of_bucket in zip(attributes, bins, strict=True)
        ]
        return Drawn(
            bins=np.array(row_bins),
            size=int(bins.max()) + 1,
            ordered=int((~self.is_nominal[attributes]).sum()),
            directions=self.directions[attributes],
            model=model,
            models=models,
            gradient=gradient.take(drawn_indices) / probability,
            curvature=curvature.take(drawn_indices) / probability,
        )
