"""Score every method of a study at each of its settings, and compare them in pairs.

A setting is a λ (`balance`) and a threshold. The paper keeps the threshold at 0.5 and moves λ. The
headline is the one setting that represents a method in comparisons and in the answer.
"""

from collections import Counter
from itertools import combinations

import numpy as np

from cawnb.evaluate.confusion import Confusion, confusion
from cawnb.evaluate.deciding import amount_attribute
from cawnb.evaluate.evaluation import Scores
from cawnb.evaluate.goals import Baseline, Goal, baselines
from cawnb.evaluate.intervals import Uncertain, difference_of_final_models, holm
from cawnb.evaluate.metrics import COUNTS, METRICS, defined_mean, defined_variance
from cawnb.evaluate.splits import ForwardChaining, Splits
from cawnb.notes import Note, advice, info
from cawnb.study.design import StudyDesign
from cawnb.study.fitted import FittedMethod, FittedStudy
from cawnb.study.results import (
    Attainment,
    Comparison,
    DatasetFacts,
    DatasetScores,
    MethodResult,
    Selection,
    Weights,
)
from cawnb.table.dataset import Dataset


def score_methods(study: FittedStudy) -> DatasetScores:
    """Evaluate each method, and any incumbent, on the folds and on any test file."""
    design, data, splits = study.design, study.data, study.splits
    notes = _notes(design, data, splits, study.test)
    methods = {}
    for name, fitted in study.methods.items():
        methods[name], fold_notes = _scored(fitted, study)
        notes += fold_notes
    for name, method in methods.items():
        if method.final:
            notes += [note.with_fields(method=name) for note in method.final.notes]
    jackknives = {
        variant.name: study.methods[variant.name].scores.headline_jackknife(design.stated_goal)
        for variant in design.variants
    }
    # The baseline of a pair is naive Bayes, or else the method listed first.
    pairs = combinations(sorted(jackknives, key=lambda name: name != "nb"), 2)
    differences = {
        (method, baseline): difference_of_final_models(jackknives[method], jackknives[baseline])
        for baseline, method in pairs
    }
    return DatasetScores(
        design,
        DatasetFacts.of(data),
        DatasetFacts.of(study.test) if study.test else None,
        data.description,
        *splits.shape,
        methods,
        holm_adjusted(differences),
        _baselines(study),
        notes,
        rests_on_parts=splits.parts_of_a_fold(data.sample) > 1,
        are_amounts_known=amount_attribute(design.goal, data.sample) is not None,
    )


def _scored(method: FittedMethod, study: FittedStudy) -> tuple[MethodResult, list[Note]]:
    """Return a method's result, and the notes of its folds."""
    variant, goal, outcomes = method.variant, study.design.goal, study.data.sample.outcomes
    weights, selections, promised, counts_without_margin = [], [], [], []
    seconds = []
    note_counts: Counter[Note] = Counter()
    folds_unaffected_by_lambda = 0
    for fit, (_, rows) in zip(method.trained.folds, method.splits, strict=True):
        test = outcomes.take(rows)
        headline = fit.headline.decided(test.weight)
        # Costs from a column give each row its own threshold, so there is no one value to report.
        threshold = np.nan if headline.threshold.ndim else float(headline.threshold)
        at_half = fit.balance_at_half if headline.setting.balance == "auto" else None
        selections.append(Selection(fit.balance, threshold, at_half, fit.searched))
        note_counts.update(fit.notes)
        seconds.append(fit.seconds)
        if fit.weights is not None:
            weights.append(fit.weights)
        if headline.without_margin is not None:
            promised.append(headline.promised)
            counts_without_margin.append(
                confusion(headline.without_margin, test.label, test.weight)
            )
        flags = np.array([point.flagged for point in fit.by_balance.values()])
        folds_unaffected_by_lambda += bool(len(flags) > 1 and (flags == flags[0]).all())
    # A fitted rule compensates for λ, so this note is only informative at a fixed threshold.
    if 2 * folds_unaffected_by_lambda >= len(selections) and variant.threshold != "auto":
        note_counts[info("lambda_has_no_effect")] = folds_unaffected_by_lambda
    notes = [
        note.with_fields(method=variant.name, folds=count, all_folds=len(selections))
        for note, count in note_counts.items()
    ]

    attained = _attainment(method.scores, variant.goal) if "scoring" in variant.settings else None
    if attained and promised:
        total_counts = Confusion(*np.sum(counts_without_margin, axis=0))
        attained = attained._replace(
            confidence=variant.goal.confidence,
            promised=float(np.array(promised).mean()),
            score_without_margin=float(variant.goal.score(total_counts)),
        )
    # The incumbent may have no values in some folds, which are left as NaN.
    each_fold = method.scores.of_each_fold()
    by_fold = np.full((len(each_fold), *study.splits.shape, each_fold.shape[-1]), np.nan)
    by_fold[:, :, method.splits.fold_numbers] = each_fold
    result = MethodResult(
        variant,
        method.scores.evaluation(goal),
        method.test_scores.evaluation(goal) if method.test_scores else None,
        by_fold,
        selections,
        _summarise_weights(weights) if weights else None,
        attained,
        method.trained.final,
        np.mean(seconds, axis=0).tolist(),
    )
    return result, notes


