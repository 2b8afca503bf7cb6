"""The paper's Figure 4.1: moving λ against moving naive Bayes's threshold."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from cawnb.report.colours import method_colours
from cawnb.report.paper_tables import without_extensions
from cawnb.report.plots.panel import shortened
from cawnb.report.point_labels import PointLabel, place_labels
from cawnb.report.style import figure_file, set_margins, words_shown
from cawnb.study.results import DatasetResult, Summary


@dataclass(frozen=True)
class Trace:
    """Recall and precision at each step: a λ or a threshold."""

    points: np.ndarray
    steps: list[Any]
    look: dict[str, Any]
    follows_lambda: bool
    is_labelled: bool

    def labels(self) -> list[PointLabel]:
        """Steps that land on the same spot share one label, such as 0.2–0.5."""
        known = [
            (*p, s) for p, s in zip(self.points, self.steps, strict=True) if not np.isnan(p[1])
        ]
        labels, side = [], "above" if self.follows_lambda else "below"
        for _, group in groupby(known, key=lambda point: (round(point[0], 3), round(point[1], 3))):
            (x, y, step), *rest = group
            text = f"{step:g}" + (f"–{rest[-1][2]:g}" if rest else "")
            labels.append(PointLabel(x, y, text, self.look["color"], side))
        return labels


def _points(line: list[Summary]) -> np.ndarray:
    return np.reshape(
        [[s.metrics[m].value for m in ("recall", "precision")] for s in line], (-1, 2)
    )


def _traces(result: DatasetResult) -> list[Trace]:
    colours, traces, sizes = method_colours(result.variants), [], iter([7, 4.5])
    variants = without_extensions(result.variants)
    swept = [v for v in variants if v.kind.has_lambda or v.kind.sweeps_thresholds]
    for variant in swept or variants:
        title = shortened(variant.title)
        look: dict[str, Any] = {"color": colours[variant.name], "lw": 0.8}
        if variant.kind.has_lambda:
            line, size = result.along_lambda(variant.name), next(sizes, 3)
            look |= {"marker": "o", "ms": size, "label": f"{title}, by λ"}
            traces.append(
                Trace(_points(line), [s.setting.balance for s in line], look, True, size == 7)
            )
        elif (
            variant.kind.sweeps_thresholds
            and variant.threshold in (0.5, "auto")
            and result.thresholds
        ):
            line = [s for s in result.of(variant.name) if s.setting.threshold in result.thresholds]
            line.sort(key=lambda summary: summary.setting.threshold)
            look |= {"marker": "x", "ls": ":", "zorder": 3, "label": f"{title}, by threshold"}
            traces.append(
                Trace(_points(line), [s.setting.threshold for s in line], look, False, True)
            )
        else:
            look |= {"marker": "D", "ls": "", "label": title}
            traces.append(
                Trace(_points([result.headline(variant.name)]), [0.5], look, False, False)
            )
    return traces


def _detail(traces: list[Trace]) -> np.ndarray:
    """The corners of the region where λ moves, leaving out λ = 0, which is usually far off."""
    moving = [t.points[np.array(t.steps) > 0] for t in traces if t.follows_lambda]
    points = np.nan_to_num(np.concatenate(moving or [t.points for t in traces]))
    every = np.concatenate([trace.points for trace in traces])
    between = (every[:, 0] > points[:, 0].min()) & (every[:, 0] < points[:, 0].max())
    points = np.concatenate([points, every[between]])
    low, high = points.min(axis=0), points.max(axis=0)
    reach = np.maximum(0.62 * (high - low), 0.04)
    return np.array([(low + high) / 2 - reach, (low + high) / 2 + reach])


def _panel(axes: Axes, traces: list[Trace], corners: np.ndarray, title: str) -> None:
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
    traces = _traces(result)
    legend_height = 0.2 * -(-len(traces) // 3)
    with figure_file(stem, 9, 4.5 + legend_height, words_shown(result)) as figure:
        set_margins(figure, 0.6, 0.2, 0.4, 0.65 + legend_height)
        whole, detail = figure.subplots(1, 2, gridspec_kw={"wspace": 0.2})
        unit, corners = np.array([[-0.03, -0.03], [1.06, 1.06]]), _detail(traces)
        _panel(whole, traces, unit, shortened(result.name, 45))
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
