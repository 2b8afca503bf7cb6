from cawnb.evaluate.splits import effort, outer_splits
from cawnb.report.frames import write_folds
from cawnb.storage import write_json
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running
from cawnb.workflow.records import write_records

params = snakemake.params
with running(snakemake, params.name) as job:
    data = Dataset.load(snakemake.input.dataset)
    folds, repeats = effort(data.sample, **params.cv)
    splits = outer_splits(data, params.name, params.seed, folds, repeats)
    write_records(job.output.splits, [splits])
    write_folds(job.output.folds, data, splits)
    # Under `time`, periods can merge, so asking for as many as were made would give others.
    asked = splits.shape[1] if data.sample.time is None else folds
    made = {
        "name": params.name,
        "folds": asked,
        "repeats": splits.shape[0],
        "made": splits.shape[1],
    }
    write_json(job.output.design, made)
