"""`cawnb init`: start a project outside the checkout."""

import io
import shlex
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from cawnb.errors import InputError
from cawnb.workflow.code_version import PACKAGE, shipped

# Maps a path in the package to its path in the new project.
_COPIED = {
    "Snakefile": "Snakefile",
    "config.yaml": "config.yaml",
    "data": "data",
    "workflow/config.schema.json": "workflow/config.schema.json",
    "workflow/profiles": "profiles",
    "template": "",
    "run": "run",
    "requirements.lock": "requirements.lock",
    "locks/cluster.lock": "locks/cluster.lock",
    "locks/peers.lock": "locks/peers.lock",
}
SOURCE_ARCHIVE = "locks/cawnb.zip"


def _files_under(source: Path, target: str) -> Iterator[tuple[Path, bytes]]:
    """Yield the path under `target` and the content of a file, or of each file of a folder."""
    for file in filter(Path.is_file, [source, *sorted(source.rglob("*"))]):
        relative = file.relative_to(source)
        if {"__pycache__", "bundle"}.isdisjoint(relative.parts):
            yield target / relative, file.read_bytes()


def _source_archive() -> bytes:
    """Return this very cawnb as an archive that pip can install, since no index has it."""
    settings = tomllib.loads(shipped("pyproject.toml").read_text(encoding="utf-8"))
    bundled = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    sources = {"src/cawnb": PACKAGE} | {name: shipped(name) for name in bundled}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, source in sources.items():
            for path, data in _files_under(source, f"cawnb/{name}"):
                archive.writestr(path.as_posix(), data)
    return content.getvalue()


def init(directory: Path) -> None:
    """Copy the project template into a directory, keeping any files that already exist."""
    files = [each for name, path in _COPIED.items() for each in _files_under(shipped(name), path)]
    for path, content in [*files, (Path(SOURCE_ARCHIVE), _source_archive())]:
        target = directory / path
        if target.exists() or target.is_symlink():
            print(f"Kept the existing {target}")
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch(0o777 if content.startswith(b"#!") else 0o666, exist_ok=False)
            target.write_bytes(content)
        except OSError as error:
            raise InputError(f"{target} cannot be written: {error.strerror}.") from None
    print(f"To reproduce the paper: cd {shlex.quote(str(directory))} && ./run snakemake --cores 8")
    print("To compare a method of your own, add: --configfile benchmark.yaml")
