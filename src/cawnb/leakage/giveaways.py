"""Find columns that give the target away, among them a follow-up time."""

import re
from collections.abc import Iterator
from math import floor, log, log10
from typing import NamedTuple

import numpy as np

from cawnb.errors import quoted
from cawnb.evaluate.confusion import hanley_mcneil
from cawnb.evaluate.ranking import Ranked, roc_auc
from cawnb.table.sample import UNSEEN, Column, Sample

FEWEST_ROWS, FEWEST_OF_A_CLASS = 30, 5
ROWS_OF_A_CLASS = 3000
BINS_OF_A_CLASS = 12
STRONG_AUC, PERFECT_AUC = 0.9, 0.99
# Values that only positives have must cover this proportion of them, and be this unlikely
# by chance.
LEAST_COVERED, COINCIDENCE = 0.1, 1e-6


class Strength(NamedTuple):
    """The ROC AUC of one attribute alone. `place` is its position among the columns.

    `giveaway` describes how the attribute leaks the target, if it does. It `is_of_positives` if
    only positives have a value, or another than the usual one.
    """

    place: int
    roc_auc: float
    giveaway: str | None
    is_of_positives: bool


def roc_auc_of(score: np.ndarray, label: np.ndarray) -> float:
    """Return the unweighted ROC AUC of one score."""
    return float(roc_auc(Ranked.of(score[None], label, np.ones(len(label))))[0])


def _levels(column: Column, label: np.ndarray) -> np.ndarray:
    """Return each row's level, from 0: its category, or its bin between class quantiles."""
    if column.categories is not None:
        return column.values.astype(np.intp) - UNSEEN
    quantiles = np.linspace(0, 1, BINS_OF_A_CLASS + 1)
    is_known = ~column.is_absent
    by_class = [column.values[is_known & in_class] for in_class in (label, ~label)]
    cuts = np.unique(
        [np.quantile(values, quantiles, method="lower") for values in by_class if len(values)]
    )
    # A value on a cut has a separate level, since it may be a common one such as 0.
    bins = sum(np.searchsorted(cuts, column.values, side) for side in ("left", "right"))
    return np.where(is_known, bins + 1, 0)


def _evidence(column: Column, label: np.ndarray, half: np.ndarray) -> np.ndarray:
    """Return each row's log-likelihood ratio, estimated from the other half of the rows.

    `half` is 0 or 1 for each row.
    """
    levels = _levels(column, label)
    size = levels.max() + 1
    # Shape (half, class, level).
    counts = np.bincount((2 * half + label) * size + levels, minlength=4 * size).reshape(2, 2, size)
    density = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1) + 2 / len(label)
    return np.log(density[:, 1] / density[:, 0])[1 - half, levels]


