from pathlib import Path

from cawnb.report.csv_tables import write_csv
from cawnb.report.manuscript import latex
from cawnb.report.paper_tables import datasets_table, results_table
from cawnb.report.predictions import fold_predictions, holdout_predictions, write_predictions
from cawnb.report.terminal import terminal_answer
from cawnb.report.tidy_tables import ranks_table, tidy_tables
from cawnb.storage import write_text
from cawnb.study.ranks import rankings
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import running
from cawnb.workflow.records import load_trained, read_record


def out_of_fold():
    for result, files in zip(results, snakemake.params.datasets, strict=True):
        data, splits = Dataset.load(files["dataset"]), read_record(files["splits"])
        trained = [load_trained(**paths) for paths in files["methods"]]
        yield from fold_predictions(result, data, splits, trained)


def on_test_files():
    for result, files in zip(results, snakemake.params.datasets, strict=True):
        if files["test"]:
            data, test = Dataset.load(files["dataset"]), Dataset.load(files["test"])
            trained = [load_trained(**paths) for paths in files["methods"]]
            yield from holdout_predictions(
                result, data, read_record(files["splits"]), test, trained
            )


with running(snakemake) as job:
    results = list(map(read_record, snakemake.input.scores))
    folder = Path(job.output.part, "tables")
    folder.mkdir(parents=True)
    for name, table in tidy_tables(results).items():
        write_csv(folder / f"{name}.csv", table)
    if ranked := rankings(results):
        write_csv(folder / "ranks.csv", ranks_table(ranked, results[0].variants))
    write_predictions(folder / "predictions.parquet", out_of_fold())
    if any(files["test"] for files in snakemake.params.datasets):
        write_predictions(folder / "holdout-predictions.parquet", on_test_files())
    write_text(folder / "table-4.1.md", datasets_table(results).markdown())
    write_text(folder / "table-4.1.tex", datasets_table(results).latex())
    for name, is_tuned in (("table-4.2", False), ("table-4.2-tuned", True)):
        table = results_table(results, is_tuned)
        write_text(folder / f"{name}.md", table.as_text().markdown())
        write_text(folder / f"{name}.tex", latex(table))
    write_text(folder.with_name("closing.txt"), terminal_answer(results))
