"""The ways to split rows into training and test sets, for outer and inner folds alike."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cawnb.data.dataset import Dataset
from cawnb.data.sample import Sample
from cawnb.errors import InputError, counted
from cawnb.prepare.folds import assign_folds, most_folds
from cawnb.prepare.seeds import derive_seed
from cawnb.storage import atomic

INNER_FOLDS = 5


class Batch(NamedTuple):
    """The splits from `start` up to `stop`, numbered through all repeats, of so many `planned`."""

    start: int
    stop: int
    planned: int

    @property
    def is_last(self) -> bool:
        return self.stop == self.planned


class Splits(ABC):
    """Yields the training rows and the test rows of each fold of each repeat."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of repeats, and of folds in each."""

    @abstractmethod
    def rows(self, repeat: int, fold: int) -> tuple[np.ndarray, np.ndarray]: ...

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return (self.rows(repeat, fold) for repeat, fold in np.ndindex(self.shape))

    def places(self, batch: Batch) -> list[tuple[int, int]]:
        """Each repeat and fold of a batch, scaled to a number that only the data may reveal."""
        repeats, folds = self.shape
        start, stop = (end * repeats * folds // batch.planned for end in (batch.start, batch.stop))
        return [divmod(number, folds) for number in range(start, stop)]

    def save(self, path: str | Path) -> None:
        """An intermediate that is never published, and is filed under the hash of this code."""
        with atomic(path) as partial:
            partial.write_bytes(pickle.dumps(self))

    @staticmethod
    def load(path: str | Path) -> "Splits":
        return pickle.loads(Path(path).read_bytes())


@dataclass(frozen=True)
class KFold(Splits):
    """Each fold is tested against all the rest. `assignments` has axes (repeat, row)."""

    assignments: np.ndarray

    @classmethod
    def stratified(cls, sample: Sample, folds: int, seeds: list[int]) -> "KFold":
        return cls(np.array([assign_folds(sample, folds, seed) for seed in seeds]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.assignments), int(self.assignments[0].max()) + 1

    def rows(self, repeat: int, fold: int) -> tuple[np.ndarray, np.ndarray]:
        held_out = self.assignments[repeat] == fold
        return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def outer_splits(data: Dataset, name: str, seed: int, folds: int, repeats: int) -> Splits:
    """The keys of the config's `cv` arrive as arguments."""
    sample = data.sample
    if data.fold is None:
        _require_enough(sample, folds)
        seeds = [derive_seed(seed, name, repeat) for repeat in range(repeats)]
        key, splits = "group", KFold.stratified(sample, folds, seeds)
    else:
        _require_groups_whole(sample, data.fold)
        key, splits = "fold", KFold(data.fold[None])
    if not all(sample.has_both_classes(train) for train, _ in splits):
        raise InputError(
            f"`{key}` puts a whole class in one fold, which leaves none of it to train on. "
            "Spread each class over two folds or more."
        )
    return splits


def inner_splits(sample: Sample, seed: int) -> Splits | None:
    """For choosing settings within a training set. None where it has too few rows."""
    folds = min(INNER_FOLDS, most_folds(sample))
    return KFold.stratified(sample, folds, [seed]) if folds > 1 else None


def _require_enough(sample: Sample, folds: int) -> None:
    most = most_folds(sample)
    if most < folds:
        found = counted(most, "row" if sample.group is None else "group")
        remedy = f"Set `cv.folds` to {most} or fewer." if most > 1 else "At least 2 are needed."
        raise InputError(f"the rarer class has {found}, too few for {folds} folds. {remedy}")


def _require_groups_whole(sample: Sample, fold: np.ndarray) -> None:
    if sample.group is not None:
        fold_of = np.zeros(sample.group.max() + 1, fold.dtype)
        fold_of[sample.group] = fold
        divided = len(np.unique(sample.group[fold_of[sample.group] != fold]))
        if divided:
            raise InputError(
                f"`fold` divides {counted(divided, 'group')} between folds. "
                "Give all the rows of a group one fold, or remove one of the two keys."
            )