def _scores(column: Column, label: np.ndarray, half: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the ways to rank the rows by this attribute."""
    yield _evidence(column, label, half)
    if column.categories is None:
        for sign in (1, -1):
            yield np.where(column.is_absent, -np.inf, sign * column.values)


def _is_precise(score: np.ndarray, label: np.ndarray, prevalence: float) -> bool:
    """Return whether precision is above one half at a recall of one half.

    When positives are very rare, a legitimate attribute can have a high ROC AUC and still fail
    this.
    """
    is_flagged = score >= np.quantile(score[label], 0.5, method="lower")
    return bool(
        is_flagged[label].mean() * prevalence > is_flagged[~label].mean() * (1 - prevalence)
    )


def _only_positives_have(column: Column, label: np.ndarray) -> bool:
    """Return whether the negatives have one value or none, and many positives have others."""
    known, known_label = column.values[~column.is_absent], label[~column.is_absent]
    negative_value = known[~known_label][:1]
    if column.is_of_text and len(negative_value):
        return False
    is_other = ~np.isin(known, negative_value)
    positives = int((is_other & known_label).sum())
    return bool(
        (is_other & ~known_label).sum() <= 0.02 * positives
        and positives >= LEAST_COVERED * label.sum()
        and positives * log(label.mean()) < log(COINCIDENCE)
    )


def strengths(sample: Sample) -> Iterator[Strength]:
    """Yield the attributes that predict the target strongly alone, or that leak it.

    A text attribute is judged only by which rows have a text.
    """
    rows_by_class = [np.flatnonzero(sample.label), np.flatnonzero(~sample.label)]
    if len(sample) < FEWEST_ROWS or min(map(len, rows_by_class)) < FEWEST_OF_A_CLASS:
        return
    random = np.random.default_rng(0)
    rows = np.concatenate(
        [random.permutation(class_rows)[:ROWS_OF_A_CLASS] for class_rows in rows_by_class]
    )
    label = sample.label[rows]
    half = np.arange(len(rows)) % 2
    if sample.group is not None:
        half = random.integers(0, 2, sample.group.max() + 1)[sample.group[rows]]
    for place, column in enumerate(sample.columns):
        auc, giveaway = 0.5, None
        if not column.is_of_text:
            scores = _scores(column.take(rows), label, half)
            auc, score = max(((roc_auc_of(s, label), s) for s in scores), key=lambda pair: pair[0])
            if auc >= PERFECT_AUC and _is_precise(score, label, float(sample.label.mean())):
                giveaway = f"{quoted(column.name)} alone predicts the target (ROC AUC {auc:.3f})"
        is_of_positives = _only_positives_have(column, sample.label)
        if is_of_positives and not giveaway:
            giveaway = f"{quoted(column.name)} is filled in, or varies, only among the positives"
        if giveaway or auc >= STRONG_AUC:
            yield Strength(place, auc, giveaway, is_of_positives)


_UNIT = "(time|days?|weeks?|months?|years?|yrs?)"
_ENDPOINT = "(event|death|default|relapse|recurrence|progression|failure|churn|censor[a-z]*)"
# A tenure, an age or a term is known in advance, so such names are not among these.
_NAMES = (
    rf"follow ?up|\b(d|r|s|fu|rfs|os|pfs|dfs|surv|event|obs) ?time\b|\bsurv(ival)?\b"
    rf"|\b(fu|os|pfs|dfs|rfs) {_UNIT}\b|{_UNIT} (to|until) {_ENDPOINT}|{_UNIT} (observed|followed)"
    rf"|(observed|observation) {_UNIT}|\btte\b"
)
# How well a short time must predict the event: for those names, and for a bare "time".
LEAST_ROC_AUC, LEAST_FOR_TIME = 0.55, 0.65
MIN_STANDARD_ERRORS = 3


def is_follow_up(column: Column, label: np.ndarray) -> bool:
    """Return whether a column is named like a follow-up time and is shorter for positives."""
    camel_case_split = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
    name = re.sub(r"[\W_]+", " ", camel_case_split).lower().strip()
    if column.categories is not None or not (name == "time" or re.search(_NAMES, name)):
        return False
    times, label = column.values[~column.is_absent], label[~column.is_absent]
    if len(np.unique(times)) < 5 or times.min() < 0 or label.all() or not label.any():
        return False
    auc = roc_auc_of(-times, label)
    standard_error = np.sqrt(hanley_mcneil(np.array(0.5), label.sum(), (~label).sum()))
    min_auc = LEAST_FOR_TIME if name == "time" else LEAST_ROC_AUC
    return bool(auc > max(min_auc, 0.5 + MIN_STANDARD_ERRORS * standard_error))


def _supported_horizon(times: np.ndarray) -> float:
    """Return a round time that half of the rows without an event reached."""
    median = float(np.nanmedian(times[times > 0]))
    if median > 366:
        return round(median // 365.25 * 365.25)
    if 12 <= median < 120:
        return median // 6 * 6
    step = 10.0 ** floor(log10(median))
    return median // step * step


def follow_up_problem(sample: Sample, vouched: list[str]) -> str | None:
    """Return a message if an attribute is evidently the time to the event or last contact."""
    for column in sample.columns:
        if column.name not in vouched and is_follow_up(column, sample.label):
            horizon = _supported_horizon(column.values[~sample.label])
            return (
                f"{quoted(column.name)} looks like a follow-up time: it is shorter where the event "
                "came, and is only known afterwards. To predict the event by a horizon, set "
                f"`follow_up: {column.name}` and, for example, `horizon: {horizon:g}`. If it is "
                "known at prediction time, put it in `keep`."
            )
    return None
