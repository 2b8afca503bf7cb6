"""Intervals and tests for cross-validated scores. docs/statistics.md explains the choices."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from cawnb.evaluate.confusion import ratio
from cawnb.evaluate.metrics import (
    defined_mean,
    defined_variance,
)

MAX_AUTOCORRELATION = 0.8
# The factor by which Nadeau and Bengio's correction inflates the variance for 10 × 10 folds.
OVERLAP = 10 * (1 / 100 + 1 / 9)
# Chosen by simulation, so that the intervals of an unstable learner miss under 10% of the time.
REPEAT_VARIANCES, UNSTABLE_VARIANCE = 2, 1.5


def other_folds(values: np.ndarray) -> np.ndarray:
    """Return, for each fold on the last axis, the sum over all the other folds."""
    return np.maximum(values.sum(axis=-1, keepdims=True) - values, 0)


@dataclass(frozen=True)
class Jackknife:
    """Scores on all the folds of each repeat, and again with each fold deleted in turn.

    - `whole` has shape (..., repeats).
    - `deleted` has one more axis: (..., repeats, folds × parts).
    - `basis` is "cross-validation", "time" if the folds are periods in order, or "test" if they
      are parts of one model's test rows.
    - `parts` is how many parts each fold is divided into. The parts are deleted one at a time.

    A fold in which a metric is undefined is never dropped, since the other folds' counts are
    pooled.
    """

    whole: np.ndarray
    deleted: np.ndarray
    basis: str = "cross-validation"
    parts: int = 1

    def __getitem__(self, index: int | tuple) -> "Jackknife":
        return replace(self, whole=self.whole[index], deleted=self.deleted[index])

    def joined(self, other: "Jackknife") -> "Jackknife":
        """Return a copy with the score `other` appended along the first axis."""
        whole = np.concatenate([self.whole, other.whole[None]])
        deleted = np.concatenate([self.deleted, other.deleted[None]])
        return replace(self, whole=whole, deleted=deleted)

    def minus(self, other: "Jackknife") -> "Jackknife":
        return replace(self, whole=self.whole - other.whole, deleted=self.deleted - other.deleted)

    @property
    def value(self) -> np.ndarray:
        return defined_mean(self.whole)

    @property
    def pseudo_values(self) -> np.ndarray:
        folds = self.deleted.shape[-1]
        return folds * self.whole[..., None] - (folds - 1) * self.deleted

    def estimate(self) -> "Uncertain":
        """Return the estimate, with its variance corrected if training sets overlap."""
        if self.basis == "test":
            parts = self.deleted.shape[-1]
            variance = defined_variance(self.pseudo_values[..., 0, :]) / parts
            return Uncertain(self.value, variance, max(parts - 1, 1))
        if self.parts > 1:
            return over_parts(self.value, self.pseudo_values, self.parts)
        return self.over_folds(self.value, self.pseudo_values)

    def over_folds(self, value: np.ndarray, pseudo_values: np.ndarray) -> "Uncertain":
        """Return the estimate with a variance over whole folds, or over periods."""
        estimator = over_periods if self.basis == "time" else nadeau_bengio
        return estimator(value, _by_fold(pseudo_values, self.parts))


class Uncertain(NamedTuple):
    """An estimate, with its variance and that variance's degrees of freedom."""

    value: np.ndarray
    variance: np.ndarray
    degrees_of_freedom: float | np.ndarray

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends of the 95% t interval."""
        half_width = special.stdtrit(self.degrees_of_freedom, 0.975) * np.sqrt(self.variance)
        return self.value - half_width, self.value + half_width

    def p_value(self) -> np.ndarray:
        """Return the two-sided p-value against a true value of 0."""
        t = np.abs(self.value) / np.maximum(np.sqrt(self.variance), 1e-150)
        return 2 * special.stdtr(self.degrees_of_freedom, -t)


class Estimate(NamedTuple):
    """A value, with its standard deviation over the repeats and its 95% interval."""

    value: float
    sd: float
    low: float
    high: float

    @property
    def with_ends(self) -> tuple[float, float, float]:
        return self.value, self.low, self.high


def nadeau_bengio(value: np.ndarray, pseudo_values: np.ndarray) -> Uncertain:
    """Return the estimate with Nadeau and Bengio's corrected variance.

    Repeats reuse the rows, so they add no degrees of freedom.
    """
    repeats, folds = pseudo_values.shape[-2:]
    sample_variance = defined_variance(pseudo_values.reshape(*pseudo_values.shape[:-2], -1))
    return Uncertain(value, (1 / (repeats * folds) + 1 / (folds - 1)) * sample_variance, folds - 1)


def _by_fold(pseudo_values: np.ndarray, parts: int) -> np.ndarray:
    """Return the mean pseudo-value of each fold's parts."""
    return defined_mean(pseudo_values.reshape(*pseudo_values.shape[:-1], -1, parts))


