"""Stands in for SLURM's commands: runs each job at once, and records what it asked for.

It answers to the name that it is called by. The first job of all is made to run out of memory.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

RECORDS = Path(os.environ["STAND_IN_RECORDS"])
name, *words = sys.argv[1:]


def value(flag):
    line = "\0".join(words)
    found = re.search(rf"(?:^|\0){flag}[\0=]([^\0]*)", line)
    return found and found[1]


if name == "sbatch":
    job = 1 + len(list(RECORDS.glob("*.json")))
    asked = {
        flag: value(flag) for flag in ("--mem", "-t", "--cpus-per-task", "-A", "-p", "--comment")
    }
    (RECORDS / f"{job}.json").write_text(json.dumps(asked))
    state = "OUT_OF_MEMORY"
    if job > 1:
        own = {"SLURM_JOB_ID": str(job), "SLURM_CPUS_PER_TASK": asked["--cpus-per-task"]}
        with Path(value("--output").replace("%j", str(job))).open("w") as log:
            streams = {"stdout": log, "stderr": log}
            run = subprocess.run(
                value("--wrap"), shell=True, cwd=value("-D"), env=os.environ | own, **streams
            )
        state = "FAILED" if run.returncode else "COMPLETED"
    (RECORDS / f"{job}.state").write_text(f"{job}|{state}")
    print(job)
elif name == "srun":
    start = next(i for i, word in enumerate(words) if "python" in word)
    os.execvp(words[start], words[start:])
elif name in ("sacct", "squeue") and value("--name"):
    print(*(file.read_text() for file in RECORDS.glob("*.state")), sep="\n")
elif name in ("sacctmgr", "sshare"):
    print("lab")
elif name == "sinfo":
    print("PARTITION\nshort*\nlong")
elif name == "scontrol":
    print("MinJobAge = 300 sec\nMaxArraySize = 1001")
