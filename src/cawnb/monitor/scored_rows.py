"""Score new data batch by batch, keeping only what a check needs."""

from dataclasses import dataclass, replace

import numpy as np

from cawnb.errors import InputError
from cawnb.evaluate.goals import Goal
from cawnb.model.drift import Drift
from cawnb.model.final import SavedModel
from cawnb.model.predicting import Predictor, Scored, Wanted
from cawnb.notes import Note, advice
from cawnb.table.columns.design import read_amounts, read_weights
from cawnb.table.horizon import ShortFollowUpError
from cawnb.table.new_data import NewData
from cawnb.table.options import Limits
from cawnb.table.rows import Rows
from cawnb.table.sample import Sample

ROWS_EXPLAINED = 20_000


def goal_of(saved: SavedModel) -> Goal:
    """Return the goal that the model was trained for, or F1 if it had none."""
    goal = Goal.parse(saved.parameters.get("scoring") or "f1")
    weights = (reference.total_weight for reference in saved.final.references())
    return goal.sized(next(weights, None) or saved.provenance.get("rows", 0))


@dataclass(frozen=True)
class ScoredRows:
    """The predictions for new data, with what monitoring needs to check them.

    - `log_odds`, `flagged`, `weight`: shape (rows,). A row's weight is that of all its cases.
    - `cases`: the total number of cases, which differs from the rows if there are `counts`.
    - `outcomes`: the labelled cases.
    - `labelled`: shape (labelled cases,), the row of each.
    - `subsample`: up to `ROWS_EXPLAINED` random rows, with their attributes.
    - `drifts`: one for each training reference that the data may resemble.
    - `short_calendar_parts`: the calendar parts for which the data spans too little time to show
      drift.
    - `weighted_by`: the names of the weight and count columns that the data has.
    """

    log_odds: np.ndarray
    flagged: np.ndarray
    weight: np.ndarray
    cases: int
    outcomes: Sample
    labelled: np.ndarray
    subsample: Scored
    drifts: list[Drift]
    short_calendar_parts: set[str]
    weighted_by: list[str]
    notes: list[Note]


def _weights(new: NewData, rows: Rows, limits: Limits) -> np.ndarray:
    """Return the weight of one case of each row, labelled or not."""
    weight = np.ones(rows.total)
    if (position := new.position(new.schema.weight)) is not None:
        weight = read_weights(rows.cells(position), new.table.separator, new.options)
    if new.position(new.schema.counts) is not None:
        limits.enforce("rows", rows.cases.sum(), "counted case by case, it")
    if not (weight * rows.cases).any():
        raise InputError(
            "every row has a weight or count of 0. Correct them, or remove their column."
        )
    return weight


def _amounts(
    saved: SavedModel, new: NewData, rows: Rows, outcomes: Sample, notes: list[Note]
) -> np.ndarray | None:
    """Return the cost of missing each case, if the goal has a cost column.

    An unreadable column only adds to `notes`, because the other checks do not need it.
    """
    column = goal_of(saved).column
    if column is None or not len(outcomes):
        return None
    try:
        cells = new.cells(rows, column)
        return read_amounts(cells, outcomes.label, new.table.separator, new.options)
    except InputError as problem:
        notes.append(advice("cost_unreadable", problem=str(problem)))
        return None


def score_rows(saved: SavedModel, new: NewData, target: int | None, limits: Limits) -> ScoredRows:
    """Score all rows, weighted by training's `weight` and `counts` columns if present."""
    schema, final = saved.schema, saved.final
    predictor = Predictor(saved, new, Wanted())
    weighted_by = [
        name for name in (schema.weight, schema.counts) if name and new.position(name) is not None
    ]
    rows = weight = None
    notes: list[Note] = []
    outcomes, labelled = Sample((), np.empty(0, bool), np.empty(0)), np.empty(0, int)
    if weighted_by or target is not None:
        amount = new.position(goal_of(saved).column)
        rows = new.rows([j for j in (target, amount) if j is not None])
        weight = _weights(new, rows, limits)
        if target is not None:
            try:
                outcomes = new.outcomes(rows, target, None)
            except ShortFollowUpError:
                notes.append(advice("short_follow_up", within=schema.within))
            else:
                outcomes = replace(outcomes, amount=_amounts(saved, new, rows, outcomes, notes))
                cases = rows.each_case()
                outcomes, labelled = outcomes.take(cases), rows.source_row[cases]

    # Censoring weights make the training rows represent the whole population, as new rows do.
    is_weighted = schema.weight in weighted_by or bool(schema.horizon and not schema.weight)
    drifts = [Drift(reference, schema.names) for reference in final.references(is_weighted)]
    random = np.random.default_rng(0)
    subsample, draws = None, np.empty(0)
    log_odds, flagged = [], []
    for scored in predictor.scored():
        log_odds.append(scored.score.log_odds)
        flagged.append(scored.score.flagged)
        for drift in drifts:
            if rows is None or weight is None:
                drift.add(scored.columns, np.ones(len(scored.numbers)))
            else:
                drift.add(scored.columns, weight[scored.numbers], rows.cases[scored.numbers])
        # The rows with the smallest random numbers are a uniform sample of all so far.
        draws = np.append(draws, random.random(len(scored.numbers)))
        kept = np.argsort(draws)[:ROWS_EXPLAINED]
        subsample = (subsample.joined(scored) if subsample else scored).take(kept)
        draws = draws[kept]
    assert subsample is not None
    cases = np.ones(predictor.flag_counts.total(), np.int8) if rows is None else rows.cases
    return ScoredRows(
        np.concatenate(log_odds),
        np.concatenate(flagged),
        cases * (1.0 if weight is None else weight),
        int(cases.sum()),
        outcomes,
        labelled,
        subsample,
        drifts,
        new.reader.short_calendar_parts(),
        weighted_by,
        [*new.notes(), *notes],
    )