def over_parts(value: np.ndarray, pseudo_values: np.ndarray, parts: int) -> Uncertain:
    """Return the estimate with the larger of its variances over parts and over whole folds.

    Parts show the variation between rows. Whole folds also show that between the models.
    """
    series = pseudo_values[..., 0, :]
    fold_means = _by_fold(series, parts)
    variances = (defined_variance(values) / values.shape[-1] for values in (series, fold_means))
    return Uncertain(value, OVERLAP * np.fmax(*variances), series.shape[-1] - 1)


def over_periods(value: np.ndarray, pseudo_values: np.ndarray) -> Uncertain:
    """Return the estimate with its variance over periods, inflated by their autocorrelation."""
    series = pseudo_values[..., 0, :]
    periods = series.shape[-1]
    deviation = np.nan_to_num(series - defined_mean(series)[..., None])
    lagged = (deviation[..., 1:] * deviation[..., :-1]).sum(axis=-1)
    correlation = np.nan_to_num(ratio(lagged, (deviation**2).sum(axis=-1)))
    # A short series understates its autocorrelation by about this much (Kendall, 1954).
    correlation = np.clip(correlation + (1 + 3 * correlation) / periods, 0, MAX_AUTOCORRELATION)
    inflation = (1 + correlation) / (1 - correlation)
    return Uncertain(value, inflation * defined_variance(series) / periods, periods - 1)


def difference(first: Jackknife, second: Jackknife) -> Uncertain:
    """Return the paired difference, `first` minus `second`.

    Its variance is always over whole folds: much of it comes from the randomness of training, which
    the parts of one fold do not show.
    """
    return first.over_folds(first.value - second.value, first.pseudo_values - second.pseudo_values)


def difference_of_final_models(first: Jackknife, second: Jackknife) -> Uncertain:
    """Return the difference, with an interval that also allows for an unstable learner.

    The final models are one more draw of the folds' models. How much those vary shows between
    repeats, which have the same rows. A single repeat gets the widening that an unstable one needs.
    """
    estimate = difference(first, second)
    by_repeat = first.whole - second.whole
    if by_repeat.shape[-1] == 1:
        return estimate._replace(variance=UNSTABLE_VARIANCE * estimate.variance)
    instability = REPEAT_VARIANCES * np.nan_to_num(defined_variance(by_repeat))
    return estimate._replace(variance=estimate.variance + instability)


def mean_of(estimates: list[Uncertain]) -> Uncertain:
    """Return the mean of independent estimates, with Welch–Satterthwaite degrees of freedom."""
    variance = sum(float(estimate.variance) for estimate in estimates)
    denominator = sum(
        float(estimate.variance) ** 2 / float(estimate.degrees_of_freedom) for estimate in estimates
    )
    value = np.mean([estimate.value for estimate in estimates])
    degrees_of_freedom = variance**2 / denominator if denominator > 0 else 1.0
    return Uncertain(np.array(value), np.array(variance / len(estimates) ** 2), degrees_of_freedom)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Return the p-values after Holm's step-down adjustment. NaN stays NaN, and is not counted."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def wilson(proportion: float, rows: float, z: float = 1.96) -> tuple[float, float, float]:
    """Return (proportion, low, high): Wilson's interval for this number of independent rows."""
    shrinkage = z**2 / rows
    margin = (shrinkage * proportion * (1 - proportion) + shrinkage**2 / 4) ** 0.5
    low = (proportion + shrinkage / 2 - margin) / (1 + shrinkage)
    high = (proportion + shrinkage / 2 + margin) / (1 + shrinkage)
    return proportion, low, high
