from dataclasses import replace

from cawnb.report.predictions import fold_predictions, write_predictions
from cawnb.study.comparing import compare
from cawnb.study.design import StudyDesign
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running
from cawnb.workflow.records import load_trained, read_record

with running(snakemake) as job:
    data = replace(Dataset.load(snakemake.input.dataset), in_use=None)
    splits = read_record(snakemake.input.splits)
    design = StudyDesign.restore(snakemake.params.method["design"]).on(data.sample)
    trained = [load_trained(**snakemake.params.method["files"])]
    result = compare(design, data, splits, trained, None)
    write_predictions(job.output.predictions, fold_predictions(result, data, splits, trained))
