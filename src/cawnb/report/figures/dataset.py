"""A dataset's figures: its curves, each metric against λ, the learned weights and the effects."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.horizon import CumulativeRisk
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.evaluate.evaluation import Summary
from cawnb.evaluate.metrics import METRICS
from cawnb.report.figures.curves import curve_panels, incidence_panel, swaps_panel
from cawnb.report.figures.effects import effect_panels
from cawnb.report.figures.panel import method_colours, shortened
from cawnb.report.figures.precision_recall import precision_recall_panels
from cawnb.report.figures.style import (
    draw_panel,
    figure_file,
    figure_text,
    save,
    save_panels,
    set_margins,
    styled,
)


def draw_curves(result: DatasetResult, folder: Path) -> None:
    """Save each curve panel as a figure, for cross-validation and for any test file."""
    evaluations_by_prefix = {"": result.cross_validated}
    if result.has_test:
        evaluations_by_prefix["holdout-"] = result.evaluation
    colours = method_colours(result.shown)
    with styled(figure_text(result)):
        # One set of axes serves them all, since making axes and their ticks is slow.
        figure = Figure()
        axes = figure.subplots()
        for prefix, evaluation_of in evaluations_by_prefix.items():
            for name, panel in curve_panels(result, result.shown, evaluation_of, colours).items():
                for artist in (*axes.lines, *axes.collections, *figure.legends):
                    artist.remove()
                figure.set_size_inches(6.6, max(3.6, 0.2 * len(result.shown)))
                set_margins(figure, 0.65, 2.5, 0.35, 0.55)
                # The legend names every line, so the labels inside the plot are not needed.
                draw_panel(axes, replace(panel, labels=[]))
                basis = "test file" if prefix else "cross-validated"
                axes.set_title(f"{shortened(result.name, 20)}: {panel.title} ({basis})", size=9)
                drawn = [line for line in panel.lines if line.points]
                labelled = [pair for pair in zip(axes.lines, drawn, strict=True) if pair[1].label]
                handles = [handle for handle, _ in labelled]
                labels = [shortened(line.label, 30) for _, line in labelled]
                figure.legend(handles, labels, loc="center left", bbox_to_anchor=(0.63, 0.5))
                save(figure, folder / f"{prefix}{name}")


def draw_dataset(result: DatasetResult, folder: Path) -> None:
    """Draw all the figures of one dataset that apply to it."""
    if any(variant.kind.has_lambda for variant in result.variants):
        draw_metrics_by_lambda(result, folder / "metrics-by-lambda")
    if any(method.weights for method in result.methods.values()):
        draw_weights(result, folder / "weights")
    draw_curves(result, folder)
    grids = {"figure-4.1": precision_recall_panels(result)}
    if saved := result.answer.saved:
        attributes = result.description.schema.attributes
        grids["effects"] = effect_panels(result.effects(saved.name), attributes)
    if against := result.found(AgainstIncumbent):
        grids["swaps"] = [swaps_panel(result, against)]
    if cumulative_risk := result.found(CumulativeRisk):
        grids["cumulative-risk"] = [incidence_panel(cumulative_risk)]
    for name, panels in grids.items():
        if panels:
            save_panels(folder / name, panels, text=figure_text(result))


MOST_ATTRIBUTES = 30
PANELS_ACROSS = 4


def _values(summaries: list[Summary], metric: str) -> np.ndarray:
    return np.array([summary.metrics[metric].value for summary in summaries])


def draw_metrics_by_lambda(result: DatasetResult, stem: Path) -> None:
    """Draw each metric against λ, with naive Bayes as a horizontal line."""
    colours = method_colours(result.variants)
    shown = [v for v in result.variants if v.kind.has_lambda or v.name == "nb"]
    legend_height = 0.2 * math.ceil(len(shown) / 4)
    metrics = [name for name, metric in METRICS.items() if not metric.is_calibrated]
    rows = math.ceil(len(metrics) / PANELS_ACROSS)
    height = round(1.1 + 1.7 * rows, 1) + legend_height
    with figure_file(stem, 9, height, figure_text(result)) as figure:
        set_margins(figure, 0.55, 0.15, 0.7, 0.65 + legend_height)
        panels = figure.add_gridspec(rows, PANELS_ACROSS, hspace=0.3, wspace=0.34)
        for index, metric in enumerate(metrics):
            axes = figure.add_subplot(panels[index])
            for variant in shown:
                style: dict[str, Any] = {
                    "color": colours[variant.name],
                    "label": shortened(variant.title),
                }
                if variant.kind.has_lambda:
                    # At λ = 0 the extension flags every row, which would dwarf the rest.
                    summaries = result.along_lambda(variant.name)
                    summaries = [
                        s for s in summaries if s.setting.balance or not variant.kind.is_extension
                    ]
                    balances = np.array([summary.setting.balance for summary in summaries])
                    axes.plot(balances, _values(summaries, metric), "o-", ms=2.5, lw=1.1, **style)
                else:
                    level = result.untuned(variant.name).metrics[metric].value
                    axes.plot([0, 1], [level, level], "--", lw=1, **style)
            low, high = axes.get_ylim()
            if high - low < 0.02:
                axes.set_ylim((low + high) / 2 - 0.01, (low + high) / 2 + 0.01)
            axes.set_title(METRICS[metric].title, size=9)
            is_bottom_row = index >= len(metrics) - PANELS_ACROSS
            axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
            axes.tick_params(labelbottom=is_bottom_row)
            # A fixed position spares Matplotlib from measuring every tick label again.
            axes.xaxis.set_label_coords(0.5, -0.2)
            axes.yaxis.set_label_coords(0, 0.5)
            locator = MaxNLocator(4, steps=[1, 2, 5, 10])
            ticks = np.array(locator.tick_values(*axes.get_ylim())[1:-1])
            ticks = ticks[ticks <= METRICS[metric].most + 1e-4]
            axes.set_yticks(ticks)
            axes.grid(axis="y")
            axes.set_xlabel("λ" if is_bottom_row else "")
        figure.suptitle(f"{shortened(result.name, 60)}: each metric against λ")
        figure.legend(handles=figure.axes[0].lines, loc="lower center", ncols=4)


def draw_weights(result: DatasetResult, stem: Path) -> None:
    """Draw a heat map of the attribute weights, averaged over the folds.

    Of more than `MOST_ATTRIBUTES` attributes, it shows those whose weights are furthest from 1.
    """
    columns, titles = [], []
    for variant in result.variants:
        if weights := result.methods[variant.name].weights:
            negative, positive = weights.mean
            by_class = variant.kind.learner.weights == "class"
            columns += [positive, negative] if by_class else [positive]
            classes = ["positive", "negative"] if by_class else ["both classes"]
            titles += [f"{shortened(variant.title, 13)}\n{class_name}" for class_name in classes]
    table = np.array(columns).T
    distance_from_one = np.nan_to_num(np.abs(table - 1), nan=-1).mean(axis=1)
    rows = np.sort(np.argsort(-distance_from_one, kind="stable")[:MOST_ATTRIBUTES])
    names = [shortened(result.facts.attributes[row], 24) for row in rows]
    subset_note = f", {len(rows)} of {len(table):,} attributes" if len(rows) < len(table) else ""
    table = table[rows]
    low, high = np.nanmin(table, initial=0), np.nanmax(table, initial=1)
    # GB18030 takes two bytes for a Chinese character, which is also twice as wide.
    left = 0.45 + 0.085 * max(len(name.encode("gb18030")) for name in names)
    size = max(left + 1.05 * len(titles) + 0.2, 6.4), 1.5 + 0.28 * len(rows)
    with figure_file(stem, *size, figure_text(result)) as figure:
        axes = figure.subplots()
        set_margins(figure, left, 0.2, 0.45, 0.95)
        palette = colormaps["Blues"].with_extremes(bad="#e4e4e4")
        axes.pcolormesh(table, cmap=palette, vmin=low, vmax=high, edgecolors="white", lw=0.5)
        for (row, column), weight in np.ndenumerate(table):
            text_colour = "white" if weight > low + 0.6 * (high - low) else "black"
            text = "–" if np.isnan(weight) else f"{weight:.2f}"
            axes.text(
                column + 0.5, row + 0.5, text, ha="center", va="center", size=8, color=text_colour
            )
        axes.set_xticks(np.arange(len(titles)) + 0.5, titles, size=8)
        axes.set_yticks(np.arange(len(rows)) + 0.5, names)
        axes.set(ylim=(len(rows), 0), ylabel="Attribute", frame_on=False)
        axes.set_title(f"{shortened(result.name)}: learned weights{subset_note}")
        axes.tick_params(length=0)
        axes.set_xlabel(
            "Mean at the headline λ, over folds with 2+ bins (– if none). 1 is naive Bayes.",
            size=8,
            labelpad=10,
        )