def _attainment(scores: Scores, goal: Goal) -> Attainment:
    """Return how well a method met the goal that it was tuned for."""
    value, _, low, high = scores.score(goal)
    counts = Confusion(*scores.by_fold.sums[COUNTS, scores.headline])
    # A fold without positives says nothing about recall. One that flags no row misses a minimum
    # precision, so it does count.
    is_counted = (counts.tp + counts.fn > 0) | (goal.kind != "recall")
    folds_held = None
    if goal.is_constraint:
        folds_held = int((is_counted & (goal.shortfall(counts) == 0)).sum())
    return Attainment(str(goal), value, low, high, folds_held, int(is_counted.sum()))


def _summarise_weights(weights: list[np.ndarray]) -> Weights:
    """Summarise each fold's weights, which have NaN where the fold did not use an attribute."""
    by_fold = np.moveaxis(np.array(weights), 0, -1)
    mean, sd = defined_mean(by_fold), np.sqrt(defined_variance(by_fold))
    return Weights(mean.tolist(), sd.tolist(), (~np.isnan(by_fold)).sum(axis=-1).tolist())


def _baselines(study: FittedStudy) -> list[Baseline]:
    """Score the baselines on the test file, or else the folds. They know training's prevalence."""
    goal, outcomes = study.design.goal, study.data.sample.outcomes
    if study.test:
        return baselines(goal, study.test.sample, outcomes.prevalence)
    tested, constants = [], []
    for train, test in study.splits:
        tested.append(test)
        constants.append(np.full(len(test), outcomes.take(train).prevalence))
    return baselines(goal, outcomes.take(np.concatenate(tested)), np.concatenate(constants))


def holm_adjusted(differences: dict[tuple[str, str], Uncertain]) -> list[Comparison]:
    """Return a comparison for each (method, baseline) pair and metric, with adjusted p-values.

    Holm's adjustment is over all the pairs of one metric. Each value of `differences` holds the
    difference in every metric, and may end with the difference in the goal's score.
    """
    if not differences:
        return []
    metrics = [*METRICS, "score"]
    unadjusted = np.array([difference.p_value() for difference in differences.values()])
    adjusted = np.column_stack([holm(family) for family in unadjusted.T])
    comparisons = []
    for (pair, difference), p_adjusted, p_unadjusted in zip(
        differences.items(), adjusted, unadjusted, strict=True
    ):
        low, high = difference.interval()
        by_metric = zip(
            metrics, difference.value, low, high, p_adjusted, p_unadjusted, strict=False
        )
        for metric, *numbers in by_metric:
            comparisons.append(Comparison(*pair, metric, *map(float, numbers)))
    return comparisons


def _notes(design: StudyDesign, data: Dataset, splits: Splits, test: Dataset | None) -> list[Note]:
    """Return the notes on the data and the design."""
    notes = list(data.description.notes)
    ignoring_directions = [
        variant.name for variant in design.variants if not variant.keeps_directions
    ]
    if ignoring_directions and any(column.direction for column in data.sample.columns):
        notes.append(advice("directions_not_kept", methods=ignoring_directions))
    if isinstance(splits, ForwardChaining) and (untestable := int((~splits.testable).sum())):
        notes.append(advice("only_new_groups_tested", rows=untestable))
    if test:
        notes += [note.concerning("test") for note in test.description.notes]
    return notes
