"""One fit of each of our models on long and on wide data."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Cost, Row, at_most, timed


def _fit(model: str, rows: int, attributes: int) -> Cost:
    setup = f"from cawnb import {model}CAWNBClassifier as Model\n"
    setup += "from benchmarks.synthetic import table\n"
    setup += f"X = table({rows}, {attributes * 3 // 4}, {attributes // 4}); y = X.pop('y')"
    return timed(setup, "assert Model().fit(X, y).converged_")


def _rows(model: str) -> Iterator[Row]:
    costs = {shape: _fit(model, *shape) for shape in ((1_000_000, 20), (2000, 2000))}
    for (rows, attributes), cost in costs.items():
        result = f"{cost.seconds:.1f} s, {cost.mebibytes:,.0f} MiB"
        yield Row(
            f"{model}: {rows:,} × {attributes:,}", result, "at most 4 GiB", cost.mebibytes <= 4096
        )
    seconds = {rows: _fit(model, rows, 20).seconds for rows in (10_000, 100_000)}
    seconds[1_000_000] = costs[1_000_000, 20].seconds
    for rows in (10_000, 100_000):
        title = f"{model}: {10 * rows:,} rows against {rows:,}"
        yield at_most(title, seconds[10 * rows], seconds[rows], "s", 12)


def measure(folder: Path) -> Iterator[Row]:
    for model in ("Boosted", "Smooth"):
        yield from _rows(model)
