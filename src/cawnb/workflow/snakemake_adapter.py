"""Every use of Snakemake beyond its documented Snakefile language. Tested against version 9."""

import logging
import re
import sys
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from cawnb.storage import write_text

SECONDS_BETWEEN_PROGRESS = 20
_ROUTINE_EVENTS = {
    *("workflow_started", "run_info", "resources_info"),
    *("job_info", "group_info", "job_started", "job_finished"),
}
_ROUTINE_TEXT = re.compile(r"Select jobs to execute|Using shell|Building DAG|Waiting for more")
_FAILED_COMMAND = re.compile(r"RuleException:\nCalledProcessError")
_EXIT_MESSAGES = re.compile(
    r"Exiting because|Complete log|Elapsed time|WorkflowError:\nAt least one"
)
_EXECUTOR_BOILERPLATE = "For further error details"


class FailedJob(NamedTuple):
    """A job that failed. `subject` is its rule and wildcards.

    Jobs that share a submission fail together, and have the same `submission`.
    """

    number: int
    subject: str
    logs: list[str]
    executor_message: str
    submission: int


class Listener:
    """The events of a run. Each does nothing unless it is overridden."""

    def on_start(self) -> None:
        """Snakemake is about to work out which jobs to run, perhaps for a dry run."""

    def on_jobs_starting(self) -> None:
        """Snakemake is about to start some jobs."""

    def on_success(self, number: int) -> None:
        """A job has succeeded."""

    def on_failure(self, job: FailedJob) -> None:
        """A job has failed, and may yet be retried."""

    def on_all_done(self) -> None:
        """Every job has succeeded."""

    def on_end(self) -> None:
        """Snakemake has printed all that it will."""


class _Events(logging.Handler):
    """A log handler that turns the events of Snakemake's logging interface into calls."""

    def __init__(self, listener: Listener):
        super().__init__()
        self._listener = listener
        self._subjects: dict[int, str] = {}
        self._submissions: dict[int, int] = {}

    def emit(self, record: Any) -> None:
        match getattr(record, "event", None):
            case "workflow_started":
                self._listener.on_start()
            case "job_started":
                self._listener.on_jobs_starting()
            case "job_info":
                names = [record.rule_name, *record.wildcards.values()]
                self._subjects[record.jobid] = ", ".join(map(str, names))
            case "job_finished":
                self._listener.on_success(record.job_id)
            case "group_error":
                numbers = [job["jobid"] for job in record.job_error_info]
                self._submissions |= dict.fromkeys(numbers, min(numbers))
            case "job_error":
                subject = self._subjects.get(record.jobid, record.rule_name)
                message = (record.rule_msg or "").partition(_EXECUTOR_BOILERPLATE)[0]
                submission = self._submissions.get(record.jobid, record.jobid)
                job = FailedJob(record.jobid, subject, record.log, message, submission)
                self._listener.on_failure(job)
            case "progress" if record.done == record.total:
                self._listener.on_all_done()

    def close(self) -> None:
        # Snakemake closes its handlers, and then Python closes them again.
        listener, self._listener = self._listener, Listener()
        listener.on_end()
        super().close()


class _ProgressOnly(logging.Filter):
    """A log filter that drops routine messages, and thins out progress.

    Warnings and errors pass. Progress passes at each tenth of the run, or after a long silence.
    """

    def __init__(self) -> None:
        super().__init__()
        self._tenth = 0
        self._time = time.monotonic()

    def filter(self, record: Any) -> bool:
        event = getattr(record, "event", None)
        if event != "progress":
            is_routine = event in _ROUTINE_EVENTS or _ROUTINE_TEXT.match(str(record.msg))
            return record.levelno > logging.INFO or not is_routine
        tenth = 10 * record.done // record.total
        now = time.monotonic()
        if tenth == self._tenth and now - self._time < SECONDS_BETWEEN_PROGRESS:
            return False
        self._tenth, self._time = tenth, now
        return True


class _HideExplainedFailures(logging.Filter):
    """A log filter that drops Snakemake's account of a failure of one of cawnb's jobs."""

    def __init__(self, is_our_log: Callable[[str], bool]):
        super().__init__()
        self._is_our_log = is_our_log
        self._explained = False
        self._unexplained = False

    def filter(self, record: Any) -> bool:
        event = getattr(record, "event", None)
        if event == "group_error":
            logs = (log for job in record.job_error_info for log in job["log"])
            return not any(map(self._is_our_log, logs))
        if event == "job_error":
            is_explained = any(map(self._is_our_log, record.log))
            self._explained |= is_explained
            self._unexplained |= not is_explained
            return not is_explained
        # This only repeats the job's command, ahead of its error.
        if _FAILED_COMMAND.match(str(record.msg)):
            return False
        is_exit_message = bool(_EXIT_MESSAGES.match(str(record.msg)))
        return not (is_exit_message and self._explained and not self._unexplained)


