"""How long a whole run takes, as the table grows."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import synthetic_csv
from benchmarks.measuring import ROOT, Cost, Row, cost_of
from benchmarks.projects import cawnb_run, step_shares


def _row(title: str, cost: Cost, folder: Path) -> Row:
    sizes = {file.stat().st_ino: file.stat().st_size for file in folder.rglob("*")}
    used = f"{cost.processor_seconds:,.0f} s, {cost.mebibytes:,.0f} MiB"
    return Row(
        title, f"{used}, {sum(sizes.values()) / 2**20:,.0f} MiB of disk; {step_shares(folder)}"
    )


def measure(folder: Path) -> Iterator[Row]:
    (paper := folder / "paper").mkdir()
    command = [sys.executable, "-m", "snakemake", f"--snakefile={ROOT / 'Snakefile'}", "--cores=2"]
    yield _row("The paper", cost_of([*command, "--config", "output=results"], cwd=paper), paper)
    for rows in (1000, 10_000, 100_000, 1_000_000):
        place = folder / str(rows)
        yield _row(f"{rows:,} × 20", cawnb_run(synthetic_csv(folder, rows), place), place)
