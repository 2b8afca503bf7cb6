"""Fit a preparation, such as cut points or means, on each fold's training rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from cawnb.evaluate.splits import Place, Splits
from cawnb.features.discretising import Discretising
from cawnb.learners.learner import Preparation
from cawnb.learners.words import Weigher
from cawnb.study.training.blocks import Blocks, Pair
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Column, Sample

# Each text attribute's column by its index: all rows, with words weighed on a fold's training rows.
FoldWords = dict[int, Column]


@dataclass(frozen=True)
class PreparedFold:
    """The preprocessing fitted for one outer fold.

    `own` was fitted on the fold's training rows, and `inner` on those of each inner model, keyed by
    the pair of blocks that it leaves out.
    """

    own: Any
    inner: dict[Pair, Any]
    words: FoldWords


def prepare_each(
    preparation: Preparation,
    sample: Sample,
    splits: Splits,
    places: Iterable[Place],
    words: Iterable[FoldWords] = (),
) -> Iterator[PreparedFold]:
    """Yield the fitted preprocessing of each fold in `places`.

    Five methods share the cut points, so those of the inner models are fitted here too. `words` has
    an entry for each place. Folds that weigh words differently cannot share inner models.
    """
    remaining_words = iter(words)
    for repeat, repeat_places in groupby(places, key=lambda place: place.repeat):
        blocks = Blocks.of(sample, splits, repeat)
        inner = {}
        for place in repeat_places:
            fold_words = next(remaining_words, {})
            pairs = []
            if blocks and not fold_words and isinstance(preparation, Discretising):
                pairs = blocks.pairs(place.fold)
                for pair in pairs:
                    if pair not in inner:
                        inner[pair] = preparation.fit(blocks.training(pair))
            train, _ = splits.rows(*place)
            fitted = preparation.fit(sample.with_columns(fold_words).take(train))
            yield PreparedFold(fitted, {pair: inner[pair] for pair in pairs}, fold_words)


def weigh_each(data: Dataset, splits: Splits) -> Iterator[FoldWords]:
    """Yield each fold's text columns, with the words weighed on its training rows."""
    weigher = Weigher(data.texts, data.description.schema)
    return (weigher.columns(data.sample, train) for train, _ in splits)
