"""The figures that compare methods across datasets. For a manuscript's sake, none has a title."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from cawnb.analyses.benchmark import PROTOCOLS, Benchmark, Standings
from cawnb.evaluate.metrics import METRICS, defined_mean
from cawnb.learners.methods import Variant
from cawnb.report.figures.panel import GREY, method_colours, shortened
from cawnb.report.figures.style import figure_file, set_margins
from cawnb.report.text.benchmark import (
    PROTOCOL_TITLES,
    diagram_name,
    file_suffix,
    is_in_percent,
    title_of,
)

WIDTH, PANELS_ACROSS, LEGEND_COLUMNS = 6.8, 2, 3
MARKERS = "osD^vP<X>h"
LONGEST_NAME = 28


def draw_benchmark(benchmark: Benchmark, folder: Path) -> None:
    """Draw the figures that the number of datasets and methods allows."""
    if not benchmark.has_ranks:
        return
    for standings in benchmark.standings if benchmark.has_tests else benchmark.under("fixed"):
        draw_critical_difference(standings, folder / diagram_name(standings))
    if not benchmark.has_tests:
        return
    for protocol in PROTOCOLS:
        suffix = file_suffix(protocol)
        draw_head_to_head(benchmark, protocol, folder / f"head-to-head{suffix}")
        draw_gain_by_imbalance(benchmark, protocol, folder / f"gain-by-imbalance{suffix}")
        draw_score_by_time(benchmark, protocol, folder / f"score-by-time{suffix}")
    draw_scores_by_lambda(benchmark, folder / "scores-by-lambda")


def _name(variant: Variant) -> str:
    return shortened(variant.title, LONGEST_NAME)


def _scale(metric: str) -> int:
    return 100 if is_in_percent(metric) else 1


def _axis_title(metric: str, protocol: str) -> str:
    unit = " (%)" if is_in_percent(metric) else ""
    return f"{METRICS[metric].title}{unit}, {PROTOCOL_TITLES[protocol]}"


def draw_critical_difference(standings: Standings, stem: Path) -> None:
    """Draw each method at its mean rank. A bar joins those that Wilcoxon–Holm cannot tell apart."""
    variants, ranks, bars = standings.variants, standings.ranking.mean_ranks, standings.alike
    colours, count = method_colours(variants), len(variants)
    half = math.ceil(count / 2)
    top = 0.7 + 0.45 * len(bars)
    labels = [f" {_name(v)} ({rank:.1f}) " for v, rank in zip(variants, ranks, strict=True)]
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


@contextmanager
def _panels(
    benchmark: Benchmark, protocol: str, stem: Path, legend_entries: int = 0
) -> Iterator[list[tuple[Axes, Standings]]]:
    """Yield a panel for each metric, and then add the legend of the first and save the figure."""
    all_standings = benchmark.under(protocol)
    across = min(len(all_standings), PANELS_ACROSS)
    rows = math.ceil(len(all_standings) / across)
    legend_height = 0.19 * math.ceil(legend_entries / LEGEND_COLUMNS)
    text = "".join(variant.title for variant in benchmark.variants)
    with figure_file(stem, WIDTH, 2.9 * rows + legend_height, text) as figure:
        side = 0 if across > 1 else WIDTH / 5
        set_margins(figure, 0.8 + side, 0.15 + side, 0.12, 0.62 + legend_height)
        grid = figure.add_gridspec(rows, across, hspace=0.32, wspace=0.36)
        yield [(figure.add_subplot(grid[k]), each) for k, each in enumerate(all_standings)]
        if legend_entries:
            handles = figure.axes[0].lines
            figure.legend(handles=handles, loc="lower center", ncols=LEGEND_COLUMNS, fontsize=8)


def _log_axis(axes: Axes, title: str) -> None:
    axes.set(xscale="log", xlabel=title)
    decades = np.ptp(np.log10(axes.get_xlim()))
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1,) if decades > 2.5 else (1, 2, 5)) if decades > 1 else MaxNLocator(4)
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def draw_head_to_head(benchmark: Benchmark, protocol: str, stem: Path) -> None:
    """Draw the reference against the best ranked of the others, with a dot for each dataset."""
    with _panels(benchmark, protocol, stem) as panels:
        for axes, standings in panels:
            ours = standings.reference
            rival = next(j for j in standings.order if j != ours)
            x, y = _scale(standings.metric) * standings.mean[:, [rival, ours]].T
            axes.plot(x, y, "o", c="#0072b2", ms=3.5, alpha=0.65, mew=0)
            limits = [*axes.get_xlim(), *axes.get_ylim()]
            ends = min(limits), max(limits)
            axes.plot(ends, ends, c=GREY, lw=0.6, zorder=1)
            title = _axis_title(standings.metric, protocol)
            axes.set(xlim=ends, ylim=ends, ylabel=_name(standings.variants[ours]))
            axes.set_xlabel(f"{_name(standings.variants[rival])}\n{title}")
            record = "Wins/ties/losses: {}/{}/{}".format(*standings.duels[ours, rival].record)
            axes.text(0.03, 0.99, record, transform=axes.transAxes, va="top", size=8)


def draw_gain_by_imbalance(benchmark: Benchmark, protocol: str, stem: Path) -> None:
    """Draw the reference's gain over the first other method, against each imbalance ratio."""
    ratios = [result.facts.imbalance_ratio for result in benchmark.results]
    with _panels(benchmark, protocol, stem) as panels:
        for axes, standings in panels:
            ours, baseline = standings.reference, int(standings.reference == 0)
            gain = standings.merit[:, ours] - standings.merit[:, baseline]
            axes.axhline(0, c=GREY, lw=0.6)
            gain *= _scale(standings.metric)
            axes.plot(ratios, gain, "o", c="#0072b2", ms=3.5, alpha=0.65, mew=0)
            pair = f"{_name(standings.variants[ours])} over {_name(standings.variants[baseline])}"
            _log_axis(axes, f"Negatives to each positive\n{pair}")
            axes.set_ylabel(f"Gain in\n{_axis_title(standings.metric, protocol)}")


