from collections.abc import Iterator

import pyarrow as pa

from cawnb.report.closing import closing_words
from cawnb.report.csv_tables import write_csv
from cawnb.report.paper_tables import datasets_table, headline_table
from cawnb.report.predictions import fold_predictions, holdout_predictions, write_predictions
from cawnb.report.tidy_tables import tidy_tables
from cawnb.storage import atomic, write_text
from cawnb.table.dataset import Dataset
from cawnb.workflow.steps.records import read_record
from cawnb.workflow.steps.score import load_trained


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
    results = list(map(read_record, scores))

    def out_of_fold() -> Iterator[pa.RecordBatch]:
        for result, dataset, splits, own in zip(results, datasets, folds, fits, strict=True):
            data, trained = Dataset.load(dataset), load_trained(own, [])
            yield from fold_predictions(result, data, read_record(splits), trained)

    def on_test_files() -> Iterator[pa.RecordBatch]:
        for result, dataset, test, own, tested in zip(
            results, datasets, tests, fits, test_fits, strict=True
        ):
            for later in map(Dataset.load, test):
                data, trained = Dataset.load(dataset), load_trained(own, tested)
                yield from holdout_predictions(result, data, later, trained)

    with atomic(output) as folder:
        tables = folder / "tables"
        tables.mkdir(parents=True)
        for name, table in tidy_tables(results).items():
            write_csv(tables / f"{name}.csv", table)
        write_predictions(tables / "predictions.parquet", out_of_fold())
        if any(tests):
            write_predictions(tables / "holdout-predictions.parquet", on_test_files())
        for number, typeset in (("4.1", datasets_table(results)), ("4.2", headline_table(results))):
            write_text(tables / f"table-{number}.md", typeset.markdown())
            write_text(tables / f"table-{number}.tex", typeset.latex())
        write_text(folder / "closing.txt", closing_words(results))
