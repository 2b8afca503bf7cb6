"""The paper's Figure 4.2."""

from pathlib import Path

import numpy as np

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.gaps import variants_of
from cawnb.errors import percent
from cawnb.evaluate.metrics import METRICS
from cawnb.report.figures.panel import method_colours, shortened
from cawnb.report.figures.style import figure_file, set_margins
from cawnb.report.tables.paper import PAPER_METRICS, results_table


def draw_mean_metrics(results: list[DatasetResult], stem: Path) -> None:
    """Draw the paper's Figure 4.2: four metrics averaged over the datasets, with intervals."""
    lines = results_table(results).means.rows
    colours = method_colours(variants_of(results))
    titles = [shortened(line.title, 28) for line in lines]
    scope = f"Mean over {len(results)} datasets" if len(results) > 1 else results[0].name
    scope = f"{shortened(scope, 60)}, threshold 0.5"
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
        figure.suptitle(scope, y=1 - 0.1 / figure.get_figheight())
