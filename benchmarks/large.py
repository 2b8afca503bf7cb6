"""The whole workflow on a million rows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import synthetic_csv
from benchmarks.measuring import Row, at_most
from benchmarks.projects import empty_seconds, project, snakemake, step_seconds


def measure(folder: Path) -> Iterator[Row]:
    path = synthetic_csv(folder, 1_000_000)
    place = project(
        folder / "large",
        {"large": {"path": str(path), "target": "y"}},
        cv={"folds": "auto", "repeats": "auto"},
    )
    cost = snakemake(place)
    yield Row(
        "The largest job", f"{cost.mebibytes:,.0f} MiB", "at most 2 GiB", cost.mebibytes <= 2048
    )
    yield Row(
        f"The whole run, from a CSV of {path.stat().st_size / 1e6:.0f} MB", f"{cost.seconds:,.0f} s"
    )
    yield Row("Where the time goes", step_seconds(place))
    idle = snakemake(place).seconds
    yield at_most(
        "Then with nothing to do, against an empty workflow", idle, empty_seconds(folder), "s", 2
    )
