"""What a model keeps of its training rows: their distributions, a fingerprint, and its effects.

The fingerprint is a count sketch. Each row adds 1 or -1 to one bucket, chosen by a hash of its
attributes. Several rows fall in each bucket, so the sketch can estimate an overlap of many rows,
but cannot reveal whether any single row was in the training data.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cawnb.features.levels import Bins, Categories
from cawnb.table.sample import MISSING, Column, Columns, row_hashes

BINS, MOST_CATEGORIES, FEWEST_ROWS = 10, 30, 10
# A value in this proportion of the rows spans several deciles, which hides the other values.
DOMINANT_PROPORTION = 0.3


def _deciles(values: np.ndarray, weight: np.ndarray) -> list[float]:
    """Return the distinct weighted deciles. Each is an observed value, never interpolated."""
    if not len(values):
        return []
    quantiles = np.arange(1, BINS) / BINS
    return np.unique(np.quantile(values, quantiles, method="inverted_cdf", weights=weight)).tolist()


@dataclass(frozen=True)
class Distribution:
    """A weighted histogram of one attribute.

    For a numeric attribute, `counts` holds the summed weight in each bin between the `cuts`. For a
    categorical one, it holds the weight of each common category in `codes`, and then of all other
    categories together. In both cases the last entry is for missing values.

    `detail` is a finer histogram of what `counts` hides, and may be empty. It holds either the
    weight of each rare category, indexed by code, or the weight of the non-missing numbers other
    than a dominant `mode`, binned by `detail_cuts`.
    """

    cuts: list[float] | None
    codes: list[int] | None
    counts: list[float]
    mode: float | None = None
    detail_cuts: list[float] = field(default_factory=list)
    detail: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, column: Column, weight: np.ndarray) -> Self:
        """Choose the bins or categories for a training column, and count its rows in them."""
        known = column.values[~column.is_absent]
        known_weight = weight[~column.is_absent]
        if column.categories is not None:
            category_counts = np.bincount(known[known >= 0])
            common = np.argsort(-category_counts, stable=True)[:MOST_CATEGORIES]
            layout = cls(None, sorted(common[category_counts[common] >= FEWEST_ROWS].tolist()), [])
            if np.count_nonzero(category_counts) > len(layout.codes or ()):
                layout = replace(layout, detail=[0] * len(category_counts))
        else:
            values, inverse = np.unique(known, return_inverse=True)
            mass = np.bincount(inverse, known_weight)
            is_dominated = mass.max(initial=0) > DOMINANT_PROPORTION * known_weight.sum()
            mode = float(values[mass.argmax()]) if is_dominated else None
            layout = cls(_deciles(known, known_weight), None, [], mode)
            if is_dominated or known_weight.sum() < (1 - DOMINANT_PROPORTION) * weight.sum():
                cuts = _deciles(known[known != mode], known_weight[known != mode])
                layout = replace(layout, detail_cuts=cuts, detail=[0] * (len(cuts) + 1))
        counts = layout.count(column, weight)
        detail = layout.count_detail(column, weight)
        return replace(layout, counts=counts.tolist(), detail=detail.tolist())

    def count(self, column: Column, weight: np.ndarray) -> np.ndarray:
        """Return the summed weight of a column's rows for each entry of `counts`."""
        if self.cuts is not None:
            bins = Bins(0, self.cuts)
            return np.bincount(bins.of(column.values), weight, bins.size)
        levels = Categories(0, [*(self.codes or ()), MISSING])
        *common, missing, others = np.bincount(levels.of(column.values), weight, levels.size)
        return np.array([*common, others, missing])

    def count_detail(self, column: Column, weight: np.ndarray) -> np.ndarray:
        """Return the summed weight of a column's rows for each entry of `detail`."""
        size, values = len(self.detail), column.values
        if not size:
            return np.zeros(0)
        if self.cuts is None:
            is_rare = (values >= 0) & (values < size) & ~np.isin(values, self.codes or [])
            return np.bincount(values[is_rare], weight[is_rare], size)
        is_other = ~column.is_absent & (values != self.mode)
        bin_index = np.searchsorted(self.detail_cuts, values[is_other])
        return np.bincount(bin_index, weight[is_other], size)


ROWS_PER_BUCKET, MOST_BUCKETS = 4, 4096
# Data with no training rows exceeds this many standard errors about once in 700 times.
OVERLAP_Z_SCORE = 3


def _sketch(hashes: np.ndarray, size: int) -> np.ndarray:
    """Return the count sketch of some row hashes, with shape (size,)."""
    signs = np.where(hashes >> np.uint64(63), 1, -1)
    buckets = (hashes >> np.uint64(20)) % np.uint64(size)
    return np.bincount(buckets.astype(np.intp), signs, size)


