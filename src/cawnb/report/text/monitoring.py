"""Format the result of `cawnb check`: the verdict, what to do, and then the evidence."""

from collections.abc import Iterator

from cawnb.errors import counted, listing, percent, quoted
from cawnb.evaluate.metrics import METRICS
from cawnb.model.final import SavedModel
from cawnb.monitor.against import Against
from cawnb.monitor.assessment import Assessment, describe_goal_check
from cawnb.report.text.formatting import capacity_words
from cawnb.report.text.incumbent import (
    Names,
    direction_words,
    ranking_words,
    scores_words,
    swaps_words,
    switching_words,
    verdict_words,
)
from cawnb.report.text.markup import TextTable
from cawnb.report.text.messages import note_text

MOST_FINDINGS, MOST_COLUMNS = 10, 15
# A column that has not drifted is listed if it moves the proportion flagged by this much.
NOTABLE_EFFECT = 0.02


def advice(assessment: Assessment) -> str | None:
    """Return what to do about the most serious finding, or None if there are no findings."""
    kinds = {finding.kind for finding in assessment.findings}
    if "ranking" in kinds:
        return (
            "Do not rely on it. Check that the outcomes and the columns mean what they did, and "
            "then train it again."
        )
    if "drift" in kinds:
        return (
            "Check how those columns are made: their units, codes and missing values. If the "
            "change is real, train it again on recent rows."
        )
    if kinds == {"goal"}:
        return "Check that the outcomes are complete. If they are, train it again on recent rows."
    if kinds:
        return (
            "Check that the outcomes are complete. If they are, train it again: its risks and its "
            "threshold no longer fit. Until then, `cawnb predict --prevalence` mends the risks."
        )
    return None


def _headline(assessment: Assessment, saved: SavedModel, file: str) -> str:
    """Return the PASS or FAIL line, which also says if outcomes could not be fully checked."""
    verdict = "FAIL" if assessment.findings else "PASS"
    if assessment.outcomes == "none":
        cause = "it has no labelled rows"
        if saved.schema.horizon:
            cause = f"it has too few outcomes{saved.schema.within}"
        elif saved.schema.target:
            cause = f"it has no labels in a column {quoted(saved.schema.target)}"
        return (
            f"{verdict} on the attributes alone: no outcomes were checked in {file}, as {cause}. "
            "If it has them, name their column with --target."
        )
    if assessment.outcomes == "flagged":
        return (
            f"{verdict} on the alarms alone: in {file}, labels are mostly of flagged rows. They "
            "show its precision and its risks there, but not its recall, cost or ranking."
        )
    if assessment.outcomes == "unflagged":
        return (
            f"{verdict} on the unflagged rows alone: in {file}, labels are mostly of rows that it "
            "did not flag. They show its risks there, but not its recall, precision, cost or "
            "ranking."
        )
    return f"{verdict}: {file}"


def _verdict(assessment: Assessment, saved: SavedModel, file: str) -> Iterator[str]:
    """Yield the headline, the findings, the advice and any limits of the check."""
    yield _headline(assessment, saved, file)
    yield from (f"  {finding.message}" for finding in assessment.findings[:MOST_FINDINGS])
    if more := assessment.findings[MOST_FINDINGS:]:
        yield f"  {counted(len(more), 'more column')} drifted too; --json lists them all."
    if assessment.goal and not assessment.goal.missed:
        yield f"  {describe_goal_check(assessment.goal)}"
    if assessment.findings:
        yield f"What to do: {advice(assessment)}"
    elif any(column.shift is not None for column in assessment.columns):
        yield f"  It shows no drift that {counted(assessment.rows, 'row')} could reveal."
    elif saved.final.profile:
        yield f"  Drift cannot be checked on {assessment.outcomes} rows alone. Give the others too."
    if saved.has_moved_threshold:
        yield "  Its threshold was moved after training, so its goal is not checked."
    if saved.final.profile is None:
        yield (
            "This is a version 1 model, which does not hold training's distribution, so drift "
            "cannot be checked. Train it again for that."
        )
    if assessment.outcomes == "all" and not 0 < assessment.positives < assessment.labelled_rows:
        yield "Without outcomes of both kinds, it cannot be told whether the model is still right."


