"""Score a later file in one pass, keeping only what a check needs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cawnb.errors import InputError
from cawnb.model.drift import Drift
from cawnb.model.file import SavedModel
from cawnb.model.predicting import Predictor, Scored, Wanted
from cawnb.model.reference import references
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.design import read_weights
from cawnb.table.columns.retype import column_names
from cawnb.table.columns.target import LEFT_OUT, match_classes
from cawnb.table.formats.table import RawTable
from cawnb.table.options import ReadingOptions
from cawnb.table.sample import Sample
from cawnb.table.spelling import name_key

ROWS_EXPLAINED = 20_000


@dataclass(frozen=True)
class LaterRows:
    """`side` is each row's class, or LEFT_OUT. `some` are an even sample of the rows.

    There is one of the `drifts` for each reference that the file may be like.
    """

    log_odds: np.ndarray
    weight: np.ndarray
    side: np.ndarray
    some: Scored
    drifts: list[Drift]
    weighted_by: list[str]
    warnings: list[str]

    def labelled(self) -> tuple[Sample, np.ndarray]:
        """The rows that have a label and a weight, and their log-odds."""
        known = (self.side != LEFT_OUT) & (self.weight > 0)
        return Sample((), self.side[known] == 1, self.weight[known]), self.log_odds[known]


def present(table: RawTable, saved: SavedModel, names: list[str]) -> list[str]:
    keys = set(map(name_key, column_names(table, saved.recipe)))
    return [name for name in names if name_key(name) in keys]


def _weight(
    scored: Scored, columns: dict[str, int], table: RawTable, options: ReadingOptions
) -> np.ndarray:
    weight, first = np.ones(len(scored.numbers)), int(scored.numbers[0])
    for name, j in columns.items():
        cells = Cells(
            name, pa.chunked_array([scored.cells[j]]), lambda row: table.place(first + row)
        )
        weight *= read_weights(cells, table.separator, options)
    return weight


def score_later(
    saved: SavedModel, table: RawTable, target: str | None, options: ReadingOptions
) -> LaterRows:
    """Rows count by the columns that weighted training's, if the file has them."""
    weighted_by = present(table, saved, saved.recipe.weights)
    predictor = Predictor(saved, table, options, Wanted([*filter(None, [target]), *weighted_by]))
    columns = dict(predictor.ids)
    outcome = columns.pop(next(iter(columns))) if target else None
    drifts = [
        Drift(each, saved.recipe.names) for each in references(saved.final, bool(weighted_by))
    ]
    random, some, draws = np.random.default_rng(0), None, np.empty(0)
    log_odds, weights, labels = [], [], []
    for scored in predictor.scored():
        log_odds.append(scored.log_odds)
        weights.append(_weight(scored, columns, table, options))
        labels += [] if outcome is None else [scored.cells[outcome]]
        for drift in drifts:
            drift.add(scored.columns, weights[-1])
        # The rows with the smallest random numbers are an even sample of all so far.
        draws = np.append(draws, random.random(len(scored.numbers)))
        kept = np.argsort(draws)[:ROWS_EXPLAINED]
        some, draws = (some.joined(scored) if some else scored).take(kept), draws[kept]
    assert some is not None
    weight = np.concatenate(weights)
    if not weight.any():
        raise InputError(
            "every row has a weight of 0. Correct the weights, or remove their column."
        )
    side = np.full(len(weight), LEFT_OUT)
    if target:
        cells = Cells(target, pa.chunked_array(labels), table.place)
        side = match_classes(cells, *saved.classes, options).side
    warnings = [*table.warnings, *predictor.retyper.warnings()]
    return LaterRows(np.concatenate(log_odds), weight, side, some, drifts, weighted_by, warnings)
