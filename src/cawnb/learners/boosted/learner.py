"""Fit each member on the inner folds and on all rows, and mix them by their held-out log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from cawnb.evaluate.inner import InnerPredictions, held_out, usable_splits
from cawnb.features.levels import Categories, Levels
from cawnb.features.smoothing import Smoothing, View
from cawnb.leakage.copies import with_duplicates_merged
from cawnb.learners.boosted.boosting import (
    Booster,
    GrownTable,
    buckets_of,
    in_directions,
    neutral_to_the_unseen,
)
from cawnb.learners.learner import Fit
from cawnb.learners.smooth.learner import SmoothLearner, fitting_rows
from cawnb.model.additive import AdditiveModel, LookupTerm
from cawnb.model.effects import InnerFit
from cawnb.solvers.losses import cll
from cawnb.solvers.newton import newton
from cawnb.solvers.objective import Design, Objective, SignedRows
from cawnb.table.sample import Columns, Sample

FOLDS = 4
# With this many held-out rows of each class, and two folds, more add time but no precision.
ENOUGH_ROWS = 1500
# The members: smooth without interactions, smooth with them at each penalty, and the tables.
PLAIN_PENALTY, PENALTIES = 10.0, (0.5, 6.0)
# Other members, such as the paper's CAWNBλ or a kernel machine, add nothing on average.
PRIOR_MIX, MIX_L2 = np.array([0.2, 0.2, 0.15, 0.45]), 10.0
# Inner folds that trained on at least this proportion of the rows join the average of the tables.
MIN_AVERAGED_PROPORTION = 0.7
FITTING_ROWS = 50_000
Split = tuple[np.ndarray, np.ndarray]


def mixing_splits(sample: Sample, seed: int) -> list[Split]:
    """Return the inner splits of the boosted model, for a sample with duplicate rows merged."""
    return usable_splits(sample, seed, FOLDS, ENOUGH_ROWS)


def _fit_mix(log_odds: np.ndarray, tested: Sample) -> tuple[np.ndarray, float]:
    """Return each member's non-negative weight and the intercept, by logistic regression.

    `log_odds` holds the held-out predictions, with axes (member, row of `tested`).
    """
    centres = log_odds @ tested.weight / tested.weight.sum()
    features = np.vstack([log_odds - centres[:, None], np.ones(len(tested))])
    label, weight = tested.label, tested.weight
    start = np.append(PRIOR_MIX, PRIOR_MIX @ centres)
    design = Design(
        lambda rows: SignedRows.signed(features[:, rows], 0.0, label[rows], weight[rows]),
        len(label),
        len(start),
    )
    l2 = np.append(np.full(len(centres), MIX_L2), 1e-3)
    objective = Objective(cll, design, l2, start)
    bounds = np.append(np.zeros(len(centres)), -np.inf), np.full(len(start), np.inf)
    *mix, intercept = newton(objective, np.ones(1), start[None], bounds).weights[0]
    return np.array(mix), intercept - np.dot(mix, centres)


def _boost_tables(
    features: list[Levels], sample: Sample, splits: list[Split], seed: int
) -> list[list[LookupTerm]]:
    """Return the boosted tables of each split's model, and last of the model on all rows."""
    # Axes (trained on or held out, model, row).
    membership = np.zeros((2, len(splits) + 1, len(sample)), bool)
    membership[0, -1] = True
    for k, (train, test) in enumerate(splits):
        membership[0, k, train] = membership[1, k, test] = True
    buckets = [feature.of(sample.columns[feature.attribute].values) for feature in features]
    bucket_proportions = [
        np.bincount(row_buckets, sample.weight / sample.weight.sum(), feature.size)
        for feature, row_buckets in zip(features, buckets, strict=True)
    ]
    rows, weight = fitting_rows(sample, FITTING_ROWS, seed)
    directions = [column.direction for column in sample.columns]
    train_weight, held_out_weight = membership[..., rows] * weight
    booster = Booster(
        features,
        np.array([row_buckets[rows] for row_buckets in buckets], np.intp),
        # Two categories have only one split, which needs no sorting.
        np.array([isinstance(feature, Categories) and feature.size > 3 for feature in features]),
        np.array(directions),
        sample.label[rows],
        train_weight,
        held_out_weight,
    )

    def finished(step: GrownTable) -> LookupTerm:
        return in_directions(
            neutral_to_the_unseen(step.table(features), bucket_proportions), directions
        )

    return [list(map(finished, steps)) for steps in booster.fit(seed)]


