"""The panels that compare methods across datasets."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cawnb.analyses.benchmark import Benchmark, Standings
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.metrics import METRICS, defined_mean
from cawnb.learners.methods import Variant
from cawnb.report.figures.panel import (
    BLUE,
    DASHED,
    GREY,
    INK,
    Line,
    Panel,
    Point,
    Ruler,
    method_colours,
    shortened,
)
from cawnb.report.figures.rulers import interval_panel, log_ruler, ruler_over
from cawnb.report.text.benchmark import (
    file_suffix,
    is_in_percent,
    title_of,
)

MARKERS = "osD^vx"
LONGEST_NAME = 28


def _name(variant: Variant) -> str:
    return shortened(variant.title, LONGEST_NAME)


def rank_panel(standings: Standings) -> Panel:
    """Return the mean ranks as dots. Those that cannot be told from the best are blue."""
    rows = []
    for j in standings.order:
        rank = standings.ranking.mean_ranks[j]
        colour = GREY if standings.differs[standings.order[0], j] else BLUE
        rows.append(
            (standings.variants[j].title, Estimate(rank, np.nan, rank, rank), f"{rank:.1f}", colour)
        )
    panel = interval_panel(title_of(standings), "Mean rank; 1 is the best", rows, scale=1, marked=1)
    return replace(panel, caption="A blue method cannot be told from the best.")


def _ruler(standings: Standings, values: Any, prefix: str = "") -> Ruler:
    unit = " (%)" if is_in_percent(standings.metric) else ""
    title = f"{prefix}{METRICS[standings.metric].title}{unit}"
    return ruler_over(title, values, 100 if unit else 1)


def _panel(standings: Standings, x: Ruler, y: Ruler, lines: list[Line], caption: str = "") -> Panel:
    return Panel(title_of(standings), x, y, lines, caption=caption, height=170, has_grid=True)


def _head_to_head(benchmark: Benchmark, standings: Standings) -> Panel:
    """Return the reference against the best ranked of the others, with a dot for each dataset."""
    ours = standings.reference
    rival = next(j for j in standings.order if j != ours)
    scores = standings.mean[:, [rival, ours]]
    axis = _ruler(standings, scores)
    x, y = (axis._replace(title=_name(standings.variants[j])) for j in (rival, ours))
    diagonal = Line([(x.low, x.low), (x.high, x.high)], GREY, 0.7)
    record = "Wins/ties/losses: {}/{}/{}".format(*standings.duels[ours, rival].record)
    return _panel(standings, x, y, [diagonal, Line.dots(scores.tolist(), BLUE, 2)], record)


def _gain_by_imbalance(benchmark: Benchmark, standings: Standings) -> Panel:
    """Return the reference's gain over the first other method, against each imbalance ratio."""
    ratios = np.array([result.facts.imbalance_ratio for result in benchmark.results])
    ours, baseline = standings.reference, int(standings.reference == 0)
    gain = standings.merit[:, ours] - standings.merit[:, baseline]
    x, y = (
        log_ruler("Negatives to each positive", ratios),
        _ruler(standings, [*gain, 0], "Gain in "),
    )
    dots = Line.dots(np.column_stack([np.log10(ratios), gain]).tolist(), BLUE, 2)
    pair = f"{_name(standings.variants[ours])} over {_name(standings.variants[baseline])}"
    return _panel(standings, x, y, [Line([(x.low, 0), (x.high, 0)], GREY, 0.7), dots], pair)


def _marked(benchmark: Benchmark, variant: Variant, points: list[Point], width: float) -> Line:
    """Return a method's line, with its marker. Colours alone cannot tell a dozen apart."""
    marker = MARKERS[benchmark.variants.index(variant) % len(MARKERS)]
    colour = method_colours(benchmark.variants)[variant.name]
    return Line(points, colour, width, (), _name(variant), marker, 2 if width else 3.3)


def _score_by_time(benchmark: Benchmark, standings: Standings) -> Panel | None:
    """Return each method's mean score against its mean time for a fold.

    The means leave out any dataset with a gap, so that they all cover the same ones.
    """
    by_dataset = benchmark.seconds.sum(axis=2)
    has_scores = ~np.isnan(by_dataset)
    is_complete = has_scores[:, has_scores.any(axis=0)].all(axis=1)
    if not is_complete.any():
        return None
    seconds = np.maximum(defined_mean(by_dataset[is_complete], axis=0), 1e-6)
    scores = defined_mean(standings.mean[is_complete], axis=0)
    each = zip(benchmark.variants, np.log10(seconds), scores, strict=True)
    lines = [_marked(benchmark, variant, [(time, score)], 0) for variant, time, score in each]
    scope = "" if is_complete.all() else f"On the {is_complete.sum()} datasets without a gap"
    x = log_ruler("Seconds for one fold", seconds)
    return _panel(standings, x, _ruler(standings, scores), lines, scope)


def _scores_by_lambda(benchmark: Benchmark, standings: Standings) -> Panel | None:
    """Return a metric's mean over the datasets against λ, with naive Bayes as a level line."""
    swept = [v for v in benchmark.variants if v.kind.has_lambda and "lambda" not in v.settings]
    if not swept or standings.protocol != "fixed":
        return None
    paths = (list(benchmark.along_lambda(variant, standings.metric).items()) for variant in swept)
    lines = [
        _marked(benchmark, variant, path, 1.2) for variant, path in zip(swept, paths, strict=True)
    ]
    for variant, level in zip(benchmark.variants, standings.overall, strict=True):
        if variant.name == "nb":
            lines.append(Line([(0, level), (1, level)], INK, 1, DASHED, _name(variant)))
    y = _ruler(standings, [score for line in lines for _, score in line.points])
    return _panel(standings, ruler_over("λ", [0, 1], scale=1, steps=6), y, lines)


_FIGURES: dict[str, Callable[[Benchmark, Standings], Panel | None]] = {
    "head-to-head": _head_to_head,
    "gain-by-imbalance": _gain_by_imbalance,
    "score-by-time": _score_by_time,
    "scores-by-lambda": _scores_by_lambda,
}


def benchmark_panels(benchmark: Benchmark, protocol: str) -> dict[str, list[Panel]]:
    """Return each figure that applies by the name of its file, as a panel for each metric."""
    figures = {}
    for name, panel_of in _FIGURES.items():
        panels = [panel_of(benchmark, standings) for standings in benchmark.under(protocol)]
        if any(panels):
            figures[name + file_suffix(protocol)] = list(filter(None, panels))
    return figures
