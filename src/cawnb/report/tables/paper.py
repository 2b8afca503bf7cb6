"""The paper's Tables 4.1 and 4.2, as text, as CSV and as LaTeX for a manuscript."""

import math
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.gaps import gaps_of, variants_of
from cawnb.errors import percent
from cawnb.evaluate.evaluation import Summary
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.metrics import METRICS
from cawnb.evaluate.predictions import Balance, Setting
from cawnb.learners.methods import Variant
from cawnb.report.tables.csv_files import TidyTable, cell
from cawnb.report.text.markup import TextTable, latex_floats, latex_line, latex_text, tabulars

PAPER_METRICS = ("accuracy", "precision", "recall", "f1")
_UNDEFINED = Estimate(math.nan, math.nan, math.nan, math.nan)
_GAP = Summary(Setting(None, 0.5), dict.fromkeys(METRICS, _UNDEFINED), [])


@dataclass(frozen=True)
class Contender:
    """A line of Table 4.2: a method at its headline λ, or plain CAWNB, which is λ = 1."""

    variant: Variant
    is_plain: bool = False

    @property
    def title(self) -> str:
        title = self.variant.title_beside_the_paper
        return title.replace("λ", "") if self.is_plain else title

    def on(self, result: DatasetResult, is_tuned: bool) -> Summary:
        """Return its cross-validated summary on a dataset, with or without a tuned threshold."""
        if self.variant.name not in result.methods:
            return _GAP
        if self.is_plain:
            return next(s for s in result.of(self.variant.name) if s.setting[:2] == (1.0, 0.5))
        if is_tuned:
            return result.tuned(self.variant.name)
        return result.untuned(self.variant.name)


def without_extensions(variants: list[Variant]) -> list[Variant]:
    """Return the methods for the paper's tables: no extensions, unless there is nothing else."""
    return [variant for variant in variants if not variant.kind.is_extension] or variants


def contenders(variants: list[Variant], with_extensions: bool = False) -> list[Contender]:
    """Return Table 4.2's lines: methods without λ, then plain CAWNB, then methods with λ."""
    variants = variants if with_extensions else without_extensions(variants)
    with_lambda = [variant for variant in variants if variant.kind.has_lambda]
    return [
        *(Contender(variant) for variant in variants if variant not in with_lambda),
        *(
            Contender(variant, is_plain=True)
            for variant in with_lambda
            if variant.title.startswith("CAWNBλ")
        ),
        *(Contender(variant) for variant in with_lambda),
    ]


def datasets_table(results: list[DatasetResult]) -> TextTable:
    """Return Table 4.1: each dataset's size and class balance."""
    header = ["Dataset", "Positive class", "Rows", "Attributes", "Positives", "Negatives", "Ratio"]
    rows = []
    for result in results:
        facts = result.facts
        counts = (facts.rows, len(facts.attributes), facts.positives, facts.negatives)
        names = [result.name, " + ".join(result.description.positive)]
        rows.append([*names, *(f"{n:,}" for n in counts), f"{facts.imbalance_ratio:.2f}"])
    return TextTable(
        "The datasets. Ratio is negatives to each positive.", header, rows, text_columns=2
    )


class ResultRow(NamedTuple):
    """One method's metrics on one dataset. `dataset` is None for the mean over all datasets.

    `covered` says, by metric, how many datasets a mean covers.
    """

    dataset: str | None
    contender: Contender
    balance: Balance
    estimates: dict[str, Estimate]
    covered: dict[str, int] | None = None

    @property
    def title(self) -> str:
        return self.contender.title

    def standing(self, metric: str, block: list["ResultRow"]) -> str | None:
        """Return "best" (ties included), "close" if within the best one's interval, or None."""
        estimate = self.estimates[metric]
        candidates = (row.estimates[metric] for row in block)
        best = max((other for other in candidates if not math.isnan(other.value)), default=estimate)
        if not estimate.value >= best.low:
            return None
        return "best" if percent(estimate.value) == percent(best.value) else "close"


@dataclass(frozen=True)
class ResultsTable:
    """Table 4.2, or its counterpart with tuned thresholds. Its rows are grouped by dataset."""

    caption: str
    rows: list[ResultRow]
    dataset_count: int

    @property
    def means(self) -> "ResultsTable":
        """The table with only its last block: the means, or the only dataset."""
        return replace(self, rows=self.blocks[-1][1])

    @property
    def datasets(self) -> "ResultsTable":
        """The table without the means."""
        return replace(self, rows=[row for row in self.rows if row.dataset is not None])

    @property
    def blocks(self) -> list[tuple[str, list[ResultRow]]]:
        """The heading and rows of each dataset, and then of the means."""
        blocks = [list(rows) for _, rows in groupby(self.rows, key=lambda row: row.dataset)]
        return [(self.scope_of(rows[0]), rows) for rows in blocks]

    def scope_of(self, row: ResultRow) -> str:
        return f"Mean of {self.dataset_count}" if row.dataset is None else row.dataset

    def coverage(self, row: ResultRow, metric: str) -> str:
        """Return the number of datasets in a mean, in brackets, if it does not cover them all."""
        covered = row.covered[metric] if row.covered else self.dataset_count
        return f" ({covered})" if covered < self.dataset_count else ""

    def mean_of(self, method: str) -> ResultRow:
        rows = (row for row in self.means.rows if not row.contender.is_plain)
        return next(row for row in rows if row.contender.variant.name == method)

    def as_text(self) -> TextTable:
        header = ["Dataset", "Method", "λ", *(METRICS[metric].title for metric in PAPER_METRICS)]
        lines = [
            [self.scope_of(row), row.title, cell(row.balance if row.dataset else None)]
            + [percent(row.estimates[m].value) + self.coverage(row, m) for m in PAPER_METRICS]
            for row in self.rows
        ]
        return TextTable(self.caption, header, lines, text_columns=2)

    def as_tidy(self) -> TidyTable:
        columns = [
            f"{metric}{suffix}" for metric in PAPER_METRICS for suffix in ("", "_low", "_high")
        ]
        lines = []
        for row in self.rows:
            values = []
            for metric in PAPER_METRICS:
                estimate = row.estimates[metric]
                values += [estimate.value, estimate.low, estimate.high]
            covered = map((row.covered or {}).get, PAPER_METRICS)
            lines.append([row.dataset, row.contender.variant.name, row.balance, *values, *covered])
        counts = (f"{metric}_datasets" for metric in PAPER_METRICS)
        return TidyTable(("dataset", "method", "lambda", *columns, *counts), lines)


