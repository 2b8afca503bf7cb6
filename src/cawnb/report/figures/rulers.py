"""Axes with round ticks, and the panel of estimates with their intervals."""

from collections.abc import Sequence
from math import ceil, floor, log10

import numpy as np

from cawnb.evaluate.intervals import Estimate
from cawnb.report.figures.panel import DASHED, PALE, Label, Line, Panel, Ruler, shortened

ROW_HEIGHT, LONGEST_NAME = 17, 22


def _step(span: float, steps: int) -> float:
    """Return the smallest round step, of which so many cover the span."""
    unit = 10.0 ** floor(log10(span / steps))
    return next(unit * k for k in (1, 2, 2.5, 5, 10) if span <= steps * unit * k * (1 + 1e-9))


def _tick(value: float, scale: float) -> tuple[float, str]:
    return float(value), f"{scale * value:z.6g}".replace("-", "−")


def ruler(title: str, maximum: float, low_fraction: float = 0, scale: int = 100) -> Ruler:
    """Return an axis that reaches a round number at or above `maximum`, in at most five steps.

    The axis starts at `low_fraction` times its last tick. Tick labels are multiplied by `scale`.
    """
    step = _step(maximum := max(maximum, 1e-7), 5)
    values = step * np.arange(np.ceil(maximum / step - 1e-9) + 1)
    ticks = [_tick(value, scale) for value in values]
    return Ruler(title, low_fraction * values[-1], 1.02 * values[-1], ticks)


def ruler_over(
    title: str, values: Sequence[float] | np.ndarray, scale: int = 100, steps: int = 5
) -> Ruler:
    """Return an axis that holds the finite values, with a margin."""
    finite = [value for value in np.ravel(values) if np.isfinite(value)] or [0]
    margin = max(0.05 * (max(finite) - min(finite)), 0.003)
    low, high = min(finite) - margin, max(finite) + margin
    step = _step(high - low, steps)
    multiples = range(ceil(low / step), floor(high / step) + 1)
    return Ruler(title, low, high, [_tick(step * k, scale) for k in multiples])


def log_ruler(title: str, values: np.ndarray) -> Ruler:
    """Return an axis for the common logarithms of the values, with ticks in their own unit."""
    middle = np.nanmean(logs := np.log10(values))
    # A factor of ten, at least, has room for round ticks.
    _, low, high, _ = ruler_over(title, [*logs, middle - 0.5, middle + 0.5])
    digits = (1,) if high - low > 2 else (1, 3)
    rounds = [k * 10.0**power for power in range(floor(low), ceil(high)) for k in digits]
    inside = [value for value in rounds if low <= log10(value) <= high]
    return Ruler(title, low, high, [(log10(value), f"{value:.6g}") for value in inside])


def interval_panel(
    title: str,
    axis_title: str,
    rows: Sequence[tuple[str, Estimate, str, str]],
    scale: int = 100,
    marked: float | None = None,
) -> Panel:
    """Return a dot with its interval for each row of a name, an estimate, its text and a colour.

    A dashed line stands at the `marked` value.
    """
    ends = [end for _, estimate, _, _ in rows for end in estimate.with_ends]
    x = ruler_over(axis_title, [*ends, *([] if marked is None else [marked])], scale, steps=3)
    # The room at the right is for the values.
    x = x._replace(high=x.high + 0.4 * (x.high - x.low))
    y_ticks = [(float(-k), shortened(name, LONGEST_NAME)) for k, (name, *_) in enumerate(rows)]
    y = Ruler("", 0.5 - len(rows), 0.5, y_ticks)
    lines = [] if marked is None else [Line([(marked, y.low), (marked, y.high)], PALE, 1, DASHED)]
    for k, (_, (value, _, low, high), _, colour) in enumerate(rows):
        lines += [Line([(low, -k), (high, -k)], colour, 1.3), Line.dots([(value, -k)], colour, 3)]
    labels = [Label(x.high, -k, text, "end") for k, (_, _, text, _) in enumerate(rows)]
    return Panel(title, x, y, lines, [], labels, height=ROW_HEIGHT * len(rows), has_grid=True)
