"""`cawnb predict`: apply a saved model to any table that the workflow can read."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import IO

import numpy as np

from cawnb.cli.settings import parse_settings
from cawnb.errors import InputError, counted, percent, quoted
from cawnb.model.drift import LARGE, Drift, nearest
from cawnb.model.final import SavedModel
from cawnb.model.predicting import Predictor, Scored, Wanted
from cawnb.notebook.sources import reading_options
from cawnb.persistence.model_file import read_model
from cawnb.report.tables.csv_files import write_predicted
from cawnb.report.text.messages import texts_of
from cawnb.storage import atomic
from cawnb.study.selection import ENOUGH_FOLDS
from cawnb.table.new_data import open_new_data


def check_output(output: Path, inputs: list[Path]) -> None:
    """Raise an InputError if `output` is not a regular file, or would overwrite an input."""
    if output.exists() and not output.is_file():
        raise InputError(f"--output {output} is not a file. Name one, or leave it out to print.")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"--output {output} would overwrite an input. Choose another name.")


@contextmanager
def destination(output: Path | None) -> Iterator[IO[bytes]]:
    """Yield a binary stream that writes atomically to `output`, or else to standard output."""
    if output is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        with atomic(output.resolve()) as partial, partial.open("wb") as file:
            yield file
    except OSError as error:
        raise InputError(
            f"{output} cannot be written: {error.strerror}. Choose another --output."
        ) from None


def _tracking_drift(batches: Iterator[Scored], drifts: list[Drift]) -> Iterator[Scored]:
    """Yield the batches unchanged, and add each one to the drift detectors."""
    for scored in batches:
        for drift in drifts:
            drift.add(scored.columns, np.ones(len(scored.numbers)))
        yield scored


def _chance_warnings(saved: SavedModel) -> Iterator[str]:
    """Yield a warning if cross-validation did not show that the model beats chance."""
    low = (saved.metrics or {}).get("roc_auc", {}).get("low")
    if low is not None and low <= 0.5:
        if saved.provenance.get("folds", ENOUGH_FOLDS) < ENOUGH_FOLDS:
            yield "Its cross-validation had too few folds to tell whether this model beats chance."
        else:
            yield "In cross-validation, this model could not be told apart from chance."


def _summary(saved: SavedModel, wanted: Wanted, predictor: Predictor) -> Iterator[str]:
    """Yield sentences that say how many rows were flagged and what the output columns mean."""
    final = saved.final
    rows = predictor.flag_counts.total()
    label = quoted(saved.labels[1]) + saved.schema.within
    flagged = f"Predicted {label} for {predictor.flag_counts[True]:,} of {counted(rows, 'row')}"
    by_threshold = f"`probability` ≥ {final.rule.threshold:.3g}"
    if final.rule.amount_attribute is None:
        yield f"{flagged}: those with {by_threshold}."
    else:
        amount = quoted(saved.schema.names[final.rule.amount_attribute])
        costs = predictor.costs
        yield f"{flagged}: those whose `expected_loss`, risk times {amount}, exceeds 1 − risk."
        if costs.rows_without_amount:
            without = counted(costs.rows_without_amount, "row")
            yield f"For {without} without {amount}, the rule is one threshold: {by_threshold}."
        yield (
            f"The expected total cost is {costs.decisions:,.1f}, against {costs.nobody:,.1f} for "
            "flagging nobody."
        )
    if wanted.top and final.rule.uses_amounts:
        yield f"Only the {min(wanted.top, rows):,} with the highest expected loss are listed."
    elif wanted.top:
        yield f"Only the riskiest {min(wanted.top, rows):,} are listed."
    if final.calibration and final.calibration.is_identity:
        prevalence = percent(final.calibration.prevalence)
        risk = f"a calibrated risk{saved.schema.within}"
        yield f"`probability` is {risk}, where {prevalence}% of cases are positive."
    else:
        yield "`probability` is not calibrated."
        if final.calibration and not wanted.calibrated:
            yield "Add --calibrated for a risk that is."
    if final.calibration and wanted.calibrated:
        prevalence = percent(wanted.prevalence or final.calibration.prevalence)
        yield f"`calibrated_probability` estimates the chance at a prevalence of {prevalence}%."


def predict(
    model: Path,
    file: Path,
    output: Path | None,
    ids: list[str],
    calibrated: bool,
    prevalence: float | None,
    explain: bool,
    reasons: int,
    top: int | Fraction | None,
    threshold: float | None,
    settings: list[str],
) -> None:
    """Write the predictions as CSV, and print warnings and a summary to standard error."""
    saved = read_model(model)
    if threshold is not None:
        saved = saved.at_threshold(threshold)
    wanted = Wanted(ids, calibrated or prevalence is not None, prevalence, explain, reasons)
    if wanted.calibrated:
        if saved.final.calibration is None:
            raise InputError(f"{model} has no calibration. Fit it with calibrate=True.")
        # This validates the prevalence before anything is written.
        saved.final.calibration.probability(np.zeros(0), prevalence)
    if output:
        check_output(output, [model, file])
        if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip"):
            raise InputError(f"--output {output}: the predictions are CSV. End the name in .csv.")
    options = reading_options(parse_settings(settings)).streamed
    if isinstance(top, Fraction):
        # The rows are streamed, so a percentage needs an extra pass to count them.
        with open_new_data(saved.schema, file, options) as new:
            top = math.ceil(top * sum(len(batch[0]) for batch in new.table.batches()))
    wanted = replace(wanted, top=top)
    drifts = [Drift(reference, saved.schema.names) for reference in saved.final.references()]
    with destination(output) as stream, open_new_data(saved.schema, file, options) as new:
        predictor = Predictor(saved, new, wanted)
        write_predicted(stream, predictor.batches(_tracking_drift(predictor.scored(), drifts)))
    drift_warnings = (
        f"{quoted(shift.name)} has shifted since training: {shift.change}. See `cawnb check`."
        for shift in nearest(drifts, new.reader.short_calendar_parts())
        if shift.is_drift and shift.size >= LARGE
    )
    for warning in (*texts_of(new.notes()), *_chance_warnings(saved), *drift_warnings):
        print(f"Warning: {warning}", file=sys.stderr)
    print(" ".join(_summary(saved, wanted, predictor)), file=sys.stderr)
