"""The Snakefile's entry point: plan a run, start it, and report how it ended."""

import fcntl
import importlib.util
import os
import pickle
import sys
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from subprocess import CalledProcessError
from typing import IO, Any, NoReturn

from cawnb.config.loading import edits_of, load_config
from cawnb.config.schema import Config
from cawnb.errors import InputError, counted, system_problem
from cawnb.storage import PARTIAL, atomic, digest, remove, write_text
from cawnb.workflow.code_version import shipped, user_modules
from cawnb.workflow.expansion import with_datasets_expanded
from cawnb.workflow.job import JobSpec
from cawnb.workflow.plan import Plan, shortened
from cawnb.workflow.queue_status import SUBMIT_VARIABLE, report_success
from cawnb.workflow.run_folder import VARIABLE, Request, RunFolder
from cawnb.workflow.snakemake_adapter import FailedJob, Listener, Snakemake, benchmarking
from cawnb.workflow.sources import find_sources
from cawnb.workflow.stamps import Stamps, fingerprint
from cawnb.workflow.workers import Workers

# A failure of one of these ends the run, once those of its own group and of earlier ones are done.
_CHECKING_RULES = (
    {"fetch_source", "label_dataset", "label_test"},
    {"split_folds", "pick_tutorial_columns"},
)
# A Snakefile may use the workflow as several modules, each with a config of its own.
_use_counter = count()


def stop(problem: object) -> NoReturn:
    """Exit with an error message and no traceback."""
    # Snakemake would wrap any other exception from a Snakefile in a traceback.
    sys.exit(f"\nError: {problem}")


def start(workflow: Any, given: Mapping[str, Any]) -> "Run":
    """Return the run that is reading the Snakefile. `given` is Snakemake's `config`."""
    snakemake, number = Snakemake(workflow), next(_use_counter)
    try:
        if snakemake.is_submitter:
            run: Run = SubmittingRun(snakemake, given, number)
        else:
            run = Run(snakemake, *_load_plan(number))
    except InputError as error:
        stop(error)
    except OSError as error:
        stop(system_problem(error))
    snakemake.pass_to_jobs(f"{VARIABLE}{number}")
    # For the status command of the generic profile.
    os.environ["CAWNB_PYTHON"] = sys.executable
    # Not `onstart` and the like, which a user's own would replace and --no-hooks would skip.
    snakemake.listen(run)
    return run


def _load_plan(number: int) -> tuple[Plan, RunFolder]:
    """Return the plan that the submitting process saved, and its run's folder."""
    folder = RunFolder.inherited(number)
    folder.require_latest()
    return folder.load_plan(), folder


def _project_config(snakemake: Snakemake, edits: dict[str, Any]) -> Config:
    """Return the config of a project that includes the workflow.

    config.yaml counts only without --configfile, since a merge would keep its datasets.
    """
    files = snakemake.config_files
    default_file = snakemake.folder / "config.yaml"
    if not files and (default_file.exists() or "datasets" not in edits):
        files = [default_file]
    return load_config(files, snakemake.config_arguments, edits, [Path.cwd(), shipped("data")])


