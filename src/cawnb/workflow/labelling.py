"""Read a dataset's files in a job, and record their checksums."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from cawnb.errors import InputError
from cawnb.notes import Note
from cawnb.storage import read_json, write_json
from cawnb.table.formats.folder import source_checksum


class Sources(NamedTuple):
    """The table, the incumbent's model file if there is one, and the notes of a download."""

    table: Path
    model: str | None
    notes: list[Note]


@contextmanager
def reading(snakemake: Any, checksums_file: Path) -> Iterator[Sources]:
    """Yield the job's sources, and afterwards check and record their checksums."""
    planned = snakemake.params.settings["sources"]
    notes_file = snakemake.input.get("notes")
    table = Path(planned["table"]["file"])
    model = planned.get("model", {}).get("file")
    notes = [Note.restore(entry) for entry in read_json(notes_file)] if notes_file else []
    yield Sources(table, model, notes)
    checksums = {
        source["title"]: source_checksum(Path(source["file"])) for source in planned.values()
    }
    for source in planned.values():
        if source["sha256"] not in (None, checksums[source["title"]]):
            raise InputError(
                f"{source['file']} changed after this run began. Run the workflow again."
            )
    write_json(checksums_file, checksums)


def source_checksums(files: list[str]) -> dict[str, str]:
    """Return the checksum of every source, by what the manifest calls it."""
    return {title: checksum for file in files for title, checksum in read_json(file).items()}
