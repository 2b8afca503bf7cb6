"""Run a rule's script with a log, verified inputs, stamped outputs, and a message on failure."""

import faulthandler
import gc
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from cawnb.errors import InputError, listing, system_problem
from cawnb.storage import atomic, write_text
from cawnb.workflow.code_version import code_files, code_hash, user_modules
from cawnb.workflow.run_folder import RunFolder
from cawnb.workflow.stamps import Stamp, Stamps, content_checksum, fingerprint


@dataclass(frozen=True)
class Job:
    """What a script needs besides Snakemake's own object.

    `output` holds a temporary path for each of the rule's outputs. `modules` holds the checksums of
    the user's modules that its inputs were made with. `started` is by the file system's clock.
    """

    run: RunFolder
    stamps: Stamps
    output: SimpleNamespace
    modules: dict[str, str]
    started: int

    @property
    def project(self) -> Path:
        return Path(self.stamps.request.project)

    def require_requested_code(self) -> dict[str, str]:
        """Return the user's modules that the job has imported. Raise if any code has changed."""
        self.run.require_latest()
        modules = user_modules(self.project)
        changed = self.stamps.changed_modules(modules)
        # An edit that was made and undone while the job ran shows only in the time of the change.
        changed += [name for name in modules if self._is_touched(self.project / name)]
        if code_hash() != self.stamps.request.code or any(map(self._is_touched, code_files())):
            changed.append("cawnb's code")
        if changed:
            names = listing(dict.fromkeys(changed))
            raise InputError(f"{names} changed after this run began. Run the workflow again.")
        return modules

    def _is_touched(self, file: Path) -> bool:
        return file.exists() and file.stat().st_ctime_ns > self.started


@contextmanager
def running(snakemake: Any, dataset: str | None = None) -> Iterator[Job]:
    """Run the body as a job, with its printed output in the log.

    On an error, leave a message for the run and exit with status 1. The message of an `InputError`
    names the `dataset`, if one is given.
    """
    log = Path(snakemake.log[0])
    run = RunFolder.of_job(log)
    subject = ", ".join([snakemake.rule, *snakemake.wildcards])
    started = time.monotonic()
    try:
        run.require_latest()
        # A job that is killed can say nothing, so this stands until the job replaces it.
        write_text(run.message_file(log), _killed_message(snakemake, subject, log))
        with log.open("w", encoding="utf-8", buffering=1) as file, redirect_stdout(file):
            print(subject)
            faulthandler.enable(file)
            try:
                with _stamping(snakemake, run, log.stat().st_ctime_ns) as job:
                    yield job
            except Exception:
                traceback.print_exc(file=file)
                raise
            finally:
                faulthandler.disable()
            print(f"Finished in {time.monotonic() - started:.2f} s.")
    except InputError as error:
        _fail(run, log, f"Dataset {dataset}: {error}" if dataset else str(error))
    except KeyboardInterrupt:
        _fail(run, log, "The run was interrupted. Repeat the command to resume it.")
    except (Exception, SystemExit) as error:
        cause = system_problem(error) if isinstance(error, OSError) else repr(error)
        _fail(run, log, f"{subject} failed: {cause}\nThe details are in {log.absolute()}")
    run.message_file(log).unlink(missing_ok=True)
    # Garbage collection as Python exits would take a fifth of a short job's time.
    gc.freeze()


@contextmanager
def _stamping(snakemake: Any, run: RunFolder, started: int) -> Iterator[Job]:
    """Verify the job's inputs and, after the body, move its outputs into place and stamp them."""
    stamps = Stamps(run.output, run.load_request())
    sys.path.append(stamps.request.project)
    settings = fingerprint(dict(snakemake.params.items()))
    # The other inputs are the user's files, whose checksums are among the params.
    inputs = [name for name in map(stamps.name, snakemake.input) if name.startswith(".work/")]
    lineage = stamps.verified(inputs)
    inherited = {name: sha for stamp in lineage.values() for name, sha in stamp.modules.items()}
    with ExitStack() as moves:
        staged = {key: moves.enter_context(atomic(path)) for key, path in snakemake.output.items()}
        job = Job(run, stamps, SimpleNamespace(**staged), inherited, started)
        job.require_requested_code()
        try:
            yield job
        finally:
            # Edited code is also the likeliest cause of an error.
            modules = job.require_requested_code()
        checksums = {key: content_checksum(path) for key, path in staged.items()}
    input_checksums = {name: lineage[name].checksum for name in inputs}
    for key, path in snakemake.output.items():
        stamp = Stamp(settings, input_checksums, modules, checksums[key] or "")
        stamps.write(stamps.name(path), stamp)


def _killed_message(snakemake: Any, subject: str, log: Path) -> str:
    memory_mb = 2 * snakemake.resources.get("mem_mb", 2000)
    minutes = 2 * snakemake.resources.get("runtime", 30)
    rule = snakemake.rule
    return (
        f"{subject} was killed, most likely for lack of memory or, on a queue, of time. On one "
        "machine, give fewer --cores, so that fewer jobs share its memory. On a queue, ask for "
        f"more, as with `--set-resources {rule}:mem_mb={memory_mb} {rule}:runtime={minutes}`.\n"
        f"Its log is {log.absolute()}"
    )


def _fail(run: RunFolder, log: Path, message: str) -> None:
    if not run.is_latest():
        sys.exit(f"Error: {message}")
    write_text(run.message_file(log), message)
    sys.exit(1)
