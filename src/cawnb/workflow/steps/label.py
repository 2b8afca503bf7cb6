from pathlib import Path
from typing import Any

from cawnb.study.incumbent.champion import champion_for
from cawnb.study.reading import read_for_a_study
from cawnb.table.dataset import Dataset
from cawnb.table.later import read_test
from cawnb.table.options import Limits, ReadingOptions
from cawnb.workflow.steps.seals import sealed_notes


def _save(dataset: Dataset, source: str, output: str) -> None:
    dataset.description.notes.extend(sealed_notes(source))
    dataset.save(output)


def label_dataset(
    source: str,
    model: list[str],
    location: str,
    model_location: str | None,
    options: dict[str, Any],
    limits: dict[str, int],
    output: str,
) -> None:
    """`model` holds the incumbent's model file, or nothing."""
    reading, file = ReadingOptions(**options, limits=Limits(**limits)), Path(source)
    champion = champion_for(model[0] if model else None, file, model_location)
    _save(read_for_a_study(file, reading, location, champion), source, output)


def label_test(
    source: str,
    model: list[str],
    dataset: str,
    location: str,
    model_location: str | None,
    options: dict[str, Any],
    limits: dict[str, int],
    output: str,
) -> None:
    reading, file = ReadingOptions(**options, limits=Limits(**limits)), Path(source)
    champion = champion_for(model[0] if model else None, file, model_location)
    _save(read_test(file, reading, Dataset.load(dataset), location, champion), source, output)
