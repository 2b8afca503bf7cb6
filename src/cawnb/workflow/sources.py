"""Which file each dataset comes from, and what it holds right now."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cawnb.config.schema import Config, DatasetEntry
from cawnb.errors import InputError, suggestion
from cawnb.storage import is_url
from cawnb.table.formats.folder import parts_of, source_checksum
from cawnb.workflow.steps.seals import Checksums

PACKING_RATIO = 5
LARGE_FILE_BYTES = 4_000_000


@dataclass(frozen=True)
class Source:
    """`size` estimates the bytes as text. For a download it and `sha256` may be unknown."""

    location: str
    is_url: bool
    sha256: str | None
    size: int | None
    test: "Source | None" = None
    # The incumbent's model file.
    model: "Source | None" = None

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> "Source":
        test, model = (stored[key] and cls(**stored[key]) for key in ("test", "model"))
        return replace(cls(**stored), test=test, model=model)


def _text_size(path: Path) -> int:
    with path.open("rb") as file:
        is_packed = file.read(4).startswith((b"PK\x03", b"\x1f\x8b", b"PAR1", b"BZh", b"\xfd7z"))
    return path.stat().st_size * (PACKING_RATIO if is_packed else 1)


def _folder_source(path: Path) -> Source:
    try:
        return Source(str(path), False, source_checksum(path), sum(map(_text_size, parts_of(path))))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def local_source(path: Path, checksums: Checksums) -> Source:
    if path.is_dir():
        return _folder_source(path)
    if not path.exists():
        beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, beside) if beside else ""
        hint = hint if hint.startswith("Did") else "A relative path starts at the config's folder."
        raise InputError(f"{path} does not exist. {hint}")
    try:
        return Source(str(path), False, checksums.of(path, settling_seconds=2), _text_size(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _test_source(test: str, checksums: Checksums) -> Source:
    return Source(test, True, None, None) if is_url(test) else local_source(Path(test), checksums)


def _find_source(entry: DatasetEntry, download: bool, checksums: Checksums) -> Source:
    if entry.url and (download or not entry.path or not Path(entry.path).exists()):
        copy = Path(entry.path or "")
        return Source(entry.url, True, entry.sha256, _text_size(copy) if copy.is_file() else None)
    assert entry.path is not None
    return local_source(Path(entry.path), checksums)


def find_sources(config: Config) -> dict[str, Source]:
    checksums = Checksums(Path(config.output, ".work"))
    sources, problems = {}, []
    for name, entry in config.datasets.items():
        try:
            test = _test_source(entry.test, checksums) if entry.test else None
            model = (
                local_source(Path(entry.model_in_use), checksums) if entry.model_in_use else None
            )
            source = _find_source(entry, config.download, checksums)
            sources[name] = replace(source, test=test, model=model)
        except InputError as error:
            problems.append(f"Dataset {name}: {error}")
    if problems:
        raise InputError("\n".join([*problems, *_reading_problems(config, sources)]))
    checksums.save()
    return sources


def _reading_problems(config: Config, sources: dict[str, Source]) -> Iterator[str]:
    """No job will run, so read the small files here, to report their problems in the same go."""
    for name, source in sources.items():
        if source.size is not None and source.size < LARGE_FILE_BYTES:
            from cawnb.table.reading import read_dataset

            try:
                options = config.options_of(name)
                read_dataset(Path(source.location), options)
            except InputError as error:
                yield f"Dataset {name}: {error}"
