"""Choose λ, the threshold or both, by cross-validation inside the training data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class InnerPredictions:
    """Out-of-fold probabilities, with a row for each λ."""

    probability: np.ndarray
    label: np.ndarray
    weight: np.ndarray

    def sweep(self, row: int) -> tuple[np.ndarray, Confusion]:
        """Every threshold that gives different predictions, falling, with its counts."""
        levels, slot = np.unique(-self.probability[row], return_inverse=True)
        tp, fp = (np.cumsum(np.bincount(slot, self.weight * s)) for s in (self.label, ~self.label))
        thresholds = (-levels + np.append(-levels[1:], 0)) / 2
        return thresholds, Confusion(tp, fp, tp[-1] - tp, fp[-1] - fp)


@dataclass(frozen=True)
class Choice:
    """The threshold for each λ of a rising grid, and the pooled score that it gets."""

    thresholds: np.ndarray
    scores: np.ndarray

    def best(self, positions: Iterable[int]) -> int:
        """Of these places in the grid, the one that scores best. A tie goes to the larger λ."""
        return max(positions, key=lambda position: (self.scores[position], position))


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
        parts.append((sigmoid(model.log_odds(test.columns)), test.label, test.weight))
        scored += np.bincount(test.label, minlength=2)
        if scored.min() >= ENOUGH_ROWS:
            break
    if not scored.all():
        return None
    return InnerPredictions(*(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True)))


def choose(
    inner: InnerPredictions | None,
    grid: Sequence[float],
    scoring: str,
    threshold: float | str = 0.5,
) -> Choice:
    """Without inner predictions, every λ ties."""
    thresholds = np.full(len(grid), 0.5 if isinstance(threshold, str) else threshold)
    if inner is None:
        return Choice(thresholds, np.zeros(len(grid)))

    def score(counts: Confusion) -> np.ndarray:
        return np.nan_to_num(COUNT_METRICS[scoring](counts))

    for row in range(len(grid)) if threshold == "auto" else ():
        candidates, counts = inner.sweep(row)
        thresholds[row] = candidates[score(counts).argmax()]
    scores = score(confusion(inner.probability >= thresholds[:, None], inner.label, inner.weight))
    return Choice(thresholds, scores)
