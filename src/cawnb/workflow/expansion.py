"""Turn each dataset entry that stands for several into those: by file, by name or by label."""

import glob
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from cawnb.config.schema import Config, DatasetEntry, require_distinct_names
from cawnb.errors import InputError
from cawnb.table.collections import IMBLEARN_NAMES
from cawnb.table.fetch import fetch
from cawnb.table.options import Limits, ReadingOptions
from cawnb.table.reading import labels_in
from cawnb.workflow.sources import data_source

Named = tuple[str, DatasetEntry]


def with_datasets_expanded(config: Config) -> Config:
    """Return the config with one entry for each file of a glob and each label of `each`."""
    datasets: list[Named] = []
    for name, entry in config.datasets.items():
        try:
            for table in _each_table(name, entry):
                datasets += _each_task(*table, config)
        except InputError as error:
            raise InputError(f"Dataset {name}: {error}") from None
    # Seeds derive from names, and a file system may spell an accent in either of two ways.
    datasets = [(unicodedata.normalize("NFC", name), entry) for name, entry in datasets]
    try:
        require_distinct_names([name for name, _ in datasets], "dataset")
    except ValueError as error:
        raise InputError(f"Among the files and labels of `datasets`, {error}") from None
    return config.model_copy(update={"datasets": dict(datasets)})


def _each_table(name: str, entry: DatasetEntry) -> Iterator[Named]:
    if entry.imblearn == "all":
        for each in IMBLEARN_NAMES:
            yield each, entry.model_copy(update={"imblearn": each})
    elif entry.path and "*" in entry.path and not Path(entry.path).exists():
        # Only `*` is special, since brackets are common in the names of folders.
        pattern = "*".join(map(glob.escape, entry.path.split("*")))
        files = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
        if not files:
            raise InputError(
                f"no file matches {entry.path}. A relative path starts at the config's folder."
            )
        for file in files:
            stem = Path(re.sub(r"\.(gz|bz2|xz)$", "", file)).stem
            yield stem, entry.model_copy(update={"path": file})
    else:
        yield name, entry


def _each_task(name: str, entry: DatasetEntry, config: Config) -> list[Named]:
    labels = _labels(entry, config) if entry.positive == ["each"] else []
    # Without labels the entry stays too, so that reading it says what is wrong.
    if not labels or "each" in labels:
        return [(name, entry)]
    return [(f"{name}-{label}", entry.model_copy(update={"positive": [label]})) for label in labels]


def _labels(entry: DatasetEntry, config: Config) -> list[str]:
    """Return the labels of a table, which is fetched now if it is remote."""
    source = data_source(entry, config.download)
    options = ReadingOptions(**entry.reading, limits=Limits(**config.limits.model_dump()))
    with TemporaryDirectory() as folder:
        file = Path(folder, "table") if source.is_remote else Path(source.location)
        if source.is_remote:
            fetch(source.location, source.sha256, entry.member, str(file))
        return labels_in(file, options, source.location)
