import os
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_cache_dir

from cawnb.storage import write_json
from cawnb.table.fetch import download
from cawnb.workflow.job import running

settings = snakemake.params.settings
with running(snakemake, settings["name"]) as job:
    cache = Path(os.environ.get("CAWNB_CACHE") or user_cache_dir("cawnb"))
    file = job.output.table
    notes = download(settings["url"], settings["sha256"], settings["member"], file, cache)
    write_json(job.output.notes, [asdict(note) for note in notes])
