"""One model at its operating point, with what explains and calibrates it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cawnb.data.sample import Column, Columns, Sample
from cawnb.models.decision.calibration import Calibration, calibrate
from cawnb.models.decision.inner import InnerPredictions
from cawnb.models.decision.tuning import Aim, fit_tuned
from cawnb.models.learner import AdditiveModel, Learner
from cawnb.solvers.losses import sigmoid

ROWS_FOR_AN_AVERAGE = 20_000


# Two shares that are this opposed say more about each other than about the target.
CANCELLING = -0.8
NEAR_COPIES = 0.99
MOST_TWIN_CANDIDATES = 200


@dataclass(frozen=True)
class FinalModel:
    """`centres` holds each term's mean on the training rows.

    `twins` are sets of attributes that count as one reason: near copies, or shares that cancel.
    """

    model: AdditiveModel
    balance: float
    threshold: float
    centres: list[float]
    calibration: Calibration | None
    twins: Sequence[Sequence[int]] = ()

    def log_odds(self, columns: Columns) -> np.ndarray:
        return self.model.log_odds(columns)[0]

    def is_positive(self, log_odds: np.ndarray) -> np.ndarray:
        return sigmoid(log_odds) >= self.threshold

    @property
    def baseline(self) -> float:
        """The log-odds of an average training row."""
        return self.model.intercept + sum(self.centres)

    def term_shares(self, columns: Columns) -> Iterator[np.ndarray]:
        """How far each term moves each row's log-odds from the baseline."""
        return map(np.subtract, _terms(self.model, columns), self.centres)

    def shares(self, columns: Columns) -> np.ndarray:
        """The same by attribute; axes (attribute, row). Partners and twins split equally."""
        shares = np.zeros((len(columns), len(columns[0].values)))
        for group, share in zip(self.model.terms, self.term_shares(columns), strict=True):
            for j in group:
                shares[j] += share / len(group)
        for twins in map(list, self.twins):
            shares[twins] = shares[twins].mean(axis=0)
        return shares

    def reasons(self, attributes: int) -> list[tuple[int, ...]]:
        """Each attribute alone, or with its twins."""
        together = {j: tuple(twins) for twins in self.twins for j in twins}
        return list(dict.fromkeys(together.get(j, (j,)) for j in range(attributes)))


def _twins(shares: np.ndarray, sample: Sample) -> list[list[int]]:
    """Join numbers that are near copies, and then the most opposed shares until none cancel."""
    root = np.sqrt(sample.weight / sample.weight.sum())
    sizes = np.linalg.norm(shares * root, axis=1)
    largest = np.argsort(-sizes, stable=True)[: min(MOST_TWIN_CANDIDATES, (sizes > 1e-6).sum())]
    scaled = shares[largest] * root
    groups, covariance = [[j] for j in largest.tolist()], scaled @ scaled.T
    ranks = np.reshape([_ranks(sample.columns[j], sample.weight) for j in largest], scaled.shape)
    are_copies = np.triu(np.abs((ranks * root**2) @ ranks.T), 1) > NEAR_COPIES
    while groups:
        spread = np.sqrt(np.abs(covariance.diagonal())) + 1e-6
        correlation = np.where(are_copies, -2, covariance / np.outer(spread, spread))
        a, b = divmod(int(correlation.argmin()), len(groups))
        if correlation[a, b] > CANCELLING:
            break
        groups[a], groups[b] = groups[a] + groups[b], []
        for lines in (covariance, covariance.T):
            lines[a], lines[b] = lines[a] + lines[b], 0
        are_copies[b] = are_copies[:, b] = False
    return sorted(sorted(group) for group in groups if len(group) > 1)


def _ranks(column: Column, weight: np.ndarray) -> np.ndarray:
    """Standardised. Categories have none."""
    if column.categories is not None:
        return np.zeros(len(weight))
    place = np.unique(column.values, return_inverse=True)[1]
    mass = np.bincount(place, weight) / weight.sum()
    ranks = mass.cumsum() - mass / 2 - 0.5
    return np.where(column.is_absent, 0, ranks[place] / np.sqrt(ranks**2 @ mass + 1e-12))


def _terms(model: AdditiveModel, columns: Columns) -> Iterator[np.ndarray]:
    values = {j: column.values for j, column in enumerate(columns)}
    return model.contributions(values, range(len(model.terms)))


def thinned(sample: Sample) -> Sample:
    """Enough rows for an average. They are drawn at random, since a file may follow a pattern."""
    if len(sample) <= ROWS_FOR_AN_AVERAGE:
        return sample
    return sample.take(np.sort(np.random.default_rng(0).choice(len(sample), ROWS_FOR_AN_AVERAGE)))


class Fitted(NamedTuple):
    """`remarks` are on the choice of the operating point. `inner` is there if it calibrates."""

    final: FinalModel
    remarks: list[str]
    inner: InnerPredictions | None


def fit_final(learner: Learner, sample: Sample, aim: Aim, seed: int, calibrates: bool) -> Fitted:
    prepared = learner.preparation.fit(sample)
    tuned = fit_tuned(learner, sample, prepared, aim, seed, calibrates=calibrates)
    inner, calibration = tuned.inner if calibrates else None, None
    if inner:
        calibration = calibrate(inner.log_odds[0], inner.label, inner.weight)
    some = thinned(sample)
    shares = some.weight / some.weight.sum()
    centres = [float(term @ shares) for term in _terms(tuned.model, some.columns)]
    balance, threshold = float(tuned.balances[0]), float(tuned.choice.thresholds[0])
    final = FinalModel(tuned.model, balance, threshold, centres, calibration)
    final = replace(final, twins=_twins(final.shares(some.columns), some))
    remarks = list(tuned.choice.remarks)
    # The inner folds' models set the threshold, and this one may never reach it.
    if isinstance(aim.threshold, str) and not final.is_positive(final.log_odds(some.columns)).any():
        remarks.append("calls none of its training rows positive")
    return Fitted(final, remarks, inner)
