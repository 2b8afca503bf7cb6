"""A config for one file, from command-line arguments."""

from pathlib import Path
from typing import Any

import yaml

from cawnb.config.one_table import config_of_one, dataset_name
from cawnb.config.schema import Config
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
    file: Path, target: str, positive: list[str] | None, settings: list[str], **more: Any
) -> Config:
    keys = {"target": target, "positive": positive} | more | parse_settings(settings)
    return config_of_one(dataset_name(file), str(file), keys)
