"""Fit each member on the inner folds and on all rows, and mix them by their held-out log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cawnb.evaluate.inner import InnerPredictions, held_out, usable_splits
from cawnb.features.smoothing import Smoothing, Views
from cawnb.learners.boosted.boosting import Booster
from cawnb.learners.boosted.model import BoostedModel
from cawnb.learners.boosted.tables import Table, buckets_of
from cawnb.learners.smooth.learner import SmoothLearner, fitting_rows
from cawnb.learners.smooth.model import SmoothModel
from cawnb.model.effects import InnerFit
from cawnb.solvers.losses import cll
from cawnb.solvers.newton import newton
from cawnb.solvers.objective import Design, Objective, Rows
from cawnb.table.copies import with_copies_merged
from cawnb.table.sample import Sample

FOLDS = 4
# With this many held-out rows of each class, and two folds, more add time but no precision.
ENOUGH_ROWS = 1500
# The members: smooth without interactions, smooth with them at each penalty, and the tables.
PLAIN_PENALTY, PENALTIES = 10.0, (0.5, 6.0)
PRIOR_MIX, MIX_L2 = np.array([0.2, 0.2, 0.15, 0.45]), 10.0
# Inner folds that trained on this share of the rows join in the average of the tables.
LARGE_SHARE = 0.7
FITTING_ROWS = 50_000
Split = tuple[np.ndarray, np.ndarray]


def _mix(log_odds: np.ndarray, tested: Sample) -> tuple[np.ndarray, float]:
    """Each member's weight, never negative, and the intercept."""
    centres = log_odds @ tested.weight / tested.weight.sum()
    features = np.vstack([log_odds - centres[:, None], np.ones(len(tested))])
    label, weight, start = (
        tested.label,
        tested.weight,
        np.append(PRIOR_MIX, PRIOR_MIX @ centres),
    )
    design = Design(
        lambda r: Rows.signed(features[:, r], 0.0, label[r], weight[r]), len(label), len(start)
    )
    objective = Objective(cll, design, np.append(np.full(len(centres), MIX_L2), 1e-3), start)
    bounds = np.append(np.zeros(len(centres)), -np.inf), np.full(len(start), np.inf)
    *mix, intercept = newton(objective, np.ones(1), start[None], bounds).weights[0]
    return np.array(mix), intercept - np.dot(mix, centres)


def _without_tables(smooth: SmoothModel, sample: Sample) -> BoostedModel:
    buckets, shares = [], []
    for view, column in zip(smooth.views, sample.columns, strict=True):
        rows = np.bincount(view.fine.codes(column.values), sample.weight, view.fine.levels + 1)
        buckets.append(buckets_of(view.fine, rows))
        shares.append(np.bincount(buckets[-1], rows / rows.sum()))
    return BoostedModel(smooth, buckets, shares, [], np.zeros(1))


def _tables(
    bare: BoostedModel, sample: Sample, splits: list[Split], seed: int
) -> list[list[Table]]:
    """For each split, and last for all the rows."""
    sides = np.zeros((2, len(splits) + 1, len(sample)), bool)
    sides[0, -1] = True
    for k, (train, test) in enumerate(splits):
        sides[0, k, train] = sides[1, k, test] = True
    rows, weight = fitting_rows(sample, FITTING_ROWS, seed)
    buckets = bare.buckets_of({j: column.values[rows] for j, column in enumerate(sample.columns)})
    directions, sizes = [c.direction for c in sample.columns], np.array([*map(len, bare.shares)])
    booster = Booster(
        np.array(list(buckets.values())),
        sizes,
        # Two categories have only one split, which needs no sorting.
        np.array([column.categories is not None for column in sample.columns]) & (sizes > 3),
        np.array(directions),
        sample.label[rows],
        *(sides[..., rows] * weight),
    )
    return [
        [s.table().neutral_to_the_unseen(bare.shares).in_directions(directions) for s in steps]
        for steps in booster.fit(seed)
    ]


def _prior(sample: Sample) -> float:
    negatives, positives = np.bincount(sample.label, sample.weight)
    return float(np.log(positives / negatives))


@dataclass(frozen=True)
class BoostedLearner:
    missing_as_category: bool = True
    keeps_directions: ClassVar[bool] = True

    @property
    def preparation(self) -> Smoothing:
        return Smoothing(self.missing_as_category)

    def fit(
        self, sample: Sample, prepared: Views, balances: Sequence[float], seed: int
    ) -> BoostedModel:
        return self.fit_with_inner(sample, prepared, seed)[0].at(balances)

    def fit_with_inner(
        self, sample: Sample, prepared: Views, seed: int
    ) -> tuple[BoostedModel, InnerPredictions | None]:
        """The bins come from all of `sample`, as they never look at its labels."""
        sample, smoother = with_copies_merged(sample), SmoothLearner(l2=4.0)

        def members(rows: Sample) -> SmoothModel:
            return smoother.along_penalties(rows, prepared, seed, PLAIN_PENALTY, PENALTIES)

        whole, splits = members(sample), usable_splits(sample, seed, FOLDS, ENOUGH_ROWS)
        bare = _without_tables(whole.mixed(PRIOR_MIX[:-1] / PRIOR_MIX[:-1].sum(), 0), sample)
        if not splits:
            return bare, None
        tables = _tables(bare, sample, splits, seed)
        smooths, priors, shares, parts = [], [], [], []
        for rows, grown in zip(splits, tables, strict=False):
            train, test = map(sample.take, rows)
            smooths.append(members(train))
            priors.append(_prior(train))
            shares.append(train.weight.sum() / sample.weight.sum())
            buckets = bare.buckets_of({j: c.values for j, c in enumerate(test.columns)})
            boosted = priors[-1] + sum(table.look_up(buckets) for table in grown)
            parts.append(np.vstack([smooths[-1].log_odds(test.columns), boosted]))
        log_odds = np.hstack(parts)
        tested = held_out(sample, splits)
        mix, intercept = _mix(log_odds, tested)
        smooths, priors, shares = [*smooths, whole], [*priors, _prior(sample)], [*shares, 1.0]

        def mixed(k: int, averaged: list[int]) -> BoostedModel:
            constant = intercept + mix[-1] * np.mean([priors[a] for a in averaged])
            kept = [
                t.times(mix[-1] / len(averaged)) for a in averaged for t in tables[a] if mix[-1]
            ]
            return replace(bare, smooth=smooths[k].mixed(mix[:-1], constant), tables=kept)

        fits = [InnerFit(mixed(k, [k]), shares[k]) for k in range(len(splits))]
        inner = InnerPredictions.of((mix @ log_odds + intercept)[None], tested, fits)
        return mixed(-1, [k for k, share in enumerate(shares) if share >= LARGE_SHARE]), inner
