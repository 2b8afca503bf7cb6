"""Fit a card to the boosted model's probabilities, which are less noisy than the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np

from cawnb.evaluate.inner import InnerPredictions, held_out
from cawnb.features.levels import Bins, Categories, Levels
from cawnb.features.smoothing import View
from cawnb.leakage.copies import with_duplicates_merged
from cawnb.learners.boosted.learner import BoostedLearner, mixing_splits
from cawnb.learners.learner import Fit, Range
from cawnb.learners.scorecard.search import CardSearch, candidates, whole_points
from cawnb.learners.smooth.learner import fitting_rows
from cawnb.model.additive import AdditiveModel, LookupTerm, Term
from cawnb.model.card import card_details
from cawnb.model.effects import InnerFit
from cawnb.solvers.losses import sigmoid
from cawnb.table.sample import Sample

MOST_CONDITIONS = 50
SEARCHED_ROWS = 20_000
# A point's worth is a multiple of this, so that equal totals add up to equal log-odds exactly.
SCALE_STEP = 2.0**-12


@dataclass(frozen=True)
class Teaching:
    """The scorecard's preparation, which is that of its teacher, the boosted model."""

    @property
    def missing_value_treatment(self) -> str:
        return "a missing value scored no points, unless it had a line of its own"

    def fit(self, sample: Sample) -> list[View]:
        return BoostedLearner().preparation.fit(sample)


def _search(sample: Sample, teacher: AdditiveModel, seed: int) -> CardSearch:
    """Return a search over conditions, with the teacher's probabilities as the targets."""
    rows, weight = fitting_rows(sample, SEARCHED_ROWS, seed)
    sample = replace(sample.take(rows), weight=weight)
    risk = sigmoid(teacher.log_odds(sample.columns)).clip(1e-6, 1 - 1e-6)
    offered = [candidates(j, sample, risk) for j in range(len(sample.columns))]
    return CardSearch(offered, sample, risk)


def smallest_term(feature: Levels, values: np.ndarray) -> LookupTerm:
    """Return a lookup term with only the cuts, or the categories, that `values` depend on."""
    if isinstance(feature, Bins):
        (steps,) = np.diff(values[:-1]).nonzero()
        feature = Bins(feature.attribute, [feature.cuts[k] for k in steps])
        return LookupTerm((feature,), values[[*steps, -2, -1]])
    (scoring,) = values.nonzero()
    feature = Categories(feature.attribute, [feature.seen[k] for k in scoring])
    return LookupTerm((feature,), values[[*scoring, -1]])


def _model(
    search: CardSearch, conditions: list[int], intercept: float, weights: np.ndarray
) -> AdditiveModel:
    """Return a card as an additive model, in which an attribute's conditions form one table."""
    tables: dict[int, np.ndarray] = {}
    for condition, weight in zip(conditions, weights, strict=True):
        j, k = search.places[condition]
        tables[j] = tables.get(j, 0.0) + weight * search.offered[j].holds[k]
    terms: list[Term] = [
        smallest_term(search.offered[j].feature, tables[j])
        for j in sorted(tables)
        if tables[j].any()
    ]
    return AdditiveModel(np.array(intercept), terms)


CardSize = Annotated[int, Range(1, MOST_CONDITIONS)]


@dataclass(frozen=True)
class ScorecardLearner:
    """The learner for a points card of up to `size` conditions.

    A missing value can always have a line of its own, whatever `missing_as_category` says.
    """

    size: CardSize = 10
    missing_as_category: bool = True
    family: ClassVar[str] = "scorecard"
    keeps_directions: ClassVar[bool] = True
    teacher: ClassVar[BoostedLearner] = BoostedLearner()

    @property
    def preparation(self) -> Teaching:
        return Teaching()

    def fit(
        self, sample: Sample, prepared: list[View], balances: Sequence[float], seed: int
    ) -> Fit:
        return self.fit_with_inner(sample, prepared, seed)[0]

    def fit_with_inner(
        self, sample: Sample, prepared: list[View], seed: int
    ) -> tuple[Fit, InnerPredictions | None]:
        return self.fit_to_teacher(
            sample, *self.teacher.fit_with_inner(sample, prepared, seed), seed
        )

    def fit_to_teacher(
        self, sample: Sample, teacher: Fit, taught: InnerPredictions | None, seed: int
    ) -> tuple[Fit, InnerPredictions | None]:
        """Fit a card to a fitted teacher, and return it with its inner predictions.

        `taught` is the teacher's inner predictions. Each of the teacher's inner models teaches a
        draft card, on the rows that it was fitted on.
        """
        merged = with_duplicates_merged(sample)
        model, scale = self.card(merged, teacher.additive(), seed)
        details = [card_details(model, scale, sample)]
        fit = Fit(
            replace(model, intercept=model.intercept[None]), [1.0], teacher.converged, details
        )
        if taught is None:
            return fit, None
        splits = mixing_splits(merged, seed)
        fits, fold_log_odds = [], []
        for (train, test), teacher_fit in zip(splits, taught.fits, strict=True):
            draft = self._draft(merged.take(train), teacher_fit.model, seed)
            fits.append(InnerFit(draft, teacher_fit.share))
            fold_log_odds.append(fits[-1].model.log_odds(merged.take(test).columns))
        return fit, InnerPredictions(np.concatenate(fold_log_odds), held_out(merged, splits), fits)

    def card(
        self, sample: Sample, teacher: AdditiveModel, seed: int
    ) -> tuple[AdditiveModel, float]:
        """Return the finished card, and the log-odds that one point is worth."""
        search = _search(sample, teacher, seed)
        chosen = search.exchanged(search.grown(self.size))
        rounded = whole_points(chosen.theta, search.regression(chosen.conditions))
        scale = max(round(rounded.scale / SCALE_STEP), 1) * SCALE_STEP
        return _model(search, chosen.conditions, rounded.intercept, scale * rounded.points), scale

    def _draft(self, sample: Sample, teacher: AdditiveModel, seed: int) -> AdditiveModel:
        """Return a card from forward selection alone, without exchanges or rounding.

        Those are most of the work, and hardly move its predicted risks.
        """
        search = _search(sample, teacher, seed)
        conditions, theta, _ = search.grown(self.size)
        return _model(search, conditions, theta[0], theta[1:])
