"""Score a `test` file, and say where it overlaps the training data, or has drifted from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from cawnb.analyses.analysis import METHOD, SCORE, Analysis, DatasetResult, Row
from cawnb.evaluate.evaluation import evaluate
from cawnb.evaluate.intervals import Estimate
from cawnb.leakage.duplicates import find_duplicates
from cawnb.model.drift import Drift
from cawnb.model.final import trimmed
from cawnb.notes import Note, advice, warning
from cawnb.study.fitted import FittedStudy
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Sample


class SubsetScore(NamedTuple):
    """The goal's score on a subset of a test file's rows."""

    rows: int
    positives: int
    score: Estimate


@dataclass(frozen=True)
class Holdout(Analysis):
    """The scores on the test file by method and part, for the goal `scoring`.

    The part is "all", or "new" for the rows of new groups and later times, if only some are.
    """

    scores: dict[tuple[str, str], SubsetScore]
    scoring: str
    findings: list[Note]

    headers: ClassVar = {"holdout-scores": (*METHOD, "part", *SCORE)}

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        if study.test is None:
            return None
        train, scores = study.data.sample, {}
        for name, method in study.methods.items():
            if not (method.test and method.trained.holdout):
                continue
            test, evaluation = method.test.sample.outcomes, result.evaluation(name)
            scores[name, "all"] = SubsetScore(
                evaluation.rows, evaluation.positives, evaluation.score
            )
            is_new = ~(_in_known_group(train, test) | _too_early(train, test))
            if is_new.any() and not is_new.all():
                new = test.take(is_new)
                score = evaluate([[method.trained.holdout.headline.take(is_new)]], new).score(
                    result.goal
                )
                scores[name, "new"] = SubsetScore(len(new), int(new.label.sum()), score)
        test = study.test.sample
        findings = [*overlap_warnings(study.data, test), *_drift_advice(result, test)]
        return cls(scores, str(result.goal), findings)

    def rows(self) -> Iterator[tuple[str, Row]]:
        for method_and_part, (rows, positives, score) in self.scores.items():
            yield (
                "holdout-scores",
                [*method_and_part, rows, positives, self.scoring, *score.with_ends],
            )

    def notes(self) -> Iterator[Note]:
        return iter(self.findings)


def _drift_advice(result: DatasetResult, test: Sample) -> Iterator[Note]:
    """Yield advice if `cawnb check` would find drift in the test file, for the saved model."""
    if result.answer.saved is None:
        return
    final, schema = trimmed(result.finals[result.answer.saved.name], result.description.schema)
    drift = Drift(final.references(is_weighted=True)[0], schema.names)
    drift.add(test.columns, test.weight)
    # A test file is often a short period, whose months and weekdays differ by design.
    shifts = drift.shifts({column.name for column in test.columns if column.is_calendar})
    if drifted := [shifts[j].name for j in schema.used if shifts[j].is_drift]:
        yield advice("test_has_drifted", columns=drifted)


def _in_known_group(train: Sample, test: Sample) -> np.ndarray:
    """Return whether each test row's group also occurs in the training data."""
    if train.group is None or test.group is None:
        return np.zeros(len(test), bool)
    return np.isin(test.group, train.group)


def _too_early(train: Sample, test: Sample, delay: float = 0) -> np.ndarray:
    """Return whether each test row is no later than the last training row, plus `delay`."""
    if train.time is None or test.time is None:
        return np.zeros(len(test), bool)
    return test.time <= train.time.max() + delay


def _duplicates_training_row(train: Sample, test: Sample) -> np.ndarray:
    """Return whether each test row is a duplicate of a training row."""
    columns = tuple(
        replace(first, values=np.concatenate([first.values, second.values]))
        for first, second in zip(train.columns, test.columns, strict=True)
    )
    both = Sample(columns, np.append(train.label, test.label), np.append(train.weight, test.weight))
    is_test = np.arange(len(both)) >= len(train)
    duplicates = find_duplicates(both, ignore_min_proportion=True)
    return (
        duplicates.are_split_across(is_test)[is_test] if duplicates else np.zeros(len(test), bool)
    )


def overlap_warnings(data: Dataset, test: Sample) -> Iterator[Note]:
    """Yield a warning for each way in which the test file is not new to the model."""
    train, description = data.sample, data.description
    if known := int(_in_known_group(train, test).sum()):
        column = description.column_for("group")
        yield warning("test_has_known_groups", column=column, known=known, rows=len(test))
    if early := int(_too_early(train, test).sum()):
        assert train.time is not None
        end = description.time_text(train.time.max())
        yield warning("test_is_not_later", end=end, early=early, rows=len(test))
    horizon = description.schema.horizon
    if horizon and not early and _too_early(train, test, horizon.delay).any():
        yield warning("test_is_within_horizon", horizon=horizon.text)
    if seen := int(_duplicates_training_row(train, test).sum()):
        yield warning("test_has_training_rows", rows=seen)
