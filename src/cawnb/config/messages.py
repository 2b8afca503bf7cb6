"""Turn Pydantic's errors into messages that name the file, the line and the remedy."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from cawnb.config.schema import (
    Config,
    CrossValidation,
    DatasetEntry,
    InputLimits,
    MethodEntry,
    Section,
    Tutorial,
)
from cawnb.config.yaml_text import Document, Place
from cawnb.errors import quoted, suggestion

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


def explain(error: ValidationError, documents: list[Document], overrides: Mapping[str, Any]) -> str:
    """Return one line for each invalid key, which says where it was set and what is wrong.

    `overrides` holds the values that came from no file, by what to call their origin.
    """
    by_place: dict[Place, list[Any]] = {}
    for detail in error.errors():
        is_unknown = detail["type"] == "extra_forbidden"
        key_path = detail["loc"] if is_unknown else _key_path(detail["loc"])
        by_place.setdefault(key_path, []).append(detail)
    # A misspelt key is one mistake, though it also leaves the right key missing.
    misspelt = {
        p[:-1] for p, details in by_place.items() if details[0]["type"] == "extra_forbidden"
    }
    return "\n".join(
        f"{_origin(place, documents, overrides)}: "
        f"`{'.'.join(map(str, place))}`: {_problem(details)}"
        for place, details in by_place.items()
        if not (details[0]["type"] == "missing" and place[:-1] in misspelt)
    )
