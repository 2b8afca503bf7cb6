"""A method's performance within each value of a column, and warnings where it clearly differs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar, NamedTuple, Self

import numpy as np

from cawnb.analyses.analysis import METHOD, Analysis, DatasetResult, Row
from cawnb.evaluate.intervals import wilson
from cawnb.notes import Note, warning
from cawnb.study.fitted import FittedStudy
from cawnb.table.bands import reading_order
from cawnb.table.dataset import Dataset

FEWEST_OF_A_CLASS = 10
# The four-fifths rule: two rates differ materially if one is below this proportion of the other.
LEAST_RATIO = 0.8


class Subgroup(NamedTuple):
    """A method's performance on the rows where `column` has this `value`.

    `flagged` is the proportion of rows flagged, `observed` the proportion of positives, and
    `predicted` the mean calibrated probability. Fields in `_low` and `_high` are the ends of 95%
    intervals. `alarms` and `caught` count rows, whatever their weights. `effective_positives` is
    the number of independent positives that would be as informative.
    """

    column: str
    value: str
    rows: int
    positives: int
    flagged: float
    flagged_low: float
    flagged_high: float
    recall: float
    recall_low: float
    recall_high: float
    precision: float
    precision_low: float
    precision_high: float
    observed: float
    observed_low: float
    observed_high: float
    predicted: float
    too_small: bool
    alarms: float
    caught: float
    entities: int
    positive_entities: int
    effective_positives: float


def _effective_size(weight: np.ndarray, entity: np.ndarray) -> float:
    """Return Kish's effective size, with all the rows of an entity as one case."""
    totals = np.bincount(entity, weight)
    return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


def _wilson(hit: np.ndarray, weight: np.ndarray, entity: np.ndarray) -> tuple[float, float, float]:
    """Return a weighted proportion with its 95% interval."""
    if not (total := float(weight.sum())):
        return math.nan, math.nan, math.nan
    return wilson(min(float(hit @ weight) / total, 1), _effective_size(weight, entity))


def _sort_key(value: str) -> tuple:
    """Return a key that sorts values in reading order, then "(other)", then "(missing)"."""
    return value in ("(other)", "(missing)"), value == "(missing)", reading_order(value)


def by_subgroup(data: Dataset, row_flags: np.ndarray, calibrated: np.ndarray) -> list[Subgroup]:
    """Return the performance in each value of each subgroup column.

    `row_flags` and `calibrated` have shape (rows,). Both are means over the repeats, and NaN for a
    row that was never tested.
    """
    subgroups = []
    sample = data.sample
    row_entity = np.arange(len(sample)) if sample.entity is None else sample.entity
    for column in data.subgroups:
        categories = enumerate(column.categories or ())
        for code, value in sorted(categories, key=lambda pair: _sort_key(pair[1])):
            rows = (column.values == code) & ~np.isnan(row_flags)
            if not rows.any():
                continue
            label, weight, flagged = sample.label[rows], sample.weight[rows], row_flags[rows]
            entity = row_entity[rows]
            positives, negatives = (
                len(np.unique(entity[in_class])) for in_class in (label, ~label)
            )
            subgroups.append(
                Subgroup(
                    column.name,
                    value,
                    len(label),
                    int(label.sum()),
                    *_wilson(flagged, weight, entity),
                    *_wilson(flagged[label], weight[label], entity[label]),
                    *_wilson(label, weight * flagged, entity),
                    *_wilson(label, weight, entity),
                    float(calibrated[rows] @ weight / weight.sum()),
                    min(positives, negatives) < FEWEST_OF_A_CLASS,
                    float(flagged.sum()),
                    float(flagged[label].sum()),
                    len(np.unique(entity)),
                    positives,
                    _effective_size(weight[label], entity[label]),
                )
            )
    return subgroups


def _recall_shortfall(
    group: Subgroup, column: list[Subgroup], z: float
) -> tuple[float, Note] | None:
    """Return how far a subgroup's recall is below that of the rest of its column, and a warning.

    Return None unless the difference is both material and significant.
    """
    with_positives = [other for other in column if other.positives]
    positives = sum(other.positives for other in with_positives)
    caught = sum(other.positives * other.recall for other in with_positives)
    effective = sum(other.effective_positives for other in with_positives)
    others = positives - group.positives
    if not others:
        return None
    other_recall = (caught - group.positives * group.recall) / others
    pooled_recall = caught / positives
    sizes = group.effective_positives, effective - group.effective_positives
    standard_error = math.sqrt(
        max(pooled_recall * (1 - pooled_recall), 0) * sum(1 / size for size in sizes)
    )
    catches_fewer = group.recall < LEAST_RATIO * other_recall
    misses_more = 1 - other_recall < LEAST_RATIO * (1 - group.recall)
    if not ((catches_fewer or misses_more) and other_recall - group.recall > z * standard_error):
        return None
    note = warning("subgroup_recall", other_recall=other_recall, others=others, **group._asdict())
    return other_recall - group.recall, note


def _miscalibration(group: Subgroup, z: float) -> tuple[float, Note] | None:
    """Return how far a subgroup's predicted risk is from the observed one, and a warning.

    Return None unless the difference is both material and significant.
    """
    low, high = sorted([group.observed, group.predicted])
    standard_error = (group.observed_high - group.observed_low) / 2 / 1.96
    if not (high - low > z * standard_error and low < LEAST_RATIO * high):
        return None
    return high - low, warning("subgroup_calibration", **group._asdict())


def disparities(subgroups: list[Subgroup]) -> Iterator[Note]:
    """Yield warnings on each column's lowest recall and worst calibration, where they are clear."""
    large_enough = [group for group in subgroups if not group.too_small]
    # Bonferroni's correction, for two two-sided tests on each subgroup.
    z = NormalDist().inv_cdf(1 - 0.05 / 4 / max(len(large_enough), 1))
    for name in dict.fromkeys(group.column for group in large_enough):
        column = [group for group in subgroups if group.column == name]
        candidates = [group for group in large_enough if group.column == name]
        shortfalls = [_recall_shortfall(group, column, z) for group in candidates]
        miscalibrations = [_miscalibration(group, z) for group in candidates]
        for findings in (shortfalls, miscalibrations):
            if any(findings):
                yield max(filter(None, findings), key=lambda finding: finding[0])[1]


@dataclass(frozen=True)
class Subgroups(Analysis):
    """The subgroups by method and table, and those of the `best` method on the answer's basis."""

    by_method: dict[tuple[str, str], list[Subgroup]]
    best: list[Subgroup]

    headers: ClassVar = dict.fromkeys(
        ("subgroups", "holdout-subgroups"), (*METHOD, *Subgroup._fields)
    )
    section = "subgroups.html"

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self:
        by_method = {
            (name, table): by_subgroup(data, scores.rows.flagged, scores.rows.risk)
            for name, method in study.methods.items()
            for table, (scores, data) in zip(cls.headers, method.scores_with_data(), strict=False)
        }
        table = "holdout-subgroups" if result.has_test else "subgroups"
        return cls(by_method, by_method[result.answer.best.name, table])

    def rows(self) -> Iterator[tuple[str, Row]]:
        for (method, table), subgroups in self.by_method.items():
            yield from ((table, [method, *subgroup]) for subgroup in subgroups)

    def notes(self) -> Iterator[Note]:
        return disparities(self.best)
