"""A methods paragraph for a paper, from the run's own settings."""

from collections.abc import Iterator

from cawnb.errors import counted, listing
from cawnb.study.results import DatasetResult


def _design(result: DatasetResult) -> Iterator[str]:
    column = {role.role: role.column for role in result.description.roles}
    if "time" in column:
        yield (
            f"The rows were ordered by {column['time']}, and each of {result.folds} periods was "
            "predicted by a model of all earlier ones."
        )
    elif "fold" in column:
        yield f"Performance was cross-validated on the {result.folds} folds of {column['fold']}."
    else:
        yield (
            f"Performance was estimated by {counted(result.repeats, 'repeat')} of stratified "
            f"{result.folds}-fold cross-validation, with the same folds for every method."
        )
    if "group" in column:
        yield f"Rows with the same {column['group']} were never on both sides of a split."
    if "weight" in column:
        yield f"Rows were weighted by {column['weight']}, in training and in the metrics."


def _sentences(result: DatasetResult) -> Iterator[str]:
    facts, told, goal = result.facts, result.description, result.goal
    yield (
        f"We analysed {facts.rows:,} rows with {counted(len(facts.attributes), 'attribute')}, of "
        f"which {facts.positives:,} ({facts.positives / facts.rows:.1%}) had "
        f"{told.recipe.target} = {listing(told.positive)}. {facts.missing:,} cells were missing, "
        "and no row was dropped for a missing attribute."
    )
    yield f"Using cawnb, we fitted {listing((v.title for v in result.variants), 99)}."
    yield from _design(result)
    yield "Scaling, cut points and Platt calibration were learned inside each training fold."
    if result.attained_own:
        floor = f", with {goal.floor_text}" if goal.is_floor else ""
        yield f"So were λ and the thresholds, which aimed at {goal.title}{floor}."
    for sign, way in ((1, "rise"), (-1, "fall")):
        if names := [
            a for a, d in zip(facts.attributes, facts.directions, strict=True) if d == sign
        ]:
            yield f"Where a method allows it, risk could only {way} with {listing(names, 99)}."
    if result.periods:
        yield "The 95% intervals use a jackknife over periods, allowing for autocorrelation."
    elif result.rests_on_parts:
        yield "The 95% intervals use a jackknife over about 30 parts of the folds."
    else:
        yield "The 95% intervals use a jackknife over folds with Nadeau and Bengio's correction."
    if len(result.variants) > 1:
        yield (
            f"The method with the best cross-validated {goal.title} was chosen, and its score "
            "corrected for that choice by the bootstrap of Tsamardinos et al. (2018). Pairwise "
            "tests have Holm's adjustment."
        )
    if result.holdout:
        yield "Each method was then fitted on all the rows, and scored once on a test file."


def methods_paragraph(result: DatasetResult) -> str:
    return " ".join(_sentences(result))
