"""Write files atomically, and derive checksums and safe file names."""

import errno
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from typing import Any

PARTIAL = ".partial-"


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary name, which becomes `path` if the block ends without an error."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f"{PARTIAL}{os.urandom(6).hex()}{final.suffix}")
    try:
        yield partial
        _flush(partial)
        partial.replace(final)
    finally:
        remove(partial)


def _flush(path: Path) -> None:
    """Sync a file or folder to disk, so that a power cut cannot keep its name but lose its data."""
    if path.is_symlink():
        return
    for inner in path.iterdir() if path.is_dir() else ():
        _flush(inner)
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot flush a folder.
        if error.errno != errno.EINVAL:
            raise
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    """Delete a file, link or folder if it exists."""
    if path.is_dir() and not path.is_symlink():
        rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: str | Path, content: Any) -> None:
    write_text(path, json.dumps(content, ensure_ascii=False, indent=1) + "\n")


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())


def file_checksum(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*content: Any) -> str:
    """Return a short hash of any JSON-serialisable values."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


def file_name(name: str) -> str:
    """Return the name if it is safe as one part of a path, or else a safe form with a hash."""
    safe = re.sub(r"[^\w .+-]", "_", name)[:50].strip(" .-")
    return name if safe == name else f"{safe}-{digest(name)[:6]}".lstrip("-")


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def is_model_file(name: object) -> bool:
    """Return whether a value that may name a column or a model file names a model file."""
    return str(name).lower().endswith(".json")
