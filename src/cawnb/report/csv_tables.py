"""The tidy result tables, as CSV."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cawnb.evaluate.metrics import METRICS
from cawnb.evaluate.ranks import Ranking
from cawnb.evaluate.results import DatasetResult, Estimate, Summary
from cawnb.evaluate.scoring import MethodScores
from cawnb.models.methods import Variant

SETTING = ("dataset", "method", "lambda", "threshold")
METRICS_HEADER = (*SETTING, "repeat", "fold", "tp", "fp", "fn", "tn", *METRICS)
SUMMARY_HEADER = (
    *SETTING,
    "headline",
    *(f"{m}_{part}".removesuffix("_value") for m in METRICS for part in Estimate._fields),
)
RANKS_HEADER = ("metric", "method", "mean_rank", "p_value", "critical_difference")
DATASETS_HEADER = (
    *("dataset", "rows", "attributes", "missing"),
    *("positive", "positives", "negatives", "imbalance_ratio"),
)
_FORMULA = re.compile(r"\s*(?![-+]?[\d.]*$)[-=+@]")


def cell(value: Any) -> str:
    """An undefined value is empty. Text that a spreadsheet would run gets a leading apostrophe."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.12g}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and _FORMULA.match(value):
        return "'" + value
    return "" if value is None else str(value)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(cell, header))
        writer.writerows(map(cell, row) for row in rows)


def join_csv(path: Path, parts: list[Path]) -> None:
    """Concatenate tables that share a header."""
    with path.open("wb") as whole:
        for number, part in enumerate(parts):
            content = part.read_bytes()
            whole.write(content.partition(b"\n")[2] if number else content)


def metrics_rows(dataset: str, scores: MethodScores) -> Iterator[list[Any]]:
    values = np.concatenate([scores.tallies.sums[:4], scores.of_each_fold()])
    for setting, repeats in zip(scores.settings, np.moveaxis(values, 0, -1).tolist(), strict=True):
        for repeat, folds in enumerate(repeats):
            for fold, numbers in enumerate(folds):
                yield [dataset, *setting[:3], repeat, fold, *numbers]


def summary_rows(dataset: str, summaries: list[Summary]) -> Iterator[list[Any]]:
    for summary in summaries:
        numbers = (number for name in METRICS for number in summary.metrics[name])
        yield [dataset, *summary.setting, *numbers]


def datasets_row(result: DatasetResult) -> list[Any]:
    facts = result.facts
    sizes = [facts.rows, len(facts.attributes), facts.missing]
    positive = " + ".join(result.description.positive)
    return [result.name, *sizes, positive, facts.positives, facts.negatives, facts.imbalance_ratio]


def ranks_rows(rankings: dict[str, Ranking], variants: list[Variant]) -> Iterator[list[Any]]:
    for metric, ranking in rankings.items():
        for variant, rank in zip(variants, ranking.mean_ranks.tolist(), strict=True):
            yield [metric, variant.name, rank, ranking.p_value, ranking.critical_difference]
