"""Report every dataset's problem together, before any training.

A step that meets a user's mistake writes the message in place of its output, and the steps after
it pass the message on.
"""

from pathlib import Path

from cawnb.errors import InputError
from cawnb.storage import write_text

_MARK = b"\0cawnb problem\n"


def write_problem(output: str, message: str) -> None:
    write_text(output, _MARK.decode() + message)


def problem_in(path: str) -> str | None:
    with Path(path).open("rb") as file:
        return file.read().decode() if file.read(len(_MARK)) == _MARK else None


def check_datasets(stages: list[str], unverified: dict[str, str], output: str) -> None:
    """`unverified` maps a table to the download, with no checksum, from which it was read."""
    problems = {path: problem for path in stages if (problem := problem_in(path))}
    # The next run must find neither the problem nor a bad download cached.
    for path in problems:
        Path(path).unlink(missing_ok=True)
        Path(unverified.get(path, path)).unlink(missing_ok=True)
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems.values())))
    write_text(output, "Every dataset was read and split.\n")
