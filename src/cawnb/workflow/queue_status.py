"""Tell Snakemake's generic executor whether a job is still in the queue.

Without this, a job that the scheduler kills is waited for for ever. A job that has left PBS, SGE or
LSF counts as a success: outputs are atomic, so Snakemake then finds them whole or retries.
One that is stuck for good is cancelled, and counts as failed.
"""

import os
import re
import shutil
import subprocess
import sys

_GONE = re.compile(
    r"unknown job|do not exist|does not exist|not found|has finished|invalid job", re.I
)
_FINISHED = re.compile(r"job_state = [CF]\b|\A\s*(DONE|EXIT)\b")

# SGE's Eqw; PBS's hold by the system or for a bad password, but not a person's; LSF's lost hosts.
_STUCK = re.compile(
    r"^error reason\b|^job_state\s.*\bE[hRr]*qw\b|job_state = H\b(?!(?s:.*)Hold_Types = [uo]+\s)"
    r"|\A\s*(ZOMBI|UNKWN)\b",
    re.MULTILINE,
)


def _ask(*command: str) -> tuple[int, str]:
    reply = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return reply.returncode, reply.stdout + reply.stderr


def job_status(submitted: str) -> str:
    """`submitted` is the first line that the submit command printed."""
    found = re.search(r"\d+(?:\.[\w.-]*\w)?", submitted)
    job = found[0] if found else submitted
    scheduler = next(filter(shutil.which, ("bjobs", "qstat", "tsp")), None)
    if scheduler is None:
        sys.exit(
            "None of bjobs, qstat and tsp was found. Give your own --cluster-generic-status-cmd."
        )
    if scheduler == "tsp":
        if _ask("tsp", "-s", job)[1].strip() in ("queued", "running", "allocating"):
            return "running"
        return "failed" if _ask("tsp", "-w", job)[0] else "success"
    if scheduler == "bjobs":
        _, reply = _ask("bjobs", "-noheader", "-o", "stat", job)
    else:
        _, reply = _ask("qstat", "-j" if "SGE_ROOT" in os.environ else "-f", job)
    if _STUCK.search(reply):
        # Otherwise it could come back to life beside its retry.
        if shutil.which(cancel := "bkill" if scheduler == "bjobs" else "qdel"):
            _ask(cancel, job)
        return "failed"
    # Any other error is the scheduler's own, and says nothing about the job.
    return "success" if _GONE.search(reply[:200]) or _FINISHED.search(reply) else "running"


if __name__ == "__main__":
    print(job_status(" ".join(sys.argv[1:])))
