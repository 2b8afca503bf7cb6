from pathlib import Path
from typing import Any

from cawnb.data.label import read_dataset
from cawnb.data.options import ReadingOptions
from cawnb.errors import InputError


def label_dataset(source: str, location: str, options: dict[str, Any], output: str) -> None:
    try:
        dataset = read_dataset(Path(source), ReadingOptions(**options))
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
    dataset.save(output)
