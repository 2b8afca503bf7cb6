"""Find repeated entities, such as patients or customers, from the values alone.

Rows of one entity agree in their outcome, and in attributes that are fixed for it. An ordinary
category moves the risk far less, and a measurement moves it smoothly from one value to the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Self

import numpy as np

from cawnb.errors import listing, quoted
from cawnb.leakage.duplicates import repeats_beyond_chance
from cawnb.table.sample import MISSING, Column, Columns, Sample, row_hashes
from cawnb.table.serials import names_an_entity

FEWEST_ENTITIES, MIN_REPEATED_PROPORTION, LARGEST_PROPORTION = 20, 0.2, 0.1
# The minimum Cohen's kappa of the outcome within an entity: for a key backed by fixed attributes
# or regular sizes, for a key of several columns, and for a key with no other evidence.
LEAST_KAPPA, COMBINED_KAPPA, SUFFICIENT_KAPPA = 0.2, 0.45, 0.6
# From this kappa an attribute is fixed for an entity, which allows for typing errors.
FIXED_KAPPA = 0.9
MIN_STANDARD_ERRORS = 4
# A column with this many values, most of them in fewer rows than this, is an identifier.
MANY_VALUES, FEW_ROWS = 50, 20
MOST_ROWS = 200_000
MOST_CANDIDATES = 20
MOST_KEY_COLUMNS = 6
# The number of rows whose nearest row is searched for.
PROBES = 100


@dataclass(frozen=True)
class Entities:
    """The repeated entities of a sample, as identified by the `key` columns.

    `codes`, of shape (rows,), holds each row's entity number.
    """

    key: Columns
    codes: np.ndarray

    @classmethod
    def of(cls, key: Columns, hashes: np.ndarray) -> Self:
        """Number the key's values. The rows' `hashes` order those whose key is missing."""
        order = np.argsort(hashes)
        codes = np.empty(len(hashes), np.int32)
        codes[order] = _joined([_ranks(column)[order] for column in key])
        return cls(key, codes)

    @property
    def is_ordinary_column(self) -> bool:
        """Whether the key is one column with enough rows in its values to learn from."""
        sizes = np.bincount(self.codes)
        has_common_value = sizes.max() > LARGEST_PROPORTION * len(self.codes)
        return len(self.key) == 1 and (has_common_value or not _has_few_rows_each(sizes))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.key]

    @property
    def rows_description(self) -> str:
        return f"Rows with the same {listing(map(quoted, self.names))}"

    @property
    def finding(self) -> str:
        return (
            f"{self.rows_description} agree in their outcome, so they are taken for "
            f"{self.codes.max() + 1:,} repeated entities, such as patients or customers."
        )


def _has_few_rows_each(sizes: np.ndarray) -> bool:
    """Return whether most rows belong to a value that few rows have."""
    return 2 * sizes[sizes < FEW_ROWS].sum() > sizes.sum()


def is_identifier(column: Column) -> bool:
    """Return whether a column of text, or one named as an id, has many values of few rows each."""
    if column.is_of_text or (column.categories is None and not names_an_entity(column.name)):
        return False
    values, sizes = np.unique(column.values[~column.is_absent], return_counts=True)
    return len(sizes) >= MANY_VALUES and _has_few_rows_each(sizes) and not (values % 1).any()


def repeated(column: Column) -> float:
    """Return the proportion of the rows whose value an earlier row has."""
    known = column.values[~column.is_absent]
    return (len(known) - len(np.unique(known))) / len(column.values)


def _ranks(column: Column) -> np.ndarray:
    """Return each value's rank among the distinct values, and MISSING for a missing value."""
    ranks = np.unique(column.values, return_inverse=True)[1]
    return np.where(column.is_absent, MISSING, ranks).astype(np.int32)


def _joined(ranks: Sequence[np.ndarray]) -> np.ndarray:
    """Number the combinations of values in lexical order.

    Each row with a missing value gets a unique number.
    """
    codes = ranks[0].astype(np.int64)
    for column_ranks in ranks[1:]:
        combined = codes * (column_ranks.max() + 2) + column_ranks + 1
        codes = np.unique(combined, return_inverse=True)[1]
    has_missing = np.min(ranks, axis=0) == MISSING
    codes[has_missing] = len(codes) + np.arange(has_missing.sum())
    # This closes the gaps between the numbers without sorting them.
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes].astype(np.int32)


def _chance_of_agreeing(ranks: np.ndarray) -> float:
    """Return the probability that two different random rows have the same value."""
    counts = np.bincount(ranks - MISSING)
    return float(counts @ (counts - 1) / len(ranks) / max(len(ranks) - 1, 1))


