"""`cawnb check`: whether a file still looks like training's, and how the model does on it."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from cawnb.cli.against import against
from cawnb.cli.predict import reading_options
from cawnb.errors import counted, listing, quoted
from cawnb.evaluate.metrics import METRICS, metrics_of, tally_fold
from cawnb.model.drift import Shift
from cawnb.model.file import SavedModel, read_model
from cawnb.model.predicting import Predictor, Scored, Wanted
from cawnb.report.markup import TextTable
from cawnb.solvers.losses import sigmoid
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.retype import column_names, options_like
from cawnb.table.columns.target import LEFT_OUT, match_classes
from cawnb.table.formats.opening import open_table
from cawnb.table.spelling import name_key

ROWS_EXPLAINED, MOST_COLUMNS_SHOWN = 20_000, 30
SHOWN_METRICS = ("recall", "precision", "f1", "average_precision", "roc_auc", "calibrated_brier")


def _columns_table(saved: SavedModel, some: Scored, shifts: list[Shift]) -> str:
    """A column's effect is how far its mean share has moved from training's."""
    final, rows = saved.final, []
    moves = final.shares(some.columns).mean(axis=1) - (final.profile or {}).get("mean_shares", 0)
    flagged = final.is_positive(some.log_odds).mean()
    for j, move in enumerate(moves):
        extra = 100 * (flagged - final.is_positive(some.log_odds - move).mean())
        row = [
            quoted(some.columns[j].name, 40)[1:-1],
            "",
            "",
            "",
            f"{move:+z.2f}",
            f"{extra:+z.1f}",
        ]
        if shifts:
            row[3] = f"{shifts[j].size:.2f}"
            row[1:3] = ("drift", shifts[j].change) if shifts[j].is_drift else ("", "")
        rows.append(row)
    rows.sort(key=lambda row: (not row[1], -abs(float(row[4]))))
    shown = rows[: max(MOST_COLUMNS_SHOWN, sum(shift.is_drift for shift in shifts))]
    caption = (
        "Shift is the population stability index, less its sampling noise. Score is the column's "
        "effect on the mean log-odds,\nand Flagged its effect on the share flagged, in points."
    )
    header = ["Column", "", "Change", "Shift", "Score", "Flagged"]
    more = f"{len(rows) - len(shown):,} columns with less effect are not shown.\n"
    return TextTable(caption, header, shown, text_columns=3).plain() + more * (
        len(shown) < len(rows)
    )


def _metrics_table(saved: SavedModel, log_odds: np.ndarray, label: np.ndarray) -> str:
    final = saved.final
    calibrated = final.calibration.probability(log_odds) if final.calibration else log_odds * np.nan
    scored = sigmoid(log_odds)[None], final.is_positive(log_odds)[None], label, np.ones(len(label))
    found = dict(
        zip(METRICS, metrics_of(tally_fold(*scored, [0], calibrated, 0))[:, 0], strict=True)
    )

    def rows() -> Iterator[list[str]]:
        for name in filter(lambda name: not np.isnan(found[name]), SHOWN_METRICS):
            usual = (saved.metrics or {}).get(name, {})
            is_known = None not in (usual.get("value"), usual.get("low"))
            expected = "{value:.3f} ({low:.3f} to {high:.3f})".format(**usual) if is_known else ""
            yield [METRICS[name].title, f"{found[name]:.3f}", expected]

    caption = f"On {counted(len(label), 'labelled row')}, of which {label.sum():,} are positive:"
    return TextTable(
        caption, ["Metric", "This file", "Cross-validated"], [*rows()], text_columns=1
    ).plain()


def check(
    model: Path, file: Path, target: str | None, rival: str | None, settings: list[str]
) -> int:
    saved = read_model(model)
    options, final = options_like(saved.recipe, reading_options(file, settings)), saved.final
    with open_table(file, options) as table:
        names = set(map(name_key, column_names(table, saved.recipe)))
        usual = saved.recipe.target
        target = target or (usual if name_key(usual or "") in names else None)
        predictor = Predictor(saved, table, options, Wanted([target] if target else []))
        random, some, log_odds, draws = np.random.default_rng(0), None, [], np.empty(0)
        labels: list[pa.Array] = []
        for scored in predictor.scored():
            log_odds.append(scored.log_odds)
            labels += scored.cells.values()
            # The rows with the smallest random numbers are an even sample of all so far.
            draws = np.append(draws, random.random(len(scored.numbers)))
            kept = np.argsort(draws)[:ROWS_EXPLAINED]
            some, draws = (some.joined(scored) if some else scored).take(kept), draws[kept]
        assert some is not None
        side = np.full(predictor.called.total(), LEFT_OUT)
        if target:
            cells = Cells(target, pa.chunked_array(labels), table.place)
            side = match_classes(cells, *saved.classes, options).side
    if rival:
        print("\n  ".join(against(saved, model, file, target, rival, options)), end="\n\n")
    shifts, rows = predictor.drift.shifts(), predictor.called.total()
    drifted = [quoted(shift.name) for shift in shifts if shift.is_drift]
    if drifted:
        print(f"{file} has drifted from training in {listing(drifted)}.")
    elif shifts:
        print(f"{file} shows no drift that {counted(rows, 'row')} could reveal.")
    else:
        print(
            f"{model} is a version 1 model, which does not hold training's distribution, so shifts "
            "and drift cannot be checked. Train it again for those."
        )
    before = f", against {final.profile['flagged']:.1%} in training" if final.profile else ""
    flagged = predictor.called[True]
    print(f"It flags {flagged:,} of {counted(rows, 'row')}: {flagged / rows:.1%}{before}.\n")
    print(_columns_table(saved, some, shifts))
    if (is_known := side != LEFT_OUT).any():
        print(_metrics_table(saved, np.concatenate(log_odds)[is_known], side[is_known] == 1))
    for warning in (*table.warnings, *predictor.retyper.warnings()):
        print(f"Warning: {warning}", file=sys.stderr)
    return int(bool(drifted))
