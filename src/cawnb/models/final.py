"""One model at its operating point, with what explains and calibrates it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cawnb.data.sample import Columns, Sample
from cawnb.models.decision.calibration import Calibration, calibrate
from cawnb.models.decision.tuning import Aim, fit_tuned
from cawnb.models.learner import AdditiveModel, Learner
from cawnb.solvers.losses import sigmoid

ROWS_FOR_AN_AVERAGE = 20_000


@dataclass(frozen=True)
class FinalModel:
    """`centres` holds each term's mean on the training rows."""

    model: AdditiveModel
    balance: float
    threshold: float
    centres: list[float]
    calibration: Calibration | None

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
        """The same by attribute; axes (attribute, row). Partners split an interaction equally."""
        shares = np.zeros((len(columns), len(columns[0].values)))
        for group, share in zip(self.model.terms, self.term_shares(columns), strict=True):
            for j in group:
                shares[j] += share / len(group)
        return shares


def _terms(model: AdditiveModel, columns: Columns) -> Iterator[np.ndarray]:
    values = {j: column.values for j, column in enumerate(columns)}
    return model.contributions(values, range(len(model.terms)))


def thinned(sample: Sample) -> Sample:
    """Enough rows for an average. They are drawn at random, since a file may follow a pattern."""
    if len(sample) <= ROWS_FOR_AN_AVERAGE:
        return sample
    return sample.take(np.sort(np.random.default_rng(0).choice(len(sample), ROWS_FOR_AN_AVERAGE)))


def fit_final(
    learner: Learner, sample: Sample, aim: Aim, seed: int, calibrates: bool
) -> tuple[FinalModel, list[str]]:
    """Also returns the remarks on the choice of its operating point."""
    prepared = learner.preparation.fit(sample)
    tuned = fit_tuned(learner, sample, prepared, aim, seed, calibrates=calibrates)
    inner, calibration = tuned.inner, None
    if inner and calibrates:
        calibration = calibrate(inner.log_odds[0], inner.label, inner.weight)
    some = thinned(sample)
    shares = some.weight / some.weight.sum()
    centres = [float(term @ shares) for term in _terms(tuned.model, some.columns)]
    balance, threshold = float(tuned.balances[0]), float(tuned.choice.thresholds[0])
    final = FinalModel(tuned.model, balance, threshold, centres, calibration)
    remarks = list(tuned.choice.remarks)
    # The inner folds' models set the threshold, and this one may never reach it.
    if isinstance(aim.threshold, str) and not final.is_positive(final.log_odds(some.columns)).any():
        remarks.append("calls none of its training rows positive")
    return final, remarks
