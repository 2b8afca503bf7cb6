"""Read and write the model file: JSON with a version and a checksum. Reading it runs no code."""

import hashlib
import json
import math
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cawnb.errors import InputError
from cawnb.model.final import SavedModel
from cawnb.persistence.encoding import Plain, encode
from cawnb.persistence.old_models import decode_any
from cawnb.persistence.old_states import upgraded_schema
from cawnb.storage import write_text
from cawnb.table.sample import MISSING, UNSEEN, Column
from cawnb.table.schema import Attribute, Schema

FORMAT = "cawnb-model"
FORMAT_VERSION = 5
_FRESH_COPY = "Take a fresh copy, or save the model again."
_NOT_A_MODEL = "Name a file that save_model wrote, or one under a result's models/ folder."


def plain(value: Any) -> Any:
    """Convert a value to JSON types. As JSON lacks them, NaN becomes None and infinity text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _checksum(content: Plain) -> str:
    """Return the SHA-256 of the values alone, so that layout and line endings do not affect it."""
    numbers = json.loads(json.dumps(content), parse_int=float, parse_float=lambda x: float(x) + 0)
    return hashlib.sha256(json.dumps(numbers, sort_keys=True).encode()).hexdigest()


def write_model(saved: SavedModel, path: str | Path) -> None:
    """Write a model file atomically, with its checksum."""
    reading = asdict(saved.schema)
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "labels": dict(zip(("negative", "positive"), saved.labels, strict=True)),
        "provenance": saved.provenance,
        "parameters": saved.parameters,
        "metrics": saved.metrics,
        "columns": reading.pop("attributes"),
        "reading": reading,
        "model": encode(saved.final, saved.schema.names),
    }
    content = plain(content)
    text = json.dumps(content | {"sha256": _checksum(content)}, ensure_ascii=False, indent=1)
    # Each list of plain values goes on one line. A line break is never part of a string.
    text = re.sub(
        r"\[\n((?: +(?:\"(?:[^\"\\]|\\.)*\"|[-+.\w]+),?\n)+) *\]",
        lambda match: "[" + re.sub(r"\n +", " ", match[1]).strip(" \n") + "]",
        text,
    )
    write_text(path, text + "\n")


def _read_verified(path: Path) -> Plain:
    """Return a model file's JSON content, after checking its format, version and checksum."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}. {_NOT_A_MODEL}") from None
    except json.JSONDecodeError as error:
        if error.doc.lstrip()[:1] not in ("{", ""):
            raise InputError(f"it is not a model file. {_NOT_A_MODEL}") from None
        raise InputError(
            f"it is cut off or damaged at line {error.lineno}. {_FRESH_COPY}"
        ) from None
    except (UnicodeError, RecursionError):
        raise InputError(f"it is damaged, or not a model file. {_NOT_A_MODEL}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"it is not a model file. {_NOT_A_MODEL}")
    version = content.get("format_version")
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise InputError(
            f"it has format version {version}, and this cawnb reads up to {FORMAT_VERSION}. "
            "Upgrade cawnb."
        )
    if content.pop("sha256", None) != _checksum(content):
        raise InputError(f"it has been edited: its checksum no longer matches. {_FRESH_COPY}")
    return content


def _trial_column(attribute: Attribute) -> Column:
    """Return a three-row column of missing and extreme values, to try a loaded model on."""
    if attribute.is_numeric:
        return Column(attribute.name, np.array([np.nan, -1e9, 1e9]))
    codes = np.array([UNSEEN, MISSING, len(attribute.spellings) - 1])
    return Column(attribute.name, codes, tuple(attribute.spellings))


def _restore(content: Plain) -> SavedModel:
    """Rebuild a saved model of any supported format version, and check that it can predict."""
    try:
        version = content["format_version"]
        labels = content["labels"]["negative"], content["labels"]["positive"]
        stored = content["reading"] | {"attributes": content["columns"]}
        if version < 4:
            stored = upgraded_schema(stored, labels, content["provenance"])
        schema = Schema.restore(stored)
        final = decode_any(content["model"], version)
        trial = tuple(map(_trial_column, schema.attributes))
        if np.isnan(final.score(trial).log_odds).any() or len(final.centres) != len(trial):
            raise ValueError
        metadata = content["parameters"], content["provenance"], content["metrics"]
        return SavedModel(final, schema, labels, *metadata)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"its parts do not fit together. {_FRESH_COPY}") from None


def read_model(path: str | Path, shown_as: str | None = None) -> SavedModel:
    """Read a model file. Error messages name it by `shown_as`, or else by its path."""
    try:
        return _restore(_read_verified(Path(path)))
    except InputError as error:
        raise InputError(f"{shown_as or path}: {error}") from None
