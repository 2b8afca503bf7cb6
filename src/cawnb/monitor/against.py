"""Compare a model with the incumbent, on the same labelled rows of new data."""

from dataclasses import dataclass, replace

import numpy as np

from cawnb.errors import InputError
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.paired import PairedComparison, paired
from cawnb.evaluate.predictions import Predictions
from cawnb.model.final import SavedModel
from cawnb.monitor.scored_rows import goal_of
from cawnb.notes import Note
from cawnb.solvers.losses import sigmoid
from cawnb.study.incumbent import Rule
from cawnb.study.model_in_use import ModelInUse
from cawnb.table.dataset import Incumbent
from cawnb.table.formats.table import find_column
from cawnb.table.incumbent import InUse, learn_incumbent, read_incumbent
from cawnb.table.new_data import NewData
from cawnb.table.ordering import lexical_order
from cawnb.table.rows import Rows
from cawnb.table.sample import Sample


@dataclass(frozen=True)
class Against:
    """A paired comparison of a model with the incumbent.

    `rows` cases were compared, and `left_out` were not because the incumbent has no score for them.
    If the incumbent is a column, `direction` is 1 where higher values mean more risk.
    """

    paired: PairedComparison
    goal: Goal
    incumbent: Incumbent
    direction: int | None
    rows: int
    left_out: int
    notes: list[Note]


def _amounts(saved: SavedModel, rows: Rows, new: NewData) -> np.ndarray | None:
    """Return each row's amount, if the model decides by it."""
    if not saved.final.rule.uses_amounts:
        return None
    return saved.final.rule.amounts(NewData(saved.schema, rows.table, new.options).columns(rows))


def _as_saved(
    saved: SavedModel, log_odds: np.ndarray, amounts: np.ndarray | None, capacity: float | None
) -> Predictions:
    """Return a saved model's predictions, with its stored decision rule and calibration."""
    decided = Predictions.of(saved.final.rule, sigmoid(log_odds), amounts, capacity)
    return replace(decided, risk=saved.final.risk(log_odds))


def _as_a_rule(
    theirs: InUse, sample: Sample, ours: Predictions, goal: Goal
) -> tuple[Predictions, int]:
    """Return the predictions and direction of an incumbent column.

    A column of scores flags the same proportion of rows as the model, because a threshold tuned on
    these rows would be optimistic.
    """
    rule = Rule.learn(theirs.incumbent, theirs.values, sample, goal, None)
    if theirs.incumbent.kind == "decision":
        return rule.applied(theirs.values, None, ours.capacity), rule.direction
    our_flags = ours.decided(sample.weight).flagged
    # A capacity of exactly 0 would be read as no capacity limit.
    capacity = max(float(np.average(our_flags, weights=sample.weight)), 1e-15)
    return rule.applied(theirs.values, None, capacity), rule.direction


def against(
    model: ModelInUse, in_use: ModelInUse | str, new: NewData, target: int | None
) -> Against:
    """Compare the model with another, or with a column of the data."""
    saved, goal, options = model.saved, goal_of(model.saved), new.options
    model_in_use = in_use.saved if isinstance(in_use, ModelInUse) else None
    if model_in_use and model_in_use.schema.positive != saved.schema.positive:
        raise InputError("the two models predict different labels. Name two of one outcome.")
    if target is None:
        raise InputError("--against needs the rows' outcomes. Name their column with --target.")
    rows = new.rows()
    sample = new.outcomes(rows, target, goal.column)
    if not sample.has_both_classes():
        raise InputError("--against needs labelled rows of both classes.")
    ours = model(rows, options)
    if isinstance(in_use, ModelInUse):
        theirs = in_use(rows, options)
    else:
        column = find_column(in_use, new.table.names, "--against")
        theirs = read_incumbent(rows, learn_incumbent(rows, column, sample.label, options), options)
    amounts = [
        _amounts(compared, rows, new) if compared else None for compared in (saved, model_in_use)
    ]
    cases = rows.each_case()
    scored_by_both = cases[~np.isnan(theirs.values[cases])]
    if not sample.has_both_classes(scored_by_both):
        raise InputError("--against needs rows of both classes that both sides can score.")
    # Sort by value, so that the order of the file cannot affect a confidence interval.
    keys = sample.label, ours.values, theirs.values, sample.weight, sample.group, sample.amount
    scored_by_both = scored_by_both[
        lexical_order([key[scored_by_both] for key in keys if key is not None])
    ]
    left_out = len(cases) - len(scored_by_both)
    sample = sample.take(scored_by_both)
    theirs = theirs._replace(values=theirs.values[scored_by_both])
    our_amounts, their_amounts = (
        None if each is None else each[scored_by_both] for each in amounts
    )
    capacity = goal.value if goal.kind == "top" else None
    our_fit = _as_saved(saved, ours.values[scored_by_both], our_amounts, capacity)
    if model_in_use:
        their_fit, direction = _as_saved(model_in_use, theirs.values, their_amounts, capacity), None
    else:
        their_fit, direction = _as_a_rule(theirs, sample, our_fit, goal)
    comparison = replace(
        paired([our_fit], [their_fit], sample, None, goal)[0],
        ours_has_seen=ours.incumbent.has_seen_rows,
        theirs_has_seen=theirs.incumbent.has_seen_rows,
    )
    notes = [*(note for note in ours.notes if note.severity == "warning"), *theirs.notes]
    return Against(comparison, goal, theirs.incumbent, direction, len(sample), left_out, notes)
