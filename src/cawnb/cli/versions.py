"""Open a published result version."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from cawnb.errors import InputError
from cawnb.evaluate.metrics import METRICS
from cawnb.storage import is_model_file, read_json
from cawnb.workflow.jobs.publishing import FORMAT_VERSION

_FRESH_COPY = "Take a fresh copy of the version."


@dataclass(frozen=True)
class Version:
    """A published result version: its folder and its manifest.

    `dataset_alias` renames the version's only dataset, to pair it with that of another version.
    """

    folder: Path
    manifest: dict[str, Any]
    dataset_alias: str | None = None

    @classmethod
    def open(cls, folder: Path) -> "Version":
        """Read and validate the manifest in a folder."""
        file = folder / "manifest.json"
        if not file.is_file():
            raise InputError(
                f"{folder} is not a result version: it has no manifest.json. "
                "Name a folder such as results/latest."
            )
        try:
            manifest = read_json(file)
            is_newer = manifest["format_version"] > FORMAT_VERSION
            if not is_newer:
                # This fails unless each of them is a mapping.
                for key in ("inputs", "outputs", "packages"):
                    manifest[key] = dict(manifest[key].items())
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{file} is cut off or damaged. {_FRESH_COPY}") from None
        if is_newer:
            raise InputError(
                f"{folder} has format version {manifest['format_version']}, and this cawnb reads "
                f"up to {FORMAT_VERSION}. Upgrade cawnb."
            )
        return cls(folder, manifest)

    def _unreadable(self, name: str) -> InputError:
        return InputError(f"{self.folder / name} is missing or damaged. {_FRESH_COPY}")

    def settings(self) -> dict[str, Any]:
        """Return the config, with the methods keyed by name and without the datasets' paths."""
        try:
            config = yaml.safe_load((self.folder / "config.yaml").read_bytes())
            config["methods"] = {entry.pop("name"): entry for entry in config["methods"]}
            for entry in config["datasets"].values():
                entry.pop("path", None)
                entry.pop("test", None)
                if is_model_file(entry.get("incumbent")):
                    entry["incumbent"] = Path(entry["incumbent"]).name
            datasets = config["datasets"].items()
            return config | {
                "datasets": {self.dataset_alias or name: entry for name, entry in datasets}
            }
        except (OSError, yaml.YAMLError, LookupError, TypeError, AttributeError):
            raise self._unreadable("config.yaml") from None

    def inputs(self) -> dict[str, Any]:
        """Return the checksum of each input file, by name.

        A dataset's additional files have its name with a suffix, as in `loans (test)`.
        """
        inputs = self.manifest["inputs"]
        if not self.dataset_alias:
            return inputs
        dataset_name = min(inputs, key=len, default="")
        return {
            self.dataset_alias + name.removeprefix(dataset_name): sha256
            for name, sha256 in inputs.items()
        }

    def headlines(self) -> dict[tuple[str, str], dict[str, float]]:
        """Return the headline metrics that this cawnb also knows, by dataset and method."""
        summary = self.folder / "tables/summary.csv"
        try:
            with summary.open(encoding="utf-8-sig", newline="") as file:
                return {
                    (self.dataset_alias or row["dataset"], row["method"]): {
                        metric: float(row[metric] or "nan") for metric in METRICS if metric in row
                    }
                    for row in csv.DictReader(file)
                    if row["headline"].lower() == "true"
                }
        except (OSError, ValueError, LookupError, AttributeError, csv.Error):
            raise self._unreadable("tables/summary.csv") from None
