"""Describe a paired comparison with the incumbent, for a study and for `cawnb check`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.errors import counted, listing, percent, quoted
from cawnb.evaluate.evaluation import Summary
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.paired import (
    BETTER,
    NOT_SHOWN,
    WITHHELD,
    PairedComparison,
    Swaps,
    constraint_lead,
    is_settled_by_constraint,
    verdict_of,
)
from cawnb.learners.methods import INCUMBENT
from cawnb.report.text.formatting import count_text, figure, score_text
from cawnb.solvers.losses import sigmoid
from cawnb.table.dataset import Incumbent

_ROC_AUC = Goal("roc_auc")


class Names(NamedTuple):
    """The display names of the new model (`ours`) and the incumbent (`theirs`)."""

    ours: str
    theirs: str


def signed(goal: Goal, gain: float) -> str:
    """Format a gain, with a plus sign if it is positive and does not round to zero."""
    text = score_text(goal, gain)
    return f"+{text}" if gain > 0 and text.strip("0.") else text


def gain_text(goal: Goal, gain: Estimate) -> str:
    """Format a gain with its 95% interval."""
    value, low, high = (signed(goal, x) for x in (gain.value, gain.low, gain.high))
    unit = " points" if goal.direction > 0 else ""
    return f"{value}{unit} (95% interval {low} to {high})"


def _constraint_words(paired: PairedComparison, goal: Goal, names: Names) -> str:
    """Return a sentence on which model misses the minimum recall or precision, or ""."""
    if not (lead := constraint_lead(paired, goal)):
        return ""
    name, summary = (names.theirs, paired.theirs) if lead > 0 else (names.ours, paired.ours)
    consequence = (
        "That decides it"
        if is_settled_by_constraint(paired, goal)
        else "The comparison is not like for like"
    )
    reached = percent(summary.metrics[goal.kind].value)
    return f" {consequence}: {name} misses the minimum {goal.kind}, with {reached}%."


def comparison_words(paired: PairedComparison, goal: Goal, names: Names, where: str = "") -> str:
    """Say which is better, and by how much. `where` says on which rows, if that needs saying."""
    verdict = verdict_of(paired, goal)
    if verdict == WITHHELD:
        trained_on_rows = names.theirs if paired.theirs_has_seen else names.ours
        return (
            f"There is no verdict on {names.ours} against what is in use, {names.theirs}, because "
            f"{trained_on_rows} was trained on some of these rows."
        )
    relation = f"{verdict} from" if verdict == NOT_SHOWN else f"{verdict} than"
    measure = f"{'gain' if goal.direction > 0 else 'saving'} in {goal.title}{where}"
    words = f"{names.ours} is {relation} what is in use, {names.theirs}."
    gain = f" Its {measure} is {gain_text(goal, paired.gain)}."
    constraint = _constraint_words(paired, goal, names)
    if is_settled_by_constraint(paired, goal):
        return words + constraint + gain
    return words + gain + constraint


def verdict_words(paired: PairedComparison, goal: Goal, names: Names, where: str = "") -> str:
    """Return the comparison and what to do about it, in words that can stand alone."""
    verdict = verdict_of(paired, goal)
    words = comparison_words(paired, goal, names, where)
    if verdict in (BETTER, WITHHELD):
        return words
    is_open = verdict == NOT_SHOWN and paired.gain.value > 0
    return f"{words} Keep what is in use{', until more rows show a gain' if is_open else ''}."


def scores_words(paired: PairedComparison, goal: Goal) -> str:
    """Give both models' scores for the goal."""
    ours, theirs = (figure(goal, score.value) for score in (paired.our_score, paired.their_score))
    return f"The new model scores {ours}, and what is in use {theirs}."


def ranking_words(paired: PairedComparison) -> str:
    """Give both models' ROC AUC, and the gain in it."""
    ours, theirs = (
        percent(summary.metrics["roc_auc"].value) for summary in (paired.ours, paired.theirs)
    )
    gain = gain_text(_ROC_AUC, paired.ranking_gain)
    return f"Whatever the threshold, ROC AUC is {ours}% against {theirs}%, a gain of {gain}."


