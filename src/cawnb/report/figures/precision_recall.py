"""The paper's Figure 4.1: moving λ against moving naive Bayes's threshold."""

import math
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from cawnb.analyses.analysis import DatasetResult
from cawnb.evaluate.evaluation import Summary
from cawnb.report.figures.panel import method_colours, shortened
from cawnb.report.figures.style import figure_file, figure_text, set_margins
from cawnb.report.tables.paper import without_extensions

FONT_SIZE = 7
# In points. A label that has to move away gets a line to its point.
DISTANCES = (0, 12, 24)
_DIRECTIONS = {
    "above": [(1, 1), (1, 0), (0, 1), (-1, 1), (1, -1)],
    "below": [(-1, -1), (-1, 0), (0, -1), (1, -1), (-1, 1)],
}


class PointLabel(NamedTuple):
    """A label for the point (x, y). `side`, "above" or "below", is where it prefers to be."""

    x: float
    y: float
    text: str
    colour: str
    side: str


@dataclass(frozen=True)
class Trace:
    """One method's recall and precision at each step, which is a λ or a threshold.

    `points` has shape (steps, 2): recall, then precision. `look` holds Matplotlib's line options.
    """

    points: np.ndarray
    steps: list[Any]
    look: dict[str, Any]
    follows_lambda: bool
    is_labelled: bool

    def labels(self) -> list[PointLabel]:
        """Return a label for each point. Steps at the same point share one, such as 0.2–0.5."""
        known = [
            (*p, s) for p, s in zip(self.points, self.steps, strict=True) if not np.isnan(p[1])
        ]
        labels = []
        side = "above" if self.follows_lambda else "below"
        for _, group in groupby(known, key=lambda point: (round(point[0], 3), round(point[1], 3))):
            (x, y, step), *rest = group
            text = f"{step:g}" + (f"–{rest[-1][2]:g}" if rest else "")
            labels.append(PointLabel(x, y, text, self.look["color"], side))
        return labels


def _points(summaries: list[Summary]) -> np.ndarray:
    """Return recall and precision as an array of shape (summaries, 2)."""
    return np.reshape(
        [[s.metrics[m].value for m in ("recall", "precision")] for s in summaries], (-1, 2)
    )


def _traces(result: DatasetResult) -> list[Trace]:
    """Return a trace for each method: along λ, along its threshold, or a single point."""
    colours = method_colours(result.variants)
    traces = []
    # Markers shrink so that coinciding traces stay visible. Only the first λ trace is labelled.
    marker_sizes = iter([7, 4.5])
    variants = without_extensions(result.variants)
    swept = [v for v in variants if v.kind.has_lambda or v.kind.sweeps_thresholds]
    for variant in swept or variants:
        title = shortened(variant.title)
        style: dict[str, Any] = {"color": colours[variant.name], "lw": 0.8}
        if variant.kind.has_lambda:
            line = result.along_lambda(variant.name)
            size = next(marker_sizes, 3)
            style |= {"marker": "o", "ms": size, "label": f"{title}, by λ"}
            balances = [summary.setting.balance for summary in line]
            trace = Trace(
                _points(line), balances, style, follows_lambda=True, is_labelled=size == 7
            )
        elif (
            variant.kind.sweeps_thresholds
            and variant.threshold in (0.5, "auto")
            and result.design.thresholds
        ):
            line = [
                s
                for s in result.of(variant.name)
                if s.setting.threshold in result.design.thresholds
            ]
            line.sort(key=lambda summary: summary.setting.threshold)
            style |= {"marker": "x", "ls": ":", "zorder": 3, "label": f"{title}, by threshold"}
            thresholds = [summary.setting.threshold for summary in line]
            trace = Trace(_points(line), thresholds, style, follows_lambda=False, is_labelled=True)
        else:
            style |= {"marker": "D", "ls": "", "label": title}
            points = _points([result.headline(variant.name)])
            trace = Trace(points, [0.5], style, follows_lambda=False, is_labelled=False)
        traces.append(trace)
    return traces


def _detail_corners(traces: list[Trace]) -> np.ndarray:
    """Return the region over which λ moves the points, as [[x_low, y_low], [x_high, y_high]].

    It leaves out λ = 0, which is usually far off.
    """
    moving = [t.points[np.array(t.steps) > 0] for t in traces if t.follows_lambda]
    points = np.nan_to_num(np.concatenate(moving or [t.points for t in traces]))
    all_points = np.concatenate([trace.points for trace in traces])
    between = (all_points[:, 0] > points[:, 0].min()) & (all_points[:, 0] < points[:, 0].max())
    points = np.concatenate([points, all_points[between]])
    low, high = points.min(axis=0), points.max(axis=0)
    half_size = np.maximum(0.62 * (high - low), 0.04)
    return np.array([(low + high) / 2 - half_size, (low + high) / 2 + half_size])


