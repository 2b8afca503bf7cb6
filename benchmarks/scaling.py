"""One fit of the estimator, as the data grows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Cost, Row, at_most, timed

_OURS = "CAWNBClassifier(balance=0.5).fit(X, y)"
_ONE_HOT = """
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder
X = OneHotEncoder().fit_transform(X.apply(lambda column: column.cat.codes))
"""


def fit(
    statement: str, rows: int, numeric: int, nominal: int, setup: str = "", repeats: int = 2
) -> Cost:
    data = f"from benchmarks.synthetic import table; X = table({rows}, {numeric}, {nominal})"
    return timed(f"from cawnb import *\n{data}; y = X.pop('y')\n{setup}", statement, repeats)


def both(measure: str, ours: Cost, yardstick: Cost, times: float) -> Iterator[Row]:
    yield at_most(f"{measure}: time", ours.seconds, yardstick.seconds, "s", times)
    yield at_most("The same: peak memory", ours.mebibytes, yardstick.mebibytes, "MiB", times)


def measure(folder: Path) -> Iterator[Row]:
    theirs = fit("LogisticRegression().fit(X, y)", 1_000_000, 0, 20, _ONE_HOT)
    task = "1,000,000 × 20 nominal, against `LogisticRegression` on a ready sparse one-hot coding"
    yield from both(task, fit(_OURS, 1_000_000, 0, 20), theirs, 1)
    long, short = (fit(_OURS, rows, 15, 5) for rows in (1_000_000, 100_000))
    yield from both("1,000,000 rows against 100,000, at 20 attributes", long, short, 12)
    wide, narrow = (fit(_OURS, 10_000, 75 * times, 25 * times) for times in (10, 1))
    yield from both("1,000 attributes against 100, at 10,000 rows", wide, narrow, 12)
