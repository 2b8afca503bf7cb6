"""A folder of Parquet files, as Spark, Hive and Arrow write one table."""

import hashlib
from pathlib import Path
from typing import IO

from cawnb.errors import InputError
from cawnb.storage import file_checksum

_NAME_THE_FILE = "it is a folder, and not one of Parquet files alone. Name the file inside it."


def parts_of(folder: Path) -> list[Path]:
    """As in Arrow, a name such as `_SUCCESS` or `.part-0.crc` is no part."""
    if (folder / "_delta_log").exists():
        raise InputError(
            "it is a Delta table, whose files may hold deleted rows. Export it as Parquet."
        )
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    parts = [folder / path for path in sorted(found) if not any(p[0] in "._" for p in path.parts)]
    for part in parts:
        with part.open("rb") as file:
            if file.read(4) != b"PAR1":
                raise InputError(_NAME_THE_FILE)
    if not parts:
        raise InputError(_NAME_THE_FILE)
    return parts


def source_checksum(path: Path) -> str:
    """Of a file, or of a folder's parts with their names, which hold values too."""
    if not path.is_dir():
        return file_checksum(path)
    listed = [(part.relative_to(path).as_posix(), file_checksum(part)) for part in parts_of(path)]
    return hashlib.sha256(repr(listed).encode()).hexdigest()


def write_as_one(folder: Path, file: IO[bytes]) -> None:
    """With the columns of every part, and those in folders' names, such as `region=west`."""
    import pyarrow as pa
    from pyarrow import dataset, parquet

    parts = list(map(str, parts_of(folder)))
    kind = dataset.ParquetFileFormat(dataset.ParquetReadOptions(coerce_int96_timestamp_unit="us"))
    how = {"format": kind, "partitioning": "hive", "partition_base_dir": str(folder)}
    try:
        first = dataset.dataset(parts, **how)
        schemas = [first.schema, *(part.physical_schema for part in first.get_fragments())]
        whole = dataset.dataset(
            parts, pa.unify_schemas(schemas, promote_options="permissive"), **how
        )
        with parquet.ParquetWriter(file, whole.schema) as writer:
            for batch in whole.to_batches():
                writer.write_batch(batch)
    except pa.ArrowException as error:
        raise InputError(f"its files do not make one table ({error}). Export it again.") from None
