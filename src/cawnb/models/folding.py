"""Train one method on several outer folds, with as much work shared among them as can be."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from cawnb.data.sample import Sample
from cawnb.models.decision.fitting import TrainingSet, fit_together
from cawnb.models.decision.sharing import OuterFold, SharedSplit
from cawnb.models.decision.tuning import works_out_lambda
from cawnb.models.methods import Variant
from cawnb.models.training import Balance, FoldFit, aim_of, fitted_balances, train_fold
from cawnb.prepare.blocks import Blocks
from cawnb.prepare.seeds import derive_seed
from cawnb.prepare.splits import Splits

# Folds are fitted together while their copies of the data have fewer cells than this.
CELLS_AT_ONCE = 2_000_000
# More would gain little, and a smooth fit holds several megabytes until it is solved.
MOST_AT_ONCE = 20


def folds_at_once(sample: Sample) -> int:
    return min(max(CELLS_AT_ONCE // (len(sample) * len(sample.columns)), 1), MOST_AT_ONCE)


def train_each(
    variant: Variant,
    sample: Sample,
    splits: Splits,
    places: Iterable[tuple[int, ...]],
    grid: list[float],
    headline: Balance,
    seed: tuple[int, str],
    prepared: Iterator[list[Any]] | None = None,
) -> Iterator[FoldFit]:
    """At each repeat and fold. No seed holds the method's name, so all get the same inner folds."""
    learner, size = variant.learner, folds_at_once(sample)
    # Whether it is known ahead which fit each fold will ask for.
    is_known = not (
        "search" in variant.settings or works_out_lambda(learner, aim_of(variant, grid, headline))
    )
    for repeat, own in groupby(places, key=lambda place: place[0]):
        folds, blocks = (fold for _, fold in own), Blocks.of(sample, splits, repeat)
        split = blocks and SharedSplit(blocks, derive_seed(*seed, repeat, "inner"))
        while due := list(islice(folds, size)):
            sets, tests = [], []
            for fold in due:
                train, test = map(sample.take, splits.rows(repeat, fold))
                made = {}
                if prepared:
                    made[learner.preparation], *inner = next(prepared)
                    if split:
                        split.take_prepared(fold, learner.preparation, inner)
                rows = train, derive_seed(*seed, repeat, fold), made
                sets.append(
                    OuterFold(*rows, split=split, fold=fold, due=due)
                    if split
                    else TrainingSet(*rows)
                )
                tests.append(test.columns)
            if is_known:
                fit_together(learner, sets, fitted_balances(variant, grid, headline))
            while sets:
                yield train_fold(variant, sets.pop(0), tests.pop(0), grid, headline)
