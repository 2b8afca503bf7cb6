"""Weight rows for censoring, by the inverse probability of staying uncensored (Graf et al., 1999).

That probability comes from Cox's model of the censoring on the attributes that predict it. If none
does, it is the Kaplan–Meier curve.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize

from cawnb.table.sample import Sample

# A row must reach the horizon with this probability, or a few rows would stand for all the rest.
LEAST_UNCENSORED = 0.05
# A feature enters the model if its score test reaches this many standard errors.
LEAST_Z = 3.0
MOST_LEVELS, PENALTY = 20, 0.01


def _features(sample: Sample, cases: np.ndarray) -> Iterator[np.ndarray]:
    """Yield each number standardised, and an indicator of each common category or few values."""
    is_used = cases > 0
    for column in (column for column in sample.columns if not column.is_of_text):
        known = column.values[is_used & ~column.is_absent]
        levels, counts = np.unique(known, return_counts=True)
        yield column.is_absent
        if column.categories is None and len(levels) > 2:
            yield np.nan_to_num((column.values - known.mean()) / known.std()).clip(-4, 4)
        if column.categories is not None or len(levels) <= MOST_LEVELS:
            commonest = levels[np.argsort(-counts, stable=True)[:MOST_LEVELS]]
            yield from (column.values == level for level in commonest)


class _RiskSets:
    """Who could be censored at each time of censoring. `cases` counts each row's cases, or is 0.

    An event comes before a censoring at the same time.
    """

    def __init__(self, times: np.ndarray, is_censored: np.ndarray, cases: np.ndarray):
        self._cases, self._censored = cases, cases * is_censored
        self.times = np.unique(times[self._censored > 0])
        # How many of those times each row was at risk for.
        self._reach = np.searchsorted(self.times, times) + (self._censored > 0)
        self._counts = np.bincount(self._reach, self._censored, len(self.times) + 1)[1:]

    def _at_risk(self, values: np.ndarray | float) -> np.ndarray:
        """Return the sum of the values over the cases at risk, at each time."""
        sums = np.bincount(self._reach, self._cases * values, len(self.times) + 1)
        return sums[::-1].cumsum()[::-1][1:] + 1e-300

    def z(self, feature: np.ndarray) -> float:
        """Return the score test of whether a feature predicts censoring, in standard errors."""
        mean, square = (self._at_risk(feature**power) / self._at_risk(1.0) for power in (1.0, 2.0))
        surplus = self._censored @ feature - self._counts @ mean
        return float(abs(surplus) / np.sqrt(max(self._counts @ (square - mean**2), 1)))

    def relative_hazards(self, features: np.ndarray) -> np.ndarray:
        """Fit Cox's model to `features`, of shape (feature, row), by Breslow's likelihood."""

        def log_hazards(beta: np.ndarray) -> np.ndarray:
            linear = beta @ features
            return (linear - linear[self._cases > 0].max()).clip(-600, 0)

        def loss_and_gradient(beta: np.ndarray) -> tuple[float, np.ndarray]:
            log_hazard = log_hazards(beta)
            at_risk = self._at_risk(np.exp(log_hazard))
            cumulative = np.append(0, np.cumsum(self._counts / at_risk))[self._reach]
            expected = self._cases * np.exp(log_hazard) * cumulative
            loss = self._counts @ np.log(at_risk) - self._censored @ log_hazard
            gradient = features @ (expected - self._censored) + 2 * PENALTY * beta
            return loss + PENALTY * beta @ beta, gradient

        fitted = minimize(loss_and_gradient, np.zeros(len(features)), jac=True, method="L-BFGS-B")
        return np.exp(log_hazards(fitted.x))

    def uncensored(self, until: np.ndarray | float, hazards: np.ndarray | float = 1) -> np.ndarray:
        """Return the probability of not being censored before a time, at these relative hazards."""
        cases = self._at_risk(1.0)
        steps = np.log(np.maximum(1 - self._counts / cases, 1e-12)) * cases / self._at_risk(hazards)
        return np.exp(hazards * np.append(0, steps.cumsum())[np.searchsorted(self.times, until)])


@dataclass(frozen=True)
class Cohort:
    """The rows of a table with their follow-up, whether or not their outcome is known.

    `sample` is labelled by the event within the `horizon`, and has no censoring weights. `times`,
    `is_censored` and `is_event` say how each row's follow-up ended, and `cases` how many cases it
    stands for. `kept` indexes the rows that a dataset holds, in its order.
    """

    sample: Sample
    horizon: float
    times: np.ndarray
    is_censored: np.ndarray
    is_event: np.ndarray
    cases: np.ndarray
    kept: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, kept=self.kept[rows])

    @property
    def follow_up(self) -> list[np.ndarray]:
        """The `times`, `is_censored` and `is_event` of the kept rows."""
        return [each[self.kept] for each in (self.times, self.is_censored, self.is_event)]

    def of_cases(self, sample: Sample) -> "Cohort":
        """Return the cohort of the kept rows, given as a sample with one row for each case."""
        times, is_censored, is_event = self.follow_up
        rows = np.arange(len(sample))
        return Cohort(sample, self.horizon, times, is_censored, is_event, np.ones(len(rows)), rows)

    @property
    def is_unknown(self) -> np.ndarray:
        """Whether each row was censored before the horizon."""
        return self.is_censored & (self.times < self.horizon)

    def kaplan_meier(self, until: np.ndarray | float) -> np.ndarray:
        """Return the probability of not being censored before a time, whatever the attributes."""
        return _RiskSets(self.times, self.is_censored, self.cases).uncensored(until)

    def _uncensored(self, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's probability of being followed until its outcome, and the horizon."""
        risk_sets = _RiskSets(self.times, self.is_unknown, cases)
        features = [each for each in _features(self.sample, cases) if risk_sets.z(each) > LEAST_Z]
        hazards = np.ones(len(cases))
        if features:
            hazards = risk_sets.relative_hazards(np.array(features, float))
        until_outcome = risk_sets.uncensored(self.times, hazards)
        return until_outcome, risk_sets.uncensored(self.horizon, hazards)

    def weighted(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Return the rows whose outcome can be used, and their weights.

        Also return how many cases could hardly have been followed to the horizon. Of those only
        the early events are known, so they are left out as a whole.
        """
        until_outcome, until_horizon = self._uncensored(self.cases)
        is_reachable = until_horizon >= LEAST_UNCENSORED
        (rows,) = np.nonzero(is_reachable & ~self.is_unknown)
        weight = self.sample.weight[rows] / until_outcome[rows]
        return rows, weight, int(self.cases[~is_reachable].sum())

    def training_weights(self, train: np.ndarray) -> np.ndarray:
        """Return the weights of some kept rows, without the follow-up of the other kept rows.

        The rows that are not kept are never tested. They count in proportion or, under `time`, up
        to the last training row.
        """
        rows, time = self.kept[train], self.sample.time
        share = len(train) / len(self.kept) if time is None else time <= time[rows].max()
        cases = self.cases * share
        cases[self.kept], cases[rows] = 0, self.cases[rows]
        until_outcome = self._uncensored(cases)[0][rows]
        return self.sample.weight[rows] / np.maximum(until_outcome, LEAST_UNCENSORED)

    def events(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each kept row's event time or NaN, and the factor for its weight at that time."""
        times, _, is_event = self.follow_up
        until_event = np.maximum(self.kaplan_meier(times), LEAST_UNCENSORED)
        factor = np.maximum(self.kaplan_meier(self.horizon) / until_event, 1)
        return np.where(is_event, times, np.nan), factor