def _kappa(first: np.ndarray, second: np.ndarray) -> float:
    """Return Cohen's kappa for pairs of codes from 0, or 0 where too few differ to tell."""
    proportions = np.bincount(np.append(first, second)) / max(2 * len(first), 1)
    expected_disagreement = 1 - float(proportions @ proportions)
    if expected_disagreement * len(first) >= 5:
        return 1 - float(np.mean(first != second)) / expected_disagreement
    return 0.0


class _Candidate:
    """A candidate key: the positions of columns that may identify entities.

    `codes`, of shape (rows,), numbers the key's values, and `sizes` counts the rows of each.
    `_first` and `_second`, of shape (pairs,), index pairs of rows with the same value. `_neighbour`
    indexes a row with the next value for each pair, as a control. `kappa` is the agreement of the
    outcome within the pairs.
    """

    def __init__(self, key: list[int], table: "_Table"):
        self.key = key
        self._table = table
        self.codes = _joined([table.ranks[j] for j in key])
        self.sizes = np.bincount(self.codes)
        # A stable order, but distinct keys sort several times as fast.
        order = np.argsort(self.codes * np.int64(len(self.codes)) + np.arange(len(self.codes)))
        (positions,) = np.nonzero(np.diff(self.codes[order]) == 0)
        self._first, self._second = order[positions], order[positions + 1]
        value = self.codes[self._first]
        following = (value + 1) % len(self.sizes)
        starts = self.sizes.cumsum() - self.sizes
        self._neighbour = order[starts[following] + positions % self.sizes[following]]
        label = table.label.astype(np.intp)
        self.kappa = _kappa(label[self._first], label[self._second])

    @property
    def explained_pairs(self) -> float:
        """Return the number of pairs, weighted by their agreement beyond chance."""
        return self.kappa * len(self._first)

    @property
    def is_categorical(self) -> bool:
        return len(self.key) == 1 and self._table.columns[self.key[0]].categories is not None

    @property
    def has_many_repeated_values(self) -> bool:
        """Return whether enough values repeat, over enough rows, and a few do not dominate."""
        rows, repeated = len(self.codes), self.sizes[self.sizes > 1]
        return bool(
            len(repeated) >= FEWEST_ENTITIES
            and repeated.sum() >= MIN_REPEATED_PROPORTION * self._table.proportion * rows
            and repeated.sum() ** 2 / (repeated @ repeated) >= FEWEST_ENTITIES / 2
        )

    @cached_property
    def fixed_attributes(self) -> list[int]:
        """Return the other columns that are constant within the key's values."""
        return [
            j
            for j, ranks in enumerate(self._table.ranks)
            if j not in self.key
            and _kappa(ranks[self._first] - MISSING, ranks[self._second] - MISSING) > FIXED_KAPPA
        ]

    def _jumps_between_neighbours(self, j: int) -> bool:
        """Return whether fixed attribute `j` jumps between neighbouring values of the key.

        A smooth function of the key, such as an age band of an age, does not.
        """
        ranks = self._table.ranks[j] - MISSING
        values, neighbours = ranks[self._first], ranks[self._neighbour]
        if self._table.columns[j].categories is not None:
            return _kappa(values, neighbours) < 0.5 and 2 * ranks.max() < len(self.sizes)
        return bool(np.mean((values - neighbours) ** 2.0) > values.var())

    @property
    def _has_regular_sizes(self) -> bool:
        """Return whether the values have about as many rows each, as under a schedule of visits."""
        mean = self.sizes.mean()
        # Random draws give Poisson counts, of which those of 0 go unseen.
        rate = mean
        for _ in range(30):
            rate = mean * -np.expm1(-rate)
        return bool(mean < FEW_ROWS and self.sizes.var() < 0.6 * mean * (1 + rate - mean))

    @property
    def _repeats_beyond_chance(self) -> bool:
        """Return whether more of the key's value combinations repeat than chance explains."""
        first = np.unique(self.codes, return_index=True)[1]
        columns = tuple(Column("", self._table.ranks[j][first]) for j in self.key)
        distinct = Sample(columns, self._table.label[first], np.ones(len(first)))
        return repeats_beyond_chance(distinct, int((self.sizes > 1).sum()))

    def shares_the_outcome(self) -> bool:
        """Return whether rows with the same key agree in outcome enough to be one entity."""
        label = self._table.label
        is_rare = label == (label.mean() < 0.5)
        first, second, neighbour = (
            is_rare[r] for r in (self._first, self._second, self._neighbour)
        )
        is_single = len(self.key) == 1
        is_regular = is_single and self._has_regular_sizes
        jumps = is_single and any(map(self._jumps_between_neighbours, self.fixed_attributes))
        excess, expected = self.kappa, first.sum() * second.mean()
        if not (self.is_categorical or is_regular or jumps):
            # A measurement makes neighbouring values agree too, so discount that agreement.
            excess -= max(_kappa(first.astype(np.intp), neighbour.astype(np.intp)), 0)
            expected = max(expected, (first & neighbour).sum())
        # The square root of a Poisson count has a standard error of one half.
        if 2 * (sqrt((first & second).sum()) - sqrt(expected)) < MIN_STANDARD_ERRORS:
            return False
        if not is_single:
            return excess > COMBINED_KAPPA and self._repeats_beyond_chance
        if self.fixed_attributes or is_regular:
            return excess > LEAST_KAPPA
        # A column that the user has dropped may simply record the outcome.
        return excess > SUFFICIENT_KAPPA and self.key[0] < self._table.attributes


