"""The workflow's own cost, against Snakemake running an empty one."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import ONE_THREAD, Row, at_most, cost_of
from benchmarks.projects import small_datasets, snakemake, step_seconds
from cawnb.steps.dependencies import code_hash


def _start_up(folder: Path) -> Row:
    """A real training job on an empty batch of folds: imports, loading and writing."""
    work = folder / "results" / ".work"
    (folder / "none.jsonl").touch()
    arguments = {
        "dataset": str(next(work.glob("label_dataset/yeast-*"))),
        "folds": str(next(work.glob("split_folds/yeast-*"))),
        "prepared": str(folder / "none.jsonl"),
        "variant": {"name": "cawnb-cll", "method": "cawnb-cll", "settings": {}},
        "output": str(folder / "none.fits"),
    } | {"name": "yeast", "grid": [1], "headline": 1, "seed": 0, "batch": [0, 0, 1]}
    call = {"step": "train_folds", "subject": "", "code": code_hash("train_folds")}
    files = {"log": str(folder / "none.log"), "failure": str(folder / "none.txt")}
    job = ["-m", "cawnb.steps", json.dumps(call | files | {"arguments": arguments})]
    pairs = [
        [
            cost_of([sys.executable, *words], env=os.environ | ONE_THREAD).seconds
            for words in (job, ["-c", "import numpy"])
        ]
        for _ in range(15)
    ]
    ours, bare = map(median, zip(*pairs, strict=True))
    return at_most("Start-up of a training job, against importing NumPy", ours, bare, "s", 2)


def measure(folder: Path) -> Iterator[Row]:
    nothing, paper = folder / "empty", folder / "paper"
    nothing.mkdir()
    paper.mkdir()
    (nothing / "Snakefile").write_text("rule all:\n    input: []\n")
    empty = [snakemake(nothing).seconds for _ in range(3)]
    default, idle = snakemake(paper).seconds, []
    for _ in range(5):
        idle.append(snakemake(paper).seconds)
        empty.append(snakemake(nothing).seconds)
    yield at_most("The default run, against an empty workflow", default, median(empty), "s", 30)
    yield at_most("A run with nothing to do", median(idle), median(empty[3:]), "s", 2)
    yield _start_up(paper)
    many = small_datasets(folder, 100)
    each = snakemake(many).seconds / 100
    empty += [snakemake(nothing).seconds for _ in range(5)]
    yield at_most("Each of 100 small datasets, one repeat", each, median(empty), "s", 2)
    yield Row("Where that time goes, after each job's start-up", step_seconds(many))
