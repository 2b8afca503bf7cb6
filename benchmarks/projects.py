"""Projects for Snakemake to run."""

import json
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measuring import ROOT, Cost, cost_of, python


def project(folder: Path, datasets: dict[str, Any], **settings: Any) -> Path:
    folder.mkdir(exist_ok=True)
    config = {"cv": {"repeats": 1}, "datasets": datasets} | settings
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def small_datasets(folder: Path, count: int) -> Path:
    """Each has 300 rows, with 6 numeric and 2 nominal attributes."""
    place = folder / f"small-{count}"
    project(place, {f"d{n}": {"path": f"{n}.csv", "target": "y"} for n in range(count)})
    writing = f"for n in range({count}): write({str(place)!r} + f'/{{n}}.csv', 300, 6, 2, n)"
    python(f"from benchmarks.synthetic import write\n{writing}")
    return place


def snakemake(folder: Path, *arguments: str, cores: int = 2) -> Cost:
    """Uses the folder's own Snakefile and config if it has them, or else the checkout's."""
    command = [sys.executable, "-m", "snakemake", f"--cores={cores}", *arguments]
    if not (folder / "Snakefile").exists():
        command += [f"--snakefile={ROOT / 'Snakefile'}", "--config", "output=results"]
    if (folder / "config.json").exists():
        command += ["--configfile=config.json"]
    return cost_of(command, cwd=folder)


def cawnb_run(file: Path, folder: Path, *options: str) -> Cost:
    """With its defaults, into this folder's `results`."""
    words = ["run", str(file), "--target=y", f"--output={folder / 'results'}"]
    return cost_of([sys.executable, "-m", "cawnb", *words, *options])


def empty_seconds(folder: Path) -> float:
    """Of a workflow with one rule and no inputs."""
    place = folder / "empty"
    place.mkdir(exist_ok=True)
    (place / "Snakefile").write_text("rule all:\n    input: []\n")
    return median(snakemake(place).seconds for _ in range(3))


def step_shares(folder: Path) -> str:
    """The methods and other rules with the largest shares of the time, from the jobs' logs."""
    totals: Counter[str] = Counter()
    for log in folder.glob("results/.work/logs/*/*.log"):
        rule, (_, *subject) = log.parent.name, log.read_text().partition("\n")[0].split(", ")
        totals[subject[0] if rule == "train_folds" else rule] += round(
            1000 * float(log.read_text().split()[-2])
        )
    return ", ".join(f"`{rule}` {own / totals.total():.0%}" for rule, own in totals.most_common(5))