def _style(benchmark: Benchmark, variant: Variant) -> dict[str, Any]:
    """Return a method's colour, marker and label. Colours alone cannot tell a dozen apart."""
    marker = MARKERS[benchmark.variants.index(variant) % len(MARKERS)]
    colour = method_colours(benchmark.variants)[variant.name]
    return {"color": colour, "marker": marker, "label": _name(variant)}


def draw_score_by_time(benchmark: Benchmark, protocol: str, stem: Path) -> None:
    """Draw each method's mean score against its mean time for a fold.

    The means leave out any dataset with a gap, so that they all cover the same ones.
    """
    by_dataset = benchmark.seconds.sum(axis=2)
    has_scores = ~np.isnan(by_dataset)
    is_complete = has_scores[:, has_scores.any(axis=0)].all(axis=1)
    if not is_complete.any():
        return
    seconds = defined_mean(by_dataset[is_complete], axis=0)
    scope = "" if is_complete.all() else f"\non the {is_complete.sum()} datasets without a gap"
    with _panels(benchmark, protocol, stem, len(benchmark.variants)) as panels:
        for axes, standings in panels:
            scores = _scale(standings.metric) * defined_mean(standings.mean[is_complete], axis=0)
            for variant, time, score in zip(benchmark.variants, seconds, scores, strict=True):
                axes.plot(time, score, ls="", ms=5.5, **_style(benchmark, variant))
            _log_axis(axes, f"Seconds to tune, fit and predict a fold{scope}")
            axes.set_ylabel(_axis_title(standings.metric, protocol))
            axes.grid()


def draw_scores_by_lambda(benchmark: Benchmark, stem: Path) -> None:
    """Draw each metric's mean over the datasets against λ, with naive Bayes as a level line."""
    swept = [v for v in benchmark.variants if v.kind.has_lambda and "lambda" not in v.settings]
    levels = [j for j, variant in enumerate(benchmark.variants) if variant.name == "nb"]
    if not swept:
        return
    with _panels(benchmark, "fixed", stem, len(swept) + len(levels)) as panels:
        for axes, standings in panels:
            scale = _scale(standings.metric)
            for variant in swept:
                means = benchmark.along_lambda(variant, standings.metric)
                scores = scale * np.array(list(means.values()))
                axes.plot(list(means), scores, ms=3, lw=1.1, **_style(benchmark, variant))
            for j in levels:
                style = _style(benchmark, benchmark.variants[j])
                del style["marker"]
                axes.plot([0, 1], [scale * standings.overall[j]] * 2, ls="--", lw=1, **style)
            axes.set(xlabel="λ", ylabel=_axis_title(standings.metric, "fixed"))
            axes.grid(axis="y")
