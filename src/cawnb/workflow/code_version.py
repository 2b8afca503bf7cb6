"""Find cawnb's own files, and identify the version of its code, its libraries and a user's."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from importlib import metadata
from pathlib import Path

from cawnb.storage import digest, file_checksum

PACKAGE = Path(__file__).resolve().parents[1]


def shipped(name: str) -> Path:
    """Return the path of a shipped file: in a wheel's `bundle`, or else in the checkout."""
    bundle = PACKAGE / "bundle"
    return (bundle if bundle.exists() else PACKAGE.parents[1]) / name


def snakefile() -> str:
    """Locate the workflow's rules, for Snakemake's `include` and `module`.

    Returns
    -------
    str
        The path of the Snakefile that holds them.

    References
    ----------
    docs/workflow.md shows its use as a module.

    Examples
    --------
    >>> import cawnb
    >>> cawnb.snakefile().endswith("cawnb.smk")
    True
    """
    return str(shipped("workflow/cawnb.smk"))


_SUFFIXES = (".py", ".html", ".css", ".js", ".smk")
_NOT_THE_USERS = {"site-packages", "dist-packages", ".snakemake"}


@cache
def code_files() -> list[Path]:
    """Return the source files of the package and of the workflow."""
    package_files = (
        file for file in PACKAGE.rglob("*") if not file.is_relative_to(PACKAGE / "bundle")
    )
    files = [*sorted(package_files), *sorted(shipped("workflow").rglob("*"))]
    return [file for file in files if file.suffix in _SUFFIXES]


@cache
def code_hash() -> str:
    """Return a hash of the package's and the workflow's source files, as first found."""
    return digest(list(map(file_checksum, code_files())))


@cache
def package_versions() -> dict[str, str]:
    """Return the installed versions of cawnb and of its required dependencies."""
    required = (line for line in metadata.requires("cawnb") or () if "extra ==" not in line)
    names = ["cawnb", *(re.split(r"[^\w-]", line)[0] for line in required)]
    return {name: metadata.version(name) for name in sorted(names)}


def module_checksum(file: Path) -> str:
    """Return the checksum of a module's file, or an empty string if it is gone."""
    return file_checksum(file) if file.is_file() else ""


def user_modules(project: Path) -> dict[str, str]:
    """Return the checksums of the user's modules that this process has imported.

    Those are the modules under `project` or PYTHONPATH that are neither libraries nor cawnb's own.
    Each is named by its path from `project`.
    """
    on_path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    included = _prefixes(project, *on_path)
    excluded = _prefixes(PACKAGE, shipped("workflow"), sysconfig.get_path("stdlib"))
    checksums = {}
    for name, module in list(sys.modules.items()):
        # Some libraries' modules import more when an attribute is looked up.
        file = getattr(module, "__dict__", {}).get("__file__")
        if name.endswith("main__") or not isinstance(file, str):
            continue
        if not file.startswith(included) or file.startswith(excluded):
            continue
        if _NOT_THE_USERS.isdisjoint(Path(file).parts):
            checksums[os.path.relpath(file, project)] = module_checksum(Path(file))
    return dict(sorted(checksums.items()))


def _prefixes(*folders: str | Path) -> tuple[str, ...]:
    """Return what the paths of files in these folders start with, with links resolved or not."""
    paths = (form for path in map(Path, folders) for form in (path.absolute(), path.resolve()))
    return tuple(str(path).rstrip(os.sep) + os.sep for path in paths)


def git_commit(folder: Path) -> str | None:
    """Return the commit of the repository around a folder, with "-dirty" if it is edited."""
    if not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    described = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return described.stdout.strip() or None


def cawnb_commit() -> str | None:
    """Return the commit of cawnb's checkout, or None if cawnb does not run from one."""
    checkout = PACKAGE.parents[1]
    is_checkout = PACKAGE.parent.name == "src" and (checkout / ".git").exists()
    return git_commit(checkout) if is_checkout else None
