"""Write each final model with its labels, provenance and cross-validated metrics."""

import re
import shutil
from dataclasses import asdict, replace
from typing import Any

from cawnb.data.dataset import Description
from cawnb.data.directions import DIRECTIONS
from cawnb.evaluate.results import DatasetResult
from cawnb.evaluate.selection import answer_of
from cawnb.models.methods import Variant
from cawnb.report.answer import model_path
from cawnb.saved.encoding import decode
from cawnb.saved.model_file import Label, SavedModel, write_model
from cawnb.steps.records import read_final
from cawnb.steps.seals import sealed_checksum
from cawnb.storage import atomic

MOST_LABELS_JOINED = 3


def _labels(description: Description) -> tuple[Label, Label]:
    """The user's own, typed as pandas would read them. Merged labels are joined."""
    negative, positive = map(" + ".join, (description.negative, description.positive))
    if len(description.negative) > MOST_LABELS_JOINED:
        negative = f"not {positive}" if len(description.positive) == 1 else f"not ({positive})"
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in (negative, positive)):
        return int(negative), int(positive)
    if {negative, positive} == {"True", "False"}:
        return negative == "True", positive == "True"
    return negative, positive


def _parameters(variant: Variant, result: DatasetResult, positive: Label) -> dict[str, Any]:
    balance = result.headline(variant.name).setting.balance
    learner: Any = variant.learner
    settings = {key: value for key, value in asdict(learner).items() if key != "without"}
    declared = list(zip(result.facts.attributes, result.facts.directions, strict=True))
    for key, sign in DIRECTIONS.items():
        if variant.keeps_directions:
            settings[key] = [name for name, direction in declared if direction == sign] or None
    return settings | {
        "balance": 1.0 if balance is None else balance,
        "nominal": [a.name for a in result.description.recipe.attributes if not a.is_numeric],
        "pos_label": positive,
        "scoring": variant.settings.get("scoring", "f1" if variant.threshold == "auto" else None),
        "calibrate": True,
    }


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
        for result, batches in zip(map(DatasetResult.load, scores), finals, strict=True):
            labels, told = _labels(result.description), result.description
            about = {
                "made_by": "workflow",
                "dataset": result.name,
                "data_sha256": sealed_checksum(sources[result.name]),
                "rows": result.facts.rows,
                "positives": result.facts.positives,
                "positive_labels": told.positive,
                "negative_labels": told.negative,
            }
            design = {"seed": seed, "folds": result.folds, "repeats": result.repeats}
            for variant, final in zip(result.variants, map(read_final, batches), strict=True):
                if final is None:
                    continue
                metrics = result.headline(variant.name).metrics
                saved = SavedModel(
                    decode(final["model"]),
                    told.recipe,
                    labels,
                    _parameters(replace(variant, settings=final["settings"]), result, labels[1]),
                    about | {"method": variant.name} | design | {"packages": packages},
                    {name: estimate._asdict() for name, estimate in metrics.items()},
                )
                write_model(saved, folder / model_path(result, variant))
            if recommended := answer_of(result).saved:
                file = folder / model_path(result, recommended)
                # A method of the user's may itself be named "best".
                if not any(name.casefold() == "best" for name in result.finals):
                    shutil.copyfile(file, file.with_name("best.json"))
