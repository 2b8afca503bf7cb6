"""`cawnb verify`: a result version against its manifest."""

from pathlib import Path

from cawnb.cli.versions import Version
from cawnb.errors import InputError, counted
from cawnb.storage import file_checksum


def _state(file: Path | None, checksum: str) -> str | None:
    try:
        return "missing" if file is None else "changed" if file_checksum(file) != checksum else None
    except OSError:
        return "unreadable"


def verify(directory: Path) -> None:
    listed = Version.open(directory).manifest["outputs"]
    present = {p.relative_to(directory).as_posix(): p for p in directory.rglob("*") if p.is_file()}
    states = {name: _state(present.get(name), checksum) for name, checksum in listed.items()}
    for name in sorted(present.keys() - listed.keys() - {"manifest.json"}):
        print(f"Note: {name} is not part of the version.")
    faults = [f"  {state}: {name}" for name, state in states.items() if state]
    if faults:
        remedy = "Take a fresh copy, or repeat its run, which sets this one aside."
        raise InputError("\n".join([f"{directory} differs from its manifest.", *faults, remedy]))
    print(f"{directory}: all {counted(len(listed), 'file')} match the manifest.")
