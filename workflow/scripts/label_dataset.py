from cawnb.report.frames import write_rows
from cawnb.study.incumbent.model_in_use import load_model_in_use
from cawnb.study.reading import read_for_a_study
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
    data = read_for_a_study(table, options, settings["url"] or str(table), model_in_use)
    data.description.notes.extend(notes)
    data.save(job.output.dataset)
    write_rows(job.output.rows, data)
