"""Run a rule's job with a log, verified inputs, stamped outputs, and a message on failure."""

import faulthandler
import pickle
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any

from cawnb.errors import InputError, listing, system_problem
from cawnb.storage import atomic, read_json, write_text
from cawnb.study.training.failures import MethodError
from cawnb.workflow.code_version import code_files, code_hash, user_modules
from cawnb.workflow.run_folder import RunFolder
from cawnb.workflow.stamps import Stamp, Stamps, content_checksum, fingerprint


@dataclass(frozen=True)
class JobSpec:
    """One job of a run, with its rule's values. `stage` is the full name of its function."""

    run: RunFolder
    stage: str
    rule: str
    input: dict[str, Any]
    output: dict[str, str]
    params: dict[str, Any]
    wildcards: dict[str, str]
    resources: dict[str, Any]
    threads: int
    log: Path


@dataclass(frozen=True)
class Job:
    """What a job's function is given.

    `output` holds a temporary path for each of the rule's outputs. `modules` holds the checksums of
    the user's modules that its inputs were made with. `started` is by the file system's clock.
    """

    run: RunFolder
    stamps: Stamps
    input: SimpleNamespace
    params: SimpleNamespace
    wildcards: dict[str, str]
    threads: int
    output: SimpleNamespace
    modules: dict[str, str]
    started: int

    @property
    def project(self) -> Path:
        return Path(self.stamps.request.project)

    def files(self, key: str, within: Path | None = None) -> list[Path]:
        """Return the inputs of this name, if the rule has any, or only those `within` a folder."""
        files = getattr(self.input, key, [])
        prefix = f"{within}/" if within else ""
        listed = [files] if isinstance(files, str) else files
        return [Path(file) for file in listed if file.startswith(prefix)]

    def part_files(self, key: str) -> dict[str, Path]:
        """Return the files of the parts that are inputs, by their paths in a version."""
        return {
            file.relative_to(part).as_posix(): file
            for part in self.files(key)
            for file in sorted(part.rglob("[!.]*"))
            if file.is_file() and file != part / "closing.txt"
        }

    def source_checksums(self) -> dict[str, str]:
        """Return the checksum of every source, by what the manifest calls it."""
        files = map(read_json, self.files("checksums"))
        return {title: checksum for checksums in files for title, checksum in checksums.items()}

    def require_requested_code(self) -> dict[str, str]:
        """Return the user's modules that the job has imported. Raise if any code has changed."""
        self.run.require_latest()
        modules = user_modules(self.project)
        changed = self.stamps.changed_modules(modules)
        # An edit that was made and undone while the job ran shows only in the time of the change.
        changed += [name for name in modules if _is_touched(self.project / name, self.started)]
        # cawnb's own modules may have been imported for an earlier job of the run.
        run_started = self.run.plan_file.stat().st_ctime_ns
        if any(_is_touched(file, run_started) for file in code_files()):
            changed.append("cawnb's code")
        if changed:
            raise changed_meanwhile(listing(dict.fromkeys(changed)))
        return modules


def changed_meanwhile(what: str) -> InputError:
    return InputError(f"{what} changed after this run began. Run the workflow again.")


def _is_touched(file: Path, since: int) -> bool:
    return file.exists() and file.stat().st_ctime_ns > since


def run_job(spec: JobSpec) -> bool:
    """Call a job's function with its printed output in the log, and return whether it succeeded.

    On an error, leave a message for the run. That of an `InputError` names the dataset, if the rule
    has the param `name`.
    """
    run, log, dataset = spec.run, spec.log, spec.params.get("name")
    subject = ", ".join([spec.rule, *spec.wildcards.values()])
    started = time.monotonic()
    try:
        run.require_latest()
        # A job that is killed can say nothing, so this stands until the job replaces it.
        write_text(run.message_file(log), _killed_message(spec, subject))
        with log.open("w", encoding="utf-8", buffering=1) as file, redirect_stdout(file):
            print(subject)
            faulthandler.enable(file)
            try:
                _run_and_stamp(spec)
            except Exception:
                traceback.print_exc(file=file)
                raise
            finally:
                faulthandler.disable()
            print(f"Finished in {time.monotonic() - started:.2f} s.")
    except InputError as error:
        message = f"Dataset {dataset}: {error}" if dataset else str(error)
        if isinstance(error, MethodError):
            message += f"\nThe details are in {log.absolute()}"
    except KeyboardInterrupt:
        message = "The run was interrupted. Repeat the command to resume it."
    except (Exception, SystemExit) as error:
        cause = system_problem(error) if isinstance(error, OSError) else repr(error)
        message = f"{subject} failed: {cause}\nThe details are in {log.absolute()}"
    else:
        run.message_file(log).unlink(missing_ok=True)
        return True
    if run.is_latest():
        write_text(run.message_file(log), message)
    else:
        print(f"Error: {message}", file=sys.stderr, flush=True)
    return False


def _run_and_stamp(spec: JobSpec) -> None:
    """Verify the job's inputs, call its function, and move its outputs into place with stamps."""
    run, started = spec.run, spec.log.stat().st_ctime_ns
    stamps = Stamps(run.output, run.load_request())
    sys.path.append(stamps.request.project)
    files = chain(*([each] if isinstance(each, str) else each for each in spec.input.values()))
    # The other inputs are the user's files, whose checksums are among the params.
    inputs = [name for name in map(stamps.name, files) if name.startswith(".work/")]
    lineage = stamps.verified(inputs)
    inherited = {name: sha for stamp in lineage.values() for name, sha in stamp.modules.items()}
    settings = fingerprint(spec.params)
    with ExitStack() as moves:
        staged = {key: moves.enter_context(atomic(path)) for key, path in spec.output.items()}
        given = SimpleNamespace(**spec.input), SimpleNamespace(**spec.params)
        output = SimpleNamespace(**staged)
        job = Job(run, stamps, *given, spec.wildcards, spec.threads, output, inherited, started)
        job.require_requested_code()
        if code_hash() != stamps.request.code:
            raise changed_meanwhile("cawnb's code")
        try:
            resolve_name(spec.stage)(job)
        finally:
            # Edited code is also the likeliest cause of an error.
            modules = job.require_requested_code()
        checksums = {key: content_checksum(path) for key, path in staged.items()}
    input_checksums = {name: lineage[name].checksum for name in inputs}
    for key, path in spec.output.items():
        stamp = Stamp(settings, input_checksums, modules, checksums[key] or "")
        stamps.write(stamps.name(path), stamp)


def _killed_message(spec: JobSpec, subject: str) -> str:
    memory_mb = 2 * (spec.resources["mem_mb"] or 2000)
    minutes = 2 * (spec.resources["runtime"] or 30)
    rule = spec.rule
    return (
        f"{subject} was killed, most likely for lack of memory or, on a queue, of time. On one "
        "machine, give fewer --cores, so that fewer jobs share its memory. On a queue, ask for "
        f"more, as with `--set-resources {rule}:mem_mb={memory_mb} {rule}:runtime={minutes}`.\n"
        f"Its log is {spec.log.absolute()}"
    )


def write_records(path: str | Path, records: Iterable[Any]) -> None:
    """Pickle the records to a file one after another, so that they never pile up in memory.

    Records are never published, and are made again whenever the code changes.
    """
    with Path(path).open("wb") as file:
        for record in records:
            pickle.dump(record, file)


def read_records(path: str | Path) -> Iterator[Any]:
    with Path(path).open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def read_record(path: str | Path) -> Any:
    """Return the first, or only, record in a file."""
    with Path(path).open("rb") as file:
        return pickle.load(file)
