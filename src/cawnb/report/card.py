"""A points card for a person to read."""

from typing import NamedTuple

from cawnb.evaluate.intervals import wilson
from cawnb.model.card import Card
from cawnb.report.markup import TextTable
from cawnb.report.paper_tables import percent
from cawnb.report.wording import count_text

MOST_BANDS, FEWEST_ROWS = 12, 20
UNLISTED = "Whatever is not listed scores 0: any other value, a new category, or a gap."


class Band(NamedTuple):
    """Neighbouring totals. An end is None where it is open."""

    first: int | None
    last: int | None
    rows: float
    positives: float

    def joined(self, higher: "Band") -> "Band":
        return Band(
            self.first, higher.last, self.rows + higher.rows, self.positives + higher.positives
        )

    @property
    def title(self) -> str:
        first, last = (signless(end) for end in (self.first or 0, self.last or 0))
        if self.first is None:
            return "any" if self.last is None else f"{last} or less"
        if self.last is None:
            return f"{first} or more"
        return first if first == last else f"{first} to {last}"


def signless(total: int) -> str:
    return str(total).replace("-", "−")


def signed(points: int) -> str:
    return f"{points:+d}".replace("-", "−")


def risk_of(card: Card, rows: float, positives: float) -> tuple[float, float, float]:
    return wilson(min(positives / rows, 1), rows / card.row_weight)


def bands(card: Card) -> list[Band]:
    """Totals are pooled until each band has rows enough, and more risk than the one below.

    The threshold always starts a band, unless no row lies on one side of it.
    """
    firsts = [tally.total for tally in card.tallies]
    flagged = [
        k
        for k, total in enumerate(firsts)
        if card.threshold is not None and total >= card.threshold
    ]
    if flagged and flagged[0]:
        firsts[flagged[0]] = card.threshold or 0
    ends = zip([None, *firsts[1:]], [*(first - 1 for first in firsts[1:]), None], strict=True)
    found = [
        Band(*own, tally.rows, tally.positives)
        for own, tally in zip(ends, card.tallies, strict=True)
    ]

    def urgency(k: int) -> tuple[bool, float]:
        """Of joining a band to the one above. The least comes first."""
        lower, higher = found[k], found[k + 1]
        is_thin = min(lower.rows, higher.rows) < FEWEST_ROWS * card.row_weight
        rises = lower.positives * higher.rows < higher.positives * lower.rows
        return rises and not is_thin, lower.rows + higher.rows

    while places := [k for k in range(len(found) - 1) if found[k + 1].first != card.threshold]:
        k = min(places, key=urgency)
        if urgency(k)[0] and len(found) <= MOST_BANDS:
            break
        found[k : k + 2] = [found[k].joined(found[k + 1])]
    return found


def is_flagged(card: Card, band: Band) -> bool:
    return card.threshold is not None and band.first is not None and band.first >= card.threshold


def rule(card: Card) -> str:
    if card.threshold is None:
        return "No total is high enough to flag a case."
    return f"Flag a case whose total is {signless(card.threshold)} or more."


def basis(card: Card) -> str:
    if card.are_held_out:
        return "These risks are from the test file, which the card never saw."
    return "These risks are from the rows that the card was learned on, so they are optimistic."


def card_text(card: Card, outcome: str) -> str:
    lines = [[line.condition, signed(line.points)] for line in card.lines]
    risks = []
    for band in bands(card):
        risk, low, high = map(percent, risk_of(card, band.rows, band.positives))
        risks.append([band.title, risk, f"{low} to {high}", count_text(band.rows)])
    caption = f"Points for {outcome}. {UNLISTED}"
    header = ["Total", "Risk (%)", "95% interval", "Rows"]
    return "\n".join(
        [
            TextTable(caption, ["Condition", "Points"], lines, text_columns=1).plain(),
            TextTable(f"{rule(card)}\n{basis(card)}", header, risks, text_columns=1).plain(),
        ]
    )
