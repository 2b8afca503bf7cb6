from cawnb.evaluate.splits import Batch
from cawnb.study.training.preparing import prepare_each
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running
from cawnb.workflow.records import read_record, read_records, write_records

with running(snakemake) as job:
    sample = Dataset.load(snakemake.input.dataset).sample
    splits = read_record(snakemake.input.splits)
    places, words = splits.places(Batch(*snakemake.params.batch)), ()
    if snakemake.input.words:
        every = zip(splits.places(), read_records(snakemake.input.words), strict=True)
        words = (fold_words for place, fold_words in every if place in places)
    features = prepare_each(snakemake.params.preparation, sample, splits, places, words)
    write_records(job.output.features, features)
