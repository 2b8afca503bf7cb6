"""What the score depends on: one column, values that training has met, or the period.

A quick stand-in tries each harder condition. Only where its log loss clearly rises is the saved
method cross-validated under that condition.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from cawnb.analyses.analysis import METHOD, Analysis, DatasetResult, Row
from cawnb.evaluate.evaluation import evaluate
from cawnb.evaluate.folds import max_stratified_folds
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.splits import ForwardChaining, KFold, Splits
from cawnb.leakage.entities import FEWEST_ENTITIES, Entities, find_entities
from cawnb.learners.smooth.learner import SmoothLearner, fitting_rows
from cawnb.model.parts import Parts
from cawnb.solvers.losses import logit, softplus
from cawnb.study.fitted import FittedStudy
from cawnb.study.training.teams import Team, prepare_each, weigh_each
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Column, Sample

WITHOUT_COLUMN, NEW_VALUES, LATER_ROWS = "without_column", "new_values", "later_rows"
STAND_IN, ROWS_OF_A_CLASS, QUICK_FOLDS, FOLDS = SmoothLearner(interactions=2), 2500, 3, 5
# A fall in McFadden's R² must reach this, and this many standard errors. Sound tables often rest
# on one column, so that takes the most.
LEAST_FALL, CLEAR_ERRORS = {WITHOUT_COLUMN: 0.15, NEW_VALUES: 0.05, LATER_ROWS: 0.05}, 3
# The goal's score must then be worse by this proportion.
LEAST_LOSS = 0.1
NEAR_PERFECT_R2, MOST_NAMED = 0.8, 3


class Fall(NamedTuple):
    """The lower `score` under a harder condition, the `check`, which concerns a `column`."""

    check: str
    column: str
    score: Estimate


class _Condition(NamedTuple):
    """A harder condition: the data as it would be read with the key that settles it."""

    check: str
    column: str
    data: Dataset


@dataclass(frozen=True)
class Robustness(Analysis):
    """How `method`, whose cross-validated score is `usual`, does under harder conditions.

    `too_good` names the main columns of a near-perfect score, where nobody has vouched for them.
    """

    method: str
    usual: Estimate
    falls: list[Fall]
    too_good: list[str]

    headers: ClassVar = {"robustness": (*METHOD, "check", "column", "score", "low", "high")}

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        data, variant = study.data, result.answer.saved
        is_too_small = max_stratified_folds(data.sample) < FOLDS
        if not study.design.has_favourite or result.answer.has_learned_nothing or is_too_small:
            return None
        rows, weight = fitting_rows(data.sample, ROWS_OF_A_CLASS, 0)
        rows = np.arange(len(data.sample))[rows]
        loss, reliance = _stand_in(replace(data.sample.take(rows), weight=weight, time=None))
        by_column: dict[str, float] = {}
        for name, rise in zip(data.description.schema.sources, reliance, strict=True):
            by_column[name] = by_column.get(name, 0) + rise
        unvouched = sorted(
            (name for name in by_column if name not in data.description.vouched),
            key=lambda name: -by_column[name],
        )
        variant = variant or result.answer.best
        usual = result.cross_validated(variant.name).score
        falls: list[Fall] = []
        for check, column, harder in _conditions(study, unvouched, rows):
            is_named = column in (fall.column for fall in falls)
            subsample = replace(harder.sample.take(rows), weight=weight)
            if not is_named and _loss_rises(loss, subsample, check):
                score = _score(study, Team([study.design.trainer(variant)]), harder, check)
                if result.goal.direction * (usual.value - score.value) > LEAST_LOSS * usual.value:
                    falls.append(Fall(check, column, score))
        too_good = []
        best_loss = study.methods[result.answer.best.name].scores.rows.loss
        if not falls and _explained(best_loss, data.sample) > NEAR_PERFECT_R2:
            main = [name for name in unvouched if by_column[name] > max(by_column.values()) / 4]
            too_good = main[:MOST_NAMED]
        return cls(variant.name, usual, falls, too_good) if falls or too_good else None

    def rows(self) -> Iterator[tuple[str, Row]]:
        for check, column, score in self.falls:
            yield "robustness", [self.method, check, column, *score.with_ends]


def _log_loss(log_odds: np.ndarray, label: np.ndarray) -> np.ndarray:
    return softplus(np.where(label, -log_odds, log_odds))


def _explained(loss: np.ndarray, sample: Sample) -> float:
    """Return McFadden's R² on the rows that have a loss: how much of a constant's it removes."""
    is_tested = ~np.isnan(loss)
    constant = _log_loss(logit(sample.prevalence), sample.label[is_tested])
    return float(
        1 - sample.weight[is_tested] @ loss[is_tested] / (sample.weight[is_tested] @ constant)
    )


def _stand_in(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's out-of-fold log loss, and how much it rises without each attribute's part.

    With times, only the last third is tested, so that training has as many rows as without.
    """
    loss, reliance = np.full(len(sample), np.nan), np.zeros(len(sample.columns))
    splits: Splits = KFold.stratified(sample, QUICK_FOLDS, [0])
    if sample.time is not None:
        splits = ForwardChaining.of(sample, 1, 1 - 1 / QUICK_FOLDS)
    for train_rows, test_rows in splits:
        train, test = sample.take(train_rows), sample.take(test_rows)
        if train.has_both_classes() and len(test):
            model = STAND_IN.fit(train, STAND_IN.preparation.fit(train), [1.0]).additive()
            log_odds, parts = (
                model.log_odds(test.columns),
                Parts(model, {}).by_attribute(test.columns),
            )
            parts -= np.average(parts, axis=1, weights=test.weight, keepdims=True)
            loss[test_rows] = _log_loss(log_odds, test.label)
            reliance += (_log_loss(log_odds - parts, test.label) - loss[test_rows]) @ test.weight
    return loss, reliance


