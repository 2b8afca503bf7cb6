"""The result tables, by the names of their files. docs/results.md describes the columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from cawnb.analyses.analysis import METHOD, DatasetResult, Row
from cawnb.analyses.benchmark import Benchmark
from cawnb.analyses.catalogue import ANALYSES
from cawnb.analyses.claims import Verdict, verdicts
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.evaluate.curves import Gain, NetBenefit
from cawnb.evaluate.evaluation import Evaluation, Summary
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.metrics import METRICS
from cawnb.report.tables.csv_files import TidyTable, write_csv
from cawnb.report.tables.journal import ScoresTable
from cawnb.report.tables.paper import datasets_table, latex, results_table
from cawnb.report.text.answer import verdict_of
from cawnb.report.text.messages import note_text
from cawnb.storage import write_text
from cawnb.study.results import Attainment, Comparison, MethodResult
from cawnb.study.saving import model_path

SETTING = (*METHOD, "lambda", "threshold")
ESTIMATES = [f"{m}_{part}".removesuffix("_value") for m in METRICS for part in Estimate._fields]
HEADERS: dict[str, Sequence[str]] = {
    "answer": (
        *(*METHOD, "scoring", "basis", "score", "low", "high"),
        *("baseline", "baseline_score", "model"),
        *("incumbent_score", "gain", "gain_low", "gain_high", "flagged", "verdict"),
    ),
    "datasets": (
        *("dataset", "rows", "attributes", "missing"),
        *("positive", "positives", "negatives", "imbalance_ratio"),
    ),
    "columns": ("dataset", "column", "role", "reason"),
    "summary": (*SETTING, "headline", *ESTIMATES),
    "metrics": (*SETTING, "repeat", "fold", "tp", "fp", "fn", "tn", *METRICS),
    "comparisons": ("dataset", *Comparison._fields, "protocol"),
    "notes": ("dataset", "note", "code", "severity"),
    "operating-points": (*METHOD, *Attainment._fields),
    "gains": (*METHOD, *Gain._fields),
    "net-benefit": (*METHOD, *NetBenefit._fields),
    "holdout": (*SETTING, "headline", *ESTIMATES),
    "holdout-gains": (*METHOD, *Gain._fields),
    "holdout-net-benefit": (*METHOD, *NetBenefit._fields),
    "weights": (*METHOD, "lambda", "attribute", "class", "weight", "sd", "folds"),
    "selections": (*METHOD, "repeat", "fold", "lambda", "threshold", "lambda_alone", "settings"),
}
KEPT_WHEN_EMPTY = ("comparisons", "notes")


@dataclass(frozen=True)
class _MetricsRows:
    """The rows of metrics.csv, generated as they are read because there are so many."""

    results: list[DatasetResult]

    def __iter__(self) -> Iterator[Row]:
        for result in self.results:
            for name, method in result.methods.items():
                listed = _listed(method.cross_validation)
                for summary, by_fold in zip(listed, method.by_fold, strict=False):
                    for place in np.ndindex(result.repeats, result.folds):
                        numbers = by_fold[place].tolist()
                        yield [result.name, name, *summary.setting[:2], *place, *numbers]


def _listed(evaluation: Evaluation) -> list[Summary]:
    """Return the summaries to report. A fitted rule that follows a fixed threshold is left out."""
    is_fixed = evaluation.headline.setting.threshold != "auto"
    return evaluation.summaries[:-1] if is_fixed else evaluation.summaries


def _method_rows(
    result: DatasetResult, method: MethodResult
) -> Iterator[tuple[str, Iterable[Row]]]:
    """Yield each table's name with this method's rows, without the dataset and the method."""
    for prefix, evaluation in (("", method.cross_validation), ("holdout-", method.test)):
        if evaluation:
            rows = ([*each.setting, *chain(*each.metrics.values())] for each in _listed(evaluation))
            yield "holdout" if prefix else "summary", rows
            yield f"{prefix}gains", evaluation.curves.gains
            yield f"{prefix}net-benefit", evaluation.curves.net_benefit
    yield "weights", _weights_rows(result, method)
    if method.variant in result.variants:
        yield "selections", _selections_rows(result, method)
    if method.attained and result.has_goal:
        yield "operating-points", [method.attained]


def _answer_row(result: DatasetResult) -> Row:
    answer = result.answer
    model = model_path(result, answer.saved) if answer.saved else None
    row: list[Any] = [answer.best.name, str(result.goal), answer.basis, *answer.score.with_ends]
    row += [*result.baselines[0], model]
    if against := result.found(AgainstIncumbent):
        pair = against.corrected[answer.best.name]
        row += [pair.their_score.value, *pair.gain.with_ends]
    else:
        row += [None] * 4
    flagged = answer.saved and result.finals[answer.saved.name].references()[0].flagged
    return [*row, flagged, verdict_of(result)]


def _weights_rows(result: DatasetResult, method: MethodResult) -> Iterator[Row]:
    """Yield the mean, SD and number of folds of each attribute's weight, by class."""
    balance = method.cross_validation.headline.setting.balance
    if not method.weights:
        return
    for index, attribute in enumerate(result.facts.attributes):
        for label, name in ((1, "positive"), (0, "negative")):
            statistics = [statistic[label][index] for statistic in method.weights]
            yield [balance, attribute, name, *statistics]


