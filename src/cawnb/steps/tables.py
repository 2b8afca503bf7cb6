from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.evaluate.claims import Verdict, verdicts
from cawnb.evaluate.results import Attainment, Comparison, DatasetResult
from cawnb.evaluate.scoring import balances_of
from cawnb.prepare.splits import Splits
from cawnb.report import csv_tables as tidy
from cawnb.report.answer import answer
from cawnb.report.paper_tables import datasets_table, headline_table
from cawnb.report.predictions import prediction_batches, write_predictions
from cawnb.steps.train import read_fits
from cawnb.storage import atomic, write_text

MOST_LINES_PRINTED = 60


def write_tables(
    scores: list[str],
    datasets: list[str],
    folds: list[str],
    fits: list[list[list[str]]],
    output: str,
) -> None:
    """Every list has an entry for each dataset."""
    results = [DatasetResult.load(folder) for folder in scores]
    with atomic(output) as folder:
        tables = folder / "tables"
        tables.mkdir(parents=True)
        tidy.write_csv(
            tables / "datasets.csv", tidy.DATASETS_HEADER, map(tidy.datasets_row, results)
        )
        roles = ((r.name, *astuple(role)) for r in results for role in r.description.roles)
        tidy.write_csv(tables / "columns.csv", ("dataset", "column", "role", "reason"), roles)
        holdout = [row for r in results for row in tidy.summary_rows(r.name, r.holdout)]
        if holdout:
            tidy.write_csv(tables / "holdout.csv", tidy.SUMMARY_HEADER, holdout)
        summaries = (row for r in results for row in tidy.summary_rows(r.name, r.summaries))
        tidy.write_csv(tables / "summary.csv", tidy.SUMMARY_HEADER, summaries)
        tidy.join_csv(tables / "metrics.csv", [Path(part) / "metrics.csv" for part in scores])
        notes = [(result.name, note) for result in results for note in result.notes]
        tidy.write_csv(tables / "notes.csv", ("dataset", "note"), notes)
        pairs = ((r.name, *pair) for r in results for pair in r.comparisons)
        tidy.write_csv(tables / "comparisons.csv", ("dataset", *Comparison._fields), pairs)
        tidy.write_csv(tables / "claims.csv", Verdict._fields, verdicts(results))
        attained = [
            (r.name, name, *attained) for r in results for name, attained in r.attained.items()
        ]
        if attained:
            header = ("dataset", "method", *Attainment._fields)
            tidy.write_csv(tables / "operating-points.csv", header, attained)
        headline = headline_table(results)
        for number, table in (("4.1", datasets_table(results)), ("4.2", headline)):
            write_text(tables / f"table-{number}.md", table.markdown())
            write_text(tables / f"table-{number}.tex", table.latex())
        write_predictions(tables / "predictions.parquet", _batches(results, datasets, folds, fits))
        write_text(folder / "closing.txt", _closing_words(results))


def _batches(
    results: list[DatasetResult], datasets: list[str], folds: list[str], fits: list[list[list[str]]]
) -> Iterator[Any]:
    for result, dataset, split, by_method in zip(results, datasets, folds, fits, strict=True):
        data, splits = Dataset.load(dataset), Splits.load(split)
        for variant, batches in zip(result.variants, by_method, strict=True):
            balances = balances_of(s.setting for s in result.of(variant.name))
            fold_fits = read_fits(batches)
            yield from prediction_batches(
                result.name, variant.name, balances, fold_fits, data, splits
            )


def _closing_words(results: list[DatasetResult]) -> str:
    """What the run prints at its end: the headline table, or its means if it is long."""
    table = headline_table(results, with_extensions=True)
    if len(table.rows) > MOST_LINES_PRINTED and len(results) > 1:
        del table.rows[: -len(table.rows) // (len(results) + 1)]
    answers = [f"{result.name}: {answer(result)[0]}\n" for result in results if len(results) <= 12]
    notes = [f"{result.name}: {note}\n" for result in results for note in result.notes]
    if len(notes) > 20:
        notes[20:] = [f"{len(notes) - 20} more notes are in tables/notes.csv.\n"]
    return "\n".join(filter(None, [table.plain(), "".join(answers), "".join(notes)]))
