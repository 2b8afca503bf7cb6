"""Which file each dataset comes from, and what it holds right now."""

import time
from dataclasses import dataclass
from pathlib import Path

from cawnb.config.schema import Config, DatasetEntry
from cawnb.errors import InputError, suggestion
from cawnb.storage import file_checksum, read_json, write_json

LARGE_FILE_BYTES = 4_000_000


@dataclass(frozen=True)
class Source:
    """`size` is unknown for a download, and so is `sha256` unless the config gives it."""

    location: str
    is_url: bool
    sha256: str | None
    size: int | None


class Checksums:
    """Remembers the checksums of large files, so that a run with nothing to do stays quick."""

    def __init__(self, store: Path):
        self._store = store
        self._known = read_json(store) if store.exists() else {}

    def of(self, path: Path) -> str:
        status = path.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        known = self._known.get(str(path))
        if known and known["stamp"] == stamp:
            return known["sha256"]
        sha256 = file_checksum(path)
        # A file written moments ago could change again within the clock's resolution.
        if status.st_size > LARGE_FILE_BYTES and time.time() - status.st_ctime > 2:
            self._known[str(path)] = {"stamp": stamp, "sha256": sha256}
            write_json(self._store, self._known)
        return sha256


def local_source(path: Path, checksums: Checksums) -> Source:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file inside it.")
    if not path.exists():
        beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, beside) if beside else ""
        hint = hint if hint.startswith("Did") else "A relative path starts at the config's folder."
        raise InputError(f"{path} does not exist. {hint}")
    try:
        return Source(str(path), False, checksums.of(path), path.stat().st_size)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _find_source(entry: DatasetEntry, download: bool, checksums: Checksums) -> Source:
    if entry.url and (download or not entry.path or not Path(entry.path).exists()):
        return Source(entry.url, True, entry.sha256, None)
    assert entry.path is not None
    return local_source(Path(entry.path), checksums)


def find_sources(config: Config) -> dict[str, Source]:
    checksums = Checksums(Path(config.output, ".work", "checksums.json"))
    sources, problems = {}, []
    for name, entry in config.datasets.items():
        try:
            sources[name] = _find_source(entry, config.download, checksums)
        except InputError as error:
            problems.append(f"Dataset {name}: {error}")
    if problems:
        raise InputError("\n".join(problems))
    return sources
