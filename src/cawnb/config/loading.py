"""Load config files and overrides into a validated Config with absolute paths."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cawnb.config.messages import explain
from cawnb.config.relocating import relocate
from cawnb.config.schema import Config
from cawnb.config.yaml_text import read_yaml, whole_number_or_text
from cawnb.errors import InputError
from cawnb.storage import is_model_file, is_url


def load_config(
    files: Sequence[Path],
    overrides: Mapping[str, Any] | None = None,
    edits: Mapping[str, Any] | None = None,
    places: Sequence[Path] = (),
) -> Config:
    """Load a config. Later files override earlier ones key by key, and then `overrides` do.

    A Snakefile's `edits` come last. If they name datasets, no others are kept.
    If a file is a published version's, any data that has moved is sought in `places` and beside it.
    """
    documents = [read_yaml(Path(file)) for file in files]
    merged: dict[str, Any] = {}
    for document in documents:
        folder = document.path.absolute().parent
        content = _resolve_paths(document.content, folder)
        relocate(content, folder, [*places, folder])
        merged = _merge(merged, content)
    given = {"--config" if files else "config": overrides or {}, "the Snakefile": edits or {}}
    for values in given.values():
        merged = _merge(merged, _resolve_paths(_restore_types(values), Path.cwd()))
    if edits and isinstance(edits.get("datasets"), Mapping):
        merged["datasets"] = {
            str(name): merged["datasets"][str(name)] for name in edits["datasets"]
        }
    try:
        return Config.model_validate({"output": str(Path("results").absolute())} | merged)
    except ValidationError as error:
        raise InputError(explain(error, documents, given)) from None


def _restore_types(value: Any) -> Any:
    """Convert overrides to the types that reading YAML would give.

    Nested values of --config arrive as text, so `target: -1` has to become a position again.
    """
    if isinstance(value, Mapping):
        return {str(key): _restore_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_restore_types(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return whole_number_or_text(value) if isinstance(value, str) else value


def _merge(base: dict[str, Any], update: dict[str, Any]) -> dict[str, Any]:
    """Merge `update` into a copy of `base`, recursively. A None resets a key to its default."""
    merged = dict(base)
    for key, value in update.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            earlier = merged.get(key)
            merged[key] = _merge(earlier if isinstance(earlier, dict) else {}, value)
        else:
            merged[key] = value
    return merged


def _resolve_paths(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make the config's paths absolute, starting from `folder`. This modifies `content`."""

    def resolve(section: Any, key: str) -> None:
        if (
            isinstance(section, dict)
            and isinstance(section.get(key), str | int)
            and section[key] != ""
        ):
            section[key] = os.path.normpath(folder / os.path.expanduser(str(section[key])))  # noqa: PTH111

    resolve(content, "output")
    datasets = content.get("datasets")
    for name, entry in datasets.items() if isinstance(datasets, dict) else ():
        if entry is None:
            content["datasets"][name] = {}
        resolve(entry, "path")
        if isinstance(entry, dict) and not is_url(str(entry.get("test"))):
            resolve(entry, "test")
        if isinstance(entry, dict) and is_model_file(entry.get("incumbent")):
            resolve(entry, "incumbent")
    return content
