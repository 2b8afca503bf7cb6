"""A study's curves, cumulative risks and swaps, as panels for the page and for the figures."""

from collections.abc import Callable
from functools import partial
from math import floor, log10

import numpy as np

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.horizon import CumulativeRisk
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.errors import percent
from cawnb.evaluate.curves import Curves
from cawnb.evaluate.evaluation import Evaluation
from cawnb.learners.methods import INCUMBENT, Variant
from cawnb.report.figures.effects import PALE
from cawnb.report.figures.panel import GREY, Area, Label, Line, Panel, Point, Ruler, method_colours
from cawnb.report.text.formatting import count_text

DASHED = (3, 3)
THIN, THICK = 0.9, 3.2
# An axis of risks or of rows flagged ends at no more than this multiple of the prevalence.
MOST_PREVALENCES = 50


def ruler(title: str, maximum: float, low_fraction: float = 0, scale: int = 100) -> Ruler:
    """Return an axis that reaches a round number at or above `maximum`, in at most five steps.

    The axis starts at `low_fraction` times its last tick. Tick labels are multiplied by `scale`.
    """
    maximum = max(maximum, 1e-7)
    unit = 10.0 ** floor(log10(maximum / 5))
    step = next(unit * k for k in (1, 2, 2.5, 5, 10) if maximum <= 5 * unit * k * (1 + 1e-9))
    values = step * np.arange(np.ceil(maximum / step - 1e-9) + 1)
    ticks = [(float(value), f"{scale * value:.6g}") for value in values]
    return Ruler(title, low_fraction * values[-1], 1.02 * values[-1], ticks)


def _lines(
    variants: list[Variant], colours: dict[str, str], best: Variant, curves: list[list[Point]]
) -> list[Line]:
    """Return a line for each method's curve, in drawing order.

    The best method's line is thickest, and lies under the rest. A line that another would hide is
    widened.
    """
    lines = []
    ordered = sorted(zip(variants, curves, strict=True), key=lambda pair: pair[0] != best)
    for k, (variant, points) in enumerate(ordered):
        hidden_by = sum(_coincide(points, above) for _, above in ordered[k + 1 :])
        lines.append(Line(points, colours[variant.name], THIN + 0.8 * hidden_by, (), variant.title))
    thickest = max(THICK, *(line.width + 1.5 for line in lines))
    return [lines[0]._replace(width=thickest), *lines[1:]]


def _coincide(first: list[Point], second: list[Point]) -> bool:
    """Return whether two curves are too close to tell apart in a plot."""
    if not (first and second):
        return False
    (x, y), (other_x, other_y) = np.transpose(first), np.transpose(second)
    differences = np.abs(np.interp(x, other_x, other_y) - y)
    return first == second or bool(differences.mean() <= 0.004 * np.abs(y).max())


def _decision_curve(lines_of: Callable[[list], list[Line]], curves: list[Curves]) -> Panel:
    """Return the panel of net benefit by threshold, with the treat-all and treat-none lines."""
    prevalence = max(curves[0].prevalence, 1e-7)
    useful_thresholds = [
        b.threshold for c in curves for b in c.net_benefit if b.net_benefit > prevalence / 20
    ]
    highest = min(
        max(useful_thresholds, default=0) + 2 * prevalence, MOST_PREVALENCES * prevalence, 1
    )
    x = ruler("Risk from which to act (%)", highest)
    y = ruler("Net benefit, in 100 rows", prevalence, low_fraction=-0.15)

    def clipped(points: list[Point]) -> list[Point]:
        return [(t, max(value, y.low)) for t, value in points if t <= x.high]

    treat_all = [(b.threshold, b.treat_all) for b in curves[0].net_benefit]
    odds = (prevalence - y.low) / (1 - prevalence + 1e-9)
    # The threshold at which the treat-all line leaves the bottom of the plot.
    end = odds / (1 + odds)
    visible_treat_all = [point for point in treat_all if point[0] < end]
    lines = [
        Line([(0, 0), (x.high, 0)], PALE, 1, label="Flagging nobody"),
        Line(clipped([*visible_treat_all, (end, y.low)]), PALE, 1, DASHED, "Flagging everybody"),
        *lines_of([clipped([b[:2] for b in c.net_benefit]) for c in curves]),
    ]
    labels = [
        Label(0.99 * x.high, y.low / 2, "nobody", "end"),
        Label(min(end, x.high), y.low / 2, "all\N{NO-BREAK SPACE}\N{NO-BREAK SPACE}", "end"),
    ]
    has_room_for_both = end < 0.8 * x.high
    if not has_room_for_both:
        labels = labels[:1]
    return Panel("Decision curve", x, y, lines, labels=labels, height=190)


