import shutil
from pathlib import Path

from cawnb.errors import InputError, suggestion
from cawnb.workflow.job import running

wanted = snakemake.wildcards.file
with running(snakemake) as job:
    made = {
        file.relative_to(part).as_posix(): file
        for part in map(Path, snakemake.input.parts)
        for file in part.rglob("[!.]*.*")
    }
    if wanted not in made:
        raise InputError(f"This run makes no {wanted}. {suggestion(wanted, made)}")
    shutil.copyfile(made[wanted], job.output.file)