def _selections_rows(result: DatasetResult, method: MethodResult) -> Iterator[Row]:
    """Yield the λ, the threshold and any settings that each training fold chose."""
    fold_indices = np.ndindex(result.repeats, result.folds)
    for fold_index, selection in zip(fold_indices, method.selections, strict=True):
        balance = method.cross_validation.headline.setting.balance
        balance_alone = None
        # An extension fits a threshold in place of choosing λ.
        if balance == "auto" and method.variant.kind.lambda_is_threshold:
            balance = None
        elif balance == "auto":
            balance, balance_alone = selection.balance, selection.balance_alone
        yield [*fold_index, balance, selection.threshold, balance_alone, selection.searched]


def _rows_of(result: DatasetResult) -> Iterator[tuple[str, Iterable[Row]]]:
    """Yield each table's name with this dataset's rows, without the dataset."""
    facts, positive = result.facts, " + ".join(result.description.positive)
    sizes = [facts.rows, len(facts.attributes), facts.missing]
    yield "answer", [_answer_row(result)]
    yield "datasets", [[*sizes, positive, facts.positives, facts.negatives, facts.imbalance_ratio]]
    yield "columns", map(astuple, result.description.roles)
    yield "comparisons", ([*each, result.protocol_of(each)] for each in result.comparisons)
    yield "notes", ([note_text(note), note.code, note.severity] for note in result.notes)
    for name, method in result.methods.items():
        for table, rows in _method_rows(result, method):
            yield table, [[name, *row] for row in rows]
    for analysis in result.analyses:
        yield from ((table, [row]) for table, row in analysis.rows())


def tidy_tables(results: list[DatasetResult]) -> dict[str, TidyTable]:
    """Return the tables that apply to these results, by file name."""
    headers = HEADERS | {name: each for kind in ANALYSES for name, each in kind.headers.items()}
    rows: dict[str, list[Row]] = {name: [] for name in headers}
    for result in results:
        for name, dataset_rows in _rows_of(result):
            rows[name] += ([result.name, *row] for row in dataset_rows)
    tables = {
        name: TidyTable(headers[name], table_rows)
        for name, table_rows in rows.items()
        if table_rows or name in KEPT_WHEN_EMPTY
    }
    tables["metrics"] = TidyTable(HEADERS["metrics"], _MetricsRows(results))
    tables["claims"] = TidyTable(
        (*Verdict._fields, "protocol"), [(*each, "fixed") for each in verdicts(results)]
    )
    tables["table-4.2"] = results_table(results).as_tidy()
    tables["table-4.2-tuned"] = results_table(results, is_tuned=True).as_tidy()
    return tables


def timings_table(benchmark: Benchmark) -> TidyTable:
    rows = [
        [result.name, variant.name, *seconds.round(6)]
        for result, by_method in zip(benchmark.results, benchmark.seconds, strict=True)
        for variant, seconds in zip(benchmark.variants, by_method, strict=True)
    ]
    return TidyTable((*METHOD, "fit_seconds", "predict_seconds"), rows)


def write_result_tables(benchmark: Benchmark, folder: Path) -> None:
    """Write the tidy tables as CSV, and those for a manuscript as Markdown and LaTeX."""
    folder.mkdir(parents=True)
    results, across = benchmark.results, defaultdict(list)
    for name, table in tidy_tables(results).items():
        write_csv(folder / f"{name}.csv", table)
    for name, row in benchmark.rows():
        across[name].append(row)
    for name, rows in across.items():
        write_csv(folder / f"{name}.csv", TidyTable(benchmark.headers[name], rows))
    write_text(folder / "table-4.1.md", datasets_table(results).markdown())
    write_text(folder / "table-4.1.tex", datasets_table(results).latex("table-4.1"))
    for name, is_tuned in (("table-4.2", False), ("table-4.2-tuned", True)):
        paper_table = results_table(results, is_tuned)
        write_text(folder / f"{name}.md", paper_table.as_text().markdown())
        write_text(folder / f"{name}.tex", latex(paper_table, name))
    for standings in benchmark.standings if benchmark.is_large else ():
        scores = ScoresTable.of(benchmark, standings)
        write_text(folder / f"{scores.name}.md", scores.markdown())
        write_text(folder / f"{scores.name}.tex", scores.latex())
