"""Fit a preparation, such as cut points or means, on each fold's training rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from cawnb.evaluate.splits import Place, Splits
from cawnb.features.discretising import Discretising
from cawnb.learners.learner import Preparation
from cawnb.study.training.blocks import Blocks, Pair
from cawnb.table.sample import Column, Sample

# For each attribute of text, by its place: all the rows, as one fold's training rows weigh them.
FoldWords = dict[int, Column]


@dataclass(frozen=True)
class PreparedFold:
    """What was fitted on a fold's `own` training rows, and on those of its `inner` models."""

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
    """Five methods share the cut points, so those of the inner models are fitted here too.

    `words` follow the places. Folds that each have their own can share no inner models.
    """
    remaining = iter(words)
    for repeat, own in groupby(places, key=lambda place: place.repeat):
        blocks, inner = Blocks.of(sample, splits, repeat), {}
        for place in own:
            pairs, weighed = [], next(remaining, {})
            if blocks and not weighed and isinstance(preparation, Discretising):
                pairs = blocks.pairs(place.fold)
                for pair in pairs:
                    if pair not in inner:
                        inner[pair] = preparation.fit(blocks.training(pair))
            train, _ = splits.rows(*place)
            fitted = preparation.fit(sample.with_columns(weighed).take(train))
            yield PreparedFold(fitted, {pair: inner[pair] for pair in pairs}, weighed)
