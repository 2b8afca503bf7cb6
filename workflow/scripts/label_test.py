from cawnb.study.incumbent.model_in_use import load_model_in_use
from cawnb.table.dataset import Dataset
from cawnb.table.holdout import read_test
from cawnb.table.options import ReadingOptions
from cawnb.workflow.job import running
from cawnb.workflow.labelling import reading

settings = snakemake.params.settings
with (
    running(snakemake, settings["name"]) as job,
    reading(snakemake, job.output.checksums) as (table, model, notes),
):
    options = ReadingOptions(**settings["reading"], limits=snakemake.params.limits)
    model_in_use = load_model_in_use(model, table)
    training = Dataset.load(snakemake.input.dataset)
    test = read_test(table, options, training, settings["url"] or str(table), model_in_use)
    test.description.notes.extend(notes)
    test.save(job.output.dataset)
