"""The job that downloads a table."""

import os
from pathlib import Path

from platformdirs import user_cache_dir

from cawnb.table.fetch import download
from cawnb.workflow.job import Job, write_records


def fetch_source(job: Job) -> None:
    cache = Path(os.environ.get("CAWNB_CACHE") or user_cache_dir("cawnb"))
    notes = download(**job.params.source, output=job.output.table, cache=cache)
    write_records(job.output.notes, notes)
