"""`cawnb init`: start a project outside the checkout."""

import shlex
from pathlib import Path

from cawnb.errors import InputError
from cawnb.workflow.code_version import shipped

# Maps a path in the package to its path in the new project.
_COPIED = {
    "Snakefile": "Snakefile",
    "config.yaml": "config.yaml",
    "data": "data",
    "workflow/config.schema.json": "workflow/config.schema.json",
    "workflow/profiles": "profiles",
}


def init(directory: Path) -> None:
    """Copy the project template into a directory, keeping any files that already exist."""
    for name, project_path in _COPIED.items():
        source = shipped(name)
        for file in filter(Path.is_file, [source, *sorted(source.rglob("*"))]):
            target = directory / project_path / file.relative_to(source)
            if target.exists() or target.is_symlink():
                print(f"Kept the existing {target}")
                continue
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as copy:
                    copy.write(file.read_bytes())
            except OSError as error:
                raise InputError(f"{target} cannot be written: {error.strerror}.") from None
    print(f"To reproduce the paper: cd {shlex.quote(str(directory))} && snakemake --cores 8")
