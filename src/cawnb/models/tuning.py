"""Choose λ by cross-validation inside the training data."""

from collections.abc import Sequence

import numpy as np

from cawnb.data.sample import Sample
from cawnb.models.confusion import COUNT_METRICS, Confusion, confusion
from cawnb.models.learner import Learner
from cawnb.models.losses import sigmoid
from cawnb.prepare.folds import assign_folds, most_folds, split

GRID = tuple(step / 10 for step in range(11))
SCORINGS = ("f1", "g_measure", "g_mean")
INNER_FOLDS = 5
# With this many rows of each class scored, more inner folds would add time but no precision.
ENOUGH_ROWS = 5000


def choose_balance(
    learner: Learner, sample: Sample, grid: Sequence[float], scoring: str, seed: int
) -> float:
    """The λ whose pooled inner predictions score best. A tie goes to the larger λ."""
    folds = min(INNER_FOLDS, most_folds(sample))
    if folds < 2 or len(grid) == 1:
        return max(grid)
    assignment = assign_folds(sample, folds, seed)
    counts, scored = np.zeros((4, len(grid))), np.zeros(2, int)
    for fold in range(folds):
        train, test = split(sample, assignment, fold)
        if train.label.all() or not train.label.any():
            continue
        model = learner.fit(train, learner.preparation.fit(train), grid, seed)
        counts += confusion(sigmoid(model.log_odds(test.columns)) >= 0.5, test.label, test.weight)
        scored += np.bincount(test.label, minlength=2)
        if scored.min() >= ENOUGH_ROWS:
            break
    scores = np.nan_to_num(COUNT_METRICS[scoring](Confusion(*counts)))
    return max(
        balance for balance, score in zip(grid, scores, strict=True) if score == scores.max()
    )