def curve_panels(
    result: DatasetResult, variants: list[Variant], evaluation_of: Callable[[str], Evaluation]
) -> dict[str, Panel]:
    """Return the curve panels by file name. `variants` must include the recommended one."""
    curves = [evaluation_of(variant.name).curves for variant in variants]
    colours, best = method_colours(result.shown), result.answer.best
    lines_of = partial(_lines, variants, colours, best)

    def panel(title: str, x: Ruler, y: Ruler, chance: list[Point], points: list) -> Panel:
        points = [[(a, b) for a, b in each] for each in points]
        return Panel(title, x, y, [Line(chance, PALE, 1, DASHED), *lines_of(points)], height=190)

    recall_axis = ruler("Recall (%)", 1)
    prevalence = curves[0].prevalence
    max_risk = max((max(point) for each in curves for point in each.calibration), default=1)
    min_flagged = min(0.01, prevalence)
    max_flagged = min(MOST_PREVALENCES * prevalence, 1) or 1
    lifts = [
        [(g.share, g.lift) for g in c.gains if min_flagged <= g.share <= max_flagged]
        for c in curves
    ]
    max_precision = max((y for each in curves for _, y in each.precision_recall), default=1)
    max_lift = max((lift for each in lifts for _, lift in each), default=1)
    return {
        "precision-recall": panel(
            "Precision against recall",
            recall_axis,
            ruler("Precision (%)", 1 if max_precision > 0.5 else max_precision),
            [(0, prevalence), (1, prevalence)],
            [each.precision_recall for each in curves],
        ),
        "roc": panel(
            "ROC curve",
            ruler("False alarms among negatives (%)", 1),
            recall_axis,
            [(0, 0), (1, 1)],
            [each.roc for each in curves],
        ),
        "calibration": panel(
            "Calibration",
            ruler("Calibrated probability (%)", max_risk),
            ruler("Observed risk (%)", max_risk),
            [(0, 0), (max_risk, max_risk)],
            [each.calibration for each in curves],
        ),
        "lift": panel(
            "Lift",
            ruler("Riskiest rows flagged (%)", max_flagged),
            ruler("Times better than chance", max_lift, scale=1),
            [(0, 1), (max_flagged, 1)],
            lifts,
        ),
        "decision-curve": _decision_curve(lines_of, curves),
    }


_COLOURS = ("#56b4e9", "#009e73", "#e69f00", "#d55e00")


def incidence_panel(found: CumulativeRisk) -> Panel:
    """Return the recommended method's cumulative risk, by band of predicted risk."""
    horizon, bands = found.horizon, found.bands
    in_years = horizon.unit == "day" and horizon.length > 700
    scale, unit = (365.25, "year") if in_years else (1, horizon.unit)
    end = bands[0].curve[-1][0] / scale
    horizon_x = horizon.length / scale
    y = ruler("Observed risk (%)", max(max(band.curve[-1][1], band.risk) for band in bands))
    x = ruler(f"{unit.capitalize()}s" if unit else horizon.follow_up, end, scale=1)
    # The room at the right is for the bands' labels.
    x = x._replace(high=1.42 * end, ticks=[tick for tick in x.ticks if tick[0] <= end])
    lines = [Line([(horizon_x, 0), (horizon_x, y.high)], PALE, 1, DASHED)]
    labels = [Label(0.98 * horizon_x, 0.96 * y.high, "horizon", "end")]
    min_label_height = 0.04 * y.high
    for band, colour in zip(bands, _COLOURS[-len(bands) :], strict=True):
        lines.append(Line([(time / scale, risk) for time, risk in band.curve], colour, 1.8))
        lines.append(Line([(horizon_x, band.risk)], colour))
        height = max(band.curve[-1][1], min_label_height)
        labels.append(Label(1.03 * end, height, f"{band.proportion:.0%} of rows", "start"))
        min_label_height = height + 0.07 * y.high
    predicted = ", ".join(f"{percent(band.risk)}%" for band in bands)
    caption = f"Each dot is the risk that was predicted for its band: {predicted}."
    return Panel("Cumulative risk, by predicted risk", x, y, lines, [], labels, caption, 190)


_BARS = ("Caught by both", "Only the new", "Only in use", "Missed by both")


def swaps_panel(result: DatasetResult, found: AgainstIncumbent) -> Panel:
    """Return bars of the positives caught by both models, by only one, and by neither."""
    best, by_method = result.answer.best.name, method_colours(result.shown)
    swaps = found.corrected[best].swaps_at_ours
    counts, colours = swaps[1:], (GREY, by_method[best], by_method[INCUMBENT], PALE)
    max_count = max(*counts, 1e-9)
    areas, labels = [], []
    for k, (count, colour) in enumerate(zip(counts, colours, strict=True)):
        areas.append(Area.box((0, count), (-k - 0.32, -k + 0.32), colour))
        labels.append(Label(count + 0.03 * max_count, -k, count_text(count), "start"))
    return Panel(
        f"At the same {count_text(swaps.flagged)} alarms",
        Ruler("Positives", 0, 1.4 * max_count, [(0, "0")]),
        Ruler("", -3.5, 0.5, [(-k, name) for k, name in enumerate(_BARS)]),
        areas=areas,
        labels=labels,
        height=84,
    )
