"""Global explanations: the importance of each reason, and its effect as its value changes.

A reason is one attribute, or a group of collinear attributes that are explained together.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cawnb.model.additive import AdditiveModel
from cawnb.model.final import FinalModel, subsampled
from cawnb.model.parts import Group, Parts, level_shares
from cawnb.model.profile import Effect, Effects, Scale
from cawnb.table.bands import reading_order
from cawnb.table.privacy import rounded, rounded_range
from cawnb.table.sample import MISSING, UNSEEN, Sample
from cawnb.table.words import RARE

MOST_RANKED = 15
MOST_PLOTTED, MOST_PAIRS_PLOTTED = 9, 3
# The limits for a single attribute, and for each attribute of a pair.
MOST_CATEGORIES, MOST_POINTS = (20, 8), (49, 10)
MISSING_LABEL = "(missing)"
# The indices of a reason's attributes.
Reason = tuple[int, ...]


class InnerFit(NamedTuple):
    """An inner fold's model, and the proportion of the rows (`share`) that it was trained on."""

    model: AdditiveModel
    share: float


def _numbers_to_show(known: np.ndarray, span: list[float], axis_count: int) -> np.ndarray:
    """Return rounded quantiles within the span, or all the values if there are few."""
    known = known.clip(span[0], span[1])
    most = MOST_POINTS[axis_count - 1]
    values = np.unique(known)
    if len(values) > most:
        # A very common value must not crowd out the rest.
        quantiles = np.linspace(0, 1, most if axis_count > 1 else most // 2)
        chosen = [np.quantile(v, quantiles, method="nearest") for v in (known, values)]
        values = np.unique(chosen if axis_count == 1 else chosen[0])
        spacing = np.minimum(np.diff(values, prepend=-np.inf), np.diff(values, append=np.inf))
        values = np.array(list(map(rounded, values.tolist(), (spacing / 2).tolist())))
    if len(values) > MOST_POINTS[1]:
        values[[0, -1]] = span
    return np.unique(values)


def _evaluation_points(
    j: int, sample: Sample, axis_count: int, full_sample: Sample
) -> tuple[np.ndarray, np.ndarray, Scale]:
    """Return the values at which to evaluate attribute j, each row's index in them, and the axis.

    A row whose category is left out gets the index `len(values)`. `axis_count` is 1 for a single
    reason and 2 for a pair.
    """
    column, weight = sample.columns[j], sample.weight
    numbers, labels, left_out = [], [], 0
    if column.categories is not None:
        shifted = column.values.astype(int) - UNSEEN
        counts = np.bincount(shifted, weight)
        codes = np.argsort(-counts, stable=True) + UNSEEN
        ranked = [code for code in codes if counts[code - UNSEEN]]
        names = (*column.categories, RARE, MISSING_LABEL)
        most = MOST_CATEGORIES[axis_count - 1]
        ranked.sort(key=lambda code: code != MISSING)
        values = np.array(sorted(ranked[:most], key=lambda c: (c < 0, reading_order(names[c]))))
        labels = [names[code] for code in values]
        left_out = len(ranked[most:])
        position = np.full(len(counts), len(values))
        position[values - UNSEEN] = np.arange(len(values))
        position = position[shifted]
    else:
        span = rounded_range(full_sample.columns[j], full_sample) or [0.0, 0.0]
        values = _numbers_to_show(column.values[~column.is_absent], span, axis_count)
        position = np.searchsorted(values[:-1] / 2 + values[1:] / 2, column.values)
        numbers = values.tolist()
        if column.is_absent.any():
            position[column.is_absent] = len(values)
            values, labels = np.append(values, np.nan), [*labels, MISSING_LABEL]
    proportions = np.bincount(position, weight / weight.sum(), len(values))[: len(values)]
    return values, position, Scale(column.name, numbers, labels, proportions.tolist(), left_out)


def _contribution(parts: Parts, within: set[int], wanted: list[Reason], values: dict) -> np.ndarray:
    """Sum the parts that use only attributes `within` the set and involve every wanted reason."""
    groups = [
        group
        for group in parts.groups
        if within.issuperset(group) and all(set(group) & set(reason) for reason in wanted)
    ]
    return sum(parts.of(values, groups), np.zeros(len(values[wanted[0][0]])))


def _effect_curve(parts: Parts, reasons: list[Reason], sample: Sample, points: list) -> np.ndarray:
    """Return the centred contribution at each evaluation point, with one axis for each reason.

    A group of collinear attributes is shown along its first attribute, as the mean contribution of
    the rows at each point.
    """
    within = {j for reason in reasons for j in reason}
    weight = sample.weight
    row_contributions = _contribution(
        parts, within, reasons, {j: sample.columns[j].values for j in within}
    )
    if len(within) > len(reasons):
        # Each axis has one extra position, for the categories that are left out.
        sums, mass = np.zeros((2, *(len(values) + 1 for values, _, _ in points)))
        cells = tuple(position for _, position, _ in points)
        np.add.at(sums, cells, row_contributions * weight)
        np.add.at(mass, cells, weight)
        curve = (sums / np.maximum(mass, 1e-300))[(slice(-1),) * len(points)]
    else:
        grid = np.meshgrid(*(values for values, _, _ in points), indexing="ij")
        grid_values = {reason[0]: axis.ravel() for reason, axis in zip(reasons, grid, strict=True)}
        curve = _contribution(parts, within, reasons, grid_values).reshape(grid[0].shape)
    return curve - row_contributions @ weight / weight.sum()


def _plot_data(
    parts: Parts,
    reasons: list[Reason],
    full_sample: Sample,
    sample: Sample,
    inner: list[tuple[Parts, float]],
) -> tuple[list[Scale], list, list[float], list[list[int]]]:
    """Return the `scales`, `shares`, `margins` and `empty` fields of an Effect."""
    points = [_evaluation_points(j, sample, len(reasons), full_sample) for j, *_ in reasons]
    scales = [scale for _, _, scale in points]
    curve = _effect_curve(parts, reasons, sample, points)
    if len(reasons) > 1:
        # Each axis has one extra position, for the categories that are left out.
        is_empty = np.ones(np.add(curve.shape, 1), bool)
        is_empty[tuple(position for _, position, _ in points)] = False
        return scales, curve.tolist(), [], np.argwhere(is_empty[:-1, :-1]).tolist()
    if not inner:
        return scales, curve.tolist(), [], []
    # A fit on a proportion f of the rows differs from the full fit with variance σ²(1/f − 1).
    variances = [
        (_effect_curve(fold_parts, reasons, sample, points) - curve) ** 2 / (1 / proportion - 1)
        for fold_parts, proportion in inner
    ]
    return scales, curve.tolist(), (2 * np.sqrt(np.mean(variances, axis=0))).tolist(), []


def effects_of(final: FinalModel, full_sample: Sample, fits: list[InnerFit]) -> Effects:
    """Compute a model's effects. The inner `fits`, at the same λ, give the uncertainty bands."""
    sample = subsampled(full_sample)
    parts = final.parts
    inner = [(Parts(fit.model, level_shares(fit.model, sample)), fit.share) for fit in fits]
    reason_of = {j: reason for reason in final.reasons(len(sample.columns)) for j in reason}
    members: dict[tuple[Reason, ...], list[Group]] = defaultdict(list)
    for group in parts.groups:
        members[tuple(sorted({reason_of[j] for j in group}))].append(group)
    values = {j: column.values for j, column in enumerate(sample.columns)}

    def centred_contributions(wanted: Sequence[tuple[Reason, ...]]) -> Iterator[np.ndarray]:
        computed = parts.of(values, [group for reasons in wanted for group in members[reasons]])
        for reasons in wanted:
            total = np.sum([next(computed) for _ in members[reasons]], axis=0)
            yield total - total @ sample.weight / sample.weight.sum()

    def mean_absolute(contribution: np.ndarray) -> float:
        return round(float(np.abs(contribution) @ sample.weight / sample.weight.sum()), 9)

    importance = dict(
        zip(members, map(mean_absolute, centred_contributions([*members])), strict=True)
    )
    ranked = sorted(filter(importance.get, importance), key=lambda reasons: -importance[reasons])
    pairs = [r for r in ranked if len(r) == 2]
    plotted = [r for r in ranked if len(r) == 1 or r in pairs[:MOST_PAIRS_PLOTTED]][:MOST_PLOTTED]
    effects = []
    for reasons in dict.fromkeys(ranked[:MOST_RANKED] + plotted):
        titles = [" & ".join(sample.columns[j].name for j in reason) for reason in reasons]
        if reasons in plotted:
            plot_data = _plot_data(parts, [*reasons], full_sample, sample, inner)
            effects.append(Effect(titles, importance[reasons], *plot_data))
        else:
            effects.append(Effect(titles, importance[reasons], [], [], [], []))
    drawn = sum(centred_contributions(plotted), np.zeros(len(sample)))
    log_odds = final.model.log_odds(sample.columns)
    undrawn = mean_absolute(log_odds - np.average(log_odds, weights=sample.weight) - drawn)
    return Effects(effects, undrawn and undrawn / (undrawn + mean_absolute(drawn)))
