"""Prepare and train a batch of folds, for methods that share a fit because one learns from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Self

import numpy as np

from cawnb.evaluate.folds import derive_seed
from cawnb.evaluate.splits import Place, Splits
from cawnb.features.cuts import Discretising
from cawnb.learners.learner import Preparation
from cawnb.learners.words import Weigher
from cawnb.study.training.failures import blamed_on
from cawnb.study.training.sharing import Blocks, OuterFold, Pair, SharedSplit
from cawnb.study.training.trainer import FinalFit, FoldFit, Trainer
from cawnb.study.training.tuning import TrainingSet
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Column, Columns, Sample


@dataclass(frozen=True)
class Reweighed:
    """What a fold learns anew from its training rows, where the dataset's used all the rows.

    `columns` holds each text attribute by its index, with its words weighed. `weight` has shape
    (rows,), and holds the training rows' censoring weights.
    """

    columns: dict[int, Column] = field(default_factory=dict)
    weight: np.ndarray | None = None

    def __bool__(self) -> bool:
        return bool(self.columns) or self.weight is not None

    def applied(self, sample: Sample) -> Sample:
        sample = sample.with_columns(self.columns)
        return sample if self.weight is None else replace(sample, weight=self.weight)


@dataclass(frozen=True)
class PreparedFold:
    """The preprocessing fitted for one outer fold.

    `own` was fitted on the fold's training rows, and `inner` on those of each inner model, keyed by
    the pair of blocks that it leaves out.
    """

    own: Any
    inner: dict[Pair, Any]
    reweighed: Reweighed


def prepare_each(
    preparation: Preparation,
    sample: Sample,
    splits: Splits,
    places: Iterable[Place],
    reweighed: Iterable[Reweighed] = (),
) -> Iterator[PreparedFold]:
    """Yield the fitted preprocessing of each fold in `places`.

    Five methods share the cut points, so those of the inner models are fitted here too. `reweighed`
    has an entry for each place. Folds that are weighed differently cannot share inner models.
    """
    remaining = iter(reweighed)
    for repeat, repeat_places in groupby(places, key=lambda place: place.repeat):
        blocks = Blocks.of(sample, splits, repeat)
        inner = {}
        for place in repeat_places:
            own = next(remaining, Reweighed())
            pairs = []
            if blocks and not own and isinstance(preparation, Discretising):
                pairs = blocks.pairs(place.fold)
                for pair in pairs:
                    if pair not in inner:
                        inner[pair] = preparation.fit(blocks.training(pair))
            train, _ = splits.rows(*place)
            fitted = preparation.fit(own.applied(sample).take(train))
            yield PreparedFold(fitted, {pair: inner[pair] for pair in pairs}, own)


def weigh_each(data: Dataset, splits: Splits) -> Iterator[Reweighed]:
    """Yield each fold's censoring weights and text columns, as learned from its training rows."""
    weigher = Weigher(data.texts, data.description.schema)
    for train, _ in splits:
        weight = None
        if data.cohort:
            weight = data.sample.weight.copy()
            weight[train] = data.cohort.training_weights(train)
        columns = weigher.columns(Reweighed(weight=weight).applied(data.sample), train)
        yield Reweighed(columns, weight)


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

    def _each(self, step: Callable[[Trainer], Any], where: str) -> dict[str, Any]:
        """Return what a step gives for each method. If one raises, say which, and `where`."""
        fits = {}
        for trainer in self.trainers:
            with blamed_on(trainer.dataset, trainer.variant.name, where):
                fits[trainer.variant.name] = step(trainer)
        return fits

    def fit_finals(self, rows: TrainingSet) -> dict[str, FinalFit | None]:
        return self._each(lambda trainer: trainer.fit_final(rows), "on all the rows")

    def predict(
        self, rows: TrainingSet, test: Columns, where: str = "for the test file"
    ) -> dict[str, FoldFit]:
        return self._each(lambda trainer: trainer.fit_fold(rows, test), where)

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
                train, test = map(prepared_fold.reweighed.applied(sample).take, splits.rows(*place))
                fold_seed = derive_seed(seed, dataset, *place)
                rows = TrainingSet(train, fold_seed, {self.preparation: prepared_fold.own})
                if shared and not prepared_fold.reweighed:
                    shared.take_prepared(self.preparation, prepared_fold.inner)
                    rows = OuterFold(train, fold_seed, rows.cache, split=shared, fold=place.fold)
                yield self.predict(rows, test.columns, f"in fold {place.fold} of repeat {repeat}")


def teams_of(trainers: list[Trainer]) -> list[Team]:
    """Group each method with its teacher, if present. Grouping does not change the results."""
    learners = [trainer.variant.learner for trainer in trainers]
    members: dict[int, list[Trainer]] = {place: [trainer] for place, trainer in enumerate(trainers)}
    for place, learner in enumerate(learners):
        if (teacher := getattr(learner, "teacher", None)) and teacher in learners:
            members[learners.index(teacher)] += members.pop(place)
    return list(map(Team, members.values()))
