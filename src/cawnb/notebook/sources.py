"""Resolve the table, model and reading options that the Python functions are given."""

import os
from pathlib import Path
from typing import Any

from cawnb.errors import InputError, listing
from cawnb.model.final import SavedModel
from cawnb.persistence.model_file import read_model
from cawnb.table.formats.table import RawTable
from cawnb.table.options import ReadingOptions

READING_KEYS = (
    "member",
    "columns",
    "separator",
    "decimal",
    "encoding",
    "header",
    "missing",
    "not_missing",
)

# Some imports are inside the functions, because at the top they would double the time that a
# command takes on a small file.


def reading_options(keys: dict[str, Any]) -> ReadingOptions:
    """Validate the keys that say how to read new data, and return them as options."""
    if not keys:
        return ReadingOptions()
    from cawnb.config.loading import config_for_table

    for key in keys:
        if key not in READING_KEYS and not key.startswith("limits"):
            raise InputError(f"`{key}`: for new data, the only keys are {listing(READING_KEYS)}.")
    return config_for_table("data", "data", {"target": "-1"} | keys).options_of("data")


def table_source(given: Any, key: str, options: ReadingOptions) -> tuple[Path | RawTable, str]:
    """Return a path or a frame as a source for the reader, and its name in messages."""
    if isinstance(given, str | os.PathLike):
        return Path(given).expanduser(), str(given)
    import pandas as pd

    from cawnb.table.formats.frame import as_pandas, frame_table, tidy_column_names
    from cawnb.table.formats.header import renamed

    frame = as_pandas(given)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"`{key}` must be a DataFrame or a path, not {type(given).__name__}.")
    if 0 in frame.shape:
        raise InputError(f"`{key}` is empty: its shape is {frame.shape}.")
    table = frame_table(frame)
    table.names = renamed(tidy_column_names(table), options, f"`{key}`")
    table.has_names = True
    return table, key


def model_source(given: Any, name: str) -> tuple[SavedModel, str]:
    """Return the model in a model file or a fitted estimator, and its name in messages."""
    if isinstance(given, str | os.PathLike):
        return read_model(Path(given).expanduser(), str(given)), str(given)
    from cawnb.estimators.saving import as_saved

    return as_saved(given), name
