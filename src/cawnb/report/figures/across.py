"""Save the figures that span the datasets, among them the critical-difference diagrams."""

import math
from pathlib import Path

from cawnb.analyses.benchmark import PROTOCOLS, Benchmark, Standings
from cawnb.report.figures.benchmark import LONGEST_NAME, benchmark_panels
from cawnb.report.figures.panel import method_colours, shortened
from cawnb.report.figures.style import figure_file, save_panels, set_margins
from cawnb.report.figures.summary import mean_panels
from cawnb.report.text.benchmark import diagram_name, title_of

WIDTH = 6.8


def draw_benchmark(benchmark: Benchmark, folder: Path) -> None:
    """Draw the figures that the number of datasets and methods allows."""
    titles = "".join(variant.title for variant in benchmark.variants)
    save_panels(folder / "figure-4.2", mean_panels(benchmark.results), 2, titles)
    if not benchmark.has_ranks:
        return
    for standings in benchmark.standings if benchmark.has_tests else benchmark.under("fixed"):
        draw_critical_difference(standings, folder / diagram_name(standings))
    if not benchmark.has_tests:
        return
    for protocol in PROTOCOLS:
        for name, panels in benchmark_panels(benchmark, protocol).items():
            save_panels(folder / name, panels, 2, titles)


def draw_critical_difference(standings: Standings, stem: Path) -> None:
    """Draw each method at its mean rank. A bar joins those that Wilcoxon–Holm cannot tell apart."""
    variants, ranks, bars = standings.variants, standings.ranking.mean_ranks, standings.alike
    colours, count = method_colours(variants), len(variants)
    half = math.ceil(count / 2)
    top = 0.7 + 0.45 * len(bars)
    labels = [
        f" {shortened(v.title, LONGEST_NAME)} ({rank:.1f}) "
        for v, rank in zip(variants, ranks, strict=True)
    ]
    margin = 0.2 + 0.066 * max(map(len, labels))
    with figure_file(stem, WIDTH, 0.5 + 0.2 * (top + half), "".join(labels)) as figure:
        axes = figure.subplots()
        set_margins(figure, margin, margin, 0.5, 0.05)
        for position, j in enumerate(standings.order):
            is_left = position < half
            depth = top + (position if is_left else count - 1 - position)
            edge = 1 - 0.03 * (count - 1) if is_left else count + 0.03 * (count - 1)
            colour = colours[variants[j].name]
            axes.plot([ranks[j], ranks[j], edge], [0, depth, depth], c=colour, lw=1, clip_on=False)
            axes.text(
                edge, depth, labels[j], ha="right" if is_left else "left", va="center", size=8
            )
        for position, members in enumerate(bars):
            depth = 0.45 * (position + 1)
            axes.plot(ranks[members], [depth] * len(members), c="black", lw=2.5, clip_on=False)
        ticks = range(1, count + 1, 1 + count // 15)
        axes.set(xlim=(1, count), ylim=(top + half - 0.4, 0), yticks=[], xticks=ticks)
        axes.xaxis.tick_top()
        axes.xaxis.set_label_position("top")
        axes.set_xlabel(f"Mean rank by {title_of(standings)}")
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
