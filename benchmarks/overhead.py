"""What the workflow adds to the time of the learners, on many small datasets."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from benchmarks.contest import KEEL
from benchmarks.measuring import Cost, Row, compared, cost_of, side_by_side, timed
from benchmarks.projects import disk_mebibytes, snakemake_run, step_shares
from benchmarks.synthetic import table

CV = {"folds": 5, "repeats": 1}
METHODS = ["nb", "logistic", "wanbia-cll", "cawnb-cll", "cawnb-mse", "tree-cost"]
IN_ONE_PROCESS = f"""
import sys, cawnb
for file in sys.argv[1:]:
    cawnb.run(file, -1, methods={METHODS}, cv={CV}, guards="report", n_jobs=1).tables["summary"]
"""


def _workflow(folder: Path, files: list[Path], cores: int = 1, **keys: Any) -> Cost:
    folder.mkdir()
    datasets = {file.stem: {"path": str(file)} for file in files}
    config = {"cv": CV, "defaults": {"target": -1, "guards": "report"}, "datasets": datasets}
    (folder / "project.yaml").write_text(yaml.safe_dump(config | keys))
    return snakemake_run(folder, "--configfile=project.yaml", f"--cores={cores}")


def _small_tables(folder: Path, count: int, rows: int) -> list[Path]:
    files = [folder / f"{rows}-{seed}.csv" for seed in range(count)]
    for seed, file in enumerate(files):
        table(rows, 6, 2, seed).to_csv(file, index=False)
    return files


def measure(folder: Path) -> Iterator[Row]:
    keel = KEEL.files()[:24]
    workflow, function = side_by_side(
        partial(_workflow, folder / "keel", keel, methods=METHODS),
        partial(cost_of, [sys.executable, "-c", IN_ONE_PROCESS, *map(str, keel)]),
    )
    task = "24 KEEL sets × 6 methods × 5 folds: Snakemake, against `cawnb.run` in one process"
    yield compared(task, workflow.processor_seconds, function.processor_seconds, "s")
    cost = _workflow(folder / "ten", _small_tables(folder, 10, 200), methods=["nb"])
    result = f"{cost.processor_seconds:.0f} s; {step_shares(folder / 'ten')}"
    yield Row("10 sets of 200 rows, naive Bayes alone", result)
    setup = "from cawnb import run; from benchmarks.synthetic import table; X = table(500, 3000, 0)"
    cost = timed(setup, "run(X, 'y', methods=['nb'], n_jobs=1)")
    yield Row("Naive Bayes on 500 × 3,000, in `cawnb.run`", f"{cost.seconds:.1f} s")
    for count in (75, 300):
        place = folder / str(count)
        cost = _workflow(place, _small_tables(folder, count, 300), cores=2, methods=METHODS)
        used = f"{cost.processor_seconds:,.0f} s, {cost.mebibytes:,.0f} MiB"
        result = f"{used}, {disk_mebibytes(place):,.0f} MiB of disk; {step_shares(place)}"
        yield Row(f"{count} sets of 300 rows × 6 methods × 5 folds", result)