def _mean(estimates: list[Estimate]) -> Estimate:
    """Return the mean of some datasets' estimates.

    The datasets are independent, so the half-widths of their intervals add in quadrature.
    """
    count = len(estimates)
    if not count:
        return _UNDEFINED
    value = sum(estimate.value for estimate in estimates) / count
    below = math.hypot(*(estimate.value - estimate.low for estimate in estimates)) / count
    above = math.hypot(*(estimate.high - estimate.value for estimate in estimates)) / count
    return Estimate(value, math.nan, value - below, value + above)


def _caption(summaries: list[Summary], is_tuned: bool) -> str:
    if is_tuned:
        return (
            "Cross-validated results, in percent. Every method's threshold is tuned in the "
            "training folds, for the dataset's goal or else for F1."
        )
    caption = "Cross-validated results, in percent. Every method has a threshold of 0.5"
    if any(summary.setting.threshold != 0.5 for summary in summaries):
        caption += ", except for extensions that have their own"
    if any(summary.setting.balance == "auto" for summary in summaries):
        return f"{caption}. λ is fixed or, where it is auto, chosen in the training folds."
    return f"{caption}, and λ is fixed."


def results_table(
    results: list[DatasetResult], is_tuned: bool = False, with_extensions: bool = False
) -> ResultsTable:
    """Return Table 4.2 under the paper's protocol, or every method with a tuned threshold."""
    lines = contenders(variants_of(results), with_extensions or is_tuned)
    lines = [line for line in lines if not (is_tuned and line.is_plain)]
    summaries = [[line.on(result, is_tuned) for line in lines] for result in results]
    rows = [
        ResultRow(result.name, line, summary.setting.balance, summary.metrics)
        for result, dataset_summaries in zip(results, summaries, strict=True)
        for line, summary in zip(lines, dataset_summaries, strict=True)
    ]
    if len(results) > 1:
        for index, line in enumerate(lines):
            metrics = [dataset_summaries[index].metrics for dataset_summaries in summaries]
            defined = {
                name: [each[name] for each in metrics if not math.isnan(each[name].value)]
                for name in PAPER_METRICS
            }
            means = {name: _mean(estimates) for name, estimates in defined.items()}
            covered = {name: len(estimates) for name, estimates in defined.items()}
            rows.append(ResultRow(None, line, 1.0 if line.is_plain else None, means, covered))
    all_summaries = [summary for dataset_summaries in summaries for summary in dataset_summaries]
    caption = _caption(all_summaries, is_tuned)
    if gaps_of(results):
        caption += " A line of dashes marks a method that failed."
    if any(row.covered and min(row.covered.values()) < len(results) for row in rows):
        caption += " A mean that lacks some datasets says in brackets how many it covers."
    return ResultsTable(caption, rows, len(results))


_KEY = (
    r" Beside each is its 95\% interval. The best is in bold, with any that tie, and $\dagger$ "
    "marks the others that lie within its interval."
)


def _metric_cell(table: ResultsTable, row: ResultRow, metric: str, block: list[ResultRow]) -> str:
    """Return one cell: a value and its interval, in bold if best, or with a dagger if close."""
    estimate = row.estimates[metric]
    standing = row.standing(metric, block)
    value = latex_text(percent(estimate.value))
    value = rf"\textbf{{{value}}}" if standing == "best" else value
    mark = r"$^\dagger$" if standing == "close" else r"\phantom{$^\dagger$}"
    interval = latex_text(f"{percent(estimate.low)}–{percent(estimate.high)}")
    return rf"{value}{table.coverage(row, metric)}{mark}{{\tiny {interval}}}"


def latex(table: ResultsTable, label: str) -> str:
    """Return the table as LaTeX, in as many floats as it needs."""
    titles = ["Method", "λ", *(METRICS[metric].title for metric in PAPER_METRICS)]
    blocks = []
    for scope, block in table.blocks:
        heading = rf"\multicolumn{{{len(titles)}}}{{l}}{{\emph{{{latex_text(scope)}}}}}"
        lines = [r"\midrule", latex_line([heading])]
        for row in block:
            cells = (_metric_cell(table, row, metric, block) for metric in PAPER_METRICS)
            lines.append(latex_line([latex_text(row.title), cell(row.balance), *cells]))
        blocks.append(lines)
    parts = tabulars("l" + "r" * (len(titles) - 1), latex_line(map(latex_text, titles)), blocks)
    return latex_floats(latex_text(table.caption) + _KEY, label, parts)
