"""What one step hands to another, as pickles.

They are never published, and are filed under the hash of the code that wrote them.
"""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cawnb.storage import atomic


def write_records(path: str | Path, records: Iterable[Any]) -> None:
    """One after another, so that they never pile up in memory."""
    with atomic(path) as partial, partial.open("wb") as file:
        for record in records:
            pickle.dump(record, file)


def read_records(path: str | Path) -> Iterator[Any]:
    with Path(path).open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def read_record(path: str | Path) -> Any:
    """The first, or the only one."""
    with Path(path).open("rb") as file:
        return pickle.load(file)


@dataclass(frozen=True)
class StoredFolds:
    """The folds in some outputs of `train_folds`, read anew on each pass."""

    batches: list[str]

    def __iter__(self) -> Iterator[Any]:
        for batch in self.batches:
            yield from read_records(Path(batch, "folds"))
