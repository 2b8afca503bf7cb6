"""Warnings about what would make cross-validation promise too much. None changes the data."""

import re
from collections.abc import Iterator, Set

import numpy as np

from cawnb.errors import counted, listing, quoted
from cawnb.table.columns.kinds import looks_like_an_id
from cawnb.table.copies import copied_rows, is_table_of_counts
from cawnb.table.recipe import Attribute
from cawnb.table.sample import MISSING, Column, Sample
from cawnb.table.words import strongest_words

FEWEST_ROWS = 30
ROWS_OF_A_CLASS = 3000
NEARLY_PERFECT, WORDS_NAMED = 0.98, 5
_SHORT_ID = re.compile(
    r"(?i)^(\w|pat|patient|subj|subject|cust|customer|user|case|person|record|loan|order)id$"
    r"|(^|[\W_])(no|nr|num|number|seq|seqn|seqno|serial|mrn|ref)\.?$|^(patient|subject)$"
)


def _overlap(values: np.ndarray, label: np.ndarray) -> bool:
    """Whether the ranges of the two classes meet."""
    one, other = (values[side & ~np.isnan(values)] for side in (label, ~label))
    return bool(len(one) and len(other) and one.min() <= other.max() and other.min() <= one.max())


def _gives_the_answer(column: Column, label: np.ndarray) -> bool:
    if column.categories is None:
        absent = np.isnan(column.values)
        if absent.any() and ((absent == label).all() or (absent != label).all()):
            return True
        if absent.mean() > 0.5 or _overlap(column.values[:1000], label[:1000]):
            return False
        return 0 < label[~absent].mean() < 1 and not _overlap(column.values, label)
    slots = 2 * (column.values.astype(np.intp) - MISSING) + label
    counts = np.bincount(slots, minlength=2 * len(column.categories) + 2).reshape(-1, 2)
    return len(column.categories) <= len(label) / 3 and not counts.all(axis=1).any()


def _is_serial(column: Column) -> bool:
    """Nearly unique whole numbers that follow the file's order, or are named like an id."""
    if column.categories is not None or np.nansum(column.values[:100] % 1):
        return False
    known = column.values[~np.isnan(column.values)]
    probe = known[:20_000]
    if len(known) < FEWEST_ROWS or (probe % 1).any() or len(np.unique(probe)) < 0.95 * len(probe):
        return False
    rising = np.mean(np.diff(known) > 0)
    is_named = looks_like_an_id(column.name) or _SHORT_ID.search(column.name)
    return bool(is_named or not 0.1 < rising < 0.9)


def _evidence(column: Column, label: np.ndarray, half: np.ndarray) -> np.ndarray:
    """Each row's naive Bayes evidence, from the rows of the other half."""
    if column.categories is None:
        known = np.sort(column.values[~np.isnan(column.values)])
        cuts = known[np.arange(1, 16) * len(known) // 16] if len(known) else known
        codes = np.where(np.isnan(column.values), 16, np.searchsorted(cuts, column.values))
    else:
        codes = column.values.astype(np.intp) - MISSING
    size = codes.max() + 1
    counts = np.bincount((2 * half + label) * size + codes, minlength=4 * size).reshape(2, 2, size)
    density = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1) + 2 / len(label)
    return np.log(density[:, 1] / density[:, 0])[1 - half, codes]


def _roc_auc(score: np.ndarray, label: np.ndarray) -> float:
    negatives = np.sort(score[~label])
    below = sum(np.searchsorted(negatives, score[label], side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(negatives))


def _dominant(sample: Sample) -> tuple[str, float, float] | None:
    """An attribute that does far more than the rest, with the ROC AUC of it and of them."""
    sides = [np.flatnonzero(sample.label), np.flatnonzero(~sample.label)]
    if len(sample.columns) < 3 or min(map(len, sides)) < 10:
        return None
    random = np.random.default_rng(0)
    some = sample.take(np.concatenate([random.permutation(s)[:ROWS_OF_A_CLASS] for s in sides]))
    half = np.arange(len(some)) % 2
    total, strongest, best, name = np.zeros(len(some)), np.zeros(len(some)), 0.0, ""
    for column in some.columns:
        evidence = _evidence(column, some.label, half)
        total += evidence
        if (area := _roc_auc(evidence, some.label)) > best:
            best, strongest, name = area, evidence, column.name
    rest = _roc_auc(total - strongest, some.label)
    misranks_far_less = best > 0.85 and 1 - best < (1 - rest) / 3 and rest < 0.9
    return (name, best, rest) if misranks_far_less else None


def about_columns(sample: Sample, declared: Set[str]) -> Iterator[str]:
    """`sample` must still be in the file's order. The user vouches for the `declared` columns."""
    for column in sample.columns:
        if column.name not in declared and _is_serial(column):
            yield (
                f"{quoted(column.name)} looks like a serial number, which can give the target "
                "away and means nothing for new rows. Put it in `drop`, or in `numeric` if it is "
                "a measure."
            )
    leaking = [quoted(c.name) for c in sample.columns if _gives_the_answer(c, sample.label)]
    remedy = "If it is only known afterwards, put it in `drop`."
    if leaking:
        yield f"Possible leakage: {listing(leaking)} alone predicts the target perfectly. {remedy}"
    elif (found := _dominant(sample)) and found[0] not in declared:
        yield (
            f"Possible leakage: {quoted(found[0])} alone does far more than all the other "
            f"attributes together (ROC AUC about {found[1]:.2f}, against {found[2]:.2f}). {remedy} "
            "If it is sound, list it in `numeric` or `nominal`."
        )


def about_text(sample: Sample, j: int, attribute: Attribute) -> Iterator[str]:
    """`sample` holds the text's evidence, each row's from the words of other rows."""
    area = _roc_auc(np.nan_to_num(sample.columns[j].values), sample.label)
    found = _dominant(sample)
    if area > NEARLY_PERFECT or (found and found[0] == attribute.name):
        words = listing(quoted(word) for word, _ in strongest_words(attribute, 1, WORDS_NAMED))
        yield (
            f"Possible leakage: the words of {quoted(attribute.name)} alone nearly give the "
            f"target away (ROC AUC about {area:.2f}), most of all {words}. If it is written once "
            "the outcome is known, take it out of `text`."
        )


def about_rows(sample: Sample, fold: np.ndarray | None, are_counted: bool) -> Iterator[str]:
    """Rows that `are_counted` are twins by design."""
    side = next((key for key in (fold, sample.group, sample.time) if key is not None), None)
    if not are_counted and (copies := int(copied_rows(sample, side).sum())):
        yield (
            f"{counted(copies, 'row')} have an identical twin, too many for chance, so a model can "
            "be tested on rows that it has seen. Keep them together with `group`, or merge them "
            "and count them in `counts`."
        )
    if is_table_of_counts(sample):
        yield (
            "The weights look like counts of cases. `weight` keeps each row whole in one fold, "
            "which makes the scores far too low. Name that column in `counts` instead."
        )
    elif doubt := doubt_about_scale(sample.weight):
        yield f"{doubt} Divide the `weight` column by its mean or, for counts, use `counts`."


def doubt_about_scale(weight: np.ndarray) -> str | None:
    if 1 / 3 <= weight.mean() <= 3:
        return None
    return (
        f"The weights have a mean of {weight.mean():.3g}, and count as that many rows each, which "
        "changes how closely models fit."
    )
