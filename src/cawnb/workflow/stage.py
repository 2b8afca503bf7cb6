"""The jobs of one rule. Each output is named by a hash of all that it depends on."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from cawnb.storage import digest, ensure_text
from cawnb.workflow.sizing import SMALL_BYTES, Request
from cawnb.workflow.steps.catalogue import STEPS
from cawnb.workflow.steps.dependencies import code_hash, dependencies, package_stamp

# A longer call goes into a file, since a command line has a limit.
LONGEST_CALL = 1500

version_of = cache(metadata.version)


def package_versions() -> dict[str, str]:
    libraries = {library for step in STEPS for library in dependencies(step)[1]}
    return {name: version_of(name) for name in sorted({"cawnb", "snakemake", *libraries})}


def flattened(paths: Any) -> list[str]:
    if isinstance(paths, str):
        return [paths]
    return [
        path
        for part in (paths.values() if isinstance(paths, dict) else paths)
        for path in flattened(part)
    ]


@dataclass(frozen=True)
class Job:
    subject: str
    inputs: dict[str, Any]
    arguments: dict[str, Any]
    request: Request


def failure_file(work: str, step: str, job: str) -> str:
    """Where a failed job leaves its message."""
    return f"{work}/failures/{step}-{job}.txt"


class Stage:
    def __init__(self, step: str, work: str):
        self.step, self._work = step, work
        self.jobs: dict[str, Job] = {}
        self.output = f"{work}/{step}/{{job}}{STEPS[step].suffix}"
        self.log = f"{work}/logs/{step}/{{job}}.log"
        self.benchmark = f"{work}/benchmarks/{step}/{{job}}.tsv"
        self._stamp, self._code = package_stamp(), code_hash(step)
        versions = [version_of(library) for library in dependencies(step)[1]]
        self._software = [] if STEPS[step].is_verbatim else [self._code, versions]

    def add(
        self,
        subject: str,
        inputs: dict[str, Any],
        settings: dict[str, Any],
        incidental: dict[str, Any] | None = None,
        name: str | None = None,
        request: Request | None = None,
        also: Any = None,
    ) -> str:
        """Returns the job's output. Its name hashes `also`, but not the `incidental` arguments."""
        if name is None:
            upstream = [path.removeprefix(self._work) for path in flattened(inputs)]
            key = digest(subject, self._software, upstream, settings, also)
            words = re.sub(r"[^a-z0-9]+", "-", subject.lower())[:60].strip("-")
            name = f"{words}-{key}".lstrip("-")
        self.jobs[name] = Job(subject, inputs, settings | (incidental or {}), request or Request())
        return self.output.replace("{job}", name)

    def input(self, key: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: flattened(self.jobs[wildcards.job].inputs[key])

    @property
    def is_light(self) -> bool:
        """Whether every job is too small to be worth a place in a queue."""
        return all(job.request.size < SMALL_BYTES for job in self.jobs.values())

    def threads(self, wildcards: Any) -> int:
        return self.jobs[wildcards.job].request.threads

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return self.jobs[wildcards.job].request.memory_mb(attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return self.jobs[wildcards.job].request.minutes(attempt)

    def command(self, wildcards: Any, output: Any) -> str:
        """The rule's one parameter.

        Because it takes `output`, Snakemake does not rerun a job when this changes. That is
        wanted: the output's name already covers whatever matters, and paths may move.
        """
        return self.command_of(wildcards.job)

    def command_of(self, name: str) -> str:
        request = json.dumps(self.call(name))
        if len(request) > LONGEST_CALL:
            file = Path(self._work, "calls", digest(request) + ".json")
            ensure_text(file, request)
            request = str(file)
        return shlex.join([sys.executable, "-P", "-m", "cawnb.workflow.steps", request])

    def call(self, name: str) -> dict[str, Any]:
        job = self.jobs[name]
        return {
            "step": self.step,
            "subject": job.subject,
            "arguments": {"output": self.output.replace("{job}", name)}
            | job.inputs
            | job.arguments,
            "upstream": flattened(job.inputs) if STEPS[self.step].defers else [],
            "code": self._code,
            "stamp": self._stamp,
            "log": self.log.replace("{job}", name),
            "failure": failure_file(self._work, self.step, name),
        }
