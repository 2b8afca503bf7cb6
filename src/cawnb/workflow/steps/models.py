import shutil
from pathlib import Path

from cawnb.model.file import write_model
from cawnb.report.answer import model_path
from cawnb.storage import atomic
from cawnb.study.saving import saved_model
from cawnb.study.selection import answer_of
from cawnb.workflow.steps.records import read_record
from cawnb.workflow.steps.seals import sealed_checksum


def write_models(
    scores: list[str],
    finals: list[list[str]],
    sources: dict[str, str],
    seed: int,
    packages: dict[str, str],
    output: str,
) -> None:
    """`finals` holds the last batch of each dataset and method."""
    with atomic(output) as folder:
        folder.mkdir()
        for result, batches in zip(map(read_record, scores), finals, strict=True):
            sha256 = sealed_checksum(sources[result.name])
            for batch in batches:
                if fit := read_record(Path(batch, "final")):
                    saved = saved_model(result, fit, seed, sha256, packages)
                    write_model(saved, folder / model_path(result, fit.variant))
            if recommended := answer_of(result).saved:
                file = folder / model_path(result, recommended)
                # A method of the user's may itself be named "best".
                if not any(name.casefold() == "best" for name in result.finals):
                    shutil.copyfile(file, file.with_name("best.json"))