def _hashes(columns: Columns, attributes: list[int]) -> tuple[np.ndarray, int]:
    """Return the hashes of the rows that occur once, and how many rows occur twice."""
    hashes, counts = np.unique(row_hashes([columns[j] for j in attributes]), return_counts=True)
    return hashes[counts == 1], int((counts == 2).sum())


@dataclass(frozen=True)
class Fingerprint:
    """A count sketch of a table's rows.

    `sums` has one entry for each bucket. It covers the `distinct` rows that occur exactly once
    among all the `rows`, compared on the `attributes`.
    """

    attributes: list[int]
    sums: list[int]
    distinct: int
    rows: int

    @classmethod
    def of(cls, columns: Columns, used: set[int]) -> Self | None:
        """Sketch the rows on the `used` attributes, or return None if there is none to hash.

        Text attributes are left out, because a training row's word score depends on the other rows.
        """
        attributes = sorted(j for j in used if not columns[j].is_of_text)
        if not attributes:
            return None
        hashes, _ = _hashes(columns, attributes)
        size = min(max(len(hashes) // ROWS_PER_BUCKET, 1), MOST_BUCKETS)
        sums = _sketch(hashes, size).astype(int).tolist()
        return cls(attributes, sums, len(hashes), len(columns[0].values))

    def overlaps(self, columns: Columns) -> bool:
        """Return whether significantly more rows match training rows than would by chance."""
        hashes, pairs = _hashes(columns, self.attributes)
        shared = float(_sketch(hashes, len(self.sums)) @ self.sums)
        # Good-Turing: the rate of duplicates within a table bounds the rate across two tables.
        by_chance = 2 * pairs * self.rows / len(columns[0].values)
        error = np.sqrt(len(hashes) * self.distinct / len(self.sums) + by_chance)
        return bool(shared - by_chance > OVERLAP_Z_SCORE * error)


def row_weight(weight: np.ndarray) -> float:
    """Return the total weight divided by Kish's effective sample size.

    Rows with unequal weights carry as much information as fewer rows that each have this weight.
    """
    return float(weight @ weight / weight.sum())


@dataclass(frozen=True)
class Reference:
    """A summary of the training rows and of the model's behaviour on them.

    - `distributions` and `mean_shares` (mean contributions) have an entry for each attribute.
    - `flagged` and `prevalence` are proportions of the rows.
    - `rows` is the effective sample size.
    - `roc_auc` is measured on the inner folds.
    - `goal_score` holds the inner folds' score on the goal, and its variance.

    A model file of format 2 has only the first three fields.
    """

    distributions: list[Distribution]
    mean_shares: list[float]
    flagged: float
    row_weight: float = 1.0
    prevalence: float | None = None
    rows: float | None = None
    total_weight: float | None = None
    roc_auc: float | None = None
    goal_score: list[float] | None = None
    # True for a summary of the unweighted training rows, where calibration and metrics do not hold.
    ignores_weights: bool = False


@dataclass(frozen=True)
class Scale:
    """An axis of an effect plot: `numbers` that span the attribute's range, and then `labels`.

    `rows` holds the proportion of training rows at, or nearest to, each of those points. `left_out`
    is the number of categories that are not shown.
    """

    attribute: str
    numbers: list[float]
    labels: list[str]
    rows: list[float]
    left_out: int = 0


@dataclass(frozen=True)
class Effect:
    """The effect of one reason, or of an interaction of several, on the log-odds.

    - `importance` is the mean absolute contribution.
    - `shares` holds the contributions, with one axis for each of the `scales`.
    - `margins` holds the half-width of the uncertainty band at each point, for a single reason.
    - `empty` lists the cells of a pair's grid that contain no rows.

    An effect that is too minor to plot has no scales, contributions, margins or empty cells.
    """

    reasons: list[str]
    importance: float
    scales: list[Scale]
    shares: list
    margins: list[float]
    empty: list[list[int]] = field(default_factory=list)

    @property
    def title(self) -> str:
        return " × ".join(self.reasons)


@dataclass(frozen=True)
class Effects:
    """A model's most important effects, `ranked` by importance.

    `undrawn` is the proportion of the model that no plot shows. It is u / (u + d), where d is the
    mean absolute sum of the plotted terms and u is that of the other terms.
    """

    ranked: list[Effect]
    undrawn: float

    @property
    def drawn(self) -> list[Effect]:
        """The effects that are plotted, with single reasons before pairs."""
        return sorted((e for e in self.ranked if e.scales), key=lambda effect: len(effect.scales))


@dataclass(frozen=True)
class Profile:
    """What a model keeps of its training, to be explained and monitored.

    `importances` has an entry for each attribute. `unweighted` is there if the rows had weights.
    """

    importances: list[float]
    effects: Effects
    reference: Reference
    unweighted: Reference | None
    fingerprint: Fingerprint | None
