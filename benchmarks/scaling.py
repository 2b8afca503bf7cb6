"""One fit of each estimator, on long and on wide data."""

from collections.abc import Iterator

from benchmarks.measuring import timed

MODELS = (
    "CAWNBClassifier",
    "LogisticClassifier",
    "SmoothCAWNBClassifier",
    "BoostedCAWNBClassifier",
)
SHAPES = ((10_000, 20), (100_000, 20), (1_000_000, 20), (2000, 1000))


def _fit(model: str, rows: int, attributes: int) -> str:
    setup = f"from cawnb import {model}\nfrom benchmarks.synthetic import table\n"
    setup += f"X = table({rows}, {attributes * 3 // 4}, {attributes // 4}); y = X.pop('y')"
    cost = timed(setup, f"{model}().fit(X, y)")
    return f"{cost.seconds:.1f} s, {cost.mebibytes:,.0f} MiB"


def lines() -> Iterator[str]:
    yield f"| Model | {' | '.join(f'{rows:,} × {width:,}' for rows, width in SHAPES)} |"
    yield "|---" + "|--:" * len(SHAPES) + "|"
    for model in MODELS:
        yield f"| `{model}` | {' | '.join(_fit(model, *shape) for shape in SHAPES)} |"
