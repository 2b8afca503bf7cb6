"""Find the files that each dataset comes from, with their current checksums and sizes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cawnb.config.schema import Config, DatasetEntry
from cawnb.errors import InputError, suggestion
from cawnb.leakage.guards import read_dataset
from cawnb.storage import is_url
from cawnb.table.formats.folder import parquet_parts, source_checksum

COMPRESSION_RATIO = 5
LARGE_FILE_BYTES = 4_000_000
ASSUMED_DOWNLOAD_BYTES = 400_000


@dataclass(frozen=True)
class Source:
    """A file, a folder or an address to fetch. `size` estimates its bytes as text."""

    location: str
    sha256: str | None = None
    size: int = ASSUMED_DOWNLOAD_BYTES

    @property
    def is_remote(self) -> bool:
        return not Path(self.location).is_absolute()


def _text_size(path: Path) -> int:
    """Estimate a file's size as text, in bytes, allowing for compression."""
    with path.open("rb") as file:
        is_compressed = file.read(4).startswith(
            (b"PK\x03", b"\x1f\x8b", b"PAR1", b"BZh", b"\xfd7z")
        )
    return path.stat().st_size * (COMPRESSION_RATIO if is_compressed else 1)


def local_source(path: Path) -> Source:
    """Return the `Source` of a local file or folder, or raise if it cannot be read."""
    if not path.exists():
        sibling_names = (
            [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        )
        otherwise = (
            "A relative path starts at the config's folder. To repeat a published version, put "
            "its data, unchanged, anywhere under the working folder."
        )
        hint = suggestion(path.name, sibling_names, otherwise)
        raise InputError(f"{path} does not exist. {hint}")
    try:
        size = sum(map(_text_size, parquet_parts(path) if path.is_dir() else [path]))
        return Source(str(path), source_checksum(path), size)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def data_source(entry: DatasetEntry, download: bool) -> Source:
    """Return the source of a dataset's table: a local copy if any, unless `download` is set."""
    local_path = Path(entry.path or "")
    if entry.address and (download or not entry.path or not local_path.exists()):
        size = _text_size(local_path) if local_path.is_file() else ASSUMED_DOWNLOAD_BYTES
        return Source(entry.address, entry.sha256, size)
    return local_source(local_path)


def _sources_of(entry: DatasetEntry, download: bool) -> dict[str, Source]:
    """Return a dataset's sources by role."""
    sources = {"data": data_source(entry, download)}
    if entry.model_in_use:
        sources["incumbent"] = local_source(Path(entry.model_in_use))
    if entry.test:
        sources["test"] = (
            Source(entry.test) if is_url(entry.test) else local_source(Path(entry.test))
        )
    return sources


def find_sources(config: Config) -> dict[str, dict[str, Source]]:
    """Return each dataset's "data" and, if it has them, its "incumbent" and its "test"."""
    sources, problems = {}, []
    for name, entry in config.datasets.items():
        try:
            sources[name] = _sources_of(entry, config.download)
        except InputError as error:
            problems.append(f"Dataset {name}: {error}")
    if problems:
        raise InputError("\n".join([*problems, *_reading_problems(config, sources)]))
    return sources


def _reading_problems(config: Config, sources: dict[str, dict[str, Source]]) -> Iterator[str]:
    """Yield the errors from reading each small local dataset.

    No job will run, so they are read here, to report all the problems at once.
    """
    for name, by_role in sources.items():
        if not by_role["data"].is_remote and by_role["data"].size < LARGE_FILE_BYTES:
            try:
                read_dataset(Path(by_role["data"].location), config.options_of(name))
            except InputError as error:
                yield f"Dataset {name}: {error}"
