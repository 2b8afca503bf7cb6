"""The smooth model's preparation of each attribute: fine bins, coarse bins and an asinh scale."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from cawnb.features.cuts import quantile_cuts
from cawnb.features.levels import Bins, Categories, Levels, seen_codes
from cawnb.features.numbers import AsinhScaler
from cawnb.table.privacy import rounded_range
from cawnb.table.sample import Column, Sample

FINE_BINS = 30
MAX_FINE_BINS = 250
COARSE_BINS = 22
# Above this many rows, bins and bandwidths get finer.
USUAL_ROWS = 2000
# The significance level at which a calendar part is used. Most hours, weekdays and months are
# noise, which tables of pairs would overfit.
CALENDAR_SIGNIFICANCE = 0.05


def growth(rows: float) -> float:
    """Return the number of rows as a multiple of USUAL_ROWS, and at least 1."""
    return max(rows / USUAL_ROWS, 1)


@dataclass(frozen=True)
class Axis:
    """One axis of a table of evidence.

    For a number, `places` gives each bin's position between 0 and 1. With `flags_missing`, a
    missing number is a level to learn from.
    """

    feature: Levels
    places: list[float] | None = None
    flags_missing: bool = False

    @property
    def levels(self) -> int:
        """The number of levels that have evidence. They are the feature's first levels."""
        return self.feature.size - 1 + self.flags_missing


@dataclass(frozen=True)
class View:
    """One attribute at two resolutions. Only a number that varies has a `scaler`."""

    fine: Axis
    coarse: Axis
    scaler: AsinhScaler | None = None


def _empty_view(j: int) -> View:
    """Return a view without levels, for an attribute that the model ignores."""
    return View(Axis(Categories(j, [])), Axis(Categories(j, [])))


def _binned(j: int, distinct: np.ndarray, mass: np.ndarray, bins: int, flags_missing: bool) -> Axis:
    """Return an axis of equal-frequency bins for the numeric attribute `j`."""
    feature = Bins(j, quantile_cuts(distinct, mass, bins).tolist())
    # Halfway between ranks and even spacing: a very common value must not crowd the rest.
    widths = np.sqrt(np.bincount(feature.of(distinct), mass))
    centres = (widths.cumsum() - widths / 2) / widths.sum()
    return Axis(feature, centres.tolist(), flags_missing)


def _scaler(j: int, distinct: np.ndarray, mass: np.ndarray) -> AsinhScaler | None:
    """Fit an asinh scaler to the weighted values, or return None if they do not vary."""
    proportions = mass / mass.sum()
    ranks = np.searchsorted(proportions.cumsum(), np.array([0.02, 0.5, 0.98]) - 1e-12)
    low, median, high = distinct[ranks].tolist()
    width = high / 2 - low / 2 or float(np.abs(distinct / 2 - median / 2) @ proportions) * 8
    if not width > 0:
        return None
    unscaled = AsinhScaler(j, float(distinct[0]), float(distinct[-1]), median, width)
    transformed = unscaled.of(distinct)
    centre = float(transformed @ proportions)
    spread = float(np.sqrt((transformed - centre) ** 2 @ proportions))
    return replace(unscaled, centre=centre, spread=spread) if spread > 0 else None


def _is_associated_with_label(column: Column, sample: Sample) -> bool:
    """Return whether Pearson's chi-squared test of the categories and the label is significant."""
    _, level = np.unique(column.values, return_inverse=True)
    rows = np.bincount(level, sample.weight)
    prevalence = sample.prevalence
    excess = np.bincount(level, sample.weight * (sample.label - prevalence))[rows > 0]
    statistic = (excess**2 / rows[rows > 0]).sum() / (prevalence * (1 - prevalence))
    return bool(special.chdtrc(len(excess) - 1, statistic) < CALENDAR_SIGNIFICANCE)


@dataclass(frozen=True)
class Smoothing:
    """The settings for the smooth model's views, before they are fitted.

    The labels are used only to decide whether to keep a calendar part, such as the weekday.
    """

    missing_as_category: bool = False

    @property
    def missing_value_treatment(self) -> str:
        """How missing values are treated, in words for the methods text."""
        tables = "was a value of its own" if self.missing_as_category else "added no evidence"
        return (
            f"a missing value {tables} in the tables, and a missing number was otherwise "
            "estimated from the row's other numbers"
        )

    def fit(self, sample: Sample) -> list[View]:
        return [
            self._numeric(j, column, sample)
            if column.categories is None
            else self._nominal(j, column, sample)
            for j, column in enumerate(sample.columns)
        ]

    def _nominal(self, j: int, column: Column, sample: Sample) -> View:
        if column.is_calendar and not _is_associated_with_label(column, sample):
            return _empty_view(j)
        all_codes = seen_codes(column, sample, self.missing_as_category)
        common_codes = seen_codes(column, sample, self.missing_as_category, COARSE_BINS)
        return View(Axis(Categories(j, all_codes)), Axis(Categories(j, common_codes)))

    def _numeric(self, j: int, column: Column, sample: Sample) -> View:
        present = ~column.is_absent
        span = rounded_range(column, sample)
        if span is None:
            return _empty_view(j)
        distinct, value_index = np.unique(column.values[present], return_inverse=True)
        mass = np.bincount(value_index, sample.weight[present])
        flags_missing = self.missing_as_category and not present.all()
        bins = min(int(FINE_BINS * growth(mass.sum()) ** 0.5), MAX_FINE_BINS)
        fine_axis = _binned(j, distinct, mass, bins, flags_missing)
        coarse_axis = _binned(j, distinct, mass, COARSE_BINS, flags_missing)
        return View(fine_axis, coarse_axis, _scaler(j, distinct.clip(span[0], span[1]), mass))
