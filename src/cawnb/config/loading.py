"""Load config files and overrides into a validated Config with absolute paths."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cawnb.config.schema import (
    DEFAULT_METHODS,
    Config,
    CrossValidation,
    DatasetEntry,
    InputLimits,
    MethodEntry,
    Section,
    Tutorial,
)
from cawnb.config.yaml_text import Document, Place, read_yaml, whole_number_or_text
from cawnb.errors import InputError, quoted, suggestion
from cawnb.storage import is_model_file, is_url, read_json
from cawnb.table.formats.folder import source_checksum

_SECTIONS: dict[str | int, type[Section]] = {
    "cv": CrossValidation,
    "limits": InputLimits,
    "methods": MethodEntry,
    "datasets": DatasetEntry,
}


def _valid_keys(place: Place) -> list[str]:
    """Return the keys that are allowed in the section that contains `place`."""
    section: type[Section]
    if len(place) == 1:
        section = Config
    elif len(place) > 3:
        section = Tutorial
    else:
        section = _SECTIONS[place[0]]
    return [field.alias or name for name, field in section.model_fields.items()]


def _key_path(location: Place) -> Place:
    """Return an error's location without the names that Pydantic adds for a union's branches."""
    keys = _valid_keys(("datasets", "", "")) + _valid_keys(("methods", 0, ""))
    keys += _valid_keys(("cv", "")) + _valid_keys(("datasets", "", "tutorial", ""))
    return (
        *location[:2],
        *(part for part in location[2:] if isinstance(part, int) or part in keys),
    )


def _origin(place: Place, documents: list[Document], overrides: Mapping[str, Any]) -> str:
    """Return where a key was set: in the overrides, or at a line of a file."""
    for size in range(len(place), 0, -1):
        for origin, given in reversed(list(overrides.items())):
            for part in place[:size]:
                given = given.get(part) if isinstance(given, Mapping) else given
            if given is not None:
                return origin
        for document in reversed(documents):
            if place[:size] in document.lines:
                return f"{document.path}, line {document.lines[place[:size]]}"
    return str(documents[-1].path) if documents else "config"


def _problem(details: list[Any]) -> str:
    """Describe Pydantic's errors for one key in a single message."""
    first = details[0]
    if first["type"] == "extra_forbidden":
        return f"unknown key. {suggestion(first['loc'][-1], _valid_keys(first['loc']))}"
    if first["type"] == "missing":
        return "this is required. Add it."
    if first["type"] == "value_error":
        return str(first["ctx"]["error"])
    if first["type"] in ("model_type", "dict_type"):
        return f"expected indented `key: value` lines, not {quoted(first['input'])}."
    expected = dict.fromkeys(
        d["msg"].removeprefix("Input should be ").split(", unable")[0] for d in details
    )
    lead = "expected " if first["msg"].startswith("Input should be") else ""
    return f"{lead}{' or '.join(expected)}, not {quoted(first['input'])}."


def _as_written(place: Place, content: dict[str, Any]) -> Place:
    """Return a dataset key's place in `defaults` if it came from there, or else its own."""
    match place, content:
        case ("datasets", name, key, *_), {"defaults": dict(defaults), "datasets": datasets}:
            if key in defaults and key not in datasets[name]:
                return "defaults", key
    return place


def explain(
    error: ValidationError,
    content: dict[str, Any],
    documents: list[Document],
    overrides: Mapping[str, Any],
) -> str:
    """Return a line for each invalid key of `content`, with where it was set and what is wrong.

    `overrides` holds the values that came from no file, by what to call their origin.
    """
    by_place: dict[Place, list[Any]] = {}
    for detail in error.errors():
        is_unknown = detail["type"] == "extra_forbidden"
        key_path = detail["loc"] if is_unknown else _key_path(detail["loc"])
        by_place.setdefault(_as_written(key_path, content), []).append(detail)
    # A misspelt key is one mistake, though it also leaves the right key missing.
    misspelt = {
        p[:-1] for p, details in by_place.items() if details[0]["type"] == "extra_forbidden"
    }
    return "\n".join(
        f"{_origin(place, documents, overrides)}: "
        f"`{'.'.join(map(str, place))}`: {_problem(details)}"
        for place, details in by_place.items()
        if not (details[0]["type"] == "missing" and misspelt & {place[:-1], ("defaults",)})
    )


# What the manifest adds to a dataset's name for the file under each key.
_TITLES = {"path": "{}", "test": "{} (test)", "incumbent": "{} (incumbent)"}


