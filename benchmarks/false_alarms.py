"""How often the paired interval misses the true difference between two methods."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cawnb.evaluate.evaluation import evaluate
from cawnb.evaluate.goals import CONFIDENCE
from cawnb.evaluate.intervals import Jackknife, difference_of_final_models
from cawnb.evaluate.metrics import PLACE, metrics_of, tally
from cawnb.evaluate.splits import KFold, Splits
from cawnb.learners.methods import Variant
from cawnb.study.design import StudyDesign
from cawnb.study.training.teams import prepare_each
from cawnb.table.sample import Column, Sample

REPEATS, FOLDS, FRESH_TIMES = 5, 10, 100
# The widening of the intervals was chosen on other seeds.
SEEDS = range(1000, 1300)
# A title, the method, its settings, the rows and the positives among them.
CASES = [
    ("Naive Bayes on 4 quantile bins", "nb", {"discretizer": "quantile", "bins": 4}, 300, 60),
    ("Naive Bayes on MDL cuts", "nb", {}, 300, 60),
]


def _draw(rows: int, positives: int, seed: int) -> list[Sample]:
    """Return the same rows twice, each with its own three of six like attributes."""
    label = np.arange(rows) < positives
    values = np.random.default_rng(seed).normal(size=(2, 3, rows)) + 0.8 * label
    return [Sample(tuple(Column("", x) for x in half), label, np.ones(rows)) for half in values]


def _design(variant: Variant) -> StudyDesign:
    return StudyDesign("", 0, [variant], [], None, [], None, CONFIDENCE)


def _cross_validate(variant: Variant, sample: Sample, splits: Splits) -> Jackknife:
    design, places = _design(variant), splits.places()
    prepared = prepare_each(variant.learner.preparation, sample, splits, places)
    folds = design.teams[0].fit_folds(sample, splits, places, prepared)
    headlines = ([fits[variant.name].headline] for fits in folds)
    return evaluate(headlines, sample, splits).headline_jackknife(None)


def _on_fresh_rows(variant: Variant, sample: Sample, fresh: Sample) -> np.ndarray:
    """Return the metrics of the model that is fitted on the whole sample."""
    trainer = _design(variant).trainer(variant)
    fit = trainer.fit_fold(trainer.all_rows(sample), fresh.columns)
    return metrics_of(tally([fit.headline], fresh))[:, 0]


def _trial(variant: Variant, halves: list[Sample], fresh: list[Sample]) -> list[np.ndarray]:
    """Return whether each metric's interval misses the final models' difference, and 0."""
    splits = KFold.stratified(halves[0], FOLDS, list(range(REPEATS)))
    low, high = difference_of_final_models(
        *(_cross_validate(variant, half, splits) for half in halves)
    ).interval()
    first, second = map(partial(_on_fresh_rows, variant), halves, fresh)
    return [(truth < low) | (high < truth) for truth in (first - second, 0)]


def lines() -> Iterator[str]:
    yield "| Learner | Metric | Misses the final models' difference | Excludes 0 |"
    yield "|---|---|--:|--:|"
    for title, method, settings, rows, positives in CASES:
        variant = Variant(method, method, settings)
        fresh = _draw(FRESH_TIMES * rows, FRESH_TIMES * positives, 0)
        trials = [_trial(variant, _draw(rows, positives, n), fresh) for n in SEEDS]
        misses, excludes = np.mean(trials, axis=0)
        for metric in ("accuracy", "recall", "f1", "roc_auc"):
            j = PLACE[metric]
            yield f"| {title} | `{metric}` | {misses[j]:.1%} | {excludes[j]:.1%} |"
