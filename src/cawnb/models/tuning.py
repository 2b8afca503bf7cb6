"""Choose λ, the threshold or both, by cross-validation inside the training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cawnb.data.sample import Sample
from cawnb.models.confusion import Confusion, confusion
from cawnb.models.goals import IF_NEEDED, Goal
from cawnb.models.learner import Learner
from cawnb.models.losses import sigmoid
from cawnb.prepare.folds import assign_folds, most_folds, split

GRID = tuple(step / 10 for step in range(11))
INNER_FOLDS = 5
# With this many rows of each class scored, more inner folds would add time but no precision.
ENOUGH_ROWS = 5000


@dataclass(frozen=True)
class InnerPredictions:
    """Out-of-fold log-odds, with a row for each λ."""

    log_odds: np.ndarray
    label: np.ndarray
    weight: np.ndarray

    @cached_property
    def probability(self) -> np.ndarray:
        return sigmoid(self.log_odds)

    def counts(self, thresholds: np.ndarray) -> Confusion:
        return confusion(self.probability >= thresholds[:, None], self.label, self.weight)

    def sweep(self, row: int) -> tuple[np.ndarray, Confusion]:
        """Every threshold that gives different predictions, falling, with its counts."""
        levels, slot = np.unique(-self.probability[row], return_inverse=True)
        tp, fp = (np.cumsum(np.bincount(slot, self.weight * s)) for s in (self.label, ~self.label))
        thresholds = (-levels + np.append(-levels[1:], 0)) / 2
        # Halfway between neighbouring floats would round to the lower, and let its rows in.
        thresholds[:-1] = np.maximum(thresholds[:-1], np.nextafter(-levels[1:], 1))
        return thresholds, Confusion(tp, fp, tp[-1] - tp, fp[-1] - fp)


@dataclass(frozen=True)
class Choice:
    """A threshold for each λ of the grid, and the place of the best λ."""

    thresholds: np.ndarray
    best: int
    remarks: list[str]


def inner_predictions(
    learner: Learner, sample: Sample, grid: Sequence[float], seed: int
) -> InnerPredictions | None:
    """None where there are too few rows to split."""
    folds = min(INNER_FOLDS, most_folds(sample))
    if folds < 2:
        return None
    assignment, parts, scored = assign_folds(sample, folds, seed), [], np.zeros(2, int)
    for fold in range(folds):
        train, test = split(sample, assignment, fold)
        if train.label.all() or not train.label.any():
            continue
        model = learner.fit(train, learner.preparation.fit(train), grid, seed)
        parts.append((model.log_odds(test.columns), test.label, test.weight))
        scored += np.bincount(test.label, minlength=2)
        if scored.min() >= ENOUGH_ROWS:
            break
    if not scored.all():
        return None
    return InnerPredictions(*(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True)))


def choose(
    inner: InnerPredictions | None,
    grid: Sequence[float],
    candidates: Sequence[float],
    goal: Goal,
    threshold: float | str = 0.5,
) -> Choice:
    """The best of the `candidates`, which lie on the rising `grid`. A tie goes to the larger λ."""
    thresholds = np.full(len(grid), 0.5 if isinstance(threshold, str) else threshold)
    places = [grid.index(balance) for balance in reversed(candidates)]
    if inner is None:
        unaimed = ["had too few rows to tune its threshold"] * isinstance(threshold, str)
        return Choice(thresholds, places[0], unaimed)

    def judge() -> tuple[int, bool]:
        counts = inner.counts(thresholds)
        best = places[int(goal.merit(counts)[places].argmax())]
        return best, bool(goal.shortfall(counts)[best] > 0)

    best, is_short = judge()
    # λ = 0 calls nearly every row positive, so the useful grid ends just above it.
    useful = [balance for balance in candidates if balance > 0] or [0]
    is_needed = threshold == IF_NEEDED and (is_short or not useful[0] < grid[best] < useful[-1])
    if is_needed or threshold == "auto":
        for row in range(len(grid)):
            levels, counts = inner.sweep(row)
            thresholds[row] = levels[goal.merit(counts).argmax()]
        best, is_short = judge()
    remarks = ["moved its threshold too, as λ alone could not go far enough"] * is_needed
    if is_short:
        remarks.append(f"could not reach {goal.floor_text} on its training rows")
    return Choice(thresholds, best, remarks)
