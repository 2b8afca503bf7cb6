"""`cawnb compare`: show what differs between two result versions."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cawnb.cli.versions import Version
from cawnb.errors import percent
from cawnb.evaluate.metrics import METRICS
from cawnb.report.text.markup import TextTable

SHOWN = ("accuracy", "precision", "recall", "f1", "average_precision")


def _differences(first: dict[str, Any], second: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield a line for each key that differs between two nested mappings."""
    for key in first | second:
        old, new = first.get(key), second.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new, f"{prefix}{key}.")
        elif old != new and (isinstance(old, dict) or isinstance(new, dict)):
            yield f"{prefix}{key}: only in the {'second' if old is None else 'first'}"
        elif old != new:
            shown = ("none" if v is None else json.dumps(v, ensure_ascii=False) for v in (old, new))
            yield f"{prefix}{key}: {' → '.join(shown)}"


def _data(version: Version) -> dict[str, Any]:
    """Return the shortened checksum of each of a version's input files."""
    return {name: {"sha256": str(checksum)[:12]} for name, checksum in version.inputs().items()}


def _code(version: Version) -> dict[str, Any]:
    """Return the versions of the code, Python and packages that produced a result version."""
    keys = ("code", "git_commit", "project_commit", "python")
    code = {key: version.manifest.get(key) for key in keys}
    return code | {"modules": version.manifest.get("modules", {})} | version.manifest["packages"]


def _metrics(first: Version, second: Version) -> list[str]:
    """Return lines that show the headline metrics that differ between two versions."""
    old, new = first.headlines(), second.headlines()
    shared = [key for key in old if key in new]
    rows = []
    for key in shared:
        common_metrics = old[key].keys() & new[key].keys()
        before, after = ([version[key][m] for m in common_metrics] for version in (old, new))
        if not np.allclose(before, after, rtol=0, atol=1e-9, equal_nan=True):
            pairs = [(old[key].get(m, np.nan), new[key].get(m, np.nan)) for m in SHOWN]
            rows.append([*key, *(" → ".join(dict.fromkeys(map(percent, p))) for p in pairs)])
    lines = [
        f"{key[0]}, {key[1]}: only in the {'first' if key in old else 'second'}"
        for key in old | new
        if key not in shared
    ]
    if rows:
        caption = f"{len(rows)} of the {len(shared)} that both have differ. In percent:"
        header = ["Dataset", "Method", *(METRICS[metric].title for metric in SHOWN)]
        lines += TextTable(caption, header, rows, text_columns=2).plain().splitlines()
    return lines


def compare(first: Path, second: Path) -> None:
    """Print the differences in config, data, code and headline metrics."""
    old, new = Version.open(first), Version.open(second)
    before, after = (list(version.settings()["datasets"]) for version in (old, new))
    is_renamed = len(before) == len(after) == 1 and before != after
    if is_renamed:
        old, new = (replace(v, dataset_alias=f"{before[0]} → {after[0]}") for v in (old, new))
    both = old, new
    sections = {
        "Config": list(_differences(old.settings(), new.settings())),
        "Data": list(_differences(_data(old), _data(new))),
        "Code": list(_differences(_code(old), _code(new))),
        "Headline metrics": _metrics(*both),
    }
    print(" → ".join(str(version.manifest.get("version")) for version in both))
    for title, lines in sections.items():
        print(f"\n{title}:" + ("" if lines else " the same."))
        print("".join(f"  {line}".rstrip() + "\n" for line in lines), end="")