def _conditions(study: FittedStudy, unvouched: list[str], rows: np.ndarray) -> Iterator[_Condition]:
    """Yield the harder conditions that apply. `unvouched` has the strongest column first."""
    data, sample = study.data, study.data.sample
    sources = data.description.schema.sources
    if sample.time is None and data.fold is None:
        if data.dates:
            later = replace(sample, time=data.dates.values)
            if ForwardChaining.of(later, FOLDS, 1 / 2).shape[1] > 1:
                yield _Condition(LATER_ROWS, data.dates.name, replace(data, sample=later))
        many_valued = {
            c.name: c
            for c in sample.columns
            if len(c.categories or ()) >= FEWEST_ENTITIES and not (c.is_of_text or c.is_calendar)
        }
        if (entities := find_entities(sample.take(rows))) and entities.is_ordinary_column:
            many_valued |= {c.name: c for c in sample.columns if [c.name] == entities.names}
        name = next((name for name in unvouched if name in many_valued), None)
        if name and data.description.column_for("group") is None:
            codes = Entities.of((many_valued[name],), np.arange(len(sample))).codes
            if max_stratified_folds(grouped := replace(sample, group=codes)) >= FOLDS:
                yield _Condition(NEW_VALUES, name, replace(data, sample=grouped))
    if unvouched and len(set(sources)) > 1:
        # Blanked and not removed, so that the other attributes keep their places.
        places = [j for j, source in enumerate(sources) if source == unvouched[0]]
        blank = {j: Column(sample.columns[j].name, np.zeros(len(sample))) for j in places}
        texts = {j: text for j, text in data.texts.items() if j not in places}
        without = replace(data, sample=sample.with_columns(blank), texts=texts)
        yield _Condition(WITHOUT_COLUMN, unvouched[0], without)


def _loss_rises(usual: np.ndarray, sample: Sample, check: str) -> bool:
    """Return whether the stand-in's loss on this sample is clearly and materially above `usual`."""
    harder = _stand_in(sample if check == LATER_ROWS else replace(sample, time=None))[0]
    is_tested = ~np.isnan(harder + usual)
    if not sample.has_both_classes(is_tested):
        return False
    tested = sample.outcomes.take(is_tested)
    fall = _explained(usual[is_tested], tested) - _explained(harder[is_tested], tested)
    rises = tested.weight * (harder - usual)[is_tested]
    return (
        fall > LEAST_FALL[check] and rises.mean() > CLEAR_ERRORS * rises.std() / len(rises) ** 0.5
    )


def _score(study: FittedStudy, team: Team, data: Dataset, check: str) -> Estimate:
    """Cross-validate a method under a harder condition, and return its score by the goal."""
    sample, splits = data.sample, study.splits
    if check == LATER_ROWS:
        splits = ForwardChaining.of(sample, FOLDS, 1 / 2)
    elif check == NEW_VALUES:
        splits = KFold.stratified(sample, FOLDS, [0])
    elif isinstance(splits, KFold):
        splits = replace(splits, assignments=splits.assignments[:1])
    places = splits.places()
    prepared = prepare_each(team.preparation, sample, splits, places, weigh_each(data, splits))
    folds = team.fit_folds(sample, splits, places, prepared)
    headlines = ([fits[team.names[0]].headline] for fits in folds)
    return evaluate(headlines, sample, splits).score(study.design.goal)
