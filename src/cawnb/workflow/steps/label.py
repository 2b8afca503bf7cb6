from pathlib import Path
from typing import Any

from cawnb.table.dataset import Dataset
from cawnb.table.later import read_test
from cawnb.table.options import Limits, ReadingOptions
from cawnb.table.reading import read_dataset
from cawnb.workflow.steps.seals import sealed_notes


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
    _save(read_test(Path(source), reading, Dataset.load(dataset), location), source, output)
