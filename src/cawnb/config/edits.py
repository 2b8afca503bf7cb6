"""Tell which of cawnb's keys a user's Snakefile has set in Snakemake's `config`."""

from collections.abc import Mapping
from typing import Any

from cawnb.config.schema import Config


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