def _change(ours: float, theirs: float, noun: str) -> str:
    """Compare two counts, as in "3 more positives (10 against 7)"."""
    ours, theirs = round(ours), round(theirs)
    if ours == theirs:
        return f"as many {noun}s ({ours:,})"
    difference = abs(ours - theirs)
    comparative = "more" if ours > theirs else "fewer"
    plural = "" if difference == 1 else "s"
    return f"{difference:,} {comparative} {noun}{plural} ({ours:,} against {theirs:,})"


def switching_words(paired: PairedComparison, names: Names) -> str:
    """Say what a switch gains and loses, with each model at its own threshold."""
    our_tp, our_fp, *_ = paired.ours.counts
    their_tp, their_fp, *_ = paired.theirs.counts
    words = (
        f"On the {count_text(sum(paired.ours.counts))} cases that both can score, switching would "
        f"have caught {_change(our_tp, their_tp, 'positive')} and raised "
        f"{_change(our_fp, their_fp, 'false alarm')}."
    )
    for name, summary in ((names.theirs, paired.theirs), (names.ours, paired.ours)):
        tp, fp, fn, tn = summary.counts
        if not round(fn + tn):
            words += f" {name} flags everybody."
        elif not round(tp + fp):
            words += f" {name} flags nobody."
    return words


def _swaps_text(swaps: Swaps, names: Names) -> str:
    _, both, ours, theirs, neither = map(count_text, swaps)
    return (
        f"{both} of the {count_text(swaps.positives)} positives are caught by both, {ours} only by "
        f"{names.ours}, {theirs} only by {names.theirs}, and {neither} by neither."
    )


def swaps_words(paired: PairedComparison, names: Names) -> str:
    """Say which positives each model catches when both raise the same number of alarms.

    That number is first the new model's and then, if it differs, the incumbent's.
    """
    ours, theirs = count_text(paired.swaps_at_ours.flagged), count_text(paired.swaps.flagged)
    if ours == theirs:
        return f"At the same {ours} alarms, {_swaps_text(paired.swaps, names)}"
    return (
        f"If both raise the new model's {ours} alarms, {_swaps_text(paired.swaps_at_ours, names)} "
        f"If both raise today's {theirs}, {_swaps_text(paired.swaps, names)}"
    )


def direction_words(incumbent: Incumbent, direction: int) -> str:
    """Say which values of the incumbent mean more risk."""
    name = quoted(incumbent.name)
    # `direction` is 1 or -1, so this orders the levels from the lowest risk to the highest.
    levels = [quoted(level) for level in incumbent.levels[::direction]]
    comparative = "higher" if direction > 0 else "lower"
    if incumbent.kind == "decision":
        return f"{name} is a fixed decision, and {levels[-1]} is its alarm."
    if incumbent.kind == "grade":
        return f"In {name}, risk rises from {levels[0]} to {levels[-1]}."
    if incumbent.kind == "words":
        return f"The values of {name} have no plain order, so they go by their observed risk."
    if incumbent.kind == "model":
        return f"For {name}, a {comparative} probability means more risk."
    return f"A {comparative} {name} means more risk."


BASIS_PHRASES = {"test": " on the test file", "time": " on later periods", "cross-validation": ""}
MOST_WORDS_LISTED = 12


