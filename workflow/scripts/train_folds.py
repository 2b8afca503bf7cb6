import sys
import time

from cawnb.evaluate.splits import Batch
from cawnb.study.training.teams import Team
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running
from cawnb.workflow.records import read_record, read_records, write_records

SECONDS_BETWEEN_PROGRESS = 20


def announced(fits, places):
    """Pass the folds on, and tell the console now and then that a long job is alive."""
    subject, last_news = ", ".join(snakemake.wildcards[:2]), time.monotonic()
    for (repeat, fold), fit in zip(places, fits, strict=True):
        yield fit
        print(news := f"{subject}: finished repeat {repeat}, fold {fold}.")
        if time.monotonic() - last_news > SECONDS_BETWEEN_PROGRESS:
            print(news, file=sys.stderr, flush=True)
            last_news = time.monotonic()


with running(snakemake) as job:
    sample = Dataset.load(snakemake.input.dataset).sample
    splits, batch = read_record(snakemake.input.splits), Batch(*snakemake.params.batch)
    team = Team.restore(snakemake.params.settings["trainers"], sample)
    places, folder = splits.places(batch), job.output.fits
    folder.mkdir()
    fits = team.fit_folds(sample, splits, places, read_records(snakemake.input.features))
    write_records(folder / "folds.pickle", announced(fits, places))
    if batch.is_last:
        rows = team.all_rows(sample)
        write_records(
            folder / "finals.pickle", [[trainer.fit_final(rows) for trainer in team.trainers]]
        )
        # So that a `test` file needs no second tuning.
        write_records(folder / "cache.pickle", [rows.cache])
