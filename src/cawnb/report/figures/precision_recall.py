"""The paper's Figure 4.1: moving λ against moving naive Bayes's threshold."""

from dataclasses import replace
from itertools import groupby, product
from typing import Any, NamedTuple

import numpy as np

from cawnb.analyses.analysis import DatasetResult
from cawnb.evaluate.evaluation import Summary
from cawnb.report.figures.panel import INK, Area, Label, Line, Panel, Point, Ruler, method_colours
from cawnb.report.figures.rulers import ruler_over
from cawnb.report.tables.paper import without_extensions

HEIGHT, WIDTH = 200, 225
# Half the width of a small label's character, and half its height.
HALF_CHARACTER, HALF_LINE = 2.9, 5.5
_SIDES = [(1, 1), (1, 0), (0, 1), (-1, 1), (1, -1), (-1, 0), (0, -1), (-1, -1)]
# A part of the plane is enlarged only if it is smaller than this.
LARGEST_DETAIL = 0.45


class Trace(NamedTuple):
    """One method's line, with the λ or the threshold of each point if it is labelled."""

    line: Line
    steps: list[Any]


def _points(summaries: list[Summary]) -> list[Point]:
    return [(each.metrics["recall"].value, each.metrics["precision"].value) for each in summaries]


def _traces(result: DatasetResult) -> list[Trace]:
    """Return a trace for each method: along λ, along its threshold, or a single point."""
    colours, thresholds, traces = method_colours(result.variants), result.design.thresholds, []
    # Markers shrink so that coinciding traces stay visible. Only the first λ trace is labelled.
    radii = iter([3.6, 2.2])
    variants = without_extensions(result.variants)
    swept = [v for v in variants if v.kind.has_lambda or v.kind.sweeps_thresholds]
    for variant in swept or variants:
        colour, steps = colours[variant.name], list[Any]()
        if variant.kind.has_lambda:
            path, radius = result.along_lambda(variant.name), next(radii, 1.5)
            line = Line(_points(path), colour, 1, (), f"{variant.title}, by λ", "o", radius)
            steps = [each.setting.balance for each in path] if radius > 3 else []
        elif variant.kind.sweeps_thresholds and variant.threshold in (0.5, "auto") and thresholds:
            path = [
                each for each in result.of(variant.name) if each.setting.threshold in thresholds
            ]
            path.sort(key=lambda summary: summary.setting.threshold)
            line = Line(_points(path), colour, 1, (1, 2), f"{variant.title}, by threshold", "x")
            steps = [each.setting.threshold for each in path]
        else:
            line = Line(_points([result.headline(variant.name)]), colour, 0, (), variant.title, "D")
        traces.append(Trace(line, steps))
    return traces


def _headline_marks(headline: Summary) -> list[Line]:
    """Return a ring at the point of Table 4.2, with a cross of its 95% intervals."""
    (x, _, left, right), (y, _, low, high) = (headline.metrics[m] for m in ("recall", "precision"))
    balance = headline.setting.balance
    name = f"λ = {balance:g}" if isinstance(balance, float) else "λ as chosen"
    return [
        Line([(left, y), (right, y)], INK, 0.8),
        Line([(x, low), (x, high)], INK, 0.8),
        Line([(x, y)], INK, 0, (), f"{name}, with 95% intervals", "O", 6),
    ]


def _detail(path: list[Summary], headline: Summary) -> tuple[Ruler, Ruler] | None:
    """Return the axes of the part where λ moves, if it is small and that movement is not noise."""
    rulers = []
    for metric in ("recall", "precision"):
        # λ = 0 is usually far off.
        values = [each.metrics[metric].value for each in path if each.setting.balance]
        _, _, low, high = headline.metrics[metric]
        if not (values and (high - low) / 2 < np.ptp(values) < LARGEST_DETAIL):
            return None
        rulers.append(ruler_over(f"{metric.capitalize()} (%)", [*values, low, high]))
    return rulers[0], rulers[1]


def _labels(traces: list[Trace], panel: Panel, hidden: Panel | None = None) -> list[Label]:
    """Label each point at its nearest free side, unless it lies within `hidden` or has none."""
    origin = np.array([panel.x.low, panel.y.low])
    unit = np.array([WIDTH, HEIGHT]) / (np.array([panel.x.high, panel.y.high]) - origin)
    lines = [(np.reshape(line.points, (-1, 2)) - origin) * unit for line in panel.lines]
    on_lines = np.concatenate([np.linspace(p[:-1], p[1:], 60).reshape(-1, 2) for p in lines])
    # Each box is its centre, and half its width and height.
    boxes = [(*centre, 3.5, 3.5) for line in lines for centre in line]
    labels = []
    for line, steps in sorted(traces, key=lambda trace: trace.line.marker != "o"):
        pairs = zip(np.round(line.points, 3).tolist(), steps, strict=False)
        for point, group in groupby(pairs, key=lambda pair: pair[0]):
            if not panel.holds(*point) or (hidden and hidden.holds(*point)):
                continue
            first, *rest = (step for _, step in group)
            text = f"{first:g}" + (f"–{rest[-1]:g}" if rest else "")
            half, taken = np.array([HALF_CHARACTER * len(text), HALF_LINE]), np.array(boxes)
            sides = _SIDES if line.marker == "o" else _SIDES[::-1]
            spots = [
                (point - origin) * unit + side * (half + gap)
                for gap, side in product((4, 8), sides)
            ]
            free = [
                spot
                for spot in spots
                if (half < spot).all()
                and (spot + half < [WIDTH + 4, HEIGHT + 4]).all()
                and not (np.abs(taken[:, :2] - spot) < taken[:, 2:] + half).all(axis=1).any()
            ]
            if free:
                spot = min(free, key=lambda at: (np.abs(on_lines - at) < half).all(axis=1).any())
                boxes.append((*spot, *half))
                x, y = spot / unit + origin
                labels.append(Label(x, y, text, colour=line.colour))
    return labels


def precision_recall_panels(result: DatasetResult) -> list[Panel]:
    """Return the whole precision-recall plane and, where that shows more, an enlarged detail."""
    traces = _traces(result)
    lines, axes = [trace.line for trace in traces], None
    if ours := next((v for v in without_extensions(result.variants) if v.kind.has_lambda), None):
        lines += _headline_marks(result.untuned(ours.name))
        axes = _detail(result.along_lambda(ours.name), result.untuned(ours.name))
    x, y = (ruler_over(f"{name} (%)", [0.02, 1.01], steps=6) for name in ("Recall", "Precision"))
    whole = Panel(result.name, x, y, lines, height=HEIGHT, has_grid=True)
    if axes is None:
        return [replace(whole, labels=_labels(traces, whole))]
    x, y = axes
    detail = replace(whole, title=f"{result.name}: the shaded part", x=x, y=y)
    shade = Area.box((x.low, x.high), (y.low, y.high), INK, 0.07)
    return [
        replace(whole, areas=[shade], labels=_labels(traces, whole, detail)),
        replace(detail, labels=_labels(traces, detail)),
    ]
