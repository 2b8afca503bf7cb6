"""Find the data files of a published version's config, when the version has moved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cawnb.errors import InputError
from cawnb.storage import is_model_file, is_url, read_json
from cawnb.table.formats.folder import source_checksum

# What the manifest adds to a dataset's name for the file under each key.
_TITLES = {"path": "{}", "test": "{} (test)", "incumbent": "{} (incumbent)"}


def relocate(content: dict, folder: Path, places: list[Path]) -> None:
    """Replace each path that does not exist by a file under `places` with the same checksum.

    `content` is a config from `folder`, with absolute paths. The checksums are those of the
    manifest in that folder, so any other config stays as it is.
    """
    try:
        checksums = dict(read_json(folder / "manifest.json")["inputs"])
        datasets = {name: dict(entry) for name, entry in content["datasets"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return
    for name, entry in datasets.items():
        for key, title in _TITLES.items():
            location, checksum = entry.get(key), checksums.get(title.format(name))
            is_file = is_model_file(location) if key == "incumbent" else isinstance(location, str)
            if not (is_file and checksum) or is_url(str(location)) or Path(str(location)).exists():
                continue
            if moved := _find(Path(str(location)), checksum, places):
                content["datasets"][name][key] = str(moved)


def _find(missing: Path, checksum: str, places: list[Path]) -> Path | None:
    """Return a file with this checksum: one of the same name, or else of the same type."""
    paths = [path for place in places for path in _walk(place) if path.suffix == missing.suffix]
    for path in sorted(paths, key=lambda path: path.name != missing.name):
        with suppress(OSError, InputError):
            # Only a folder's own name suggests that it is a table.
            if (path.is_file() or path.name == missing.name) and source_checksum(path) == checksum:
                return path
    return None


def _walk(place: Path) -> Iterator[Path]:
    """Yield the files and folders under `place`, without hidden ones such as `.venv`."""
    for parent, folders, files in os.walk(place):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in [*sorted(files), *folders])
