"""What was predicted, for what goal and on which rows: in brief, and as a methods paragraph."""

from collections import defaultdict
from collections.abc import Iterator

from cawnb.analyses.analysis import DatasetResult
from cawnb.errors import counted, listing, percent
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.splits import PARTS
from cawnb.study.results import DatasetFacts

_RECALL = "the proportion of positives caught (recall)"
_PRECISION = "the proportion of alarms that are right (precision)"
_AIMS = {
    "f1": f"the best F1, which balances {_RECALL} and {_PRECISION}",
    "g_measure": f"the best G-measure, which balances {_RECALL} and {_PRECISION}",
    "g_mean": "the best G-mean, which balances recall and specificity",
    "average_precision": "the best ranking of the rows, by average precision",
    "roc_auc": "the best ranking of the rows, by ROC AUC",
    "log_loss": "the truest risks, by calibrated log loss",
}


def outcome(result: DatasetResult) -> str:
    """Return the positive outcome in words, such as "status = died", with any horizon."""
    description = result.description
    return (
        f"{description.schema.target} = "
        f"{' or '.join(description.positive)}{description.schema.within}"
    )


def _aim(goal: Goal, rows: float) -> str:
    """Describe the goal, as a phrase to follow "The goal is"."""
    if goal.kind == "cost":
        miss = (
            f"its {goal.column} and a false alarm 1"
            if goal.column
            else f"{goal.value:g} false alarms"
        )
        return f"the lowest cost, where a miss costs {miss}"
    if goal.kind == "top":
        capacity = (
            f"{goal.count:,} in {rows:,.0f}" if goal.count else f"{100 * goal.value:g}% of the"
        )
        return f"to catch the most positives among the riskiest {capacity} rows"
    if goal.is_constraint:
        constrained, maximised = (
            (_RECALL, _PRECISION) if goal.kind == "recall" else (_PRECISION, _RECALL)
        )
        return (
            f"to keep {constrained} at {100 * goal.value:g}% or more, and then to raise {maximised}"
        )
    if goal.kind == "f":
        return f"the best {goal.title}, in which {_RECALL} counts {goal.value:g} times {_PRECISION}"
    return _AIMS[goal.kind]


def _sizes(facts: DatasetFacts, unit: str) -> str:
    """Give the number of rows or cases, and how many of them are positive."""
    prevalence = percent(facts.positives / facts.rows)
    return f"{counted(facts.rows, unit)}, of which {facts.positives:,} ({prevalence}%) are positive"


def _validation(result: DatasetResult) -> str:
    """Describe how the rows were split for validation."""
    description = result.description
    if time := description.column_for("time"):
        tested = result.cross_validated(result.variants[0].name).rows
        return (
            f"By {time}, each of {result.folds} later periods was predicted from all before it, "
            f"which tests {tested:,} of them."
        )
    if fold := description.column_for("fold"):
        return f"Each of the {result.folds} values of {fold} was predicted from the others."
    group = f" or its {name}" if (name := description.column_for("group")) else ""
    repeats = f"{result.repeats} repeats of " if result.repeats > 1 else ""
    return (
        f"Each was predicted by models that never saw it{group}, in {repeats}{result.folds} folds."
    )


def question(result: DatasetResult) -> list[str]:
    """Return the sentences that state the goal, the data and the validation design."""
    description, facts = result.description, result.facts
    if result.has_goal:
        sentences = [f"The goal is {_aim(result.goal, result.variants[0].rows)}."]
    else:
        sentences = [f"No goal was set, so fixed settings are compared for {_AIMS['f1']}."]
    unit = "case" if description.column_for("counts") else "row"
    attributes = counted(len(facts.attributes), "attribute")
    sentences += [f"The table has {attributes} and {_sizes(facts, unit)}.", _validation(result)]
    if result.test_facts:
        sentences.append(
            f"The answer is scored on a test file of {_sizes(result.test_facts, unit)}."
        )
    if description.schema.horizon:
        sentences.append(
            "Those are the rows whose outcome is known. They are weighted to stand for the "
            "censored ones too, so every count of cases below is an estimate."
        )
    if weight := description.column_for("weight"):
        sentences.append(f"In the results, each row counts by its {weight}.")
    return sentences


def _design(result: DatasetResult) -> Iterator[str]:
    """Yield the sentences on the validation design: splits, groups and weights."""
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
    elif together := result.description.kept_together:
        yield f"{together} were never on both sides of a split."
    if "weight" in column:
        yield f"Rows were weighted by {column['weight']}, in training and in the metrics."
    if "counts" in column:
        yield f"Each row of the table stood for as many cases as its {column['counts']} says."


