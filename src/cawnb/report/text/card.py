"""Format a points card (a scorecard) as text."""

from typing import NamedTuple

from cawnb.analyses.cards import observed_rate
from cawnb.errors import percent
from cawnb.model.card import Card
from cawnb.report.text.formatting import count_text
from cawnb.report.text.markup import TextTable

MOST_BANDS, FEWEST_ROWS = 6, 20
TOTALS_ON_A_LINE = 10
CHECK_HEADER = ["Total", "Mean risk (%)", "Observed (%)", "95% interval", "Positives"]
UNLISTED = "Whatever is not listed scores 0: any other value, a new category, or a missing value."


class Band(NamedTuple):
    """A range of neighbouring point totals, with its `expected` and observed `positives`."""

    first: int
    last: int
    rows: float
    expected: float
    positives: float

    def joined(self, higher: "Band") -> "Band":
        """Return this band merged with the one just above it."""
        return Band(
            self.first,
            higher.last,
            self.rows + higher.rows,
            self.expected + higher.expected,
            self.positives + higher.positives,
        )

    @property
    def title(self) -> str:
        first, last = total_text(self.first), total_text(self.last)
        return first if first == last else f"{first} to {last}"


def total_text(total: int) -> str:
    """Format a total with a typographic minus sign, and no plus sign."""
    return str(total).replace("-", "−")


def signed_points(points: int) -> str:
    """Format points with a plus sign or a typographic minus sign."""
    return f"{points:+d}".replace("-", "−")


def break_even(risk: float) -> str:
    """Write the amount above which a case with this risk is flagged."""
    amount = (1 - risk) / max(risk, 1e-12)
    return f"{amount:.3g}" if amount < 100 else f"{amount:,.0f}"


def _pooled(totals: list[Band], most: int, min_rows: float) -> list[Band]:
    """Pool neighbouring totals, the smallest first, into a few bands that have enough rows."""
    pooled = list(totals)
    while len(pooled) > most or (len(pooled) > 1 and min(b.rows for b in pooled) < min_rows):
        # Positives count as well as rows, so that the rare high totals keep bands of their own.
        sizes = [(b.rows >= min_rows, b.rows * b.expected) for b in pooled]
        smallest = sizes.index(min(sizes))
        neighbours = [k for k in (smallest - 1, smallest + 1) if 0 <= k < len(pooled)]
        lower = min(smallest, min(neighbours, key=sizes.__getitem__))
        pooled[lower : lower + 2] = [pooled[lower].joined(pooled[lower + 1])]
    return pooled


def bands(card: Card) -> list[Band]:
    """Return a few bands of totals, one of which starts at the threshold."""
    below: list[Band] = []
    flagged: list[Band] = []
    for total, rows, positives in card.tallies:
        side = flagged if is_flagged(card, total) else below
        side.append(Band(total, total, rows, rows * card.risks[total], positives))
    min_rows = FEWEST_ROWS * card.row_weight
    upper = _pooled(flagged, MOST_BANDS // 2, min_rows)
    return _pooled(below, MOST_BANDS - len(upper), min_rows) + upper


def is_flagged(card: Card, total: int) -> bool:
    """Return whether the total alone flags a case."""
    return card.threshold is not None and total >= card.threshold


def decision(card: Card, total: int) -> str:
    """Return what the card decides for a total, in words."""
    if card.amount:
        return f"flagged if {card.amount} is above {break_even(card.risks[total])}"
    return "flagged" if is_flagged(card, total) else "not flagged"


def rule(card: Card) -> str:
    """Return the card's decision rule as a sentence."""
    if card.amount:
        return f"Flag a case whose {card.amount} is above the amount given for its total."
    if card.threshold is None:
        return "No total is high enough to flag a case."
    return f"Flag a case whose total is {total_text(card.threshold)} or more."


def basis(card: Card) -> str:
    """Return the caption that says on which rows the card was checked."""
    rows = "the card's own training rows, which is optimistic"
    if card.are_held_out:
        rows = "the test file, which the card never saw"
    weighting = " The counts are estimates, weighted for censoring." if card.are_estimated else ""
    return f"As a check, this is what happened in {rows}.{weighting}"


def check_rows(card: Card) -> list[list[str]]:
    """Return each band's totals, mean risk, observed rate, interval and counts."""
    rows = []
    for band in bands(card):
        observed, low, high = map(percent, observed_rate(card, band.rows, band.positives))
        counts = f"{count_text(band.positives)} of {count_text(band.rows)}"
        predicted = percent(band.expected / band.rows)
        rows.append([band.title, predicted, observed, f"{low} to {high}", counts])
    return rows


def _risks_text(card: Card) -> str:
    """Return the table of risk by total, wrapped at `TOTALS_ON_A_LINE` columns."""
    totals, blocks = list(card.risks), []
    for start in range(0, len(totals), TOTALS_ON_A_LINE):
        shown = totals[start : start + TOTALS_ON_A_LINE]
        rows = [["Risk (%)", *(percent(card.risks[total]) for total in shown)]]
        if card.amount:
            rows.append(["Flag above", *(break_even(card.risks[total]) for total in shown)])
        table = TextTable("", ["Total", *map(total_text, shown)], rows, text_columns=1)
        blocks.append(table.plain().lstrip("\n"))
    return "\n".join(blocks)


def card_text(card: Card, outcome: str) -> str:
    """Return the whole card as plain text: points, rule, risks and calibration check."""
    lines = [[line.condition, signed_points(line.points)] for line in card.lines]
    points = TextTable(f"Points for {outcome}. {UNLISTED}", ["Condition", "Points"], lines, 1)
    check = TextTable(basis(card), CHECK_HEADER, check_rows(card), text_columns=1)
    return "\n".join([points.plain(), f"{rule(card)}\n", _risks_text(card), check.plain()])
