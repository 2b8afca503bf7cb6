"""A config for one file, from command-line arguments."""

from pathlib import Path
from typing import Any

import yaml

from cawnb.config.loading import load_config
from cawnb.config.schema import Config, CrossValidation
from cawnb.errors import InputError, quoted


def parse_settings(settings: list[str]) -> dict[str, Any]:
    parsed = {}
    for setting in settings:
        key, is_pair, value = setting.partition("=")
        if not is_pair:
            raise InputError(f"--set takes KEY=VALUE, not {quoted(setting)}.")
        try:
            is_nested = value.startswith(("[", "{"))
            parsed[key.strip()] = yaml.load(value, yaml.BaseLoader) if is_nested else value
        except yaml.YAMLError:
            raise InputError(
                f"--set {key}: write a list as [a, b], with quotes if needed."
            ) from None
    return parsed


def config_for(
    file: Path, target: str, positive: list[str] | None, settings: list[str], **run: Any
) -> Config:
    """A setting goes to the dataset, unless it is a key of the run or of `cv`."""
    name = file.name.partition(".")[0] or "data"
    entry: dict[str, Any] = {"path": str(file), "target": target, "positive": positive}
    top: dict[str, Any] = {"name": name, "cv": {}, "datasets": {name: entry}} | run
    for key, value in parse_settings(settings).items():
        if key.removeprefix("cv.") in CrossValidation.model_fields:
            top["cv"][key.removeprefix("cv.")] = value
        elif key.startswith("limits."):
            top.setdefault("limits", {})[key.removeprefix("limits.")] = value
        else:
            (top if key in Config.model_fields.keys() - {"datasets"} else entry)[key] = value
    return load_config([], top)
