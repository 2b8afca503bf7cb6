from cawnb.study.comparing import compare
from cawnb.study.design import StudyDesign
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running
from cawnb.workflow.records import load_trained, read_record, write_records

with running(snakemake) as job:
    data, splits = Dataset.load(snakemake.input.dataset), read_record(snakemake.input.splits)
    test = Dataset.load(snakemake.input.test) if snakemake.input.test else None
    design = StudyDesign.restore(snakemake.params.design).on(data.sample)
    trained = [load_trained(**files) for files in snakemake.params.methods]
    write_records(job.output.scores, [compare(design, data, splits, trained, test)])
