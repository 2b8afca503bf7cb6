"""One fit of the smooth model on long and on wide data."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Cost, Row, at_most, timed


def _fit(rows: int, attributes: int) -> Cost:
    setup = "from cawnb import SmoothCAWNBClassifier; from benchmarks.synthetic import table\n"
    setup += f"X = table({rows}, {attributes * 3 // 4}, {attributes // 4}); y = X.pop('y')"
    return timed(setup, "assert SmoothCAWNBClassifier().fit(X, y).converged_")


def measure(folder: Path) -> Iterator[Row]:
    costs = {shape: _fit(*shape) for shape in ((1_000_000, 20), (2000, 2000))}
    for (rows, attributes), cost in costs.items():
        result = f"{cost.seconds:.1f} s, {cost.mebibytes:,.0f} MiB"
        yield Row(f"{rows:,} × {attributes:,}", result, "at most 4 GiB", cost.mebibytes <= 4096)
    seconds = {rows: _fit(rows, 20).seconds for rows in (10_000, 100_000)}
    seconds[1_000_000] = costs[1_000_000, 20].seconds
    for rows in (10_000, 100_000):
        title = f"{10 * rows:,} rows against {rows:,}"
        yield at_most(title, seconds[10 * rows], seconds[rows], "s", 12)
