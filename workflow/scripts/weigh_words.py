from cawnb.study.training.weighing import weigh_each
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running
from cawnb.workflow.records import read_record, write_records

with running(snakemake) as job:
    data = Dataset.load(snakemake.input.dataset, with_texts=True)
    write_records(job.output.words, weigh_each(data, read_record(snakemake.input.splits)))
