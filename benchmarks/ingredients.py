"""What each ingredient of the smooth model adds, on the KEEL suite."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.contest import KEEL, scores
from benchmarks.suite import COLUMNS, table
from cawnb.learners.smooth.learner import SmoothLearner

INGREDIENTS = (
    *("single evidence", "slopes", "whitening", "Gaussian evidence"),
    *("joint evidence", "triples", "products", "leaving out"),
)


def lines() -> Iterator[str]:
    changes = {f"Without {name}": SmoothLearner(without=(name,)) for name in INGREDIENTS}
    changes["`interactions=0`"] = SmoothLearner(interactions=0)
    whole = scores(KEEL, "cawnb-smooth").mean()
    gaps = {
        name: scores(KEEL, "cawnb-smooth", learner=learner).mean() - whole
        for name, learner in changes.items()
    }
    rows = pd.DataFrame(gaps).T[list(COLUMNS)].rename(columns=COLUMNS)
    yield from table("Change", rows, ["+.3f"] * 3)
