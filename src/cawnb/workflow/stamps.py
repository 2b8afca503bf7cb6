"""The evidence that a job's output is what a run asks for.

Every output has a stamp, which says what it was made from. An output counts only if its stamp
matches the run's request: Snakemake reruns the job if it does not, and no job reads the output.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cawnb.errors import InputError
from cawnb.storage import digest, file_checksum, read_json, write_json
from cawnb.workflow.code_version import module_checksum
from cawnb.workflow.run_folder import Request


@dataclass(frozen=True)
class Stamp:
    """What one output was made from, and its own `checksum`.

    `inputs` and `modules` hold the checksums of the other outputs that its job read, and of the
    user's modules that it imported.
    """

    fingerprint: str
    inputs: dict[str, str]
    modules: dict[str, str]
    checksum: str


def fingerprint(params: Mapping[str, Any]) -> str:
    """Return a hash of a job's `params`, which hold its settings and the version of the code."""
    # A limit can stop a job, but cannot change its result. The stage is part of the code.
    names = sorted(params.keys() - {"limits", "stage"})
    return digest(json.dumps([(name, params[name]) for name in names], default=repr))


def content_checksum(path: Path) -> str | None:
    """Return a checksum of a file or of a folder's files, or None if it cannot be read."""
    try:
        if not path.is_dir():
            return file_checksum(path)
        # Snakemake adds a hidden file to each folder.
        files = sorted(file for file in path.rglob("[!.]*") if file.is_file())
        return digest([(str(file.relative_to(path)), file_checksum(file)) for file in files])
    except OSError:
        return None


@dataclass(frozen=True)
class Stamps:
    """The stamps of the folder `output`, and the `request` that they have to match."""

    output: Path
    request: Request

    def name(self, path: str | Path) -> str:
        """Return an output's path from the output folder, by which stamps and requests know it."""
        return os.path.relpath(path, self.output)

    def _file(self, name: str) -> Path:
        return self.output / ".work" / "stamps" / f"{digest(name)}.json"

    def read(self, name: str) -> Stamp | None:
        try:
            return Stamp(**read_json(self._file(name)))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, name: str, stamp: Stamp) -> None:
        write_json(self._file(name), asdict(stamp))

    def changed_modules(self, modules: dict[str, str]) -> list[str]:
        """Return the user's modules whose checksums are not those that the run asks for.

        The request lacks a module that is imported only during a fit, so its file is the reference.
        """
        asked, project = self.request.modules, Path(self.request.project)
        return [
            name
            for name, checksum in modules.items()
            if checksum != (asked.get(name) or module_checksum(project / name))
        ]

    def _matching(self, name: str) -> Stamp | None:
        """Return an output's stamp, if it matches the request and the stamps of its inputs."""
        stamp = self.read(name)
        if stamp is None or stamp.fingerprint != self.request.fingerprints.get(name):
            return None
        for input_name, checksum in stamp.inputs.items():
            input_stamp = self.read(input_name)
            if input_stamp is None or input_stamp.checksum != checksum:
                return None
        return None if self.changed_modules(stamp.modules) else stamp

    def is_current(self, name: str) -> bool:
        """Return whether an output is whole, and was made as requested from the present inputs."""
        stamp = self._matching(name)
        return stamp is not None and stamp.checksum == content_checksum(self.output / name)

    def verified(self, inputs: Iterable[str]) -> dict[str, Stamp]:
        """Return the stamps of a job's inputs and of all that those were made from.

        Raise an `InputError` if any does not match the request, or if an input is damaged.
        """
        direct = set(inputs)
        lineage: dict[str, Stamp] = {}
        waiting = sorted(direct)
        while waiting:
            name = waiting.pop()
            if name in lineage:
                continue
            stamp, path = self._matching(name), self.output / name
            if stamp is None:
                raise InputError(
                    f"{path} was not made from this run's config, data and code. Its job did not "
                    "run, or a file changed after this run began. Run the workflow again."
                )
            if name in direct and stamp.checksum != content_checksum(path):
                raise InputError(f"{path} was damaged. Repeat the command to rebuild it.")
            lineage[name] = stamp
            waiting.extend(stamp.inputs)
        return lineage
