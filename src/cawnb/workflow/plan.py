"""What the rules need to know of a run: its wildcards' values, and each job's settings."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from importlib import metadata
from math import ceil, prod
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from cawnb.config.classifiers import classifier_version
from cawnb.config.schema import Config, CrossValidation, DatasetEntry
from cawnb.evaluate.splits import Batch
from cawnb.learners.learner import Preparation
from cawnb.storage import digest, is_model_file
from cawnb.study.design import StudyDesign
from cawnb.study.training.teams import Team
from cawnb.table.options import ReadingOptions
from cawnb.workflow.code_version import code_hash, package_versions
from cawnb.workflow.sources import Source

# Sizes are bytes of text. The rates below are several times those of docs/measurements.md.
BYTES_PER_JOB = 20_000_000
# Below this, reading, splitting and scoring take less time than waiting in a queue.
SMALL_BYTES = 3_000_000
# A job that passes over fewer bytes than this takes seconds, so it shares its submission.
SHARING_BYTES = BYTES_PER_JOB // 10
# Under `auto`, a file with few positives gets more folds than were planned.
AUTO_MARGIN = 5
MOST_DATASETS_WITH_FIGURES = 20


@dataclass(frozen=True)
class Resources:
    """The resources that a job asks a queue for. Memory and time double with each retry.

    `passes` counts how many times the job works through data of `size` bytes. The requests of jobs
    that `shares_submission` are added up, so each allows less time for starting.
    """

    size: int = 0
    passes: int = 1
    shares_submission: bool = False

    @property
    def threads(self) -> int:
        return min(1 + self.size // 50_000_000, 4)

    def memory_mb(self, attempt: int) -> int:
        return (1000 + ceil(12 * self.size / 1e6)) * 2 ** (attempt - 1)

    def minutes(self, attempt: int) -> int:
        starting = 1 if self.shares_submission else 10
        return (starting + ceil(self.passes * (0.02 + 0.3 * self.size / 1e6))) * 2 ** (attempt - 1)


def planned(cv: CrossValidation) -> tuple[int, int]:
    """Return the folds and repeats to plan for, taking `auto` as 3 folds and 1 repeat.

    Only the data settles `auto`, and the batches are then scaled to the real number.
    """
    folds = 3 if cv.folds == "auto" else cv.folds
    repeats = 1 if cv.repeats == "auto" else cv.repeats
    return folds, repeats


def batches(cv: CrossValidation, size: int) -> list[tuple[int, int]]:
    """Return each job's (start, stop) range of folds, numbered through all the repeats."""
    total = prod(planned(cv))
    folds_per_job = cv.folds_per_job
    if folds_per_job == "auto":
        most_folds_per_job = max(BYTES_PER_JOB // max(size, 1), 1)
        jobs = ceil(total / most_folds_per_job)
        folds_per_job = ceil(total / jobs)
    return [(start, min(start + folds_per_job, total)) for start in range(0, total, folds_per_job)]


def slug(name: str) -> str:
    """Return the name if it is safe in a path and on a command line, or else a safe form of it."""
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "-", name)[:50].strip(".-")
    return name if safe == name else f"{safe}-{digest(name)[:6]}".lstrip("-")


def features_slug(preparation: Any) -> str:
    """Return a name such as `scaling-times-2`. Methods with equal preparations share the job."""
    changed = [
        f"{field.name}-{getattr(preparation, field.name)}"
        for field in fields(preparation)
        if getattr(preparation, field.name) != field.default
    ]
    return slug("-".join([type(preparation).__name__.lower(), *changed]))


def shortened(path: str | Path) -> Path:
    """Return the path from the working folder, if it lies within, so that a project can move."""
    full_path = Path(path)
    return full_path.relative_to(Path.cwd()) if full_path.is_relative_to(Path.cwd()) else full_path


class SourceFile(NamedTuple):
    """A file that a job reads, with its `title` in the manifest.

    A local file must have the checksum `sha256`. A download has its `url` instead.
    """

    title: str
    file: str
    sha256: str | None
    url: str | None