def relocate(content: dict, folder: Path, places: list[Path]) -> None:
    """Replace each path that does not exist by a file under `places` with the same checksum.

    `content` is a config from `folder`, with absolute paths. The checksums are those of the
    manifest in that folder, so any other config stays as it is.
    """
    try:
        checksums = dict(read_json(folder / "manifest.json")["inputs"])
        datasets = {name: dict(entry) for name, entry in content["datasets"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return
    for name, entry in datasets.items():
        for key, title in _TITLES.items():
            location, checksum = entry.get(key), checksums.get(title.format(name))
            is_file = is_model_file(location) if key == "incumbent" else isinstance(location, str)
            if not (is_file and checksum) or is_url(str(location)) or Path(str(location)).exists():
                continue
            if moved := _find(Path(str(location)), checksum, places):
                content["datasets"][name][key] = str(moved)


def _find(missing: Path, checksum: str, places: list[Path]) -> Path | None:
    """Return a file with this checksum: one of the same name, or else of the same type."""
    paths = [path for place in places for path in _walk(place) if path.suffix == missing.suffix]
    for path in sorted(paths, key=lambda path: path.name != missing.name):
        with suppress(OSError, InputError):
            # Only a folder's own name suggests that it is a table.
            if (path.is_file() or path.name == missing.name) and source_checksum(path) == checksum:
                return path
    return None


def _walk(place: Path) -> Iterator[Path]:
    """Yield the files and folders under `place`, without hidden ones such as `.venv`."""
    for parent, folders, files in os.walk(place):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in [*sorted(files), *folders])


def load_config(
    files: Sequence[Path],
    overrides: Mapping[str, Any] | None = None,
    edits: Mapping[str, Any] | None = None,
    places: Sequence[Path] = (),
    are_typed: bool = False,
) -> Config:
    """Load a config. Later files override earlier ones key by key, and then `overrides` do.

    A Snakefile's `edits` come last. If they name datasets, no others are kept. Unless those and
    the overrides `are_typed`, as from Python, their text may stand for a number.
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
        merged = _merge(merged, _resolve_paths(_restore_types(values, are_typed), Path.cwd()))
    if edits and isinstance(edits.get("datasets"), Mapping):
        merged["datasets"] = {
            str(name): merged["datasets"][str(name)] for name in edits["datasets"]
        }
    try:
        return Config.model_validate({"output": str(Path("results").absolute())} | merged)
    except ValidationError as error:
        raise InputError(explain(error, merged, documents, given)) from None


def _restore_types(value: Any, is_typed: bool) -> Any:
    """Convert overrides to the types that reading YAML would give.

    Nested values of --config arrive as text, so `target: -1` has to become a position again.
    """
    if isinstance(value, Mapping):
        return {str(key): _restore_types(item, is_typed) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_restore_types(item, is_typed) for item in value]
    if isinstance(value, Path):
        return str(value)
    return whole_number_or_text(value) if isinstance(value, str) and not is_typed else value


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
    entries = [content.get("defaults")]
    if isinstance(datasets, dict):
        datasets |= {name: {} for name, entry in datasets.items() if entry is None}
        entries += datasets.values()
    for entry in entries:
        resolve(entry, "path")
        if isinstance(entry, dict) and not is_url(str(entry.get("test"))):
            resolve(entry, "test")
        if isinstance(entry, dict) and is_model_file(entry.get("incumbent")):
            resolve(entry, "incumbent")
    return content


# Boosting is included to show how much performance an interpretable model gives up.
METHODS = [*DEFAULT_METHODS, "cawnb-boosted", "cawnb-scorecard", "boosting-balanced"]
CV = {"folds": "auto", "repeats": "auto"}


def dataset_name(file: Path) -> str:
    return file.name.partition(".")[0] or "data"


def config_for_table(
    name: str, location: str, keys: dict[str, Any], are_typed: bool = False
) -> Config:
    """Return the config for the table at `location`.

    A key applies to the dataset unless it is a top-level key, or belongs to `cv` or `limits`.
    """
    entry: dict[str, Any] = {"path": location}
    sections: dict[str, dict[str, Any]] = {"cv": dict(CV), "limits": {}}
    top: dict[str, Any] = {"name": name, "methods": METHODS, "datasets": {name: entry}} | sections
    for key, value in keys.items():
        if key in sections and isinstance(value, dict):
            sections[key].update(value)
        elif key.removeprefix("cv.") in CrossValidation.model_fields:
            sections["cv"][key.removeprefix("cv.")] = value
        elif key.startswith("limits."):
            sections["limits"][key.removeprefix("limits.")] = value
        elif key in Config.model_fields and key != "datasets":
            top[key] = value
        else:
            entry[key] = value
    return load_config([], top, are_typed=are_typed)


def edits_of(loaded: Mapping[str, Any], edited: Mapping[str, Any]) -> dict[str, Any]:
    """Return the overrides that turn Snakemake's `config`, as `loaded` from files, into `edited`.

    Keys that are not cawnb's are the user's own. If `datasets` was edited, the overrides name every
    dataset that it holds, as those are the ones to run.
    """
    differences = _differences(loaded, edited)
    edits = {key: value for key, value in differences.items() if key in Config.model_fields}
    if isinstance(changed := edits.get("datasets"), dict):
        edits["datasets"] = {name: changed.get(name, {}) for name in edited["datasets"]}
    return edits


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys whose values differ, recursively, with None for those that were deleted."""
    differences = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        earlier = before.get(key)
        if isinstance(value, Mapping) and isinstance(earlier, Mapping):
            if inner := _differences(earlier, value):
                differences[key] = inner
        elif key not in before or repr(value) != repr(earlier):
            differences[key] = value
    return differences
