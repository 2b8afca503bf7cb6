"""The figures that span all datasets."""

import math
from pathlib import Path

import numpy as np

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.gaps import variants_of
from cawnb.analyses.ranks import Ranking, rankings
from cawnb.errors import percent
from cawnb.evaluate.metrics import METRICS
from cawnb.learners.methods import Variant
from cawnb.report.figures.panel import method_colours, shortened
from cawnb.report.figures.style import figure_file, set_margins
from cawnb.report.tables.paper import PAPER_METRICS, results_table


def draw_mean_metrics(results: list[DatasetResult], stem: Path) -> None:
    """Draw the paper's Figure 4.2: four metrics averaged over the datasets, with intervals."""
    lines = results_table(results).means.rows
    colours = method_colours(variants_of(results))
    titles = [shortened(line.title, 28) for line in lines]
    scope = f"Mean over {len(results)} datasets" if len(results) > 1 else results[0].name
    with figure_file(stem, 9, 1.3 + 0.28 * len(lines), "".join(titles) + scope) as figure:
        set_margins(figure, 0.3 + 0.075 * max(map(len, titles)), 0.25, 0.7, 0.5)
        panels = figure.subplots(1, len(PAPER_METRICS), sharey=True, gridspec_kw={"wspace": 0.12})
        for axes, metric in zip(panels, PAPER_METRICS, strict=True):
            for position, line in enumerate(lines):
                mean, contender = line.estimates[metric], line.contender
                length, low, high = 100 * np.nan_to_num([mean.value, mean.low, mean.high])
                colour = colours[contender.variant.name]
                opacity = 0.45 if contender.is_plain else 1
                axes.barh(position, length, 0.72, color=colour, alpha=opacity)
                axes.plot([low, high], [position, position], color="black", lw=0.9)
                axes.text(high + 4, position, percent(mean.value), va="center", size=8)
            axes.set(title=METRICS[metric].title, xlim=(0, 118), xticks=[0, 50, 100], xlabel="%")
            axes.spines["bottom"].set_bounds(0, 100)
            axes.tick_params(axis="y", length=0)
        panels[0].set_yticks(range(len(lines)), titles)
        panels[0].set_ylim(len(lines) - 0.4, -0.6)
        figure.suptitle(shortened(scope, 60), y=1 - 0.1 / figure.get_figheight())


def draw_critical_difference(
    ranking: Ranking, variants: list[Variant], metric: str, datasets: int, stem: Path
) -> None:
    """Draw each method at its mean rank. A bar joins methods that cannot be told apart."""
    colours = method_colours(variants)
    count = len(variants)
    bars = ranking.alike()
    half = math.ceil(count / 2)
    top = 0.6 + 0.45 * len(bars)
    words = "".join(variant.title for variant in variants)
    with figure_file(stem, 9, 1.15 + 0.24 * (top + half), words) as figure:
        axes = figure.subplots()
        set_margins(figure, 2.4, 2.4, 0.95, 0.1)
        for position, j in enumerate(np.argsort(ranking.mean_ranks, kind="stable")):
            rank, variant = ranking.mean_ranks[j], variants[j]
            is_left = position < half
            depth = top + (position if is_left else count - 1 - position)
            edge = 1 - 0.02 * count if is_left else 1.02 * count
            axes.plot(
                [rank, rank, edge],
                [0, depth, depth],
                color=colours[variant.name],
                lw=1.2,
                clip_on=False,
            )
            text = f" {shortened(variant.title, 26)} ({rank:.1f}) "
            axes.text(edge, depth, text, ha="right" if is_left else "left", va="center")
        for position, (low, high) in enumerate(bars):
            axes.plot([low, high], [0.45 * (position + 1)] * 2, color="black", lw=3, clip_on=False)
        axes.set(
            xlim=(1, count),
            ylim=(top + half - 0.4, 0),
            yticks=[],
            xticks=range(1, count + 1, 1 + count // 20),
        )
        axes.xaxis.tick_top()
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
        figure.suptitle(
            f"{METRICS[metric].title}: mean rank over {datasets} datasets, where 1 is best\n"
            f"Friedman p = {ranking.p_value:.2g}; "
            f"critical difference {ranking.critical_difference:.2f}. "
            "A bar joins methods that cannot be told apart.",
            size=10,
            y=1 - 0.1 / figure.get_figheight(),
        )


def draw_summary(results: list[DatasetResult], folder: Path) -> None:
    draw_mean_metrics(results, folder / "figure-4.2")
    for metric, ranking in rankings(results).items():
        stem = folder / f"critical-difference-{metric.replace('_', '-')}"
        draw_critical_difference(ranking, results[0].variants, metric, len(results), stem)
