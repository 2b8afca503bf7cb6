"""How planning grows with the number of datasets."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Row, at_most
from benchmarks.projects import small_datasets, snakemake


def measure(folder: Path) -> Iterator[Row]:
    few, many = (snakemake(small_datasets(folder, count), "--dry-run") for count in (50, 500))
    yield at_most("A dry run of 500 datasets, against 50", many.seconds, few.seconds, "s", 12)
    yield Row("The same: peak memory", f"{many.mebibytes:,.0f} MiB against {few.mebibytes:,.0f}")
