"""Gather the finished tables and figures into a version that never changes again."""

import os
import platform
import shlex
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from cawnb.errors import InputError, listing, suggestion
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
from cawnb.workflow.code_version import cawnb_commit, git_commit
from cawnb.workflow.job import Job
from cawnb.workflow.plan import shortened

FORMAT_VERSION = 1


def version_name(job: Job, prefix: str) -> str:
    """Return the name of the run's version.

    It ends in a hash of the run's identity (the settings, the code and the libraries), of the
    sources' checksums and of the user's modules.
    """
    modules = sorted(job.modules.values())
    return f"{file_name(prefix)}-{digest(job.params.identity, job.source_checksums(), modules)}"


def publish_version(job: Job) -> None:
    """Copy the parts into a version's folder, point `latest` at it, and write the job's receipt."""
    config, inputs = job.params.config, job.source_checksums()
    results, designs = Path(config["output"]), list(map(read_json, job.files("designs")))
    name = version_name(job, config["name"])
    # The part of the manifest that the version's name determines.
    fields = {"format_version": FORMAT_VERSION, "seed": config["seed"]}
    fields |= {"code": job.stamps.request.code, "packages": job.params.packages, "inputs": inputs}
    files = job.part_files("parts")
    checksums = {path: file_checksum(file) for path, file in files.items()}
    job.require_requested_code()
    version, notes = _folder_for(results / name, fields, checksums)
    if not version.exists():
        with atomic(version) as staging:
            for path, file in files.items():
                _link_or_copy(file, staging / path)
            write_text(staging / "config.yaml", _portable_config(config, designs, version))
            checksums["config.yaml"] = file_checksum(staging / "config.yaml")
            manifest = {"version": version.name} | fields | _provenance(job)
            write_json(
                staging / "manifest.json", manifest | {"outputs": dict(sorted(checksums.items()))}
            )
    with atomic(results / "latest") as link:
        link.symlink_to(version.name, target_is_directory=True)
        job.run.require_latest()
    closing_files = [part / "closing.txt" for part in job.files("parts")]
    closing = "".join(file.read_text(encoding="utf-8") for file in closing_files if file.exists())
    manifest_checksum = file_checksum(version / "manifest.json")
    receipt = {"version": version.name, "manifest": manifest_checksum, "closing": closing + notes}
    write_json(job.output.receipt, receipt)
    write_text(
        job.run.closing_file("version"), closing_text(job.output.receipt, shortened(results))
    )


def closing_text(receipt_file: Path, results: Path) -> str:
    """Return what a run prints once it has published: the answer, and where to look."""
    receipt = read_json(receipt_file)
    return (
        f"\n{receipt['closing']}\nResults: {results / receipt['version']}\n"
        f"Report:  {results / 'latest' / 'report.html'}"
    )


def _folder_for(first: Path, fields: dict[str, Any], checksums: dict[str, str]) -> tuple[Path, str]:
    """Return the folder to publish in, and what to tell the user about the choice.

    An existing version is reused if it has the same tables and models, and set aside if it is
    damaged. If its numbers differ, it stays, and the new version's name gets a number.
    """
    notes, version = "", first
    for number in count(2):
        if version.exists() and not _is_intact(version, fields | {"version": version.name}):
            aside_paths = (Path(f"{version}.set-aside-{number}") for number in count(1))
            aside = version.rename(next(path for path in aside_paths if not path.exists()))
            notes += f"\n{version.name} had been damaged or edited, and is kept as {aside.name}.\n"
        if not version.exists() or not _differing_results(version, checksums):
            break
        version = Path(f"{first}-{number}")
    if version != first:
        both = shlex.join(str(shortened(path)) for path in (first, version))
        notes += (
            f"\nThese results differ from those of {first.name}, which has the same config, data "
            f"and code, in {listing(_differing_results(first, checksums), most=3)}. A method may "
            "draw random numbers without its `random_state`, or read something that has changed, "
            f"or the processor may be of another kind. To see how much, run `cawnb compare {both}`."
            "\n"
        )
    return version, notes


def _differing_results(version: Path, checksums: dict[str, str]) -> list[str]:
    """Return the tables and models whose checksums are not those of a version.

    The page and the figures follow from them, apart from the commit that the page names.
    """
    published = read_json(version / "manifest.json")["outputs"]
    return [
        path
        for path in sorted(published.keys() | checksums.keys(), reverse=True)
        if path.startswith(("tables/", "models/")) and published.get(path) != checksums.get(path)
    ]


def _link_or_copy(source: Path, target: Path) -> None:
    """Hard-link a Parquet file where possible, and copy any other.

    Predictions are large, and no one edits them in place, so one copy on disk serves.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix == ".parquet":
        with suppress(OSError):
            return os.link(source, target)
    shutil.copy2(source, target)


def _is_intact(version: Path, manifest_fields: dict[str, Any]) -> bool:
    """Return whether the files match the manifest, and the manifest has `manifest_fields`.

    Files that a user has added are ignored.
    """
    with suppress(OSError, ValueError, LookupError, TypeError):
        manifest = read_json(version / "manifest.json")
        return manifest | manifest_fields == manifest and all(
            file_checksum(version / name) == sha256 for name, sha256 in manifest["outputs"].items()
        )
    return False


def is_published(receipt: Path, results: Path) -> bool:
    """Return whether `latest` points to the receipt's version, unchanged since it was written."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        written = read_json(receipt)
        latest = results / "latest"
        return (
            latest.readlink().name == written["version"]
            and file_checksum(latest / "manifest.json") == written["manifest"]
            and _is_intact(latest, {})
        )
    return False


def _portable_config(config: dict[str, Any], designs: list[dict[str, Any]], version: Path) -> str:
    """Return the config as YAML that runs again from the version's folder.

    Its paths become relative to that folder. `config` is modified in place.
    """
    del config["output"], config["cv"]["folds_per_job"]
    for entry in config["datasets"].values():
        for key in entry.keys() & {"path", "test"}:
            if not is_url(entry[key]):
                entry[key] = os.path.relpath(entry[key], version)
        if is_model_file(entry.get("incumbent")):
            entry["incumbent"] = os.path.relpath(entry["incumbent"], version)
    for key in ("folds", "repeats"):
        if len(values := {design[key] for design in designs}) == 1:
            config["cv"][key] = values.pop()
    header_comments = "".join(
        f"# {design['name']!a} was tested on {design['repeats']} × {design['made']} folds.\n"
        for design in designs
        if (design["repeats"], design["made"]) != (config["cv"]["repeats"], config["cv"]["folds"])
    )
    style: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "default_flow_style": None}
    return header_comments + yaml.safe_dump(config, **style)


def _provenance(job: Job) -> dict[str, Any]:
    return {
        "git_commit": cawnb_commit(),
        "project_commit": git_commit(job.project),
        "modules": dict(sorted(job.modules.items())),
        "python": platform.python_version(),
    }


def copy_result(job: Job) -> None:
    """Copy one file of a version out of its part."""
    made, wanted = job.part_files("parts"), job.wildcards["file"]
    if wanted not in made:
        raise InputError(f"This run makes no {wanted}. {suggestion(wanted, made)}")
    shutil.copyfile(made[wanted], job.output.file)


def gather_part(job: Job) -> None:
    """Copy one folder of a version out of its parts."""
    folder = Path(job.params.folder)
    shutil.rmtree(folder, ignore_errors=True)
    for part in job.files("parts"):
        shutil.copytree(part / folder.name, folder, dirs_exist_ok=True)
    write_text(job.run.closing_file(folder.name), f"\nThe {folder.name} are in {folder}\n")
