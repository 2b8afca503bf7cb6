"""The figures that span all datasets."""

from pathlib import Path

import numpy as np

from cawnb.evaluate.results import DatasetResult
from cawnb.report.colours import method_colours
from cawnb.report.paper_tables import METRIC_TITLES, PAPER_METRICS, contenders, percent
from cawnb.report.style import figure_file, set_margins, shortened


def draw_mean_metrics(results: list[DatasetResult], stem: Path) -> None:
    """The paper's Figure 4.2: four metrics averaged over the datasets."""
    lines = contenders(results[0].variants)
    colours = method_colours(results[0].variants)
    titles = [shortened(line.title, 28) for line in lines]
    scope = f"Mean over {len(results)} datasets" if len(results) > 1 else results[0].name
    with figure_file(stem, 9, 1.3 + 0.28 * len(lines), "".join(titles) + scope) as figure:
        set_margins(figure, 0.3 + 0.075 * max(map(len, titles)), 0.25, 0.7, 0.5)
        panels = figure.subplots(1, len(PAPER_METRICS), sharey=True, gridspec_kw={"wspace": 0.12})
        for axes, metric in zip(panels, PAPER_METRICS, strict=True):
            means = np.array([line.mean(results, metric) for line in lines])
            for place, (line, mean) in enumerate(zip(lines, means, strict=True)):
                length = 100 * np.nan_to_num(mean)
                colour = colours[line.variant.name]
                axes.barh(place, length, 0.72, color=colour, alpha=0.45 if line.is_plain else 1)
                axes.text(length + 2, place, percent(mean), va="center", size=8)
            axes.set(title=METRIC_TITLES[metric], xlim=(0, 118), xticks=[0, 50, 100], xlabel="%")
            axes.spines["bottom"].set_bounds(0, 100)
            axes.tick_params(axis="y", length=0)
        panels[0].set_yticks(range(len(lines)), titles)
        panels[0].set_ylim(len(lines) - 0.4, -0.6)
        figure.suptitle(shortened(scope, 60), y=1 - 0.1 / figure.get_figheight())
