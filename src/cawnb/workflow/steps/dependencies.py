"""The files and libraries that each step imports, and so what makes it run again."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from cawnb.storage import digest
from cawnb.workflow.steps.catalogue import STEPS

PACKAGE = Path(__file__).resolve().parents[2]
_TEMPLATES = (".html", ".css")
# Parsing with `ast` would slow every run, and every queued job.
_IMPORT = re.compile(rb"\n *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))")
_FOR_TYPES_ONLY = re.compile(rb"\nif TYPE_CHECKING:(?:\n .*)*")
_DISTRIBUTIONS = {
    "dateutil": "python-dateutil",
    "fontTools": "fonttools",
    "imblearn": "imbalanced-learn",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}

_content = cache(Path.read_bytes)


@cache
def _file_of(module: str) -> Path | None:
    place = PACKAGE.joinpath(*module.split(".")[1:])
    return next(filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))), None)


@cache
def _imported_by(file: Path) -> set[str]:
    """Inside functions too. `from a import b` counts as `a.b`, which may be a module."""
    modules = set()
    for plain, parent, names in _IMPORT.findall(_FOR_TYPES_ONLY.sub(b"", b"\n" + _content(file))):
        module = (plain or parent).decode()
        modules.add(module)
        if module.startswith("cawnb") and (PACKAGE.parent / module.replace(".", "/")).is_dir():
            modules.update(f"{module}.{name}" for name in re.findall(r"\w+", names.decode()))
    return modules


@cache
def dependencies(step: str) -> tuple[list[Path], list[str]]:
    """The package's files, with the templates beside them, and the distributions."""
    pending = ["cawnb.workflow.steps.__main__", f"cawnb.workflow.steps.{STEPS[step].module}"]
    files, libraries = set(), set()
    while pending:
        module = pending.pop()
        top = module.partition(".")[0]
        if top != "cawnb":
            libraries.add(top)
        elif (file := _file_of(module)) and file not in files:
            files.add(file)
            pending += [*_imported_by(file), module.rpartition(".")[0] or top]
    for folder in {file.parent for file in files}:
        files.update(file for file in folder.iterdir() if file.suffix in _TEMPLATES)
    outside = libraries - sys.stdlib_module_names
    return sorted(files), sorted(_DISTRIBUTIONS.get(n, n.replace("_", "-")) for n in outside)


def _hash(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(map(_content, files))).hexdigest()[:12]


def code_hash(step: str) -> str:
    return _hash(dependencies(step)[0])


@cache
def package_stamp() -> str:
    """Of the files' times and sizes. While it stays the same, a job need not read them all."""
    files = (
        f"{folder}/{name}"
        for folder, _, names in os.walk(PACKAGE)
        for name in names
        if name.endswith((".py", *_TEMPLATES))
    )
    return digest(sorted((each.st_ctime_ns, each.st_size) for each in map(os.stat, files)))


@cache
def package_hash() -> str:
    files = [file for file in PACKAGE.rglob("*") if file.suffix in (".py", *_TEMPLATES)]
    return _hash(sorted(f for f in files if not f.is_relative_to(PACKAGE / "bundle")))
