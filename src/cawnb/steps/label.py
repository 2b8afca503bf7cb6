from pathlib import Path
from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.data.label import read_dataset, read_test
from cawnb.data.options import Limits, ReadingOptions


def label_dataset(
    source: str, location: str, options: dict[str, Any], limits: dict[str, int], output: str
) -> None:
    reading = ReadingOptions(**options, limits=Limits(**limits))
    read_dataset(Path(source), reading, location).save(output)


def label_test(
    source: str,
    dataset: str,
    location: str,
    options: dict[str, Any],
    limits: dict[str, int],
    output: str,
) -> None:
    reading = ReadingOptions(**options, limits=Limits(**limits))
    read_test(Path(source), reading, Dataset.load(dataset).description, location).save(output)
