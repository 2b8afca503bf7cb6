"""`cawnb run` on a million rows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import synthetic_csv
from benchmarks.measuring import Row, at_most
from benchmarks.projects import cawnb_run, empty_seconds, step_shares


def measure(folder: Path) -> Iterator[Row]:
    path, place = synthetic_csv(folder, 1_000_000), folder / "large"
    cost, tenth = cawnb_run(path, place), cawnb_run(synthetic_csv(folder, 100_000), folder)
    times = cost.processor_seconds, tenth.processor_seconds
    yield at_most("Processor time, against 100,000 rows", *times, "s", 12)
    yield Row(
        "The largest job", f"{cost.mebibytes:,.0f} MiB", "at most 2 GiB", cost.mebibytes <= 2048
    )
    yield Row("Where the time goes", step_shares(place))
    idle = cawnb_run(path, place).seconds
    yield at_most(
        "Then with nothing to do, against an empty workflow", idle, empty_seconds(folder), "s", 2
    )
