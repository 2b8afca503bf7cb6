"""Each points card in full, with what happened at each of its totals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from cawnb.analyses.analysis import METHOD, Analysis, DatasetResult, Row
from cawnb.evaluate.intervals import wilson
from cawnb.model.card import Card, CardLine, Tally, tally_totals
from cawnb.model.final import FinalModel
from cawnb.model.profile import row_weight
from cawnb.study.fitted import FittedStudy
from cawnb.table.dataset import Dataset
from cawnb.table.schema import Schema


@dataclass(frozen=True)
class Cards(Analysis):
    by_method: dict[str, Card]

    headers: ClassVar = {
        "scorecard": (*METHOD, *CardLine._fields),
        "scorecard-risks": (*METHOD, *Tally._fields, "risk", "low", "high", "observed"),
    }
    section = "cards.html"

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        cards = {
            name: _card(final, result.description.schema, study.test)
            for name, final in result.finals.items()
            if final.family == "scorecard"
        }
        return cls(cards) if cards else None

    def rows(self) -> Iterator[tuple[str, Row]]:
        for method, card in self.by_method.items():
            yield from (("scorecard", [method, *line]) for line in card.lines)
            tallies = {tally.total: tally for tally in card.tallies}
            for total, risk in card.risks.items():
                tally = tallies.get(total, Tally(total, 0.0, 0.0))
                observed = low = high = np.nan
                if tally.rows:
                    observed, low, high = observed_rate(card, tally.rows, tally.positives)
                yield "scorecard-risks", [method, *tally, risk, low, high, observed]


def _card(final: FinalModel, schema: Schema, test: Dataset | None) -> Card:
    """Return a card. Each fold fits another, so only a test file gives it held-out totals."""
    card = Card.of(final, schema)
    if test is None:
        return card
    totals = final.points(final.log_odds(test.sample.columns))
    tallies, weight = tally_totals(totals, test.sample), row_weight(test.sample.weight)
    return replace(card, tallies=tallies, row_weight=weight, are_held_out=True)


def observed_rate(card: Card, rows: float, positives: float) -> tuple[float, float, float]:
    """Return the proportion of positives, with Wilson's interval."""
    return wilson(min(positives / rows, 1), rows / card.row_weight)