def _columns_table(assessment: Assessment) -> str:
    """Return the table of columns that drifted or changed the proportion flagged, if any."""
    shown = [c for c in assessment.columns if c.drift or abs(c.flagged) >= NOTABLE_EFFECT]
    rows = [
        [
            quoted(column.column, 40)[1:-1],
            "drift" if column.drift else "",
            "" if column.shift is None else f"{column.shift:.2f}",
            f"{column.score:+z.2f}",
            f"{100 * column.flagged:+z.1f}",
        ]
        for column in shown[:MOST_COLUMNS]
    ]
    caption = (
        "The columns that matter. Shift is the population stability index. Score is the column's "
        "effect\non the mean log-odds, and Flagged its effect on the percentage flagged."
    )
    header = ["Column", "", "Shift", "Score", "Flagged"]
    return TextTable(caption, header, rows, text_columns=2).plain() if rows else ""


def _metrics_table(assessment: Assessment, saved: SavedModel) -> str:
    """Return the table of this file's metrics beside the cross-validated ones, if any."""
    rows = []
    for name, value in assessment.metrics.items():
        cross_validated = (saved.metrics or {}).get(name, {})
        is_known = None not in (cross_validated.get("value"), cross_validated.get("low"))
        expected = (
            "{value:.3f} ({low:.3f} to {high:.3f})".format(**cross_validated) if is_known else ""
        )
        rows.append([METRICS[name].title, f"{value:.3f}", expected])
    labelled = counted(assessment.labelled_rows, "labelled row")
    caption = f"On {labelled}, of which {assessment.positives:,} are positive{saved.schema.within}:"
    header = ["Metric", "This file", "Cross-validated"]
    return TextTable(caption, header, rows, text_columns=1).plain() if rows else ""


def against_words(against: Against, names: Names) -> list[str]:
    """Return the sentences of the --against comparison, with its verdict first."""
    paired, goal = against.paired, against.goal
    if against.direction is None:
        treatment = (
            "Each flags that proportion." if goal.kind == "top" else "Each keeps its own threshold."
        )
    else:
        treatment = direction_words(against.incumbent, against.direction)
        if against.incumbent.kind != "decision":
            treatment += " It flags as many rows as the model does."
    without = f", without {against.left_out:,} that lack {names.theirs}" if against.left_out else ""
    return [
        verdict_words(paired, goal, names),
        *(f"Warning: {note_text(note)}" for note in against.notes),
        f"{scores_words(paired, goal)} That is on "
        f"{counted(against.rows, 'labelled row')}{without}.",
        *([] if goal.kind == "roc_auc" else [ranking_words(paired)]),
        switching_words(paired, names),
        swaps_words(paired, names),
        treatment,
        *capacity_words(goal, "this file"),
    ]


def assessment_text(
    assessment: Assessment, saved: SavedModel, file: str, comparison: list[str]
) -> str:
    """Return the whole report. `comparison` holds the sentences from `against_words`."""
    flags = f"It flags {percent(assessment.flagged)}% of {counted(assessment.rows, 'row')}"
    flags += f", weighted by {listing(assessment.weighted_by)}" if assessment.weighted_by else ""
    if assessment.flagged_in_training is not None:
        flags += f", against {percent(assessment.flagged_in_training)}% in training"
    blocks = [
        "".join(f"{line}\n" for line in _verdict(assessment, saved, file)),
        "\n  ".join(comparison) + "\n" if comparison else "",
        f"{flags}.\n",
        _columns_table(assessment),
        _metrics_table(assessment, saved),
    ]
    return "\n".join(filter(None, blocks))
