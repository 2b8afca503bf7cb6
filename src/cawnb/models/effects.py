"""Each term's importance, and its effect by value."""

import re
from dataclasses import dataclass

import numpy as np

from cawnb.data.sample import MISSING, Column, Sample
from cawnb.models.final import FinalModel, thinned

MOST_RANKED = 15
MOST_TRACED = 6
MOST_PAIRS_TRACED = 3
MOST_LEVELS = 10
CURVE_POINTS = 49


@dataclass(frozen=True)
class Effect:
    """`importance` is the mean size of the term's share of the log-odds.

    `values` lists, for each of the term's attributes, some categories or evenly spaced quantiles.
    `shares` has an axis for each attribute. Minor terms have neither.
    """

    attributes: list[str]
    importance: float
    values: list[list[str | float]]
    shares: list

    @property
    def size(self) -> int:
        return len(self.attributes)

    @property
    def reach(self) -> float:
        return float(np.abs(self.shares).max(initial=0))


def _natural_order(text: str) -> str:
    """So that 5-9 comes before 10-14."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), text)


def _probes(column: Column, points: int) -> tuple[np.ndarray, list[str | float]]:
    if column.categories is not None:
        counts = np.bincount(column.values.astype(int) - MISSING)
        common = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(counts))]
        names = (*column.categories, "(missing)")
        codes = sorted(common + MISSING, key=lambda code: (code < 0, _natural_order(names[code])))
        return np.array(codes), [names[code] for code in codes]
    known = np.sort(column.values[~np.isnan(column.values)])
    distinct = known[np.append(True, known[1:] > known[:-1])[: len(known)]]
    if len(distinct) <= MOST_LEVELS:
        if len(known) < len(column.values):
            distinct = np.append(distinct, np.nan)
        return distinct, ["(missing)" if np.isnan(x) else f"{x:.6g}" for x in distinct]
    values = known[(2 * np.arange(points) + 1) * len(known) // (2 * points)]
    return values, values.tolist()


def effects_of(final: FinalModel, sample: Sample) -> list[Effect]:
    """The terms that matter most, in falling order."""
    sample, terms = thinned(sample), final.model.terms
    sizes = [np.abs(share) @ sample.weight for share in final.term_shares(sample.columns)]
    importance = np.round(np.array(sizes) / sample.weight.sum(), 9)
    ranked = [k for k in np.argsort(-importance, kind="stable").tolist() if importance[k] > 0]
    traced = [k for k in ranked if len(terms[k]) == 1][:MOST_TRACED]
    traced += [k for k in ranked if len(terms[k]) == 2][:MOST_PAIRS_TRACED]
    effects = []
    for k in dict.fromkeys(ranked[:MOST_RANKED] + traced):
        columns = [sample.columns[j] for j in terms[k]]
        points = CURVE_POINTS if len(columns) == 1 else MOST_LEVELS
        probes = [_probes(column, points) for column in columns if k in traced]
        shares = []
        if probes:
            grid = np.meshgrid(*(values for values, _ in probes), indexing="ij")
            probed = {j: axis.ravel() for j, axis in zip(terms[k], grid, strict=True)}
            (found,) = final.model.contributions(probed, [k])
            shares = (found - final.centres[k]).reshape(grid[0].shape).tolist()
        names = [column.name for column in columns]
        effects.append(Effect(names, float(importance[k]), [shown for _, shown in probes], shares))
    return effects
