from pathlib import Path
from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.data.label import read_dataset, read_test
from cawnb.data.options import Limits, ReadingOptions
from cawnb.steps.seals import sealed_notes


def _save(dataset: Dataset, source: str, output: str) -> None:
    dataset.description.notes.extend(sealed_notes(source))
    dataset.save(output)


def label_dataset(
    source: str, location: str, options: dict[str, Any], limits: dict[str, int], output: str
) -> None:
    reading = ReadingOptions(**options, limits=Limits(**limits))
    _save(read_dataset(Path(source), reading, location), source, output)


def label_test(
    source: str,
    dataset: str,
    location: str,
    options: dict[str, Any],
    limits: dict[str, int],
    output: str,
) -> None:
    reading = ReadingOptions(**options, limits=Limits(**limits))
    trained = Dataset.load(dataset).description
    _save(read_test(Path(source), reading, trained, location), source, output)
