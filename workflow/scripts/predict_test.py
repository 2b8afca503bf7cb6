from pathlib import Path

from cawnb.study.training.teams import Team
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running
from cawnb.workflow.records import read_record, write_records

with running(snakemake) as job:
    sample = Dataset.load(snakemake.input.dataset).sample
    team = Team.restore(snakemake.params.settings["trainers"], sample)
    rows = team.all_rows(sample)
    rows.cache = read_record(Path(snakemake.input.last_batch, "cache.pickle"))
    columns = Dataset.load(snakemake.input.test).sample.columns
    write_records(job.output.fits, [[trainer.fit_fold(rows, columns) for trainer in team.trainers]])
