"""Fit a preparation, such as cut points or means, on each fold's training rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from cawnb.evaluate.splits import Place, Splits
from cawnb.features.discretising import Discretising
from cawnb.learners.learner import Preparation
from cawnb.study.training.blocks import Blocks, Pair
from cawnb.table.sample import Sample


@dataclass(frozen=True)
class PreparedFold:
    """What was fitted on a fold's `own` training rows, and on those of its `inner` models."""

    own: Any
    inner: dict[Pair, Any]


def prepare_each(
    preparation: Preparation, sample: Sample, splits: Splits, places: Iterable[Place]
) -> Iterator[PreparedFold]:
    """Five methods share the cut points, so those of the inner models are fitted here too."""
    for repeat, own in groupby(places, key=lambda place: place.repeat):
        blocks, inner = Blocks.of(sample, splits, repeat), {}
        for place in own:
            pairs = []
            if blocks and isinstance(preparation, Discretising):
                pairs = blocks.pairs(place.fold)
                for pair in pairs:
                    if pair not in inner:
                        inner[pair] = preparation.fit(blocks.training(pair))
            train, _ = splits.rows(*place)
            fitted = preparation.fit(sample.take(train))
            yield PreparedFold(fitted, {pair: inner[pair] for pair in pairs})
