"""Each method's score in each fold that has a meaning: a period, or a value of `fold`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from cawnb.analyses.analysis import METHOD, SCORE, Analysis, DatasetResult, Row
from cawnb.evaluate.evaluation import evaluate
from cawnb.evaluate.goals import Goal, baselines
from cawnb.evaluate.intervals import Estimate
from cawnb.study.fitted import FittedMethod, FittedStudy

_FOLD_SCORE = ("training_rows", *SCORE, "baseline_score", "roc_auc", "roc_auc_low", "roc_auc_high")


class FoldScore(NamedTuple):
    """One method on one fold. `names` are a period's start and end, or the value of `fold`."""

    fold: int
    names: list[str]
    training_rows: int
    rows: int
    positives: int
    score: Estimate
    baseline_score: float
    roc_auc: Estimate


@dataclass(frozen=True)
class NamedFolds(Analysis):
    """The folds' scores by method, for the goal `scoring`. `table` is "periods" or "folds"."""

    by_method: dict[str, list[FoldScore]]
    scoring: str
    table: str

    headers: ClassVar = {
        "periods": (*METHOD, "fold", "start", "end", *_FOLD_SCORE),
        "folds": (*METHOD, "fold", "value", *_FOLD_SCORE),
    }
    section = "named_folds.html"

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        if not result.is_by_time and study.data.fold is None:
            return None
        by_method = {name: [*_by_fold(each, result.goal)] for name, each in study.methods.items()}
        return cls(by_method, str(result.goal), "periods" if result.is_by_time else "folds")

    def rows(self) -> Iterator[tuple[str, Row]]:
        for method, folds in self.by_method.items():
            for fold in folds:
                sizes = fold.training_rows, fold.rows, fold.positives
                scores = *fold.score.with_ends, fold.baseline_score, *fold.roc_auc.with_ends
                yield self.table, [method, fold.fold, *fold.names, *sizes, self.scoring, *scores]


def _by_fold(method: FittedMethod, goal: Goal) -> Iterator[FoldScore]:
    description, splits = method.data.description, method.splits
    for fold, fit, rows in zip(splits.fold_numbers, method.trained.folds, splits, strict=True):
        train, test = map(method.data.sample.outcomes.take, rows)
        scores = evaluate([[fit.headline]], test)
        if test.time is None:
            names = [description.fold_names[fold]]
        else:
            names = [description.time_text(test.time.min()), description.time_text(test.time.max())]
        yield FoldScore(
            fold,
            names,
            len(train),
            len(test),
            int(test.label.sum()),
            scores.score(goal),
            baselines(goal, test, train.prevalence)[0].score,
            scores.summaries[0].metrics["roc_auc"],
        )
