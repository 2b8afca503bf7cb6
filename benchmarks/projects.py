"""Whole runs, and where their time goes."""

import sys
from collections import Counter
from pathlib import Path

from benchmarks.measuring import ROOT, Cost, cost_of


def cawnb_run(file: Path, folder: Path, *options: str) -> Cost:
    """With its defaults, into this folder's `results`."""
    words = ["run", str(file), "--target=y", f"--output={folder / 'results'}"]
    return cost_of([sys.executable, "-m", "cawnb", *words, *options])


def snakemake_run(folder: Path, *options: str) -> Cost:
    """The checkout's workflow, into this folder's `results`."""
    words = [f"--snakefile={ROOT / 'Snakefile'}", *options, "--config", "output=results"]
    return cost_of([sys.executable, "-m", "snakemake", *words], cwd=folder)


def disk_mebibytes(folder: Path) -> float:
    sizes = {file.stat().st_ino: file.stat().st_size for file in folder.rglob("*")}
    return sum(sizes.values()) / 2**20


def step_shares(folder: Path) -> str:
    """The methods and other rules with the largest shares of the time, from the jobs' logs."""
    totals: Counter[str] = Counter()
    for log in folder.glob("results/.work/logs/**/*.log"):
        rule, *subject = log.read_text().partition("\n")[0].split(", ")
        totals[subject[1] if rule == "train_folds" else rule] += round(
            1000 * float(log.read_text().split()[-2])
        )
    return ", ".join(f"`{rule}` {own / totals.total():.0%}" for rule, own in totals.most_common(3))
