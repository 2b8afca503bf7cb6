"""Run Snakemake in a new process that has its imports done, which saves a third of a small run."""

import gc
import os
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

CONTEXT = get_context("forkserver")
CONTEXT.set_forkserver_preload(
    ["pytest", "snakemake.cli", "snakemake.workflow", "cawnb.workflow.launch"]
)


def _snakemake(arguments, folder, environment, log):
    from snakemake import cli

    gc.freeze()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with Path(log).open("a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    sys.argv = ["snakemake", *arguments]
    cli.main()


def launch(words, folder):
    """Run `python -m snakemake …` in a folder, and return its exit status and what it printed."""
    # The imports that are already done would not follow this variable.
    if "PYTHONPATH" in os.environ:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        run = subprocess.run(words, cwd=folder, text=True, **streams)
        return run.returncode, run.stdout
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
        process = CONTEXT.Process(
            target=_snakemake, args=(words[3:], folder, dict(os.environ), log.name)
        )
        process.start()
        process.join()
        return process.exitcode, log.read()
