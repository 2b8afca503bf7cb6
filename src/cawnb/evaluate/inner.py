"""Cross-validation inside the training data."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from cawnb.evaluate.confusion import Confusion, confusion
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.splits import inner_splits
from cawnb.model.calibration import calibrate
from cawnb.model.effects import InnerFit
from cawnb.solvers.losses import sigmoid
from cawnb.table.sample import Sample

FOLDS = 5
# With this many rows of each class scored, more inner folds would add time but no precision.
ENOUGH_ROWS = 400
# A calibration has only two numbers to learn.
CALIBRATING_FOLDS = 3


@dataclass(frozen=True)
class InnerPredictions:
    """Out-of-fold log-odds, with a row for each λ. `fits` are kept where there is only one λ."""

    log_odds: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    fits: list[InnerFit] = field(default_factory=list)
    amount: np.ndarray | None = None

    @classmethod
    def of(cls, log_odds: np.ndarray, held_out: Sample, fits: list[InnerFit]) -> Self:
        return cls(log_odds, held_out.label, held_out.weight, fits, held_out.amount)

    def priced(self, goal: Goal) -> tuple[Goal, Self]:
        priced, weight = goal.priced(self)
        return priced, replace(self, weight=weight, amount=None)

    @cached_property
    def probability(self) -> np.ndarray:
        return sigmoid(self.log_odds)

    def counts(self, thresholds: np.ndarray) -> Confusion:
        return confusion(self.probability >= thresholds[:, None], self.label, self.weight)

    def merit(self, goal: Goal, thresholds: np.ndarray) -> np.ndarray:
        """Of each λ; larger is better."""
        if goal.is_threshold_free:
            scores = goal.score_probabilities(self.probability, self.label, self.weight)
            return np.round(goal.direction * scores, 10)
        return goal.merit(self.counts(thresholds))

    def at(self, row: int) -> "InnerPredictions":
        return replace(self, log_odds=self.log_odds[[row]])

    def calibrated(self, log_odds: np.ndarray) -> np.ndarray:
        """Probabilities for new log-odds, by a calibration on the first λ's."""
        # A tree says 0 or 1, which counts as just beyond its other answers.
        known, new = self.log_odds[0], log_odds
        if not np.isfinite(np.append(known, new)).all():
            reach = np.abs(known[np.isfinite(known)]).max(initial=3) + 1
            known, new = (np.nan_to_num(z, posinf=reach, neginf=-reach) for z in (known, new))
        return calibrate(known, self.label, self.weight).probability(new)

    def sweep(self, row: int) -> tuple[np.ndarray, Confusion]:
        """Every threshold that gives different predictions, falling, with its counts."""
        levels, slot = np.unique(-self.probability[row], return_inverse=True)
        tp, fp = (np.cumsum(np.bincount(slot, self.weight * s)) for s in (self.label, ~self.label))
        thresholds = (-levels + np.append(-levels[1:], 0)) / 2
        # Halfway between neighbouring floats would round to the lower, and let its rows in.
        thresholds[:-1] = np.maximum(thresholds[:-1], np.nextafter(-levels[1:], 1))
        return thresholds, Confusion(tp, fp, tp[-1] - tp, fp[-1] - fp)


def usable_splits(
    sample: Sample, seed: int, folds: int, enough: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """As many as hold out `enough` rows of each class, and two at least. Too few rows give none."""
    splits: list[tuple[np.ndarray, np.ndarray]] = []
    scored = np.zeros(2, int)
    # The latest periods come first, as their models are most like the one fitted on all.
    for train, test in reversed(list(inner_splits(sample, seed, folds) or ())):
        if sample.has_both_classes(train) and (scored.min() < enough or len(splits) < 2):
            splits.append((train, test))
            scored += np.bincount(sample.label[test], minlength=2)
    return splits if scored.all() else []


def held_out(sample: Sample, splits: list[tuple[np.ndarray, np.ndarray]]) -> Sample:
    """The tested rows, in the order of the splits, without their attributes."""
    return replace(sample, columns=()).take(np.concatenate([test for _, test in splits]))
