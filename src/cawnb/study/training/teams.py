"""Methods that are trained together, because one learns from the other's fit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

from cawnb.evaluate.seeds import derive_seed
from cawnb.evaluate.splits import Place, Splits
from cawnb.learners.learner import Preparation
from cawnb.study.training.blocks import Blocks
from cawnb.study.training.preparing import PreparedFold
from cawnb.study.training.sharing import OuterFold, SharedSplit
from cawnb.study.training.trainer import FinalFit, FoldFit, Trainer
from cawnb.study.training.training_set import TrainingSet
from cawnb.table.sample import Columns, Sample


@dataclass(frozen=True)
class Team:
    """Methods that are trained together on each fold.

    It is usually one method. The boosted model comes with the scorecards that learn from it.
    """

    trainers: list[Trainer]

    def on(self, sample: Sample) -> Self:
        """Return the team with each variant given the sample's total weight."""
        trainers = [replace(each, variant=each.variant.on(sample)) for each in self.trainers]
        return replace(self, trainers=trainers)

    @property
    def names(self) -> list[str]:
        return [trainer.variant.name for trainer in self.trainers]

    @property
    def preparation(self) -> Preparation:
        return self.trainers[0].variant.learner.preparation

    def all_rows(self, sample: Sample) -> TrainingSet:
        return self.trainers[0].all_rows(sample)

    def fit_finals(self, rows: TrainingSet) -> dict[str, FinalFit | None]:
        return {each.variant.name: each.fit_final(rows) for each in self.trainers}

    def predict(self, rows: TrainingSet, test: Columns) -> dict[str, FoldFit]:
        return {each.variant.name: each.fit_fold(rows, test) for each in self.trainers}

    def fit_folds(
        self,
        sample: Sample,
        splits: Splits,
        places: Iterable[Place],
        prepared: Iterable[PreparedFold],
    ) -> Iterator[dict[str, FoldFit]]:
        """Yield each fold's fits by method. They do not depend on the other `places`."""
        seed, dataset = self.trainers[0].seed, self.trainers[0].dataset
        remaining = iter(prepared)
        for repeat, repeat_places in groupby(places, key=lambda place: place.repeat):
            blocks = Blocks.of(sample, splits, repeat)
            shared = blocks and SharedSplit(blocks, derive_seed(seed, dataset, repeat, "inner"))
            for place, prepared_fold in zip(repeat_places, remaining, strict=False):
                train, test = map(
                    sample.with_columns(prepared_fold.words).take, splits.rows(*place)
                )
                fold_seed = derive_seed(seed, dataset, *place)
                rows = TrainingSet(train, fold_seed, {self.preparation: prepared_fold.own})
                if shared and not prepared_fold.words:
                    shared.take_prepared(self.preparation, prepared_fold.inner)
                    rows = OuterFold(train, fold_seed, rows.cache, split=shared, fold=place.fold)
                yield self.predict(rows, test.columns)


def teams_of(trainers: list[Trainer]) -> list[Team]:
    """Group each method with its teacher, if present. Grouping does not change the results."""
    learners = [trainer.variant.learner for trainer in trainers]
    members: dict[int, list[Trainer]] = {place: [trainer] for place, trainer in enumerate(trainers)}
    for place, learner in enumerate(learners):
        if (teacher := getattr(learner, "teacher", None)) and teacher in learners:
            members[learners.index(teacher)] += members.pop(place)
    return list(map(Team, members.values()))
