"""Whether new rows still look like training's, allowing for how few they may be."""

from typing import NamedTuple

import numpy as np
from scipy import special

from cawnb.model.distribution import Distribution
from cawnb.model.final import FinalModel
from cawnb.table.sample import Columns

# The chance of a false alarm on any column of an unchanged file.
FALSE_ALARM = 0.01
# The usual marks on the population stability index.
NOTABLE, LARGE = 0.1, 0.25


class Shift(NamedTuple):
    """`size` is the population stability index, less what sampling alone would give."""

    name: str
    size: float
    is_drift: bool
    change: str


def _change(usual: Distribution, shares: np.ndarray, categories: tuple[str, ...]) -> str:
    """Where the rows have gathered most."""
    if usual.cuts is None:
        parts = [*(f"are {categories[code]!r}" for code in usual.codes or ()), "are rare or new"]
    else:
        below = shares[:, :-2].cumsum(axis=1)
        above = shares[:, :-1].sum(axis=1, keepdims=True) - below
        shares = np.hstack([below, above, shares[:, -1:]])
        parts = [f"are {side} {cut:.6g}" for side in ("up to", "over") for cut in usual.cuts]
    place = int((shares[1] - shares[0]).argmax())
    before, now = shares[:, place]
    return f"{now:.0%} {[*parts, 'are missing'][place]}, against {before:.0%}"


class Drift:
    def __init__(self, final: FinalModel, names: list[str]):
        stored = (final.profile or {}).get("distributions", [])
        self._usual = [Distribution(**distribution) for distribution in stored]
        self._counts = [np.zeros(len(usual.counts), int) for usual in self._usual]
        self._names = names
        self._categories: list[tuple[str, ...]] = []

    def add(self, columns: Columns) -> None:
        self._categories = [column.categories or () for column in columns]
        for counts, usual, column in zip(self._counts, self._usual, columns, strict=False):
            counts += usual.count(column)

    def shifts(self) -> list[Shift]:
        """One for each attribute, or none if the model does not know its training rows."""
        return [self._shift(j) for j in range(len(self._usual))]

    def _shift(self, j: int) -> Shift:
        """Drift must pass a G-test, and be large enough to matter."""
        every = np.array([self._usual[j].counts, self._counts[j]], float)
        counts = every[:, every.any(axis=0)]
        rows, degrees = counts.sum(axis=1, keepdims=True), max(counts.shape[1] - 1, 1)
        expected = rows * counts.sum(axis=0) / rows.sum()
        g = 2 * (counts * np.log(np.maximum(counts, 1e-9) / expected)).sum()
        before, now = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
        index = max(float((now - before) @ np.log(now / before) - degrees * (1 / rows).sum()), 0)
        is_drift = index >= NOTABLE and special.chdtrc(degrees, g) < FALSE_ALARM / len(self._usual)
        change = _change(self._usual[j], every / rows, self._categories[j])
        return Shift(self._names[j], index, bool(is_drift), change)
