"""What the guards against leakage do to the three suites."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.contest import FIELD, KEEL
from benchmarks.texts import KEYS, TEXT
from cawnb.study.reading import read_for_a_study
from cawnb.table.options import ReadingOptions

KINDS = {
    "Stopped": "would_stop",
    "Grouped by an identifier": "identifier",
    "Grouped by repeated entities": "repeated_entities",
    "Grouped by duplicates": "duplicates_grouped",
    "Counted as oversampled": "oversampled",
}


def _tasks() -> Iterator[tuple[Path, ReadingOptions]]:
    yield from ((file, ReadingOptions(-1)) for file in KEEL.files())
    yield from ((file, ReadingOptions("y")) for file in FIELD.files())
    yield from ((file, ReadingOptions("y", **KEYS[file.stem])) for file in TEXT.files())


def lines() -> Iterator[str]:
    notes = {
        file.stem: read_for_a_study(file, options, None, None, False).description.notes
        for file, options in _tasks()
    }
    yield f"| What was done | Tasks of {len(notes)} | Which |"
    yield "|---|--:|---|"
    for title, code in KINDS.items():
        tasks = [task for task in notes if any(note.code == code for note in notes[task])]
        yield f"| {title} | {len(tasks)} | {', '.join(tasks)} |"