class Snakemake:
    """A wrapper around a Snakefile's `workflow` object."""

    def __init__(self, workflow: Any):
        self._workflow = workflow

    @property
    def is_module(self) -> bool:
        return not self._workflow.modifier.is_main_snakefile()

    @property
    def is_submitter(self) -> bool:
        """Return whether this is the main process. A queued job parses the Snakefile again."""
        return bool(self._workflow.is_main_process)

    @property
    def is_queued(self) -> bool:
        return bool(self._workflow.remote_exec)

    @property
    def only_touches(self) -> bool:
        """Return whether --touch was given. This is known once the run has started."""
        return bool(self._workflow.touch)

    @property
    def submit_command(self) -> str:
        """Return the generic executor's submit command, if any, once the run has started."""
        return getattr(self._workflow.executor_settings, "submit_cmd", "")

    def joins_jobs_of(self, group: str) -> bool:
        """Return whether --group-components names this group, as the cluster profiles do."""
        return group in self._workflow.group_settings.group_components

    @property
    def is_dry_run(self) -> bool:
        return bool(self._workflow.output_settings.dryrun)

    @property
    def deletes_outputs(self) -> bool:
        """Return whether Snakemake was called with a `--delete-…` option, outside a dry run.

        Such a call has no events, and leaves no trace in the settings.
        """
        return not self.is_dry_run and any(word.startswith("--delete-") for word in sys.argv)

    @property
    def folder(self) -> Path:
        """Return the folder of the user's Snakefile."""
        return Path(self._workflow.basedir).absolute()

    @property
    def config_files(self) -> list[Path]:
        """Return the files of --configfile, and not those that the user's Snakefile names."""
        return list(self._workflow.overwrite_configfiles)

    @property
    def config_arguments(self) -> dict[str, Any]:
        """Return the values of --config."""
        return dict(self._workflow.config_settings.config)

    def loaded_config(self) -> dict[str, Any]:
        """Return what `config` would hold if no statement of the Snakefile had edited it."""
        # Imported here, as `cawnb run` uses this module without loading Snakemake.
        from snakemake.common.configfile import load_configfile
        from snakemake.utils import update_config

        loaded: dict[str, Any] = {}
        for file in self._workflow.configfiles[len(self.config_files) :]:
            update_config(loaded, load_configfile(file))
        update_config(loaded, self._workflow.config_settings.overwrite_config)
        return loaded

    def freeze_config(self, file: Path) -> None:
        """Give queued jobs a copy of --configfile and --config, as the files may be edited."""
        settings = self._workflow.config_settings
        # Snakemake reads the objects of a JSON config as ordered dicts.
        yaml.SafeDumper.add_representer(OrderedDict, yaml.SafeDumper.represent_dict)
        write_text(file, yaml.safe_dump(settings.overwrite_config, sort_keys=False))
        settings.configfiles, settings.config_args = [file], []

    def pass_to_jobs(self, variable: str) -> None:
        """Make Snakemake pass this environment variable on to its jobs."""
        self._workflow.register_envvars(variable)

    def run_stages_in_threads(self, kind: Any) -> None:
        """Have Snakemake call the `run` blocks of the rules whose `stage` is of this kind.

        Otherwise it would start another Snakemake for each job. `--force-use-threads` does the
        same, but to the user's rules too.
        """
        for rule in self._workflow.rules:
            if isinstance(stage := rule.params.get("stage"), kind):
                rule.shellcmd = f"# cawnb.workflow.jobs.{stage.name}"

    def listen(self, listener: Listener) -> None:
        self._workflow.logger_manager.logger.addHandler(_Events(listener))

    def end_if_any_failed(self, rules: set[str]) -> None:
        """Cancel --keep-going if a job of these rules has failed for good, and none is left."""
        scheduler = self._workflow.scheduler
        has_failed = any(job.name in rules for job in scheduler.failed)
        if has_failed and not any(
            j.name in rules for j in [*scheduler.running, *scheduler.open_jobs]
        ):
            scheduler.keepgoing = False

    def print_progress_only(self, is_our_log: Callable[[str], bool]) -> None:
        """Limit the console to progress, warnings and errors, unless more was asked for.

        `--quiet` cannot do this: it would thin the log file too, and hide failed jobs.
        `is_our_log` tells from a failed job's log whether we will say what went wrong.
        """
        settings = self._workflow.output_settings
        if settings.dryrun or settings.verbose or settings.printshellcmds:
            return
        for handler in self._workflow.logger_manager.logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(_ProgressOnly())
                handler.addFilter(_HideExplainedFailures(is_our_log))


def progress_in(line: str) -> tuple[int, int] | None:
    """Return the steps done and the total if this is a Snakemake progress line, or else None."""
    progress = re.match(r"(\d+) of (\d+) steps", line)
    return (int(progress[1]), int(progress[2])) if progress else None


def benchmarking(record: Any, process: int) -> AbstractContextManager:
    """Return a context that measures a process, if its rule has a `benchmark`."""
    from snakemake.benchmark import benchmarked

    return nullcontext() if record is None else benchmarked(process, record)