def _boosted(train: Sample, tables: list[LookupTerm]) -> AdditiveModel:
    """Return the model that adds the tables to the prior log-odds of `train`."""
    negatives, positives = np.bincount(train.label, train.weight)
    return AdditiveModel(np.array(np.log(positives / negatives)), [*tables])


class _Members(NamedTuple):
    """An inner fold's models, and the proportion of the rows that they trained on."""

    smooth: AdditiveModel
    boosted: AdditiveModel
    proportion: float

    def log_odds(self, columns: Columns) -> np.ndarray:
        """Return the log-odds with axes (member, row): the smooth members, then the tables."""
        return np.vstack([self.smooth.log_odds(columns), self.boosted.log_odds(columns)])


def _mixed(
    smooth: AdditiveModel, boosted: list[AdditiveModel], mix: np.ndarray, intercept: float
) -> AdditiveModel:
    """Combine the smooth members and the average of the `boosted` models, weighted by `mix`."""
    model = smooth.mixed(mix[:-1])
    weight = mix[-1] / len(boosted)
    constant = model.intercept + intercept + weight * sum(each.intercept for each in boosted)
    tables = [table for each in boosted for table in each.terms] if weight else []
    tables = [replace(table, values=table.values * weight) for table in tables]
    return AdditiveModel(np.array(constant), model.terms + tables, model.filler)


def _fit_at_lambda_one(model: AdditiveModel, converged: bool) -> Fit:
    return Fit(replace(model, intercept=model.intercept[None]), [1.0], np.array([converged]))


@dataclass(frozen=True)
class BoostedLearner:
    """The learner for boosted CAWNBλ: a stack of three smooth models and boosted tables."""

    missing_as_category: bool = True
    family: ClassVar[str] = "boosted"
    keeps_directions: ClassVar[bool] = True

    @property
    def preparation(self) -> Smoothing:
        return Smoothing(self.missing_as_category)

    def fit(
        self, sample: Sample, prepared: list[View], balances: Sequence[float], seed: int
    ) -> Fit:
        return self.fit_with_inner(sample, prepared, seed)[0]

    def fit_with_inner(
        self, sample: Sample, prepared: list[View], seed: int
    ) -> tuple[Fit, InnerPredictions | None]:
        """Return the fit and its inner predictions, or with too few rows a smooth mix and None.

        The bins come from all of `sample`, as they are not fitted to its labels.
        """
        sample = with_duplicates_merged(sample)
        smoother = SmoothLearner(l2=4.0)

        def smooth_members(rows: Sample) -> tuple[AdditiveModel, bool]:
            return smoother.along_penalties(rows, prepared, seed, PLAIN_PENALTY, PENALTIES)

        smooth, converged = smooth_members(sample)
        splits = mixing_splits(sample, seed)
        if not splits:
            smooth_mix = PRIOR_MIX[:-1] / PRIOR_MIX[:-1].sum()
            return _fit_at_lambda_one(smooth.mixed(smooth_mix), converged), None
        features = [
            buckets_of(view.fine.feature, column.values, sample.weight)
            for view, column in zip(prepared, sample.columns, strict=True)
        ]
        *inner_tables, tables = _boost_tables(features, sample, splits, seed)
        folds, fold_log_odds = [], []
        for rows, fold_tables in zip(splits, inner_tables, strict=True):
            train, test = map(sample.take, rows)
            proportion = train.weight.sum() / sample.weight.sum()
            folds.append(
                _Members(smooth_members(train)[0], _boosted(train, fold_tables), proportion)
            )
            fold_log_odds.append(folds[-1].log_odds(test.columns))
        log_odds = np.hstack(fold_log_odds)
        tested = held_out(sample, splits)
        mix, intercept = _fit_mix(log_odds, tested)

        fits = [
            InnerFit(_mixed(fold.smooth, [fold.boosted], mix, intercept), fold.proportion)
            for fold in folds
        ]
        inner = InnerPredictions(mix @ log_odds + intercept, tested, fits)
        averaged = [fold.boosted for fold in folds if fold.proportion >= MIN_AVERAGED_PROPORTION]
        averaged.append(_boosted(sample, tables))
        return _fit_at_lambda_one(_mixed(smooth, averaged, mix, intercept), converged), inner
