"""Tell Snakemake's generic executor what has become of a queued job.

A job has succeeded only if it says so: by an exit status that the scheduler reports or, since
schedulers soon forget a job, by a file that it leaves. One that is stuck for good is cancelled.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress

from cawnb.workflow.run_folder import RunFolder

SUBMIT_VARIABLE = "CAWNB_SUBMIT_COMMAND"
# By each scheduler's submit command, the command that asks about a job.
_STATUS_COMMANDS = {"bsub": "bjobs", "qsub": "qstat", "tsp": "tsp"}
# Where LSF, PBS and SGE give a job its own id.
_JOB_ID_VARIABLES = ("LSB_JOBID", "PBS_JOBID", "JOB_ID")

_GONE = re.compile(
    r"unknown job|do not exist|does not exist|not found|has finished|invalid job", re.I
)
_FINISHED = re.compile(r"job_state = [CF]\b")
_EXIT_STATUS = re.compile(r"^\s*exit_status = (-?\d+)", re.I | re.MULTILINE)
# SGE's Eqw; PBS's hold by the system or for a bad password, but not a person's; LSF's lost hosts.
_STUCK = re.compile(
    r"^error reason\b|^job_state\s.*\bE[hRr]*qw\b|job_state = H\b(?!(?s:.*)Hold_Types = [uo]+\s)"
    r"|\A\s*(ZOMBI|UNKWN)\b",
    re.MULTILINE,
)


def report_success(run: RunFolder) -> None:
    """Record, from inside a queued job, that it has succeeded."""
    for job_id in filter(None, map(os.environ.get, _JOB_ID_VARIABLES)):
        # The folder is gone if a later run has started.
        with suppress(FileNotFoundError):
            run.succeeded.mkdir(exist_ok=True)
            (run.succeeded / job_id.partition(".")[0]).touch()


def _has_reported_success(job_id: str) -> bool:
    with suppress(KeyError, FileNotFoundError):
        # Listing a folder refreshes NFS's cache, which asking for one file does not.
        reported = [file.name for file in RunFolder.inherited(0).succeeded.iterdir()]
        return job_id.partition(".")[0] in reported
    return False


def _run_command(*command: str) -> tuple[int, str]:
    """Run a command, and return its exit status and its stdout followed by its stderr."""
    reply = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return reply.returncode, reply.stdout + reply.stderr


def _status_command() -> str:
    """Return that of the scheduler which the submit command names, or else of one installed."""
    words = re.findall(r"\w+", os.environ.get(SUBMIT_VARIABLE, ""))
    named = [_STATUS_COMMANDS[word] for word in words if word in _STATUS_COMMANDS]
    for command in [*named, *_STATUS_COMMANDS.values()]:
        if shutil.which(command):
            return command
    sys.exit("None of bjobs, qstat and tsp was found. Give your own --cluster-generic-status-cmd.")


def _ask(command: str, job_id: str) -> str:
    """Return what LSF, SGE or PBS says about a job."""
    if command == "bjobs":
        return _run_command("bjobs", "-noheader", "-o", "stat", job_id)[1]
    # SGE's own packages set the variable, and Debian's do not.
    if "SGE_ROOT" in os.environ or "GE " in _run_command("qstat", "-help")[1][:10]:
        return _run_command("qstat", "-j", job_id)[1]
    reply = _run_command("qstat", "-f", job_id)[1]
    # PBS Pro shows a finished job only from its history.
    return _run_command("qstat", "-f", "-x", job_id)[1] if "use -x" in reply else reply


def job_status(submitted: str) -> str:
    """Return "running", "success" or "failed" for a job, and cancel it if it is stuck.

    `submitted` is the first line that the submit command printed.
    """
    id_match = re.search(r"\d+(?:\.[\w.-]*\w)?", submitted)
    job_id = id_match[0] if id_match else submitted
    command = _status_command()
    if command == "tsp":
        state = _run_command("tsp", "-s", job_id)[1].strip()
        if state in ("queued", "running", "allocating"):
            return "running"
        has_succeeded = state == "finished" and _run_command("tsp", "-w", job_id)[0] == 0
        return "success" if has_succeeded else "failed"
    reply = _ask(command, job_id)
    if _STUCK.search(reply):
        # Cancel it, or it could resume and run beside its retry.
        cancel = "bkill" if command == "bjobs" else "qdel"
        if shutil.which(cancel):
            _run_command(cancel, job_id)
        return "failed"
    if exit_status := _EXIT_STATUS.search(reply):
        return "failed" if int(exit_status[1]) else "success"
    if lsf_state := re.match(r"\s*(DONE|EXIT)\b", reply):
        return "success" if lsf_state[1] == "DONE" else "failed"
    if _GONE.search(reply[:200]) or _FINISHED.search(reply):
        return "success" if _has_reported_success(job_id) else "failed"
    # Any other error is the scheduler's own, and says nothing about the job.
    return "running"


if __name__ == "__main__":
    print(job_status(" ".join(sys.argv[1:])))
