"""Each final model, with its labels, provenance and cross-validated metrics."""

import re
from dataclasses import asdict, replace
from typing import Any

from cawnb.learners.methods import Variant
from cawnb.model.final import Label, SavedModel, trimmed
from cawnb.storage import file_name
from cawnb.study.results import DatasetScores
from cawnb.study.training.trainer import FinalFit, final_random_state
from cawnb.table.dataset import Description
from cawnb.table.sample import DIRECTIONS
from cawnb.table.schema import CALENDAR

MOST_LABELS_JOINED = 3


def labels_of(description: Description) -> tuple[Label, Label]:
    """Return the user's negative and positive labels, typed as pandas would read them.

    Labels that were merged into one class are joined into one string.
    """
    negative, positive = map(" + ".join, (description.negative, description.positive))
    if len(description.negative) > MOST_LABELS_JOINED:
        negative = f"not {positive}" if len(description.positive) == 1 else f"not ({positive})"
    if description.labels_are_text:
        return negative, positive
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in (negative, positive)):
        return int(negative), int(positive)
    if {negative, positive} == {"True", "False"}:
        return negative == "True", positive == "True"
    return negative, positive


def _parameters(variant: Variant, result: DatasetScores, positive: Label) -> dict[str, Any]:
    """Return the estimator parameters that correspond to the variant on this dataset."""
    balance = result.headline(variant.name).setting.balance
    settings = asdict(variant.learner)
    declared = list(zip(result.facts.attributes, result.facts.directions, strict=True))
    for key, sign in DIRECTIONS.items():
        if variant.keeps_directions:
            settings[key] = [name for name, direction in declared if direction == sign] or None

    def columns_of(*kinds: str) -> list[str]:
        attributes = result.description.schema.attributes
        return list(
            dict.fromkeys(attribute.column for attribute in attributes if attribute.kind in kinds)
        )

    return settings | {
        "balance": 1.0 if balance is None else balance,
        "nominal": columns_of("nominal", "flag"),
        "text": columns_of("text") or None,
        "calendar": columns_of(*CALENDAR) or None,
        "pos_label": positive,
        "scoring": variant.settings.get("scoring", "f1" if variant.threshold == "auto" else None),
        "confidence": variant.goal.confidence,
        "threshold": None if variant.threshold == "auto" else variant.threshold,
        "calibrate": True,
    }


def saved_model(
    result: DatasetScores, fit: FinalFit, sha256: str | None, packages: dict[str, str]
) -> SavedModel:
    """Return a final model, ready to save. `sha256` is the data file's checksum, if any."""
    description, method, seed = result.description, fit.variant.name, result.design.seed
    provenance = {
        "made_by": "workflow",
        "dataset": result.name,
        "data_sha256": sha256,
        "rows": result.facts.rows,
        "positives": result.facts.positives,
        "positive_labels": description.positive,
        "negative_labels": description.negative,
        "method": method,
        "seed": seed,
        "folds": result.folds,
        "repeats": result.repeats,
        "packages": packages,
    }
    labels = labels_of(description)
    parameters = _parameters(fit.variant, result, labels[1])
    parameters["random_state"] = final_random_state(seed, result.name)
    metrics = {
        name: estimate._asdict() for name, estimate in result.headline(method).metrics.items()
    }
    return SavedModel(
        *trimmed(fit.final, description.schema), labels, parameters, provenance, metrics
    )


def model_path(result: DatasetScores, variant: Variant) -> str:
    """Return the path of a method's saved model, relative to the report's folder."""
    return f"models/{file_name(result.name)}/{file_name(variant.name)}.json"


def best_model_path(result: DatasetScores, best: Variant) -> str:
    """Return the path of best.json or, if a method is itself named "best", that of the model."""
    is_taken = any(name.casefold() == "best" for name in result.finals)
    return model_path(result, best if is_taken else replace(best, name="best"))
