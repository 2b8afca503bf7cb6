"""Build a points card from its model, which has a table of whole points for each attribute."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np

from cawnb.features.feature import Feature
from cawnb.features.levels import Bins, Categories
from cawnb.model.additive import AdditiveModel
from cawnb.model.final import FinalModel
from cawnb.model.profile import row_weight
from cawnb.solvers.losses import sigmoid
from cawnb.table.bands import reading_order
from cawnb.table.sample import MISSING, Sample
from cawnb.table.schema import BLANK, Attribute, Schema


class CardLine(NamedTuple):
    """One line of a points card: a condition on an attribute, and the points that it scores.

    `share` is the proportion of training rows that meet the condition. A row meets at most one of
    an attribute's conditions.
    """

    attribute: str
    condition: str
    points: int
    share: float


class Tally(NamedTuple):
    """The summed weight of the rows that score `total` points, and of the positives among them."""

    total: int
    rows: float
    positives: float


def tally_totals(totals: np.ndarray, sample: Sample) -> list[Tally]:
    """Return a tally for each distinct total of points, in ascending order."""
    distinct, inverse = np.unique(totals, return_inverse=True)
    row_weights = np.bincount(inverse, sample.weight).tolist()
    positive_weights = np.bincount(inverse, sample.weight * sample.label).tolist()
    return list(map(Tally, distinct.tolist(), row_weights, positive_weights))


def card_details(model: AdditiveModel, point: float, sample: Sample) -> dict[str, Any]:
    """Return what a model file stores for its card. `point` is one point's log-odds."""
    proportion = sample.weight / sample.weight.sum()
    totals = model.steps(model.log_odds(sample.columns), point)
    level_proportions = []
    for term in model.terms:
        feature = term.features[0]
        levels = feature.of(sample.columns[feature.attribute].values)
        level_proportions.append(np.bincount(levels, proportion, term.values.size).tolist())
    return {
        "point": point,
        "shares": level_proportions,
        "totals": list(map(list, tally_totals(totals, sample))),
        "row_weight": row_weight(sample.weight),
    }


def _format_cut(cut: float, attribute: Attribute) -> str:
    """Format a bin edge as a date, or as a number with the attribute's unit."""
    if attribute.kind == "date":
        return str(datetime(1970, 1, 1) + timedelta(days=cut)).removesuffix(" 00:00:00")
    number = Decimal(repr(cut)) * (100 if attribute.unit == "%" else 1)
    digits = f"{number.normalize():f}" if 1e-7 < abs(cut) < 1e16 or not cut else repr(cut)
    if attribute.kind == "text":
        return digits
    return digits + ("%" if attribute.unit == "%" else f" {attribute.unit}".rstrip())


def _bin_conditions(feature: Bins, attribute: Attribute) -> Iterator[tuple[str, list[int]]]:
    """Yield each condition on a binned attribute, with the levels for which it holds."""
    name = f"{attribute.unit} of {attribute.name}" if attribute.kind == "text" else attribute.name
    cuts = [_format_cut(cut, attribute) for cut in feature.cuts]
    for level in range(len(cuts) + 1) if cuts else ():
        if level == len(cuts):
            yield f"{name} > {cuts[-1]}", [level]
        else:
            yield f"{cuts[level - 1] + ' < ' if level else ''}{name} ≤ {cuts[level]}", [level]
    yield f"{attribute.name} is missing", [feature.size - 1]


def _format_category(spelling: str) -> str:
    """Format a category, in quotes if it could be mistaken for part of the sentence."""
    if spelling == BLANK:
        return "blank"
    return f'"{spelling}"' if " or " in spelling or spelling in ("missing", "blank") else spelling


def _category_conditions(
    feature: Categories, attribute: Attribute, points: list[int]
) -> Iterator[tuple[str, list[int]]]:
    """Yield each condition on a categorical attribute, with the levels for which it holds.

    Categories that score the same points are listed in one condition.
    """
    spellings = {
        k: attribute.spellings[code] for k, code in enumerate(feature.seen) if code != MISSING
    }
    for score in sorted({points[k] for k in spellings}):
        levels = sorted(
            (k for k in spellings if points[k] == score), key=lambda k: reading_order(spellings[k])
        )
        categories = " or ".join(_format_category(spellings[k]) for k in levels)
        yield f"{attribute.name} is {categories}", levels
    if MISSING in feature.seen:
        yield f"{attribute.name} is missing", [feature.seen.index(MISSING)]


def conditions(
    feature: Feature, attribute: Attribute, points: list[int]
) -> Iterator[tuple[str, list[int]]]:
    """Yield each condition in words, with its levels. `points` has an entry for each level."""
    if isinstance(feature, Bins):
        return _bin_conditions(feature, attribute)
    assert isinstance(feature, Categories)
    return _category_conditions(feature, attribute, points)


@dataclass(frozen=True)
class Card:
    """A points card: its lines, its threshold and the risk at each total.

    A value that has no line scores 0. A row is flagged if its total is at least `threshold`, which
    is None if no total is flagged. If the card names an `amount` attribute, that amount and the
    risk decide together.

    `risks` maps every possible total to the model's risk, in ascending order of total. `tallies`
    describe the training rows, or held-out rows if `are_held_out`.
    """

    lines: list[CardLine]
    threshold: int | None
    risks: dict[int, float]
    amount: str | None
    tallies: list[Tally]
    row_weight: float
    # The tallies are weighted for censoring.
    are_estimated: bool
    are_held_out: bool = False

    @classmethod
    def of(cls, final: FinalModel, schema: Schema) -> Self:
        """Build the card of a fitted scorecard model."""
        point = final.details["point"]
        lines = []
        tables = [np.round(term.values / point).astype(int).tolist() for term in final.model.terms]
        described = zip(final.model.terms, tables, final.details["shares"], strict=True)
        # The attribute that can move a total furthest comes first.
        for term, points, proportions in sorted(described, key=lambda entry: -np.ptp(entry[1])):
            (feature,) = term.features
            attribute = schema.attributes[feature.attribute]
            for condition, levels in conditions(feature, attribute, points):
                if line_points := points[levels[0]]:
                    proportion = sum(proportions[k] for k in levels)
                    lines.append(CardLine(attribute.name, condition, line_points, proportion))
        total_range = np.arange(sum(map(min, tables)), sum(map(max, tables)) + 1)
        is_flagged = final.rule.flags(sigmoid(final.log_odds_of(total_range)))
        flagged = total_range[is_flagged].tolist()
        possible = {0}
        for points in tables:
            possible = {total + added for total in possible for added in {0, *points}}
        totals = np.array(sorted(possible))
        risk = final.risk(final.log_odds_of(totals))
        risks = dict(zip(totals.tolist(), risk.tolist(), strict=True))
        amount_index = final.rule.amount_attribute
        amount = None if amount_index is None else schema.names[amount_index]
        tallies = [Tally(*stored) for stored in final.details["totals"]]
        threshold = min(flagged, default=None)
        weight = final.details["row_weight"]
        has_horizon = schema.horizon is not None
        return cls(lines, threshold, risks, amount, tallies, weight, has_horizon)