@dataclass(frozen=True)
class _Table:
    """A shuffled subsample of the distinct rows, in which keys are searched for.

    `label` and each column's array in `ranks` have shape (subsampled rows,). `columns` are not
    subsampled. The first `attributes` of them are attributes, and the rest were dropped by the
    user. `proportion` is the fraction of the distinct rows in the subsample.
    """

    columns: Columns
    ranks: list[np.ndarray]
    label: np.ndarray
    attributes: int
    proportion: float

    def possible_keys(self) -> Iterator[list[int]]:
        """Yield each column of many values, and the combinations that look fixed."""
        yield from ([j] for j, ranks in enumerate(self.ranks) if ranks.max() >= FEWEST_ENTITIES - 1)
        fixed = self._attributes_matching_nearest_row()[:MOST_KEY_COLUMNS]
        yield from (fixed[:length] for length in range(2, len(fixed) + 1))

    def _attributes_matching_nearest_row(self) -> list[int]:
        """Return the attributes in which rows match their nearest row, most selective first.

        As in record linkage, a match counts for more the rarer its value is.
        """
        rows, probes = len(self.label), min(PROBES, len(self.label))
        chances = {j: _chance_of_agreeing(self.ranks[j]) for j in range(self.attributes)}
        useful = [j for j in sorted(chances, key=chances.__getitem__) if 0 < chances[j] < 0.9]
        if len(useful) < 2:
            return []
        evidence = np.zeros((probes, rows), np.float32)
        for j in useful:
            ranks = self.ranks[j] - MISSING
            rarity = np.log(rows / np.bincount(ranks)[ranks[:probes]], dtype=np.float32)
            np.add(evidence, rarity[:, None], evidence, where=ranks[:probes, None] == ranks)
        np.fill_diagonal(evidence, -1)
        nearest = evidence.argmax(axis=1)
        matches = {j: np.mean(self.ranks[j][:probes] == self.ranks[j][nearest]) for j in useful}
        kappas = {j: (matches[j] - chances[j]) / (1 - chances[j]) for j in useful}
        return [j for j in useful if kappas[j] >= 0.7 * max(kappas.values())]


def find_entities(
    sample: Sample, dropped: Columns = (), most_rows: int = MOST_ROWS
) -> Entities | None:
    """Return the entities that the attributes, or a `dropped` column, reveal, if any."""
    attributes = tuple(c for c in sample.columns if not (c.is_of_text or c.is_calendar))
    columns = (*attributes, *dropped)
    # Duplicate rows would make every column look like a key. The hashes shuffle the rows too.
    hashes = row_hashes((*sample.columns, *dropped, Column("", sample.label)))
    distinct = np.unique(hashes, return_index=True)[1]
    rows = distinct[:most_rows]
    ranks = [_ranks(column.take(rows)) for column in columns]
    table = _Table(columns, ranks, sample.label[rows], len(attributes), len(rows) / len(distinct))
    all_candidates = (_Candidate(key, table) for key in table.possible_keys())
    candidates = [candidate for candidate in all_candidates if candidate.has_many_repeated_values]
    candidates.sort(key=lambda candidate: -candidate.explained_pairs)
    likely = [candidate for candidate in candidates if candidate.kappa > LEAST_KAPPA]
    confirmed = [
        candidate for candidate in likely[:MOST_CANDIDATES] if candidate.shares_the_outcome()
    ]
    if not confirmed:
        return None
    return Entities.of(tuple(columns[j] for j in _simplest_key(confirmed, columns).key), hashes)


def _simplest_key(candidates: list[_Candidate], columns: Columns) -> _Candidate:
    """Return the simplest of the keys that explain nearly as many pairs as the first.

    Prefer one column to several, then whole numbers or categories (an id), then a higher kappa.
    """

    def simplicity(candidate: _Candidate) -> tuple[bool, bool, float]:
        is_single = len(candidate.key) == 1
        is_whole = not np.nansum(columns[candidate.key[0]].values % 1)
        return is_single, is_single and is_whole, candidate.kappa

    close = [
        other
        for other in candidates
        if other.explained_pairs >= 0.85 * candidates[0].explained_pairs
    ]
    return max(close, key=simplicity)
