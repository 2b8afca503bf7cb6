"""How a method does within each value of a column, and where that clearly differs."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cawnb.evaluate.intervals import wilson
from cawnb.table.bands import reading_order
from cawnb.table.dataset import Dataset

FEWEST_OF_A_CLASS = 10
# A gap is clear if it is this wide, and too large for chance among all the values tried.
RECALL_GAP, RISK_RATIO = 0.1, 1.25


class Subgroup(NamedTuple):
    """`flagged` is a share. `observed` is the share of positives, and `predicted` the mean
    calibrated probability. `alarms` and `caught` count rows, whatever their weights.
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


def _wilson(hit: np.ndarray, weight: np.ndarray) -> tuple[float, float, float]:
    """A weighted share with its 95% interval. Unequal weights count as fewer rows (Kish)."""
    if not (total := float(weight.sum())):
        return math.nan, math.nan, math.nan
    return wilson(min(float(hit @ weight) / total, 1), total**2 / float(weight @ weight))


def _order(value: str) -> tuple:
    return value in ("(other)", "(missing)"), value == "(missing)", reading_order(value)


def by_subgroup(data: Dataset, called: np.ndarray, calibrated: np.ndarray) -> list[Subgroup]:
    """Both are means over the repeats, and NaN for a row that was never tested."""
    found = []
    for column in data.subgroups:
        named = enumerate(column.categories or ())
        for code, value in sorted(named, key=lambda pair: _order(pair[1])):
            rows = (column.values == code) & ~np.isnan(called)
            label, weight, flagged = data.sample.label[rows], data.sample.weight[rows], called[rows]
            if len(label):
                found.append(
                    Subgroup(
                        column.name,
                        value,
                        len(label),
                        int(label.sum()),
                        *_wilson(flagged, weight),
                        *_wilson(flagged[label], weight[label]),
                        *_wilson(label, weight * flagged),
                        *_wilson(label, weight),
                        float(calibrated[rows] @ weight / weight.sum()),
                        bool(min(label.sum(), (~label).sum()) < FEWEST_OF_A_CLASS),
                        float(flagged.sum()),
                        float(flagged[label].sum()),
                    )
                )
    return found


def clear_gaps(subgroups: list[Subgroup]) -> Iterator[str]:
    """For each column: its lowest recall against the rest, and its worst calibration."""
    judged = [group for group in subgroups if not group.too_small]
    z = NormalDist().inv_cdf(1 - 0.05 / 4 / max(len(judged), 1))
    for column in Counter(group.column for group in judged):
        every = [group for group in subgroups if group.column == column and group.positives]
        positives = sum(group.positives for group in every)
        caught = sum(group.positives * group.recall for group in every)
        behind, off = [], []
        for group in (group for group in judged if group.column == column):
            where = f"Where {column} is {group.value},"
            if others := positives - group.positives:
                rest, pooled = (
                    (caught - group.positives * group.recall) / others,
                    caught / positives,
                )
                error = math.sqrt(
                    max(pooled * (1 - pooled), 0) * (1 / others + 1 / group.positives)
                )
                if rest - group.recall > max(RECALL_GAP, z * error):
                    text = (
                        f"it catches {group.recall:.0%} of positives ({group.caught:,.0f} of "
                        f"{group.positives:,}), and {rest:.0%} of the {others:,} elsewhere."
                    )
                    behind.append((rest - group.recall, f"{where} {text}"))
            gap, (low, high) = (
                abs(group.observed - group.predicted),
                sorted([group.observed, group.predicted]),
            )
            error = (group.observed_high - group.observed_low) / 2 / 1.96
            if gap > z * error and high > RISK_RATIO * low:
                text = (
                    f"it predicts {group.predicted:.1%}, but {group.observed:.1%} are positive "
                    f"({group.positives:,} of {group.rows:,})."
                )
                off.append((gap, f"{where} {text}"))
        yield from (max(found)[1] for found in (behind, off) if found)
