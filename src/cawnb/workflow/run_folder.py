"""The folder through which one run of the workflow and its jobs talk to each other.

A run removes the folders of all earlier runs as it starts. So a job that has outlived its run can
tell, and then writes nothing.
"""

import os
import pickle
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from cawnb.errors import InputError
from cawnb.storage import digest, read_json, write_json

# A Snakefile may use the workflow as several modules, so a number follows.
VARIABLE = "CAWNB_RUN_"


@dataclass(frozen=True)
class Request:
    """What a run asks for.

    `fingerprints` holds a hash of the settings that each output must be made with, and `code` is
    the hash of cawnb's code. `modules` holds the checksums of the user's modules, by their paths
    from the folder `project`.
    """

    code: str
    project: str
    modules: dict[str, str]
    fingerprints: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RunFolder:
    """A run's folder, `<output>/.work/runs/<token>`."""

    path: Path

    @classmethod
    def new(cls, work: Path, number: int) -> Self:
        """Name a new run's folder, and put it in the environment for the run's jobs."""
        path = work.absolute() / "runs" / os.urandom(8).hex()
        # In hex, since executors put the value on a command line with no regard for quoting.
        os.environ[f"{VARIABLE}{number}"] = bytes(path).hex()
        return cls(path)

    @classmethod
    def inherited(cls, number: int | str) -> Self:
        """Return the folder that `new` put in the environment."""
        return cls(Path(os.fsdecode(bytes.fromhex(os.environ[f"{VARIABLE}{number}"]))))

    @property
    def output(self) -> Path:
        return self.path.parents[2]

    @property
    def plan_file(self) -> Path:
        """Return where queued jobs find the plan, as the config may be edited while they wait."""
        return self.path / "plan.pickle"

    def closing_file(self, target: str) -> Path:
        """Return where the job that builds a target leaves the text to print at the end."""
        return self.path / f"closing-{target}.txt"

    @property
    def succeeded(self) -> Path:
        """Return the folder in which each queued job that succeeds leaves its scheduler's id."""
        return self.path / "succeeded"

    def owns(self, log: str | Path) -> bool:
        """Return whether a log is that of a job of this run's output folder."""
        return Path(log).absolute().is_relative_to(self.output / ".work" / "logs")

    def message_file(self, log: str | Path) -> Path:
        """Return where the job with this log leaves its message, until it succeeds."""
        return self.path / f"message-{digest(str(Path(log).absolute()))}.txt"

    def is_latest(self) -> bool:
        """Return whether no later run has started in the same output folder."""
        return self.plan_file.exists()

    def require_latest(self) -> None:
        if not self.is_latest():
            raise InputError(
                f"this job cannot see its run in {self.output}. Either a later run has taken its "
                "place, or that folder is not on a file system that the nodes share."
            )

    def load_plan(self) -> Any:
        return pickle.loads(self.plan_file.read_bytes())

    def save_request(self, request: Request) -> None:
        write_json(self.path / "request.json", asdict(request))

    def load_request(self) -> Request:
        return Request(**read_json(self.path / "request.json"))
