from cawnb.study.tutorial import with_two_columns
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running

with running(snakemake, snakemake.params.name) as job:
    data = Dataset.load(snakemake.input.dataset)
    with_two_columns(data, snakemake.params.tutorial["columns"]).save(job.output.dataset)
