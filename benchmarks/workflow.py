"""The workflow's own cost, against Snakemake running an empty one."""

import compileall
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import ONE_THREAD, ROOT, Row, at_most, cost_of, side_by_side
from benchmarks.projects import empty_seconds, small_datasets, snakemake, step_shares
from cawnb.workflow.steps.dependencies import package_stamp

SMALL_DATASETS = 24
RELEASE = "96a0c98"


def _start_up(folder: Path) -> Row:
    """A real training job on an empty batch of folds: imports, loading and writing."""
    work = folder / "results" / ".work"
    (folder / "none.jsonl").touch()
    arguments = {
        "dataset": str(next(work.glob("label_dataset/yeast-*"))),
        "folds": str(next(work.glob("split_folds/yeast-*"))),
        "prepared": str(folder / "none.jsonl"),
        "variant": {"name": "cawnb-cll", "method": "cawnb-cll", "settings": {}},
        "output": str(work / "train_folds" / "none.fits"),
    } | {"name": "yeast", "grid": [1], "headline": 1, "seed": 0, "batch": [0, 0, 1]}
    call = {"step": "train_folds", "subject": "", "upstream": [], "stamp": package_stamp()}
    files = {"log": str(folder / "none.log"), "failure": str(folder / "none.txt")}
    job = ["-m", "cawnb.workflow.steps", json.dumps(call | files | {"arguments": arguments})]
    pairs = [
        [
            cost_of([sys.executable, *words], env=os.environ | ONE_THREAD).seconds
            for words in (job, ["-c", "import numpy"])
        ]
        for _ in range(15)
    ]
    ours, bare = map(median, zip(*pairs, strict=True))
    return at_most("Start-up of a training job, against importing NumPy", ours, bare, "s", 2)


def _against_the_release(folder: Path) -> Row:
    """That commit's default run, on today's libraries."""
    place, own = folder / "released", folder / "beside"
    own.mkdir()
    subprocess.run(["git", "clone", "--quiet", ROOT, place], check=True)
    subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=place, check=True)
    compileall.compile_dir(place / "src", quiet=2)
    command = [sys.executable, "-m", "snakemake", "--cores=1", "--config", "output=timed"]
    env = os.environ | {"PYTHONPATH": str(place / "src")}
    ours, theirs = side_by_side(
        partial(snakemake, own, cores=1), partial(cost_of, command, cwd=place, env=env)
    )
    title = f"The default run, against commit {RELEASE}'s: processor time"
    return at_most(title, ours.processor_seconds, theirs.processor_seconds, "s", 1)


def measure(folder: Path) -> Iterator[Row]:
    paper = folder / "paper"
    paper.mkdir()
    default, empty = snakemake(paper), empty_seconds(folder)
    yield _against_the_release(folder)
    yield Row("Where that time goes", step_shares(paper))
    idle = median(snakemake(paper).seconds for _ in range(3))
    yield at_most("The default run, against an empty workflow", default.seconds, empty, "s", 30)
    yield at_most("A run with nothing to do", idle, empty, "s", 2)
    yield _start_up(paper)
    many = small_datasets(folder, SMALL_DATASETS)
    each, empty = snakemake(many).seconds / SMALL_DATASETS, empty_seconds(folder)
    yield at_most(f"Each of {SMALL_DATASETS} small datasets, one repeat", each, empty, "s", 2)
    yield Row("Where that time goes, after each job's start-up", step_shares(many))
