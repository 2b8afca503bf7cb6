"""Fit a card to the boosted model's probabilities, which are less noisy than the labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cawnb.evaluate.inner import InnerPredictions, held_out
from cawnb.features.levels import Bins, Categories, Levels
from cawnb.features.smoothing import View
from cawnb.learners.boosted.learner import BoostedLearner, own_splits
from cawnb.learners.learner import Fit
from cawnb.learners.scorecard.candidates import candidates
from cawnb.learners.scorecard.rounding import whole_points
from cawnb.learners.scorecard.search import Search
from cawnb.learners.smooth.learner import fitting_rows
from cawnb.model.additive import AdditiveModel
from cawnb.model.card import card_details
from cawnb.model.effects import InnerFit
from cawnb.model.terms import LookupTerm, Term
from cawnb.solvers.losses import sigmoid
from cawnb.table.copies import with_copies_merged
from cawnb.table.sample import Sample

MOST_CONDITIONS = 50
SEARCHED_ROWS = 20_000
# A point's worth is a multiple of this, so that equal totals add up to equal log-odds exactly.
GRAIN = 2.0**-12


@dataclass(frozen=True)
class Teaching:
    """The preparation is the teacher's."""

    @property
    def gaps(self) -> str:
        return "a missing value scored no points, unless it had a line of its own"

    def fit(self, sample: Sample) -> list[View]:
        return BoostedLearner().preparation.fit(sample)


def _term(feature: Levels, points: np.ndarray, scale: float) -> LookupTerm:
    """With only the cuts, or the categories, that the points depend on."""
    if isinstance(feature, Bins):
        (steps,) = np.diff(points[:-1]).nonzero()
        feature = Bins(feature.attribute, [feature.cuts[k] for k in steps])
        return LookupTerm((feature,), scale * points[[*steps, -2, -1]])
    (scoring,) = points.nonzero()
    feature = Categories(feature.attribute, [feature.seen[k] for k in scoring])
    return LookupTerm((feature,), scale * points[[*scoring, -1]])


@dataclass(frozen=True)
class ScorecardLearner:
    """A gap can always have a line of its own, whatever `missing_as_category` says."""

    size: int = 10
    missing_as_category: bool = True
    family: ClassVar[str] = "scorecard"
    keeps_directions: ClassVar[bool] = True

    @property
    def preparation(self) -> Teaching:
        return Teaching()

    def fit(
        self, sample: Sample, prepared: list[View], balances: Sequence[float], seed: int
    ) -> Fit:
        return self.fit_with_inner(sample, prepared, seed)[0].shifted(balances)

    def fit_with_inner(
        self, sample: Sample, prepared: list[View], seed: int
    ) -> tuple[Fit, InnerPredictions | None]:
        """Each of the teacher's inner models teaches a card, on the rows that it was fitted on."""
        merged = with_copies_merged(sample)
        teacher, taught = BoostedLearner().fit_with_inner(sample, prepared, seed)
        model, scale = self.card(merged, teacher.additive(), seed)
        details = [card_details(model, scale, sample)]
        fit = Fit(
            replace(model, intercept=model.intercept[None]), [1.0], teacher.converged, details
        )
        if taught is None:
            return fit, None
        splits, fits, parts = own_splits(merged, seed), [], []
        for (train, test), own in zip(splits, taught.fits, strict=True):
            fits.append(InnerFit(self.card(merged.take(train), own.model, seed)[0], own.share))
            parts.append(fits[-1].model.log_odds(merged.take(test).columns))
        return fit, InnerPredictions.of(np.concatenate(parts)[None], held_out(merged, splits), fits)

    def card(
        self, sample: Sample, teacher: AdditiveModel, seed: int
    ) -> tuple[AdditiveModel, float]:
        """And the log-odds that a point is worth."""
        rows, weight = fitting_rows(sample, SEARCHED_ROWS, seed)
        sample = replace(sample.take(rows), weight=weight)
        risk = sigmoid(teacher.log_odds(sample.columns)).clip(1e-6, 1 - 1e-6)
        offered = [candidates(j, column, weight, risk) for j, column in enumerate(sample.columns)]
        search = Search(offered, sample, risk)
        chosen = search.best(self.size)
        found = whole_points(chosen.theta, search.regression(chosen.conditions))
        scale = max(round(found.scale / GRAIN), 1) * GRAIN
        by_attribute: dict[int, list[np.ndarray]] = defaultdict(list)
        for condition, points in zip(chosen.conditions, found.points, strict=True):
            j, k = search.places[condition]
            by_attribute[j].append(points * offered[j].holds[k])
        tables = {j: np.sum(own, axis=0) + 0.0 for j, own in sorted(by_attribute.items())}
        terms: list[Term] = [
            _term(offered[j].feature, p, scale) for j, p in tables.items() if p.any()
        ]
        return AdditiveModel(np.array(found.intercept), terms), scale