@dataclass(frozen=True)
class DatasetPlan:
    """The part of a run's plan that concerns one dataset."""

    name: str
    config: Config
    sources: dict[str, Source]

    @property
    def entry(self) -> DatasetEntry:
        return self.config.datasets[self.name]

    @property
    def options(self) -> ReadingOptions:
        """Return how to read its files, apart from the limits, which cannot change a result."""
        return ReadingOptions(**self.entry.reading)

    def download(self, role: str) -> dict[str, str | None]:
        """Return what to download for a role, "data" or "test"."""
        source, member = self.sources[role], self.entry.member if role == "data" else None
        return {"address": source.location, "sha256": source.sha256, "member": member}

    def files(self, role: str, download: str) -> dict[str, SourceFile]:
        """Return a role's "table" and any incumbent's "model". A URL's file is at `download`."""
        titles = {"data": self.name, "test": f"{self.name} (test)"}
        titles["incumbent"] = f"{self.name} (incumbent)"
        files = {}
        for key, of_role in (("table", role), ("model", "incumbent")):
            if (source := self.sources.get(of_role)) and source.is_remote:
                files[key] = SourceFile(titles[of_role], download, None, source.location)
            elif source:
                file = str(shortened(source.location))
                files[key] = SourceFile(titles[of_role], file, source.sha256, None)
        return files

    @cached_property
    def design(self) -> StudyDesign:
        return self.config.design_of(self.name)

    @property
    def origin(self) -> tuple[str | None, str | None]:
        """Return the local file's name, if one is read, and the config's URL without secrets."""
        source = self.sources["data"]
        url = self.entry.url
        if url:
            parts = urlsplit(url)
            url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        return None if source.is_remote else Path(source.location).name, url or self.entry.address

    @cached_property
    def teams(self) -> dict[str, Team]:
        """Return the teams by the wildcard `method`: a method, or several that share a fit."""
        return {"+".join(map(slug, team.names)): team for team in self.design.teams}

    @cached_property
    def preparations(self) -> dict[str, Preparation]:
        """Return the preparations by the wildcard `features`."""
        return {features_slug(team.preparation): team.preparation for team in self.teams.values()}

    @cached_property
    def batches(self) -> list[Batch]:
        """Return the folds for each value of the wildcard `batch`."""
        cv = self.config.cv
        if self.entry.fold is not None or self.entry.time is not None:
            cv = cv.model_copy(update={"repeats": 1})
        total_folds = prod(planned(cv))
        return [Batch(*span, total_folds) for span in batches(cv, self.sources["data"].size)]

    def request(self, batch: int | None = None) -> Resources:
        """Return what a job needs to train a batch of folds or, without one, to pass over them."""
        cv = self.config.cv
        size = sum(source.size for source in self.sources.values())
        if batch is None:
            return Resources(size, planned(cv)[1])
        start, stop, _ = self.batches[batch]
        margin = AUTO_MARGIN if "auto" in (cv.folds, cv.repeats) else 1
        size, passes = self.sources["data"].size, (stop - start) * margin
        return Resources(size, passes, shares_submission=size * passes < SHARING_BYTES)


@dataclass(frozen=True)
class Plan:
    """The plan of a run: its config, and each dataset's sources.

    `code` is the hash of cawnb's code. `classifiers` holds the version of each of the user's own
    classifiers, by its method's name.
    """

    config: Config
    sources: dict[str, dict[str, Source]]
    code: str
    classifiers: dict[str, list[str]]

    @classmethod
    def of(cls, config: Config, sources: dict[str, dict[str, Source]]) -> Self:
        """Return the plan for the code as it is now."""
        classifiers = {
            entry.name: classifier_version(entry.estimator)
            for entry in config.methods
            if entry.estimator
        }
        return cls(config, sources, code_hash(), classifiers)

    @property
    def output(self) -> Path:
        return shortened(self.config.output)

    @property
    def work(self) -> Path:
        return self.output / ".work"

    @cached_property
    def datasets(self) -> dict[str, DatasetPlan]:
        """Return each dataset's plan by the wildcard `dataset`."""
        return {
            slug(name): DatasetPlan(name, self.config, sources)
            for name, sources in self.sources.items()
        }

    @property
    def origins(self) -> dict[str, tuple[str | None, str | None]]:
        return {dataset.name: dataset.origin for dataset in self.datasets.values()}

    @property
    def drawn(self) -> list[str]:
        """Return the wildcards of the datasets that get figures of their own."""
        is_few = self.config.figures == "auto" and len(self.datasets) <= MOST_DATASETS_WITH_FIGURES
        return list(self.datasets) if is_few or self.config.figures == "all" else []

    @property
    def is_light(self) -> bool:
        """Return whether reading, splitting and scoring are too quick to be worth queueing."""
        return all(dataset.request().size < SMALL_BYTES for dataset in self.datasets.values())

    @property
    def request(self) -> Resources:
        """Return what a job needs to pass over every dataset, one after another."""
        requests = [dataset.request() for dataset in self.datasets.values()]
        largest_size = max(request.size for request in requests)
        total_size = sum(request.size * request.passes for request in requests)
        return Resources(largest_size, ceil(total_size / max(largest_size, 1)))

    @cached_property
    def packages(self) -> dict[str, str]:
        """Return the versions of the required libraries, and of those that the methods need."""
        needed = sorted(filter(None, (entry.variant.kind.needs for entry in self.config.methods)))
        return package_versions() | {name: metadata.version(name) for name in needed}

    @cached_property
    def outside_code(self) -> dict[str, Any]:
        """Return, by method, the version of its library or of the user's own classifier."""
        return {
            entry.name: self.packages.get(entry.variant.kind.needs or "")
            for entry in self.config.methods
        } | self.classifiers

    @property
    def identity(self) -> str:
        """Return a hash of all that a published version depends on, besides the data."""
        settings = self.config.as_written()
        # Neither the batching, nor where the files lie, can change a result.
        del settings["output"], settings["limits"], settings["cv"]["folds_per_job"]
        for entry in settings["datasets"].values():
            entry.pop("path", None)
            entry.pop("test", None)
            if is_model_file(entry.get("incumbent")):
                entry["incumbent"] = Path(entry["incumbent"]).name
        return digest(settings, self.code, self.packages, self.outside_code)
