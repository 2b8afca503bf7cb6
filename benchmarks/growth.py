"""How long a whole run takes, as the table grows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import synthetic_csv
from benchmarks.measuring import Cost, Row
from benchmarks.projects import cawnb_run, disk_mebibytes, snakemake_run, step_shares


def _row(title: str, cost: Cost, folder: Path) -> Row:
    used = f"{cost.processor_seconds:,.0f} s, {cost.mebibytes:,.0f} MiB"
    return Row(title, f"{used}, {disk_mebibytes(folder):,.0f} MiB of disk; {step_shares(folder)}")


def measure(folder: Path) -> Iterator[Row]:
    (paper := folder / "paper").mkdir()
    yield _row("The paper", snakemake_run(paper, "--cores=2"), paper)
    for rows in (1000, 10_000, 100_000, 1_000_000):
        place = folder / str(rows)
        yield _row(f"{rows:,} × 20", cawnb_run(synthetic_csv(folder, rows), place), place)
