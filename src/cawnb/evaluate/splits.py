"""The ways to split rows into training and test sets, for outer and inner folds alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cawnb.errors import InputError, counted
from cawnb.evaluate.folds import assign_folds, derive_seed, max_stratified_folds
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Sample

# The proportion of rows in the first inner period. Models trained on less would say little about
# the one fitted on all.
INNER_FIRST_PROPORTION = 1 / 3
# The intervals of a few folds use up to this many parts of them, each with a row of either class.
PARTS = 30
# `auto` goes by the size of the rarer class. From the first, whole folds or groups are a large
# enough sample; from the second, three folds will do.
MANY_POSITIVES, VERY_MANY_POSITIVES = 300, 3000
# Its repeats together pass over at most this many rows.
REPEATED_ROWS = 50_000


class Place(NamedTuple):
    """The position of one split: its repeat and its fold."""

    repeat: int
    fold: int


class Batch(NamedTuple):
    """A range of splits, from `start` up to `stop`, out of `planned`.

    The splits are numbered through all the repeats.
    """

    start: int
    stop: int
    planned: int

    @property
    def is_last(self) -> bool:
        return self.stop == self.planned


WHOLE = Batch(0, 1, 1)


class Splits(ABC):
    """A cross-validation design. Iterating gives each split's training and test row indices."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of repeats, and of folds in each."""

    @abstractmethod
    def rows(self, repeat: int, fold: int) -> tuple[np.ndarray, np.ndarray]: ...

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return (self.rows(repeat, fold) for repeat, fold in np.ndindex(self.shape))

    @property
    def basis(self) -> str:
        """The basis of the scores: "cross-validation", or "time" if the folds are periods."""
        return "cross-validation"

    @property
    def fold_numbers(self) -> list[int]:
        """The folds' numbers in the result tables."""
        return list(range(self.shape[1]))

    def parts_of_a_fold(self, sample: Sample) -> int:
        """Return how many parts each test fold is divided into for the jackknife."""
        return 1

    def places(self, batch: Batch = WHOLE) -> list[Place]:
        """Return the repeat and fold of each split in a batch.

        The batch is rescaled from the planned number of splits to the actual number, which may be
        known only once the data is read.
        """
        repeats, folds = self.shape
        start, stop = (end * repeats * folds // batch.planned for end in (batch.start, batch.stop))
        return [Place(*divmod(number, folds)) for number in range(start, stop)]


@dataclass(frozen=True)
class KFold(Splits):
    """Splits that test each fold with a model trained on all the others.

    `assignments` has shape (repeats, rows), and holds each row's fold.
    """

    assignments: np.ndarray
    is_random: bool = False

    @classmethod
    def stratified(cls, sample: Sample, folds: int, seeds: list[int]) -> "KFold":
        return cls(np.array([assign_folds(sample, folds, seed) for seed in seeds]), True)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.assignments), int(self.assignments[0].max()) + 1

    def parts_of_a_fold(self, sample: Sample) -> int:
        repeats, folds = self.shape
        is_few = self.is_random and repeats == 1 and 3 <= folds < 10
        return max(min(PARTS, max_stratified_folds(sample)) // folds, 1) if is_few else 1

    def rows(self, repeat: int, fold: int) -> tuple[np.ndarray, np.ndarray]:
        held_out = self.assignments[repeat] == fold
        return np.flatnonzero(~held_out), np.flatnonzero(held_out)


@dataclass(frozen=True)
class ForwardChaining(Splits):
    """Splits that test each period with a model trained on earlier ones.

    Fold k tests period k + 1. Each field has shape (rows,). A row is not `testable` if its group
    appears in an earlier period. Where outcomes take time, a row is used for training only from the
    period `known_from`, at whose start its outcome was known.
    """

    period: np.ndarray
    testable: np.ndarray
    known_from: np.ndarray

    @classmethod
    def of(cls, sample: Sample, folds: int, first_proportion: float) -> "ForwardChaining":
        """Divide the rows into periods of about equal size, whatever their labels.

        The first period gets `first_proportion` of the rows. Equal timestamps stay together.
        """
        assert sample.time is not None
        delay = sample.delay
        _, timestamp_index, timestamp_rows = np.unique(
            sample.time, return_inverse=True, return_counts=True
        )
        middle = (timestamp_rows.cumsum() - timestamp_rows / 2) / len(sample)
        if delay:
            # Extend the first period until its usual rows, and both classes, have known outcomes.
            both_classes_time = max(
                sample.time[in_class].min() for in_class in (sample.label, ~sample.label)
            )
            ready_time = (
                max(np.quantile(sample.time, first_proportion, method="lower"), both_classes_time)
                + delay
            )
            first_proportion = float(np.mean(sample.time < ready_time))
        timestamp_period = np.searchsorted(np.linspace(first_proportion, 1, folds + 1)[:-1], middle)
        if len(timestamp_rows) <= folds + 1 and not delay:
            timestamp_period = np.arange(len(timestamp_rows))
        period = np.unique(timestamp_period, return_inverse=True)[1][timestamp_index]
        # Training starts once it has both classes.
        start = max(period[in_class].min() for in_class in (sample.label, ~sample.label))
        period = np.maximum(period - start, 0)
        testable = np.ones(len(sample), bool)
        if sample.group is not None:
            group_first_period = np.full(sample.group.max() + 1, period.max())
            np.minimum.at(group_first_period, sample.group, period)
            testable = group_first_period[sample.group] == period
        # A period with nothing to test joins the one before it.
        is_tested = np.bincount(period, testable) > 0
        period = (is_tested.cumsum() - 1)[period]
        starts = [sample.time[period == k].min() for k in range(period.max() + 1)]
        known_from = np.maximum(np.searchsorted(starts, sample.time + delay), period + 1)
        return cls(period, testable, known_from)

    @property
    def shape(self) -> tuple[int, int]:
        return 1, int(self.period.max())

    @property
    def basis(self) -> str:
        return "time"

    def rows(self, repeat: int, fold: int) -> tuple[np.ndarray, np.ndarray]:
        tested = (self.period == fold + 1) & self.testable
        return np.flatnonzero(self.known_from <= fold + 1), np.flatnonzero(tested)


@dataclass(frozen=True)
class Narrowed(Splits):
    """The `whole` splits, restricted to the rows that have a value for the incumbent.

    `kept`, of shape (rows,), marks those rows. `folds` lists the folds that still have rows to
    test, and both classes to learn from.
    """

    whole: Splits
    kept: np.ndarray
    folds: list[int]

    @classmethod
    def of(cls, whole: Splits, data: Dataset) -> "Narrowed":
        assert data.in_use is not None
        all_folds = cls(whole, ~np.isnan(data.in_use), whole.fold_numbers)
        usable = [
            len(test) > 0 and data.sample.has_both_classes(train) for train, test in all_folds
        ]
        folds = np.flatnonzero(np.reshape(usable, whole.shape).all(axis=0)).tolist()
        if len(folds) < 2:
            raise InputError(
                "`incumbent` has too few values: two folds need some to test, and some of both "
                "classes to learn from. Fill in more, or leave the key out."
            )
        return cls(whole, all_folds.kept, folds)

    @property
    def shape(self) -> tuple[int, int]:
        return self.whole.shape[0], len(self.folds)

    @property
    def basis(self) -> str:
        return self.whole.basis

    @property
    def fold_numbers(self) -> list[int]:
        return self.folds

    def parts_of_a_fold(self, sample: Sample) -> int:
        return self.whole.parts_of_a_fold(sample.outcomes.take(self.kept))

    def rows(self, repeat: int, fold: int) -> tuple[np.ndarray, np.ndarray]:
        train, test = self.whole.rows(repeat, self.folds[fold])
        return train[self.kept[train]], test[self.kept[test]]


def effort(data: Dataset, folds: int | str, repeats: int | str) -> tuple[int, int]:
    """Return the numbers of folds and repeats, with `auto` resolved.

    `auto` is the cheapest design whose intervals hold, which for most tables is five folds, once.
    """
    sample, rare_count = data.sample, max_stratified_folds(data.sample)
    is_small = rare_count < MANY_POSITIVES
    auto_folds, auto_repeats = 5 if rare_count < VERY_MANY_POSITIVES else 3, 1
    # Under `time` the periods are the sample, and a few groups make unstable models.
    if sample.time is not None or (is_small and sample.group is not None):
        auto_folds = 10
    # The gain over an incumbent has a paired interval, which rests on whole folds.
    if is_small and data.in_use is not None:
        auto_folds, auto_repeats = 10, min(max(REPEATED_ROWS // len(sample), 1), 3)
    auto_folds = max(min(auto_folds, rare_count), 2)
    return (
        auto_folds if isinstance(folds, str) else folds,
        auto_repeats if isinstance(repeats, str) else repeats,
    )


def outer_splits(data: Dataset, name: str, seed: int, folds: int, repeats: int) -> Splits:
    """Return the dataset's outer splits: by time, by its `fold` column, or stratified at random.

    `folds` and `repeats` come from the config's `cv`.
    """
    splits = _outer_splits(data, name, seed, folds, repeats)
    if data.in_use is not None:
        # This raises if the incumbent has too few values, before anything is trained.
        Narrowed.of(splits, data)
    return splits


def _outer_splits(data: Dataset, name: str, seed: int, folds: int, repeats: int) -> Splits:
    sample = data.sample
    if sample.time is not None:
        horizon = data.description.schema.horizon
        chain = ForwardChaining.of(sample, folds, 1 / (folds + 1))
        if horizon and chain.shape[1] < 2:
            raise InputError(
                f"with `time`, a model learns only from rows that began {horizon.text} before its "
                "test period, which leaves too few periods. Shorten `horizon`, or leave `time` out."
            )
        return _require_periods(chain, sample)
    if data.fold is None:
        _require_enough(sample, folds)
        seeds = [derive_seed(seed, name, repeat) for repeat in range(repeats)]
        key = "group"
        splits = KFold.stratified(sample, folds, seeds)
    else:
        _require_groups_whole(sample, data.fold)
        key = "fold"
        splits = KFold(data.fold[None])
    if not all(sample.has_both_classes(train) for train, _ in splits):
        raise InputError(
            f"`{key}` puts a whole class in one fold, which leaves none of it to train on. "
            "Spread each class over two folds or more."
        )
    return splits


def inner_splits(sample: Sample, seed: int, folds: int = 5) -> Splits | None:
    """Return splits for choosing settings within a training set, or None if it is too small."""
    if sample.time is not None:
        return ForwardChaining.of(sample, folds, INNER_FIRST_PROPORTION)
    folds = min(folds, max_stratified_folds(sample))
    return KFold.stratified(sample, folds, [seed]) if folds > 1 else None


def _require_periods(splits: ForwardChaining, sample: Sample) -> ForwardChaining:
    """Return the splits, or raise unless two periods are tested, with both classes between them."""
    tested = (splits.period > 0) & splits.testable
    if splits.shape[1] >= 2 and sample.has_both_classes(tested):
        return splits
    if not splits.testable.all():
        raise InputError(
            "with both `time` and `group`, only new groups are tested, and later periods have too "
            "few. If the model will score groups that it has met, remove `group`."
        )
    raise InputError(
        "`time` needs a first period with both classes, and two later ones that have both between "
        "them. Use a finer time, or give the latest rows as a `test` file."
    )


def _require_enough(sample: Sample, folds: int) -> None:
    """Raise an InputError if the rarer class is too small for this many folds."""
    max_folds = max_stratified_folds(sample)
    if max_folds < folds:
        size_text = counted(max_folds, "row" if sample.group is None else "group")
        remedy = (
            f"Set `cv.folds` to {max_folds} or fewer."
            if max_folds > 1
            else "At least 2 are needed."
        )
        raise InputError(f"the rarer class has {size_text}, too few for {folds} folds. {remedy}")


def _require_groups_whole(sample: Sample, fold: np.ndarray) -> None:
    """Raise an InputError if the user's folds divide a group."""
    if sample.group is not None:
        fold_of = np.zeros(sample.group.max() + 1, fold.dtype)
        fold_of[sample.group] = fold
        divided = len(np.unique(sample.group[fold_of[sample.group] != fold]))
        if divided:
            raise InputError(
                f"`fold` divides {counted(divided, 'group')} between folds. "
                "Give all the rows of a group one fold, or remove one of the two keys."
            )