def _panel(axes: Axes, traces: list[Trace], corners: np.ndarray, title: str) -> None:
    """Plot the traces within `corners`, which is [[x_low, y_low], [x_high, y_high]]."""
    for trace in traces:
        axes.plot(*trace.points.T, **trace.look)
    for axis, (low, high) in zip((axes.xaxis, axes.yaxis), corners.T, strict=True):
        ticks = np.array(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
        axis.set_ticks(ticks[(ticks >= max(low, -1e-9)) & (ticks <= min(high, 1 + 1e-9))])
    axes.set(
        xlim=corners[:, 0], ylim=corners[:, 1], xlabel="Recall", ylabel="Precision", title=title
    )
    axes.grid()


def draw_precision_recall(result: DatasetResult, stem: Path) -> None:
    """Draw Figure 4.1: the whole precision-recall plane, and an enlarged detail."""
    traces = _traces(result)
    legend_height = 0.2 * math.ceil(len(traces) / 3)
    with figure_file(stem, 9, 4.5 + legend_height, figure_text(result)) as figure:
        set_margins(figure, 0.6, 0.2, 0.4, 0.65 + legend_height)
        whole, detail = figure.subplots(1, 2, gridspec_kw={"wspace": 0.2})
        unit_square = np.array([[-0.03, -0.03], [1.06, 1.06]])
        corners = _detail_corners(traces)
        _panel(whole, traces, unit_square, shortened(result.name, 45))
        _panel(detail, traces, corners, "The shaded part, enlarged")
        width, height = corners[1] - corners[0]
        whole.add_artist(Rectangle(tuple(corners[0]), width, height, color="#ececec", zorder=0))
        figure.legend(handles=whole.lines, loc="lower center", ncols=3)
        ordered = sorted(traces, key=lambda trace: not trace.follows_lambda)
        labels = [label for trace in ordered if trace.is_labelled for label in trace.labels()]
        inside = [p for p in labels if (corners[0] <= p[:2]).all() and (corners[1] >= p[:2]).all()]
        lines = [trace.points for trace in traces]
        place_labels(detail, inside, lines)
        place_labels(whole, [label for label in labels if label not in inside], lines)


def place_labels(axes: Axes, labels: list[PointLabel], lines: list[np.ndarray]) -> None:
    """Draw each label at the nearest free spot, off the lines if possible, or leave it out.

    Each of `lines` has shape (points, 2), in data coordinates.
    """
    to_points = 72 / axes.figure.dpi
    lines = [axes.transData.transform(line) * to_points for line in lines]
    line_samples = np.concatenate([np.linspace(p[:-1], p[1:], 60).reshape(-1, 2) for p in lines])
    # Each occupied box is (x, y, half-width, half-height), in points.
    taken = [(*centre, 3.0, 3.0) for line in lines for centre in line]
    low, high = axes.get_window_extent().get_points() * to_points
    for label in labels:
        anchor = axes.transData.transform((label.x, label.y)) * to_points
        half_size = np.array([0.3 * FONT_SIZE * len(label.text) + 0.5, 0.55 * FONT_SIZE])
        boxes = np.array(taken)
        spots: list[tuple[int, bool, int, np.ndarray]] = []
        for distance, direction in product(DISTANCES, _DIRECTIONS[label.side]):
            is_diagonal = all(direction)
            padding = 3.1 if is_diagonal else 5
            centre = anchor + np.array(direction) * (half_size + padding + distance)
            collides = (np.abs(boxes[:, :2] - centre) < boxes[:, 2:] + half_size).all(axis=1).any()
            if (
                not collides
                and (centre - half_size > low).all()
                and (centre + half_size < high + 8).all()
            ):
                is_on_a_line = (np.abs(line_samples - centre) < half_size).all(axis=1).any()
                spots.append((distance, is_on_a_line, len(spots), centre))
        if spots:
            distance, *_, centre = min(spots)
            taken.append((*centre, *half_size))
            position = axes.transData.inverted().transform(centre / to_points)
            leader = {"arrowstyle": "-", "color": label.colour, "lw": 0.5, "shrinkA": 0}
            axes.annotate(
                label.text,
                (label.x, label.y),
                tuple(position),
                arrowprops=leader if distance else None,
                ha="center",
                va="center",
                size=FONT_SIZE,
                color=label.colour,
            )
