"""A config for one table, from keys that are given side by side."""

from pathlib import Path
from typing import Any

from cawnb.config.loading import load_config
from cawnb.config.schema import DEFAULT_METHODS, Config, CrossValidation

# With boosting, so that the cost of a readable model shows.
METHODS = [*DEFAULT_METHODS, "cawnb-boosted", "cawnb-scorecard", "boosting-balanced"]


def dataset_name(file: Path) -> str:
    return file.name.partition(".")[0] or "data"


def config_of_one(name: str, location: str, keys: dict[str, Any]) -> Config:
    """A key goes to the dataset, unless it is one of the run, of `cv` or of `limits`."""
    entry: dict[str, Any] = {"path": location}
    sections: dict[str, dict[str, Any]] = {"cv": {"folds": "auto", "repeats": "auto"}, "limits": {}}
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
    return load_config([], top)
