"""From every method's predictions on one dataset to its result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from cawnb.errors import counted, listing
from cawnb.evaluate.baselines import baselines
from cawnb.evaluate.curves import CurveTally
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.splits import ForwardChaining, Splits
from cawnb.evaluate.subgroups import by_subgroup
from cawnb.study.attainment import attainment
from cawnb.study.comparisons import compare_methods
from cawnb.study.design import StudyDesign
from cawnb.study.evidence import gather_evidence
from cawnb.study.periods import by_period
from cawnb.study.results import (
    DatasetFacts,
    DatasetResult,
    FinalFacts,
    Holdout,
    Setting,
    common_goal,
)
from cawnb.study.scoring import (
    MethodScores,
    headline_place,
    headline_row,
    score_method,
    settings_of,
)
from cawnb.study.selection import optimism
from cawnb.study.summaries import cross_validated, on_new_rows
from cawnb.study.training.trainer import FinalFit, FoldFit
from cawnb.table.copies import copied_rows
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Sample


@dataclass(frozen=True)
class Trained:
    """One method's fits. `folds` may be read more than once. `holdout` predicts the test rows."""

    folds: Iterable[FoldFit]
    final: FinalFit | None
    holdout: FoldFit | None


def compare(
    design: StudyDesign, data: Dataset, splits: Splits, trained: list[Trained], test: Dataset | None
) -> DatasetResult:
    """`trained` follows the design's variants."""
    scores = [
        score_method(variant, settings_of(design, variant), own.folds, data.sample, splits)
        for variant, own in zip(design.variants, trained, strict=True)
    ]
    result = _cross_validated(design, data, splits, scores)
    for scored, own in zip(scores, trained, strict=True):
        name = scored.variant.name
        if own.final:
            result.finals[name] = FinalFacts.of(own.final.final)
            result.notes.extend(f"The final {name} {remark}." for remark in own.final.remarks)
        if data.sample.time is not None:
            result.periods.extend(by_period(scored.settings, own.folds, data, splits, result.goal))
        if test and own.holdout:
            result.holdout[name] = _on_test_file(scored.settings, own.holdout, test, result)
    if test:
        overlap = _overlap_warnings(data.sample, test.sample)
        result.notes.extend(f"In the test file: {note}" for note in test.description.notes)
        result.notes.extend(overlap)
        result.warnings.extend(overlap)
    return result


def _cross_validated(
    design: StudyDesign, data: Dataset, splits: Splits, scores: list[MethodScores]
) -> DatasetResult:
    """What cross-validation alone says. The choice of a method depends on nothing else."""
    sample, variants = data.sample, design.variants
    given = common_goal(variants, design.scoring)
    goal, summaries, attained, attained_own = given or Goal(), [], {}, {}
    for method in scores:
        found, variant = cross_validated(method, sample), method.variant
        summaries += found
        headline = found[headline_place(method.settings)]
        attained[variant.name] = attainment(method, headline, goal, sample)
        if "scoring" in variant.settings:
            attained_own[variant.name] = attainment(method, headline, variant.goal, sample)
    attributes, positives = [column.name for column in sample.columns], int(sample.label.sum())
    notes = list(data.description.notes)
    directions = [column.direction for column in sample.columns]
    if any(directions) and (free := [v.name for v in variants if not v.keeps_directions]):
        notes.append(f"These cannot keep to `increasing` or `decreasing`: {listing(free, 30)}.")
    if isinstance(splits, ForwardChaining) and (known := int((~splits.testable).sum())):
        notes.append(
            f"Only new groups are tested, which leaves out {counted(known, 'later row')} of groups "
            "that training had met."
        )
    tested = replace(sample, columns=()).take(~np.isnan(scores[0].rows.called))
    result = DatasetResult(
        design.name,
        DatasetFacts(
            attributes, data.missing_cells, positives, len(sample) - positives, directions
        ),
        data.description,
        variants,
        design.thresholds,
        goal,
        *splits.shape,
        summaries=summaries,
        by_fold={s.variant.name: s.of_each_fold() for s in scores},
        holdout={},
        periods=[],
        comparisons=compare_methods(scores, given),
        evidence=gather_evidence(scores, design.thresholds),
        weights={s.variant.name: s.weights.tolist() for s in scores if s.weights.size},
        curves={s.variant.name: s.curves for s in scores},
        chosen={s.variant.name: s.chosen for s in scores},
        attained=attained,
        attained_own=attained_own,
        finals={},
        notes=notes + [note for method in scores for note in method.notes],
        warnings=list(data.description.warnings),
        rests_on_parts=scores[0].parts > 1,
        baselines=baselines(goal, tested, tested.weight @ tested.label / tested.weight.sum()),
        subgroups={
            s.variant.name: by_subgroup(data, s.rows.called, s.rows.calibrated) for s in scores
        },
    )
    rows = {method.variant.name: method.rows for method in scores}
    return replace(result, optimism=optimism(result, rows, sample))


def _on_test_file(
    settings: list[Setting], fit: FoldFit, test: Dataset, result: DatasetResult
) -> Holdout:
    curves, row, sample = CurveTally(), headline_row(settings), test.sample
    curves.add(fit.probability[row], fit.threshold[row], fit.calibrated, sample)
    return Holdout(
        *on_new_rows(settings, fit, sample, result.goal),
        curves.curves(repeats=1),
        baselines(result.goal, sample, result.prevalence),
        by_subgroup(test, 1.0 * (fit.probability[row] >= fit.threshold[row]), fit.calibrated),
    )


def _overlap_warnings(train: Sample, test: Sample) -> list[str]:
    columns = tuple(
        replace(first, values=np.concatenate([first.values, second.values]))
        for first, second in zip(train.columns, test.columns, strict=True)
    )
    both = Sample(columns, np.append(train.label, test.label), np.append(train.weight, test.weight))
    is_test = np.arange(len(both)) >= len(train)
    seen = int(copied_rows(both, is_test)[is_test].sum())
    if not seen:
        return []
    return [
        f"Training has {counted(seen, 'row')} of the test file too, which flatters its figures. "
        "Give `test` only new rows."
    ]