def _missing_values(result: DatasetResult) -> Iterator[str]:
    """Yield how many values were missing, and how each method treats them."""
    if not (result.facts.missing or (result.test_facts and result.test_facts.missing)):
        yield "No cell was missing."
        return
    yield f"{result.facts.missing:,} cells were missing, and no row was dropped for that."
    titles_by_treatment = defaultdict(list)
    for variant in result.variants:
        titles_by_treatment[variant.learner.preparation.missing_value_treatment].append(
            variant.title
        )
    for treatment, titles in titles_by_treatment.items():
        yield f"For {listing(titles, 99)}, {treatment}."


def _sentences(result: DatasetResult) -> Iterator[str]:
    """Yield the sentences of the methods paragraph, in order."""
    facts, description, goal = result.facts, result.description, result.goal
    unit = "cases" if description.column_for("counts") else "rows"
    yield (
        f"We analysed {facts.rows:,} {unit} with {counted(len(facts.attributes), 'attribute')}, of "
        f"which {facts.positives:,} ({percent(facts.positives / facts.rows)}%) had "
        f"{description.schema.target} = {listing(description.positive)}{description.schema.within}."
    )
    if horizon := description.schema.horizon:
        yield (
            f"Rows that were censored before {horizon.text}, by {horizon.follow_up}, were left "
            "out, and the others weighted by their inverse Kaplan–Meier probability of remaining "
            "uncensored (Graf et al., 1999), which assumes that censoring does not depend on "
            "risk. Any competing event counted as a negative."
        )
        if horizon.delay:
            yield "A model was trained only on rows whose horizon had passed when its period began."
    yield f"Using cawnb, we fitted {listing((v.title for v in result.variants), 99)}."
    yield from _design(result)
    yield from _missing_values(result)
    yield (
        "Scaling, cut points, the imputation of missing values and Platt calibration were "
        "learned inside each training fold."
    )
    if text_columns := [
        attribute.name for attribute in description.schema.attributes if attribute.kind == "text"
    ]:
        yield (
            f"So were the vocabulary and the word weights of {listing(text_columns, 99)} (Wang and "
            "Manning, 2012), whose sum, cross-fitted five ways, was one attribute."
        )
    if result.has_goal:
        constraint = f", with {goal.constraint_text}" if goal.is_constraint else ""
        balances = (result.headline(variant.name).setting.balance for variant in result.variants)
        learned = "λ and the decision rules" if "auto" in balances else "the decision rules"
        yield f"So were {learned}, which aimed at {goal.title}{constraint}."
    if goal.is_constraint:
        yield (
            f"Each threshold was set by a one-sided {100 * goal.confidence:g}% Clopper–Pearson "
            f"bound on the {goal.kind} of out-of-fold predictions."
        )
    if result.are_amounts_known:
        yield f"A case was flagged where its risk times its {goal.column} exceeded 1 − risk."
    if any(variant.capacity for variant in result.variants):
        yield "The capacity was filled by rank within each test set, with tied rows in part."
    for sign, verb in ((1, "rise"), (-1, "fall")):
        directions = zip(facts.attributes, facts.directions, strict=True)
        if names := [name for name, direction in directions if direction == sign]:
            yield f"Where a method allows it, risk could only {verb} with {listing(names, 99)}."
    if result.is_by_time:
        yield "The 95% intervals use a jackknife over periods, allowing for autocorrelation."
    elif result.rests_on_parts:
        yield f"The 95% intervals use a jackknife over up to {PARTS} parts of the folds."
    else:
        yield "The 95% intervals use a jackknife over folds with Nadeau and Bengio's correction."
    yield "None is narrower than independent rows would give."
    if len(result.variants) > 1 and (favourite := result.answer.favourite):
        yield (
            f"{favourite.title} was to be chosen unless another method had a clearly better "
            f"cross-validated {goal.title}, or a clearly lower calibrated log loss by a one-sided "
            "paired test with Bonferroni's correction. The score of any such method was corrected "
            "for that choice by the bootstrap of Tsamardinos et al. (2018). Pairwise tests have "
            "Holm's adjustment."
        )
    elif len(result.variants) > 1:
        yield (
            f"The method with the best cross-validated {goal.title} was chosen, and its score "
            "corrected for that choice by the bootstrap of Tsamardinos et al. (2018). Pairwise "
            "tests have Holm's adjustment."
        )
    if description.incumbent:
        yield (
            f"Current practice, {description.incumbent.name}, was no attribute, and was scored on "
            "the same folds, wherever it had a value. Its direction and calibration were learned "
            "in each training fold, as was its threshold unless it was a fixed decision. The "
            "gain over it has a paired interval, which for ROC AUC on a test file is DeLong's."
        )
    if result.test_facts:
        tested = counted(result.test_facts.rows, unit[:-1])
        yield f"Each method was then fitted on all {unit}, and scored on a test file of {tested}."


def methods_paragraph(result: DatasetResult) -> str:
    return " ".join(_sentences(result))
