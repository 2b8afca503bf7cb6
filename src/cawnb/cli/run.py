"""`cawnb run`: run the workflow on one file, with a progress bar instead of Snakemake's log."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from tqdm import tqdm

from cawnb.cli.entry import config_for
from cawnb.config.schema import Config
from cawnb.errors import InputError, listing
from cawnb.storage import digest, write_text
from cawnb.workflow import launch
from cawnb.workflow.code_version import shipped
from cawnb.workflow.jobs.publishing import closing_text
from cawnb.workflow.plan import shortened
from cawnb.workflow.snakemake_adapter import progress_in
from cawnb.workflow.sources import find_sources

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, about {remaining} left{postfix}"


def _describe_run(config: Config, file: Path) -> str:
    """Return a sentence that says what is about to be cross-validated, and how."""
    (entry,) = config.datasets.values()
    cv = config.cv
    folds = "as many folds as its positives need" if cv.folds == "auto" else f"{cv.folds} folds"
    repeats = "" if cv.repeats in ("auto", 1) else f", {cv.repeats} times"
    if entry.time is not None or entry.fold is not None:
        folds = "later periods" if entry.fold is None else "its own folds"
        repeats = ""
    aim = f", each aiming at {entry.goal}" if entry.goal else ""
    methods = listing(method.name for method in config.methods)
    return f"Cross-validating {file.name} on {folds}{repeats}, with {methods}{aim}."


@contextmanager
def _child_process(command: list[str], folder: str) -> Iterator[subprocess.Popen]:
    """Start a command, and kill it and its jobs if this process is interrupted.

    Left to itself, Snakemake would wait for its running jobs to finish.
    """
    streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, text=True, errors="replace", **streams) as process:
        try:
            yield process
        except BaseException:
            with suppress(psutil.NoSuchProcess):
                _kill_tree(psutil.Process(process.pid))
            raise


def _kill_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        # Suspend it first, so that it starts no more children.
        process.suspend()
        for child in process.children():
            _kill_tree(child)
        process.kill()


def run(
    file: Path,
    target: str,
    positive: list[str] | None,
    settings: list[str],
    output: Path,
    cores: int,
) -> None:
    """Write a config for the file, and run Snakemake on it."""
    config = config_for(file, target, positive, settings, output=str(output))
    launch.check_output(config)
    find_sources(config)
    written = config.as_written()
    config_file = Path(config.output, ".work", "calls", f"config-{digest(written)}.yaml")
    write_text(config_file, json.dumps(written, ensure_ascii=False))
    command = [sys.executable, "-P", "-m", "snakemake", f"--snakefile={shipped('Snakefile')}"]
    command += [f"--configfile={config_file}", f"--cores={max(cores, 1)}", "--nocolor"]
    command += [f"--workflow-profile={shipped('workflow/profiles/default')}"]
    # Inside a project, use its Snakemake metadata, so that its existing fits stay up to date.
    folder = "." if Path(".snakemake").is_dir() else config.output
    printed = []
    print(_describe_run(config, file), file=sys.stderr)
    # With `disable=None`, tqdm draws only on a terminal.
    bar = tqdm(
        desc=file.name, leave=False, mininterval=1, smoothing=0, bar_format=_BAR, disable=None
    )
    with _child_process(command, folder) as process, bar:
        for line in process.stdout or ():
            printed.append(line)
            if steps := progress_in(line):
                done, bar.total = steps
                bar.set_postfix_str("", refresh=False)
                bar.update(done - bar.n)
            elif ": finished repeat" in line:
                bar.set_postfix_str(line.strip())
    if process.returncode:
        # The workflow prints its messages last.
        _, *messages = "".join(["\n", *printed]).split("\nError: ")
        raise InputError("\n".join(map(str.strip, messages or ["".join(printed[-20:])])))
    output = shortened(config.output)
    print(closing_text(output / ".work" / "published.json", output), flush=True)
