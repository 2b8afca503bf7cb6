"""Build the config for a single file from command-line arguments."""

from pathlib import Path
from typing import Any

from cawnb.cli.settings import parse_settings
from cawnb.config.loading import config_for_table, dataset_name
from cawnb.config.schema import Config


def config_for(
    file: Path, target: str, positive: list[str] | None, settings: list[str], **more: Any
) -> Config:
    """Return the config for a file. The `--set` values in `settings` override the other keys."""
    keys = {"target": target, "positive": positive} | more | parse_settings(settings)
    return config_for_table(dataset_name(file), str(file), keys)
