"""Gather the finished tables and figures into a version that never changes again."""

import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from cawnb.errors import InputError
from cawnb.storage import (
    atomic,
    digest,
    file_checksum,
    file_name,
    is_model_file,
    is_url,
    read_json,
    write_json,
    write_text,
)
from cawnb.workflow.steps.dependencies import PACKAGE, package_hash
from cawnb.workflow.steps.seals import Checksums, is_damaged, sealed_checksum, sealed_notes

FORMAT_VERSION = 1


def publish_version(
    parts: list[str],
    sources: dict[str, str],
    folds: dict[str, str],
    config: dict[str, Any],
    identity: str,
    packages: dict[str, str],
    intermediates: list[str],
    output: str,
) -> None:
    """`identity` hashes the settings, the code and the libraries; the data is added here."""
    results, checksums = Path(config["output"]), Checksums(Path(output).parents[1])
    for path in intermediates:
        if is_damaged(path, checksums, afresh=False):
            raise InputError(f"{path} was damaged during this run. Repeat the command.")
    inputs = {name: sealed_checksum(path) for name, path in sources.items()}
    name = f"{file_name(config['name'])}-{digest(identity, inputs)}"
    facts = _facts(name, config, inputs, packages)
    said = [Path(part) / "closing.txt" for part in parts]
    closing = "".join(file.read_text(encoding="utf-8") for file in said if file.exists())
    if (results / name).exists() and not is_whole(results / name, checksums, facts):
        places = (results / f"{name}.set-aside-{number}" for number in count(1))
        aside = (results / name).rename(next(place for place in places if not place.exists()))
        closing += f"\n{name} had been damaged or edited, and is kept as {aside.name}.\n"
    if not (results / name).exists():
        with atomic(results / name) as staging:
            for part in parts:
                ignored = shutil.ignore_patterns("closing.txt", ".snakemake_timestamp")
                shutil.copytree(
                    part, staging, dirs_exist_ok=True, ignore=ignored, copy_function=_share
                )
            write_text(staging / "config.yaml", _portable(config, folds, results / name))
            write_json(staging / "manifest.json", _manifest(staging, facts))
        if not is_whole(results / name, checksums):
            raise InputError(f"{results / name} does not read back as written. Check the disk.")
    checksums.save()
    with atomic(results / "latest") as link:
        link.symlink_to(name, target_is_directory=True)
    manifest = file_checksum(results / name / "manifest.json")
    write_json(output, {"version": name, "manifest": manifest, "closing": closing})


def _share(source: str, target: str) -> None:
    """Predictions are large, and no one edits them in place, so one copy on disk serves."""
    if source.endswith(".parquet"):
        with suppress(OSError):
            return os.link(source, target)
    shutil.copy2(source, target)


def is_whole(version: Path, checksums: Checksums, facts: dict[str, Any] | None = None) -> bool:
    """Whether it matches its manifest, and that the `facts`. A user's added files are no fault."""
    try:
        manifest = read_json(version / "manifest.json")
        return manifest | (facts or {}) == manifest and all(
            checksums.of(version / name) == sha256 for name, sha256 in manifest["outputs"].items()
        )
    except (OSError, ValueError, LookupError, TypeError):
        return False


def gather_part(folders: list[str], part: str, output: str) -> None:
    """For the targets `tables`, `figures` and `models`. Unlike a version, this is replaced."""
    place = Path(output, part)
    with atomic(place) as staging:
        staging.mkdir()
        for made in filter(Path.exists, (Path(folder, part) for folder in folders)):
            shutil.copytree(made, staging, dirs_exist_ok=True)
        shutil.rmtree(place, ignore_errors=True)
    print(f"\nThe {part} are in {place}\n", file=sys.__stdout__, flush=True)


def _portable(config: dict[str, Any], folds: dict[str, str], version: Path) -> str:
    """The config with paths relative to the version, so that it runs again from there."""
    del config["output"], config["cv"]["folds_per_job"]
    for entry in config["datasets"].values():
        for key in entry.keys() & {"path", "test"}:
            if not is_url(entry[key]):
                entry[key] = os.path.relpath(entry[key], version)
        if is_model_file(entry.get("incumbent")):
            entry["incumbent"] = os.path.relpath(entry["incumbent"], version)
    made = {name: sealed_notes(path) for name, path in folds.items()}
    for place, key in enumerate(("folds", "repeats")):
        if len(values := {numbers[place] for numbers in made.values()}) == 1:
            config["cv"][key] = values.pop()
    remarks = "".join(
        f"# {name!a} was tested on {repeats} × {count} folds.\n"
        for name, (_, repeats, count) in made.items()
        if (repeats, count) != (config["cv"]["repeats"], config["cv"]["folds"])
    )
    style: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "default_flow_style": None}
    return remarks + yaml.safe_dump(config, **style)


def _facts(
    name: str, config: dict[str, Any], inputs: dict[str, str], packages: dict[str, str]
) -> dict[str, Any]:
    """The part of the manifest that the version's name settles."""
    return {
        "format_version": FORMAT_VERSION,
        "version": name,
        "seed": config["seed"],
        "code": package_hash(),
        "packages": packages,
        "inputs": inputs,
    }


def _manifest(folder: Path, facts: dict[str, Any]) -> dict[str, Any]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return facts | {
        "git_commit": _git_commit(),
        "python": platform.python_version(),
        "outputs": {path.relative_to(folder).as_posix(): file_checksum(path) for path in files},
    }


def _git_commit() -> str | None:
    """The checkout's commit, with "-dirty" if it has been edited. None outside a checkout."""
    checkout = PACKAGE.parents[1]
    if PACKAGE.parent.name != "src" or not (checkout / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    described = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
    return described.stdout.strip() or None