def check_output(config: Config) -> None:
    """Raise an `InputError` if results cannot be written to the config's `output`."""
    output = Path(config.output)
    if {"{", "}"} & set(str(shortened(output))):
        raise InputError(f"`output` is {output}, and Snakemake cannot use braces. Choose another.")
    nearest = next(folder for folder in (output, *output.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(
            f"`output`: {nearest} is not a folder that can be written. Choose another."
        )
    if (output / "latest").exists() and not (output / "latest").is_symlink():
        raise InputError(
            f"{output / 'latest'} is in the way of the link to the newest results. Move it."
        )


class Run(Listener):
    """A run, as any process that reads the Snakefile sees it. A queued job reads it again."""

    def __init__(self, snakemake: Snakemake, plan: Plan, folder: RunFolder):
        self.snakemake, self.plan, self.folder = snakemake, plan, folder
        self.workers = Workers()
        # It is renewed for every run, so Snakemake reruns a job unless it is marked as ancient.
        self.trigger = Path(".snakemake", "cawnb", digest(str(plan.work)), "this-run")

    def needs(self, outputs: list[str], params: Mapping[str, Any], is_valid: bool) -> bool:
        """Ask for a job's outputs as its `params` describe them, and return whether it must run."""
        return False

    def on_failure(self, job: FailedJob) -> None:
        # Snakemake is about to delete the job's outputs, which now belong to a later run.
        if not self.folder.is_latest():
            os._exit(1)

    def on_all_done(self) -> None:
        if self.snakemake.is_queued:
            report_success(self.folder)

    def on_end(self) -> None:
        self.workers.close()


@dataclass(frozen=True, repr=False)
class Stage:
    """A rule's work: the function `name` of `cawnb.workflow.jobs`, as part of a `run`."""

    run: Run
    name: str

    def run_job(self, values: Mapping[str, Any]) -> None:
        """Run it in a worker, given the local variables of the rule's `run` block."""
        spec = JobSpec(
            self.run.folder,
            f"cawnb.workflow.jobs.{self.name}",
            values["rule"],
            {key: _plain_paths(paths) for key, paths in values["input"].items()},
            {key: str(path) for key, path in values["output"].items()},
            {key: value for key, value in values["params"].items() if value is not self},
            dict(values["wildcards"].items()),
            {key: values["resources"].get(key) for key in ("mem_mb", "runtime")},
            values["threads"],
            Path(values["log"][0]),
        )
        if not self.run.workers.run(spec, partial(benchmarking, values["bench_record"])):
            raise CalledProcessError(1, self.name)


def _plain_paths(paths: Any) -> str | list[str]:
    return f"{paths}" if isinstance(paths, str) else [f"{path}" for path in paths]


class SubmittingRun(Run):
    """A run, as the process that the user started sees it."""

    def __init__(self, snakemake: Snakemake, given: Mapping[str, Any], number: int):
        self._given, self._is_module = given, snakemake.is_module
        if self._is_module:
            config = load_config([], given)
        else:
            self._edits = deepcopy(edits_of(snakemake.loaded_config(), given))
            config = _project_config(snakemake, self._edits)
        check_output(config)
        config = with_datasets_expanded(config)
        plan = Plan.of(config, find_sources(config))
        super().__init__(snakemake, plan, RunFolder.new(plan.work, number))
        is_shipped = snakemake.folder.resolve() == shipped("Snakefile").parent
        project = Path.cwd() if is_shipped else snakemake.folder
        self._request = Request(plan.code, str(project), user_modules(project))
        self._stamps = Stamps(self.folder.output, self._request)
        self._saved_fingerprints = -1
        self._failed: dict[int, FailedJob] = {}
        self._lock: IO[str] | None = None
        write_text(self.trigger, self.folder.path.name)
        if snakemake.deletes_outputs:
            self.on_start()
        if not self._is_module:
            snakemake.print_progress_only(self.folder.owns)

    def needs(self, outputs: list[str], params: Mapping[str, Any], is_valid: bool) -> bool:
        names = list(map(self._stamps.name, outputs))
        self._request.fingerprints.update(dict.fromkeys(names, fingerprint(params)))
        if is_valid and all(map(self._stamps.is_current, names)):
            return False
        if self.snakemake.only_touches:
            stop("Some results are out of date, which --touch cannot mend. Run without it.")
        return True

    def on_start(self) -> None:
        """Lock the output folder, clear what earlier runs left, and save the plan for the jobs."""
        if not self._is_module and self._edits != edits_of(
            self.snakemake.loaded_config(), self._given
        ):
            stop("The Snakefile sets `config` below cawnb's `include`. Move that above it.")
        if self.snakemake.is_dry_run:
            return
        try:
            self._take_lock()
            output, work = self.plan.output, self.plan.work
            for leftover in [work / "runs", *output.glob(f"{PARTIAL}*")]:
                remove(leftover)
            for folder in (work, output / "unpublished"):
                for leftover in list(folder.rglob(f"{PARTIAL}*")):
                    remove(leftover)
            with atomic(self.folder.plan_file) as file:
                file.write_bytes(pickle.dumps(self.plan))
            if not self._is_module:
                self.snakemake.freeze_config(self.folder.path / "config.yaml")
        except OSError as error:
            stop(system_problem(error))
        # Python takes bytecode for current if the source has kept its size and its time.
        for name in self._request.modules:
            with suppress(OSError):
                Path(importlib.util.cache_from_source(Path(self._request.project, name))).unlink()

    def _take_lock(self) -> None:
        """Take a lock that, unlike Snakemake's, is released when the process is killed."""
        self.plan.work.mkdir(parents=True, exist_ok=True)
        self._lock = (self.plan.work / "lock").open("a")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            stop(f"Another run is writing to {self.plan.config.output}. Wait, or set `output`.")
        except OSError:
            print("This file system has no locks: start one run at a time.", file=sys.stderr)

    def on_jobs_starting(self) -> None:
        # A checkpoint of the user's can add jobs at any time.
        if self._saved_fingerprints != len(self._request.fingerprints):
            self._saved_fingerprints = len(self._request.fingerprints)
            self.folder.save_request(self._request)
        os.environ[SUBMIT_VARIABLE] = self.snakemake.submit_command
        checking_rules: set[str] = set()
        for rules in _CHECKING_RULES:
            checking_rules |= rules
            self.snakemake.end_if_any_failed(checking_rules)

    def on_failure(self, job: FailedJob) -> None:
        if any(map(self.folder.owns, job.logs)):
            self._failed[job.number] = job

    def on_success(self, number: int) -> None:
        self._failed.pop(number, None)

    def on_all_done(self) -> None:
        """Do nothing: only a queued job has to report its success."""

    def on_end(self) -> None:
        """Print what was published, and the message of each job that failed for good."""
        super().on_end()
        for file in sorted(self.folder.path.glob("closing-*.txt")):
            print(file.read_text(encoding="utf-8"), flush=True)
        submissions = defaultdict(list)
        for job in self._failed.values():
            submissions[job.submission].append(job)
        for message in sorted(set(chain(*map(self._messages_of, submissions.values())))):
            print(f"\nError: {message}", file=sys.stderr, flush=True)
        if self._lock:
            self._lock.close()

    def _messages_of(self, jobs: list[FailedJob]) -> list[str]:
        """Return what the jobs of a failed submission have said, or else that it never began."""
        files = (self.folder.message_file(job.logs[0]) for job in jobs)
        if messages := [file.read_text(encoding="utf-8") for file in files if file.exists()]:
            return messages
        first, *others = jobs
        subject = first.subject + (f" (with {counted(len(others), 'more job')})" if others else "")
        message = (
            f"{subject} ended before its work began. It may have been refused or deleted by the "
            "queue, or killed for lack of memory as it started. Look above and in the scheduler's "
            f"log, and repeat the command. {first.executor_message}"
        )
        return [message.strip()]
