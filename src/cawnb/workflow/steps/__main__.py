"""Run one step from its JSON call. This is where a job's error becomes a message."""

import gc
import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from cawnb.errors import InputError, system_problem
from cawnb.storage import write_text
from cawnb.workflow.steps.catalogue import STEPS
from cawnb.workflow.steps.check import problem_in, write_problem
from cawnb.workflow.steps.dependencies import code_hash, package_stamp
from cawnb.workflow.steps.seals import write_seal


def perform(call: dict[str, Any]) -> None:
    name, arguments = call["step"], call["arguments"]
    step = STEPS[name]
    if package_stamp() != call["stamp"] and code_hash(name) != call["code"]:
        raise InputError("cawnb's code changed after this run began. Run the workflow again.")
    function = getattr(import_module(f"cawnb.workflow.steps.{step.module}"), name)
    problem, notes = next(filter(None, map(problem_in, call["upstream"])), None), None
    try:
        if problem is None:
            notes = function(**arguments)
    except InputError as error:
        if not step.defers:
            raise
        problem = f"Dataset {call['subject']}: {error}"
    if problem:
        print(problem)
        write_problem(arguments["output"], problem)
    if step.is_sealed:
        # A local file's copy has just been checked against this.
        is_local = step.is_verbatim and not (problem or arguments["is_url"])
        is_copy = is_local and Path(arguments["location"]).is_file()
        write_seal(arguments["output"], notes or [], arguments["sha256"] if is_copy else None)


def main(request: str) -> int:
    call = json.loads(request if request.startswith("{") else Path(request).read_bytes())
    started = time.monotonic()
    failure = Path(call["failure"])
    Path(call["log"]).parent.mkdir(parents=True, exist_ok=True)
    with Path(call["log"]).open("w", encoding="utf-8", buffering=1) as log:
        sys.stdout = log
        print(f"{call['step']}: {call['subject']}")
        try:
            perform(call)
            failure.unlink(missing_ok=True)
            print(f"Finished in {time.monotonic() - started:.2f} s.")
            return 0
        except InputError as error:
            message = str(error)
        except Exception as error:
            import traceback

            traceback.print_exc(file=log)
            message = (
                f"{call['step']} failed for {call['subject']}: {type(error).__name__}: {error}\n"
                f"The details are in {Path(call['log']).absolute()}"
            )
        finally:
            sys.stdout = sys.__stdout__
        print(message, file=log)
    if os.environ.get("CAWNB_PRINT_ERRORS"):
        print(f"Error: {message}", file=sys.stderr)
    write_text(failure, message)
    return 1


if __name__ == "__main__":
    # Looking for cycles every 700 objects is wasted on a short job that mostly imports.
    gc.set_threshold(100_000)
    try:
        status = main(sys.argv[1])
    except OSError as error:
        # Not even the log could be written.
        sys.exit(f"Error: {system_problem(error)}")
    # Nor need Python look for them as it exits, which is a fifth of a short job.
    gc.freeze()
    sys.exit(status)
