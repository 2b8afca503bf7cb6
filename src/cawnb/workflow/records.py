"""What one rule hands to another, as pickles.

They are never published, and are made again whenever the code changes.
"""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cawnb.study.training.trainer import Trained


def write_records(path: str | Path, records: Iterable[Any]) -> None:
    """Pickle the records to a file one after another, so that they never pile up in memory."""
    with Path(path).open("wb") as file:
        for record in records:
            pickle.dump(record, file)


def read_records(path: str | Path) -> Iterator[Any]:
    with Path(path).open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def read_record(path: str | Path) -> Any:
    """Return the first, or only, record in a file."""
    with Path(path).open("rb") as file:
        return pickle.load(file)


@dataclass(frozen=True)
class StoredFolds:
    """One `member`'s folds in some outputs of `train_folds`, read anew on each pass."""

    batches: list[str]
    member: int

    def __iter__(self) -> Iterator[Any]:
        for batch in self.batches:
            yield from (fits[self.member] for fits in read_records(Path(batch, "folds.pickle")))


def load_trained(member: int, batches: list[str], holdout: str | None) -> Trained:
    """Return one method's fits from its team's files. `member` is its index in the team."""
    final = read_record(Path(batches[-1], "finals.pickle"))[member]
    tested = read_record(holdout)[member] if holdout else None
    return Trained(StoredFolds(batches, member), final, tested)
