from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.evaluate.claims import Verdict, verdicts
from cawnb.evaluate.results import Attainment, Comparison, DatasetResult, Period
from cawnb.prepare.splits import Splits
from cawnb.report import csv_tables as tidy
from cawnb.report.answer import ANSWER_HEADER, answer, answer_row, warnings_of
from cawnb.report.paper_tables import datasets_table, headline_table
from cawnb.report.predictions import prediction_batches, write_predictions
from cawnb.steps.records import read_fits
from cawnb.storage import atomic, write_text

MOST_LINES_PRINTED = 60
MOST_ANSWERS, MOST_ANSWERS_IN_FULL, MOST_NOTES = 12, 2, 20


def write_tables(
    scores: list[str],
    datasets: list[str],
    folds: list[str],
    fits: list[list[list[str]]],
    tests: list[list[str]],
    test_fits: list[list[str]],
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
        tidy.write_csv(tables / "answer.csv", ANSWER_HEADER, map(answer_row, results))
        tested = [(r.name, method.summaries) for r in results for method in r.holdout.values()]
        if tested:
            holdout = (row for pair in tested for row in tidy.summary_rows(*pair))
            tidy.write_csv(tables / "holdout.csv", tidy.SUMMARY_HEADER, holdout)
            batches = _test_batches(results, tests, test_fits)
            write_predictions(tables / "holdout-predictions.parquet", batches)
        if periods := [(r.name, *period) for r in results for period in r.periods]:
            tidy.write_csv(tables / "periods.csv", ("dataset", *Period._fields), periods)
        _write_by_method(tables, results)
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


def _write_by_method(tables: Path, results: list[DatasetResult]) -> None:
    curves = [(r.name, method, found) for r in results for method, found in r.curves.items()]
    tested = [(r.name, method, found) for r in results for method, found in r.holdout.items()]
    parts: dict[str, list[tuple[str, str, Sequence[Any]]]] = {
        "gains": [(name, method, found.gains) for name, method, found in curves],
        "net-benefit": [(name, method, found.net_benefit) for name, method, found in curves],
        "subgroups": [
            (r.name, method, found) for r in results for method, found in r.subgroups.items()
        ],
        "holdout-subgroups": [(name, method, found.subgroups) for name, method, found in tested],
    }
    for name, methods in parts.items():
        if rows := [(dataset, method, row) for dataset, method, found in methods for row in found]:
            header = ("dataset", "method", *rows[0][2]._fields)
            tidy.write_csv(tables / f"{name}.csv", header, ((*row[:2], *row[2]) for row in rows))


def _batches(
    results: list[DatasetResult], datasets: list[str], folds: list[str], fits: list[list[list[str]]]
) -> Iterator[Any]:
    for result, dataset, split, by_method in zip(results, datasets, folds, fits, strict=True):
        data, splits = Dataset.load(dataset), Splits.load(split)
        for variant, batches in zip(result.variants, by_method, strict=True):
            settings = [summary.setting for summary in result.of(variant.name)]
            yield from prediction_batches(
                result.name, variant.name, settings, read_fits(batches), data, splits
            )


def _test_batches(
    results: list[DatasetResult], tests: list[list[str]], test_fits: list[list[str]]
) -> Iterator[Any]:
    for result, test, fits in zip(results, tests, test_fits, strict=True):
        for data in map(Dataset.load, test):
            for variant, fit in zip(result.variants, read_fits(fits), strict=True):
                settings = [summary.setting for summary in result.of(variant.name)]
                yield from prediction_batches(
                    result.name, variant.name, settings, [fit], data, None
                )


def _closing_words(results: list[DatasetResult]) -> str:
    """What the run prints at its end: the headline table or its means, the notes and the answer."""
    table = headline_table(results, with_extensions=True)
    if len(table.rows) > MOST_LINES_PRINTED and len(results) > 1:
        del table.rows[: -len(table.rows) // (len(results) + 1)]
    answered = results if len(results) <= MOST_ANSWERS else []
    notes = [
        f"{result.name}: {note}\n"
        for result in results
        for note in result.notes
        if not (answered and note in result.warnings)
    ]
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"{len(notes) - MOST_NOTES} more notes are in tables/notes.csv.\n"]
    lines = []
    for result in answered:
        verdict, *details = answer(result)
        lines += [f"{result.name}: {verdict}", *(f"  Warning: {w}" for w in warnings_of(result))]
        if len(results) <= MOST_ANSWERS_IN_FULL:
            lines += [f"  {sentence}" for sentence in details]
    if len(answered) > MOST_ANSWERS_IN_FULL and not any(result.attained for result in results):
        lines.append("These answers compare fixed settings.")
    return "\n".join(
        filter(None, [table.plain(), "".join(notes), "".join(f"{line}\n" for line in lines)])
    )
