"""Each step's output gets a seal with its checksums, against which it is checked before use."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from cawnb.storage import digest, file_checksum, read_json, write_json

# Below this, hashing a file is about as quick as looking it up.
LARGE_FILE_BYTES = 200_000


def _write_checked(path: Path, content: dict[str, Any]) -> None:
    write_json(path, {"content": content, "digest": digest(content)})


def _read_checked(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = read_json(path)
        if stored["digest"] == digest(stored["content"]):
            return stored["content"]
    return {}


class Checksums:
    """Remembers the checksums of large files, so that a run with nothing to do stays quick."""

    def __init__(self, work: Path):
        self._store = work / "checksums.json"
        self._known = _read_checked(self._store)
        self._saved = dict(self._known)

    def of(self, path: Path, afresh: bool = False, settling_seconds: float = 0) -> str:
        """A file younger than `settling_seconds` could change again within the clock's tick."""
        status = path.stat()
        # By inode, since a version shares its predictions with the work folder.
        key = f"{status.st_dev}:{status.st_ino}"
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        known = self._known.get(key)
        if known and known["stamp"] == stamp and not afresh:
            return known["sha256"]
        sha256 = file_checksum(path)
        is_settled = not settling_seconds or time.time() - status.st_ctime > settling_seconds
        if status.st_size > LARGE_FILE_BYTES and is_settled:
            self._known[key] = {"stamp": stamp, "sha256": sha256}
        return sha256

    def save(self) -> None:
        if self._known != self._saved:
            _write_checked(self._store, self._known)


def _files(output: Path) -> dict[str, Path]:
    if not output.is_dir():
        return {"": output}
    found = (p for p in output.rglob("*") if p.is_file() and p.name != ".snakemake_timestamp")
    return {path.relative_to(output).as_posix(): path for path in found}


def _seal_path(output: Path) -> Path:
    return output.parents[1] / "seals" / output.parent.name / f"{output.name}.json"


def write_seal(output: str, notes: list[Any], known: str | None = None) -> None:
    """`notes` are what the step returned. A lone file's checksum may be `known` already."""
    checksums = {name: known or file_checksum(path) for name, path in _files(Path(output)).items()}
    _write_checked(_seal_path(Path(output)), {"files": checksums, "notes": notes})


def sealed_notes(output: str) -> list[Any]:
    return _read_checked(_seal_path(Path(output))).get("notes", [])


def sealed_checksum(output: str) -> str:
    seal = _read_checked(_seal_path(Path(output)))
    return seal["files"][""] if seal else file_checksum(output)


def is_damaged(output: str, checksums: Checksums, afresh: bool) -> bool:
    """One that is missing is not: Snakemake makes it if it is needed."""
    path = Path(output)
    try:
        found = {name: checksums.of(file, afresh) for name, file in _files(path).items()}
    except OSError:
        return path.exists()
    return found != _read_checked(_seal_path(path)).get("files")
