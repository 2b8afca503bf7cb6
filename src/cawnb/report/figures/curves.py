"""A study's curves, cumulative risks and swaps, as panels for the page and for the figures."""

from collections.abc import Callable
from functools import partial
from itertools import cycle

import numpy as np

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.horizon import CumulativeRisk
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.evaluate.curves import Curves
from cawnb.evaluate.evaluation import Evaluation
from cawnb.evaluate.intervals import wilson
from cawnb.learners.methods import INCUMBENT, Variant
from cawnb.report.figures.panel import (
    BLUE,
    DASHED,
    DISTINCT,
    FAINT,
    GREY,
    INK,
    PALE,
    Area,
    Label,
    Line,
    Panel,
    Point,
    Ruler,
)
from cawnb.report.figures.rulers import interval_panel, ruler
from cawnb.report.text.formatting import count_text
from cawnb.report.text.incumbent import signed

THIN, THICK, DASHES = 1.1, 2.6, ((), (4, 2), (1, 1.5))
OTHERS = "The other methods"
# An axis of risks or of rows flagged ends at no more than this multiple of the prevalence.
MOST_PREVALENCES = 50


def shortlist_colours(variants: list[Variant]) -> dict[str, str]:
    """Return colours that can be told apart, for the few methods that a page compares."""
    methods = [variant.name for variant in variants if variant.name != INCUMBENT]
    return dict(zip(methods, cycle(DISTINCT), strict=False)) | {INCUMBENT: INK}


def _lines(
    variants: list[Variant], colours: dict[str, str], best: Variant, curves: list[list[Point]]
) -> list[Line]:
    """Return a line for each method's curve, in drawing order.

    The methods without a colour are faint, and come first. The best method's line is thickest, and
    lies under the rest. A line that another would hide is widened, and of many, some are dashed.
    """
    pairs = list(zip(variants, curves, strict=True))
    faint = [Line(points, FAINT, THIN, (), OTHERS) for v, points in pairs if v.name not in colours]
    ordered = sorted((p for p in pairs if p[0].name in colours), key=lambda pair: pair[0] != best)
    lines = []
    for k, (variant, points) in enumerate(ordered):
        width = THIN + 0.8 * sum(_coincide(points, above) for _, above in ordered[k + 1 :])
        dashes = DASHES[k % len(DASHES)] if len(ordered) > len(DISTINCT) else ()
        lines.append(Line(points, colours[variant.name], width, dashes, variant.title))
    thickest = max(THICK, *(line.width + 1.3 for line in lines))
    return [*faint, lines[0]._replace(width=thickest), *lines[1:]]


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


def _calibration(
    lines_of: Callable[[list], list[Line]], curves: list[Curves], best: Evaluation, colour: str
) -> Panel:
    """Return the calibration curves. The best method's points have Wilson's intervals."""
    points = [(risk, observed) for risk, observed, _ in best.curves.calibration]
    whiskers = [
        Line([(risk, end) for end in wilson(min(observed, 1), share * best.rows)[1:]], colour, 1)
        for risk, observed, share in best.curves.calibration
    ]
    lines = lines_of([[(risk, observed) for risk, observed, _ in c.calibration] for c in curves])
    lines = [line._replace(width=THIN) if line.points == points else line for line in lines]
    most = max((max(point) for line in [*lines, *whiskers] for point in line.points), default=1)
    x, y = ruler("Predicted risk (%)", most), ruler("Observed risk (%)", most)
    diagonal = Line([(0, 0), (most, most)], PALE, 1, DASHED)
    marks = [diagonal, *lines, *whiskers, Line.dots(points, colour, 3)]
    return Panel("Calibration", x, y, marks, height=190)


def curve_panels(
    result: DatasetResult,
    variants: list[Variant],
    evaluation_of: Callable[[str], Evaluation],
    colours: dict[str, str],
) -> dict[str, Panel]:
    """Return the curve panels by file name. `variants` must include the recommended one."""
    curves = [evaluation_of(variant.name).curves for variant in variants]
    best = result.answer.best
    lines_of = partial(_lines, variants, colours, best)

    def panel(title: str, x: Ruler, y: Ruler, chance: list[Point], points: list) -> Panel:
        points = [[(a, b) for a, b in each] for each in points]
        return Panel(title, x, y, [Line(chance, PALE, 1, DASHED), *lines_of(points)], height=190)

    recall_axis = ruler("Recall (%)", 1)
    prevalence = curves[0].prevalence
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
        "calibration": _calibration(lines_of, curves, evaluation_of(best.name), colours[best.name]),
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
        lines.append(Line.dots([(horizon_x, band.risk)], colour, 3))
        height = max(band.curve[-1][1], min_label_height)
        labels.append(Label(1.03 * end, height, f"{band.proportion:.0%} of rows", "start"))
        min_label_height = height + 0.07 * y.high
    caption = "Each dot is the risk that was predicted for its band."
    return Panel("Cumulative risk, by predicted risk", x, y, lines, [], labels, caption, 190)


_BARS = ("Caught by both", "Only the new", "Only in use", "Missed by both")


def swaps_panel(result: DatasetResult, found: AgainstIncumbent) -> Panel:
    """Return bars of the positives caught by both models, by only one, and by neither."""
    swaps = found.corrected[result.answer.best.name].swaps_at_ours
    counts, colours = swaps[1:], (PALE, BLUE, INK, FAINT)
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


def gains_panel(result: DatasetResult, found: AgainstIncumbent, variants: list[Variant]) -> Panel:
    """Return each of these methods' gain over the incumbent, with its interval."""
    goal, rows = result.goal, []
    for variant in (variant for variant in variants if variant.name in found.corrected):
        gain = found.corrected[variant.name].gain
        colour = BLUE if variant == result.answer.best else GREY
        rows.append((variant.title, gain, signed(goal, gain.value), colour))
    unit, scale = ("Percentage points", 100) if goal.direction > 0 else ("Saving", 1)
    title = f"The gain in {goal.title} over what is in use, with 95% intervals"
    return interval_panel(title, unit, rows, scale, marked=0)