class IncumbentText(NamedTuple):
    """What a study says about its best method and the incumbent.

    `brief` can stand alone in a list of datasets, and `keep` is the recommendation if the incumbent
    stays. `role` describes it in the table of methods. If it cannot score every row,
    `ours_on_its_rows` has the best method's results on the rows that it can.
    """

    comparison: str
    switching: str
    brief: str
    keep: str | None
    grounds: list[str]
    swaps: str
    treatment: list[str]
    role: str
    ours_on_its_rows: tuple[Summary, Estimate] | None

    @classmethod
    def of(cls, result: DatasetResult, found: AgainstIncumbent) -> "IncumbentText":
        answer, goal = result.answer, result.goal
        pair, where = found.corrected[answer.best.name], BASIS_PHRASES[answer.basis]
        names = Names(answer.best.title, quoted(found.incumbent.name))
        brief, swaps = verdict_words(pair, goal, names, where), swaps_words(pair, names)
        if result.notes_with("warning"):
            brief += " But see the warning."
        if result.repeats > 1 and not result.has_test:
            swaps += " These are means over the repeats."
        keep = f"Keep what is in use, {names.theirs}." if found.stays else None
        if found.verdict == WITHHELD:
            keep = "Do not switch before you have a fair comparison."
        rows = result.evaluation(INCUMBENT).rows
        has_gaps = rows < answer.evaluation.rows
        return cls(
            comparison_words(pair, goal, names, where),
            switching_words(pair, names),
            brief,
            keep,
            list(_grounds(result, found)),
            swaps,
            list(_treatment(result, found)),
            f"on the {rows:,} rows that both can score" if has_gaps else "the one to beat",
            (pair.ours, pair.our_score) if has_gaps else None,
        )


def _grounds(result: DatasetResult, found: AgainstIncumbent) -> Iterator[str]:
    """Yield the incumbent's score, and how the gain was estimated."""
    answer, goal, rows = result.answer, result.goal, result.evaluation(INCUMBENT).rows
    pair = found.corrected[answer.best.name]
    if left_out := answer.evaluation.rows - rows:
        yield (
            f"Both are compared on {counted(rows, 'row')}, which leaves out {left_out:,} that what "
            "is in use cannot score."
        )
    yield f"What is in use has {goal.title} of {figure(goal, pair.their_score.value)}."
    measured = found.measured[answer.best.name, answer.basis]
    if signed(goal, measured.gain.value) != signed(goal, pair.gain.value):
        causes = {
            f"the selection bias of being the best of {len(result.variants)} methods": (
                answer.optimism and not result.has_test
            ),
            "calibrating what is in use from its ranks alone": found.handicap,
        }
        corrections = " and ".join(cause for cause, applies in causes.items() if applies)
        yield f"The gain is corrected for {corrections}."
    if goal.kind != "roc_auc":
        yield ranking_words(pair)
    if answer.saved and answer.saved != answer.best:
        gain = gain_text(goal, found.corrected[answer.saved.name].gain)
        yield f"For {answer.saved.title}, which is best.json, the gain is {gain}."


def _flagged_values_text(found: AgainstIncumbent) -> str:
    """Describe the values that the incumbent flags, with its threshold learned on all the rows."""
    incumbent, flagged = found.incumbent, found.flagged
    is_rising = found.direction > 0
    cutoff, onwards = (min(flagged), "or more") if is_rising else (max(flagged), "or less")
    if incumbent.kind == "model":
        return f"a probability of {sigmoid(np.array(cutoff)):.3g} {onwards}"
    if incumbent.kind == "score":
        assert incumbent.schema is not None
        is_percent = incumbent.schema.attributes[0].unit == "%"
        value = f"{100 * cutoff:.10g}%" if is_percent else f"{cutoff:.10g}"
        return f"a value of {value} {onwards}"
    if incumbent.kind == "grade":
        return f"from {quoted(incumbent.levels[int(cutoff)])} on"
    return listing((quoted(incumbent.levels[int(value)]) for value in flagged), MOST_WORDS_LISTED)


def _treatment(result: DatasetResult, found: AgainstIncumbent) -> Iterator[str]:
    """Yield how the incumbent's direction, threshold and calibration were set."""
    incumbent = found.incumbent
    yield direction_words(incumbent, found.direction)
    if incumbent.kind == "decision" or result.shown[-1].capacity:
        yield "That and its calibration were learned in each training fold."
    elif result.are_amounts_known:
        yield "Like the methods, it flags by expected loss."
        yield "Its direction and calibration were learned in each training fold."
    else:
        yield f"For this goal it would flag {_flagged_values_text(found)}."
        yield "Its direction, threshold and calibration were learned in each training fold."
        yield "To compare with the threshold that you really use, give its decisions as the column."
    if reversed_folds := found.folds_with_reversed_sign:
        yield f"In {counted(reversed_folds, 'fold')} its direction came out the other way."
