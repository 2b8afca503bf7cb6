"""Detect drift between the training data and new data, allowing for small samples."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np
from scipy import special

from cawnb.model.profile import Distribution, Reference
from cawnb.table.sample import Columns

# The chance of a false alarm on any column of an unchanged file.
FALSE_ALARM = 0.01
# The conventional thresholds of the population stability index.
NOTABLE, LARGE = 0.1, 0.25
# Rare categories have drifted if their overlap falls by this much and this many standard errors.
OVERLAP_LOST, STANDARD_ERRORS = 0.3, 6


class Shift(NamedTuple):
    """The change in one attribute's distribution since training.

    `size` is the population stability index, minus what sampling noise alone would give. `change`
    describes the largest change in words.
    """

    name: str
    size: float
    is_drift: bool
    change: str


def _stability_index(table: np.ndarray) -> tuple[float, float]:
    """Return the bias-corrected population stability index, and the p-value of a G-test.

    `table` has shape (2, bin): the counts in training, and then in the new data.
    """
    if not table.any(axis=1).all():
        return 0.0, 1.0
    counts = table[:, table.any(axis=0)]
    rows = counts.sum(axis=1, keepdims=True)
    degrees = max(counts.shape[1] - 1, 1)
    expected = rows * counts.sum(axis=0) / rows.sum()
    g_statistic = 2 * (counts * np.log(np.maximum(counts, 1e-9) / expected)).sum()
    before, now = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
    index = float((now - before) @ np.log(now / before) - degrees * (1 / rows).sum())
    return max(index, 0), float(special.chdtrc(degrees, max(g_statistic, 0)))


def _morisita_overlap(table: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
    """Return Morisita's overlap of two samples, and how many standard errors it lies below 1.

    `table` holds category counts with shape (2, category), and `rows` holds the two sample sizes.
    The overlap compares the probabilities that two rows match, so no category needs to be common.
    """
    if rows.min() < 2:
        return 1.0, 0.0
    within = np.maximum((table * (table - 1)).sum(axis=1), 0) / (rows * (rows - 1))
    between = table[0] @ table[1] / rows.prod()
    pooled = table.sum(axis=0)
    matching = max(pooled @ (pooled - 1), 1) / (rows.sum() * (rows.sum() - 1))
    error = np.sqrt(2 * matching) * (1 / rows).sum()
    overlap = float(2 * between / max(within.sum(), 1e-12))
    z_score = float((within.sum() - 2 * between) / error)
    return overlap, z_score


def _largest_increase(proportions: np.ndarray, phrases: list[str]) -> str:
    """Describe the proportion that grew most. `proportions` has shape (2, phrase)."""
    largest = int((proportions[1] - proportions[0]).argmax())
    before, now = proportions[:, largest]
    return f"{now:.0%} {phrases[largest]}, against {before:.0%}"


def _tail_proportions(proportions: np.ndarray, cuts: list[float]) -> tuple[np.ndarray, list[str]]:
    """Return the proportions up to each cut and then over each cut, with a phrase for each."""
    below = proportions[:, :-1].cumsum(axis=1)
    above = proportions.sum(axis=1, keepdims=True) - below
    phrases = [f"are {side} {cut:.6g}" for side in ("up to", "over") for cut in cuts]
    return np.hstack([below, above]), phrases


def _describe_change(
    distribution: Distribution, table: np.ndarray, categories: tuple[str, ...]
) -> str:
    """Describe the range or category whose proportion grew most since training."""
    proportions = table / table.sum(axis=1, keepdims=True)
    if distribution.cuts is None:
        phrases = [
            *(f"are {categories[code]!r}" for code in distribution.codes or ()),
            "are rare or new",
        ]
    else:
        known, phrases = _tail_proportions(proportions[:, :-1], distribution.cuts)
        proportions = np.hstack([known, proportions[:, -1:]])
    return _largest_increase(proportions, [*phrases, "are missing"])


class Drift:
    """A drift detector that counts new data a batch at a time and compares it with a reference."""

    def __init__(self, reference: Reference, names: list[str]):
        self.reference = reference
        self._names = names
        self._distributions = reference.distributions
        self._counts = [np.zeros(len(distribution.counts)) for distribution in self._distributions]
        self._details = [np.zeros(len(distribution.detail)) for distribution in self._distributions]
        self._categories: list[tuple[str, ...]] = []
        self._weight = self._squared_weight = 0.0

    def add(self, columns: Columns, weight: np.ndarray, cases: np.ndarray | int = 1) -> None:
        """Count a batch of rows. A row stands for `cases` cases, each with its `weight`."""
        self._categories = [column.categories or () for column in columns]
        total = weight * cases
        self._weight += total.sum()
        self._squared_weight += total @ weight
        for j, (distribution, column) in enumerate(zip(self._distributions, columns, strict=True)):
            self._counts[j] += distribution.count(column, total)
            self._details[j] += distribution.count_detail(column, total)

    def shifts(self, short_calendar_parts: Set[str] = frozenset()) -> list[Shift]:
        """Return the shift of each attribute.

        `short_calendar_parts` names the calendar attributes whose new dates cover too short a
        period to compare. For those, only the rate of missing values is tested.
        """
        return [
            self._missing_rate_shift(j) if name in short_calendar_parts else self._shift(j)
            for j, name in enumerate(self._names)
        ]

    def _effective_counts(self, before: list[float], now: np.ndarray) -> np.ndarray:
        """Return the training and new weights as effective row counts, with shape (2, bin)."""
        row_weights = [[self.reference.row_weight], [self._squared_weight / self._weight]]
        return np.array([before, now]) / row_weights

    def _test_shift(self, j: int, table: np.ndarray, change: str) -> Shift:
        """Return attribute j's shift, which is drift if it is both significant and large enough."""
        index, p_value = _stability_index(table)
        is_drift = index >= NOTABLE and p_value < FALSE_ALARM / len(self._distributions)
        return Shift(self._names[j], index, is_drift, change)

    def _missing_rate_shift(self, j: int) -> Shift:
        """Return the shift in attribute j's rate of missing values."""
        table = self._effective_counts(self._distributions[j].counts, self._counts[j])
        table = np.column_stack([table[:, :-1].sum(axis=1), table[:, -1]])
        proportions = table / table.sum(axis=1, keepdims=True)
        change = _largest_increase(proportions, ["are known", "are missing"])
        return self._test_shift(j, table, change)

    def _shift(self, j: int) -> Shift:
        """Return attribute j's shift, from the detailed histogram if only that shows drift."""
        distribution = self._distributions[j]
        table = self._effective_counts(distribution.counts, self._counts[j])
        change = _describe_change(distribution, table, self._categories[j])
        coarse = self._test_shift(j, table, change)
        if coarse.is_drift or not distribution.detail:
            return coarse
        detail = self._effective_counts(distribution.detail, self._details[j])
        if distribution.cuts is None:
            return self._rare_category_shift(j, detail, table[:, -2]) or coarse
        return self._numeric_detail_shift(j, detail) or coarse

    def _numeric_detail_shift(self, j: int, detail: np.ndarray) -> Shift | None:
        """Return the drift among the non-missing values other than the mode, or None."""
        distribution = self._distributions[j]
        index, p_value = _stability_index(detail)
        if index < LARGE or p_value >= FALSE_ALARM / len(self._distributions):
            return None
        proportions, phrases = _tail_proportions(
            detail / detail.sum(axis=1, keepdims=True), distribution.detail_cuts
        )
        which = (
            "known values"
            if distribution.mode is None
            else f"values other than {distribution.mode:.6g}"
        )
        change = f"of the {which}, {_largest_increase(proportions, phrases)}"
        return Shift(self._names[j], index, True, change)

    def _rare_category_shift(self, j: int, detail: np.ndarray, rows: np.ndarray) -> Shift | None:
        """Return the drift among the rare categories, or None.

        `rows` counts the rows in a rare or unseen category, in training and in the new data.
        """
        overlap, z_score = _morisita_overlap(detail, rows)
        if overlap > 1 - OVERLAP_LOST or z_score < STANDARD_ERRORS:
            return None
        # Leave-one-out estimate: a training row that is alone in its category counts as new.
        is_singleton = (detail[0] > 0) & (detail[0] <= 1)
        new = [detail[0] @ is_singleton, rows[1] - detail[1].sum()]
        proportions = np.column_stack([detail, new]) / rows[:, None]
        phrases = [*(f"are {word!r}" for word in self._categories[j][: detail.shape[1]]), "are new"]
        change = f"of the rows in rare categories, {_largest_increase(proportions, phrases)}"
        # For a small change, this approximates the population stability index.
        return Shift(self._names[j], 2 * (1 - overlap), True, change)


def nearest(drifts: list[Drift], short_calendar_parts: Set[str]) -> list[Shift]:
    """Return the shifts from the reference with the fewest drifted columns, or [] without one."""
    shifts_by_reference = (drift.shifts(short_calendar_parts) for drift in drifts)
    return min(
        shifts_by_reference, key=lambda shifts: sum(shift.is_drift for shift in shifts), default=[]
    )
