"""Whether new rows still look like training's, allowing for how few they may be."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np
from scipy import special

from cawnb.model.distribution import Distribution
from cawnb.model.reference import Reference
from cawnb.table.sample import Columns

# The chance of a false alarm on any column of an unchanged file.
FALSE_ALARM = 0.01
# The usual marks on the population stability index.
NOTABLE, LARGE = 0.1, 0.25
# Rare categories must have lost this much of their overlap, by this many standard errors.
OVERLAP_LOST, STANDARD_ERRORS = 0.3, 6


class Shift(NamedTuple):
    """`size` is the population stability index, less what sampling alone would give."""

    name: str
    size: float
    is_drift: bool
    change: str


def _stability(every: np.ndarray) -> tuple[float, float]:
    """The index of two rows of counts, and the p-value of their G-test."""
    if not every.any(axis=1).all():
        return 0.0, 1.0
    counts = every[:, every.any(axis=0)]
    rows, degrees = counts.sum(axis=1, keepdims=True), max(counts.shape[1] - 1, 1)
    expected = rows * counts.sum(axis=0) / rows.sum()
    g = 2 * (counts * np.log(np.maximum(counts, 1e-9) / expected)).sum()
    before, now = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
    index = float((now - before) @ np.log(now / before) - degrees * (1 / rows).sum())
    return max(index, 0), float(special.chdtrc(degrees, max(g, 0)))


def _overlap(every: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
    """Morisita's overlap of two samples of categories, and how many standard errors it is from 1.

    It compares the chances that two rows match, so it needs no category to be common.
    """
    if rows.min() < 2:
        return 1.0, 0.0
    within = np.maximum((every * (every - 1)).sum(axis=1), 0) / (rows * (rows - 1))
    between = every[0] @ every[1] / rows.prod()
    both = every.sum(axis=0)
    matching = max(both @ (both - 1), 1) / (rows.sum() * (rows.sum() - 1))
    error = np.sqrt(2 * matching) * (1 / rows).sum()
    return float(2 * between / max(within.sum(), 1e-12)), float(
        (within.sum() - 2 * between) / error
    )


def _gathered(shares: np.ndarray, parts: list[str]) -> str:
    """Where the rows have gathered most."""
    place = int((shares[1] - shares[0]).argmax())
    before, now = shares[:, place]
    return f"{now:.0%} {parts[place]}, against {before:.0%}"


def _by_cuts(shares: np.ndarray, cuts: list[float]) -> tuple[np.ndarray, list[str]]:
    below = shares[:, :-1].cumsum(axis=1)
    above = shares.sum(axis=1, keepdims=True) - below
    parts = [f"are {side} {cut:.6g}" for side in ("up to", "over") for cut in cuts]
    return np.hstack([below, above]), parts


def _change(usual: Distribution, every: np.ndarray, categories: tuple[str, ...]) -> str:
    shares = every / every.sum(axis=1, keepdims=True)
    if usual.cuts is None:
        parts = [*(f"are {categories[code]!r}" for code in usual.codes or ()), "are rare or new"]
    else:
        known, parts = _by_cuts(shares[:, :-1], usual.cuts)
        shares = np.hstack([known, shares[:, -1:]])
    return _gathered(shares, [*parts, "are missing"])


class Drift:
    """Counts later rows, a batch at a time."""

    def __init__(self, reference: Reference, names: list[str]):
        self.reference, self._names, self._usual = reference, names, reference.distributions
        self._counts = [np.zeros(len(usual.counts)) for usual in self._usual]
        self._details = [np.zeros(len(usual.detail)) for usual in self._usual]
        self._categories: list[tuple[str, ...]] = []
        self._weight = self._squares = 0.0

    def add(self, columns: Columns, weight: np.ndarray, cases: np.ndarray | int = 1) -> None:
        """A row stands for so many `cases`, each of its `weight`."""
        self._categories = [column.categories or () for column in columns]
        total = weight * cases
        self._weight += total.sum()
        self._squares += total @ weight
        for j, (usual, column) in enumerate(zip(self._usual, columns, strict=True)):
            self._counts[j] += usual.count(column, total)
            self._details[j] += usual.count_detail(column, total)

    def shifts(self, too_brief: Set[str] = frozenset()) -> list[Shift]:
        """One for each attribute. Of the calendar parts `too_brief`, only the gaps count."""
        return [
            self._in_gaps(j) if name in too_brief else self._shift(j)
            for j, name in enumerate(self._names)
        ]

    def _in_rows(self, before: list[float], now: np.ndarray) -> np.ndarray:
        row_weights = [[self.reference.row_weight], [self._squares / self._weight]]
        return np.array([before, now]) / row_weights

    def _judged(self, j: int, every: np.ndarray, change: str) -> Shift:
        """Drift must pass a test, and be large enough to matter."""
        index, p = _stability(every)
        is_drift = index >= NOTABLE and p < FALSE_ALARM / len(self._usual)
        return Shift(self._names[j], index, is_drift, change)

    def _in_gaps(self, j: int) -> Shift:
        every = self._in_rows(self._usual[j].counts, self._counts[j])
        every = np.column_stack([every[:, :-1].sum(axis=1), every[:, -1]])
        shares = every / every.sum(axis=1, keepdims=True)
        return self._judged(j, every, _gathered(shares, ["are known", "are missing"]))

    def _shift(self, j: int) -> Shift:
        usual = self._usual[j]
        every = self._in_rows(usual.counts, self._counts[j])
        plain = self._judged(j, every, _change(usual, every, self._categories[j]))
        if plain.is_drift or not usual.detail:
            return plain
        detail = self._in_rows(usual.detail, self._details[j])
        if usual.cuts is None:
            return self._among_rare(j, detail, every[:, -2]) or plain
        return self._among_the_rest(j, detail) or plain

    def _among_the_rest(self, j: int, detail: np.ndarray) -> Shift | None:
        usual, (index, p) = self._usual[j], _stability(detail)
        if index < LARGE or p >= FALSE_ALARM / len(self._usual):
            return None
        shares, parts = _by_cuts(detail / detail.sum(axis=1, keepdims=True), usual.detail_cuts)
        which = "known values" if usual.mode is None else f"values other than {usual.mode:.6g}"
        return Shift(self._names[j], index, True, f"of the {which}, {_gathered(shares, parts)}")

    def _among_rare(self, j: int, detail: np.ndarray, rows: np.ndarray) -> Shift | None:
        """`rows` are all that have a rare category, a new one included."""
        overlap, distance = _overlap(detail, rows)
        if overlap > 1 - OVERLAP_LOST or distance < STANDARD_ERRORS:
            return None
        # A row of training would have been new, had it been left out, if it stands alone.
        is_alone = (detail[0] > 0) & (detail[0] <= 1)
        new = [detail[0] @ is_alone, rows[1] - detail[1].sum()]
        shares = np.column_stack([detail, new]) / rows[:, None]
        parts = [*(f"are {word!r}" for word in self._categories[j][: detail.shape[1]]), "are new"]
        change = f"of the rows in rare categories, {_gathered(shares, parts)}"
        # For a small change, this is about what the index would be.
        return Shift(self._names[j], 2 * (1 - overlap), True, change)


def nearest(drifts: list[Drift], too_brief: Set[str]) -> list[Shift]:
    """By the reference from which the fewest columns have drifted. None without a reference."""
    every = (drift.shifts(too_brief) for drift in drifts)
    return min(every, key=lambda shifts: sum(shift.is_drift for shift in shifts), default=[])
