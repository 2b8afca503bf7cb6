"""What the Snakefile calls: plan a run, and speak at its start and its end."""

import compileall
import fcntl
import os
import shutil
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NoReturn

from cawnb.config.loading import load_config
from cawnb.config.schema import Config
from cawnb.errors import InputError, system_problem
from cawnb.storage import read_json
from cawnb.workflow.jobs import Plan, work_folder
from cawnb.workflow.snakemake_adapter import Snakemake
from cawnb.workflow.snapshot import load_snapshot, next_variable, save_snapshot
from cawnb.workflow.sources import find_sources
from cawnb.workflow.stage import failure_file
from cawnb.workflow.steps.dependencies import PACKAGE
from cawnb.workflow.upkeep import clear_away

# By work folder: the open lock file, or None where another run holds it.
_locks: dict[str, IO[str] | None] = {}


def _stop(problem: object) -> NoReturn:
    # Snakemake would wrap any other exception from a Snakefile in a traceback.
    sys.exit(f"\nError: {problem}")


def plan_run(workflow: Any, given: Mapping[str, Any]) -> Plan:
    """`given` is Snakemake's `config`, which is used only in a module."""
    snakemake, variable = Snakemake(workflow), next_variable()
    try:
        if snakemake.is_submitter:
            plan = _plan_and_tidy(snakemake, given, variable)
        else:
            plan = Plan(*load_snapshot(variable, snakemake.queued_jobs))
    except InputError as error:
        _stop(error)
    except OSError as error:
        _stop(system_problem(error))
    snakemake.pass_to_jobs(variable)
    # For the status command of the generic profile.
    os.environ["CAWNB_PYTHON"] = sys.executable
    # Otherwise glibc hands NumPy's temporary arrays back to the system, and fetches them again.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**26))
    if snakemake.is_module:
        # Snakemake skips a module's `onerror`, so its steps must speak for themselves.
        os.environ["CAWNB_PRINT_ERRORS"] = "1"
    elif snakemake.is_submitter:
        snakemake.print_progress_only(partial(_has_message, plan))
    return plan


def _plan_and_tidy(snakemake: Snakemake, given: Mapping[str, Any], variable: str) -> Plan:
    config = load_config(*(([], given) if snakemake.is_module else snakemake.take_config()))
    check_output(config)
    sources = find_sources(config)
    plan = Plan(config, sources)
    if _lock(plan):
        for remark in clear_away(plan, snakemake.is_dry_run):
            print(f"Warning: {remark}", file=sys.stderr)
    elif snakemake.deletes_outputs:
        _refuse(plan)
    save_snapshot(variable, plan, sources)
    return plan


def _lock(plan: Plan) -> bool:
    """Unlike Snakemake's lock, this one ends with a killed process."""
    if plan.work not in _locks:
        Path(plan.work).mkdir(parents=True, exist_ok=True)
        _locks[plan.work] = file = Path(plan.work, "lock").open("a")  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            _locks[plan.work] = None
        except OSError:
            print("This file system has no locks: start one run at a time.", file=sys.stderr)
    return _locks[plan.work] is not None


def _refuse(plan: Plan) -> NoReturn:
    _stop(f"Another run is writing to {plan.config.output}. Wait, or set `output`.")


def check_output(config: Config) -> None:
    output = Path(config.output)
    if {"{", "}"} & set(work_folder(config)):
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


def begin(plan: Plan) -> None:
    if not _lock(plan):
        _refuse(plan)
    Path(plan.work, "lock").touch()
    shutil.rmtree(Path(plan.work, "failures"), ignore_errors=True)
    # As pip does on installing. Where Python keeps no bytecode itself, each job would compile anew.
    compileall.compile_dir(PACKAGE, quiet=2)


def finish(plan: Plan) -> None:
    """Say nothing of an earlier version after a run that was only asked for a part."""
    receipt, lock = Path(plan.receipt), Path(plan.work, "lock")
    if receipt.exists() and receipt.stat().st_mtime >= lock.stat().st_mtime:
        report_success(plan)


def report_success(plan: Plan) -> None:
    receipt, results = read_json(plan.receipt), Path(plan.work).parent
    print(f"\n{receipt['closing']}\nResults: {results / receipt['version']}")
    print(f"Report:  {results / 'latest' / 'report.html'}", flush=True)


def _has_message(plan: Plan, log: str) -> bool:
    step, job = Path(log).parent.name, Path(log).stem
    return Path(failure_file(plan.work, step, job)).exists()


def failures(plan: Plan) -> list[str]:
    files = sorted(Path(plan.work, "failures").glob("*.txt"))
    return list(dict.fromkeys(file.read_text(encoding="utf-8") for file in files))


def report_failure(plan: Plan) -> None:
    for message in failures(plan):
        print(f"\nError: {message}\n", file=sys.stderr, flush=True)
