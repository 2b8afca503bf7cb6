"""How planning grows with the number of datasets."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import Row, at_most
from benchmarks.projects import small_datasets, snakemake
from cawnb.config.loading import load_config
from cawnb.workflow.jobs import Plan
from cawnb.workflow.snapshot import save_snapshot
from cawnb.workflow.sources import find_sources


def _queued_job(folder: Path) -> float:
    """Snakemake as a queue would start it for one small job, after the submitter's planning."""
    config = load_config([folder / "config.json"], {"output": str(folder / "results")})
    sources = find_sources(config)
    plan = Plan(config, sources)
    save_snapshot("CAWNB_SNAPSHOT_0", plan, sources)
    job = next(iter(plan.stages["fetch_source"].jobs))
    queued = ["--mode=remote", "--force", "--target-jobs", f"fetch_source:job={job}"]
    return median(snakemake(folder, *queued).seconds for _ in range(5))


def measure(folder: Path) -> Iterator[Row]:
    few, many = (snakemake(small_datasets(folder, count), "--dry-run") for count in (50, 500))
    yield at_most("A dry run of 500 datasets, against 50", many.seconds, few.seconds, "s", 12)
    yield Row("The same: peak memory", f"{many.mebibytes:,.0f} MiB against {few.mebibytes:,.0f}")
    five, hundreds = (_queued_job(small_datasets(folder, count)) for count in (5, 500))
    yield at_most("A queued job's overhead among 500 datasets, against 5", hundreds, five, "s", 1.5)
