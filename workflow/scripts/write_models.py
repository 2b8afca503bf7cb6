import shutil

from cawnb.model.file import write_model
from cawnb.report.answer import model_path
from cawnb.study.saving import saved_model
from cawnb.study.selection import answer_of
from cawnb.workflow.job import running
from cawnb.workflow.labelling import source_checksums
from cawnb.workflow.records import load_trained, read_record

params = snakemake.params
with running(snakemake) as job:
    folder = job.output.part
    (folder / "models").mkdir(parents=True)
    checksums = source_checksums(snakemake.input.checksums)
    for result, files in zip(
        map(read_record, snakemake.input.scores), params.datasets, strict=True
    ):
        for fit in filter(None, (load_trained(**paths).final for paths in files["methods"])):
            saved = saved_model(result, fit, params.seed, checksums[result.name], params.packages)
            write_model(saved, folder / model_path(result, fit.variant))
        # A method of the user's may itself be named "best".
        is_taken = any(name.casefold() == "best" for name in result.finals)
        if (recommended := answer_of(result).saved) and not is_taken:
            file = folder / model_path(result, recommended)
            shutil.copyfile(file, file.with_name("best.json"))
