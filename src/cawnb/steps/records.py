"""The file of a batch of folds: the final model, what it was chosen from, and then each fold."""

import json
import pickle
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from cawnb.models.training import FoldFit
from cawnb.saved.encoding import Plain

# Below this, packing saves too little to be worth its time.
LEAST_PACKED_BYTES = 100_000


def write_record(file: IO[bytes], content: Any) -> None:
    """The like bytes of all floats are put together, since only signs and exponents compress."""
    data = pickle.dumps(content)
    is_packed = len(data) >= LEAST_PACKED_BYTES
    if is_packed:
        floats = np.frombuffer(data + bytes(-len(data) % 8), np.uint8).reshape(-1, 8)
        data = zlib.compress(floats.T.tobytes(), level=1)
    pickle.dump((is_packed, data), file)


def write_opening(file: IO[bytes], final: Plain | None, made: dict[Any, Any]) -> None:
    write_record(file, json.dumps(final))
    write_record(file, made)


def _records(batch: str, skipped: int) -> Iterator[Any]:
    with Path(batch).open("rb") as file:
        for _ in range(skipped):
            pickle.load(file)
        while file.peek(1):
            is_packed, data = pickle.load(file)
            if is_packed:
                data = np.frombuffer(zlib.decompress(data), np.uint8).reshape(8, -1).T.tobytes()
            yield pickle.loads(data)


def read_final(batch: str) -> Plain | None:
    return json.loads(next(_records(batch, 0)))


def read_made(batch: str) -> dict[Any, Any]:
    return next(_records(batch, 1))


def read_fits(batches: list[str]) -> Iterator[FoldFit]:
    for batch in batches:
        yield from _records(batch, 2)
