"""Choose λ, the threshold or both, by cross-validation inside the training data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np

from cawnb.data.sample import Sample
from cawnb.models.decision.confusion import Confusion, confusion
from cawnb.models.decision.goals import IF_NEEDED, Goal
from cawnb.models.learner import ClosedFormLearner, Learner
from cawnb.prepare.splits import inner_splits
from cawnb.solvers.losses import sigmoid

GRID = tuple(step / 10 for step in range(11))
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
    parts, scored = [], np.zeros(2, int)
    for rows in inner_splits(sample, seed) or ():
        train, test = map(sample.take, rows)
        if not train.has_both_classes():
            continue
        model = learner.fit(train, learner.preparation.fit(train), grid, seed)
        parts.append((model.log_odds(test.columns), test.label, test.weight))
        scored += np.bincount(test.label, minlength=2)
        if scored.min() >= ENOUGH_ROWS:
            break
    if not scored.all():
        return None
    return InnerPredictions(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))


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
        remarks = ["had too few rows to tune its threshold"] if isinstance(threshold, str) else []
        return Choice(thresholds, places[0], remarks)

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
    remarks = ["moved its threshold too, as λ alone could not go far enough"] if is_needed else []
    if is_short:
        remarks.append(f"could not reach {goal.floor_text} on its training rows")
    return Choice(thresholds, best, remarks)


@dataclass(frozen=True)
class Aim:
    """The `candidates` for λ, the goal, and the threshold or the rule that moves it."""

    candidates: Sequence[float]
    goal: Goal
    threshold: float | str


@dataclass(frozen=True)
class Tuned:
    """A model at each of its `balances`. `inner`, if any was needed, has a row for each too."""

    model: Any
    balances: list[float]
    choice: Choice
    inner: InnerPredictions | None


def fit_tuned(
    learner: Learner,
    sample: Sample,
    prepared: Any,
    aim: Aim,
    seed: int,
    grid: Sequence[float] = (),
    calibrates: bool = False,
) -> Tuned:
    """Choose λ and the threshold from these rows alone, and fit on all of them.

    With a `grid`, which holds the candidates, every λ of it is fitted; without, only the chosen.
    """
    is_free = len(aim.candidates) > 1
    if is_free and aim.threshold == 0.5 and _has_closed_form(learner, aim.goal):
        model = learner.fit(sample, prepared, grid, seed, aim.goal)
        balances = model.balances.tolist()
        inner = inner_predictions(learner, sample, balances, seed) if calibrates else None
        choice = Choice(np.full(len(balances), 0.5), len(balances) - 1, [])
        return Tuned(model, balances, choice, inner)
    balances = list(grid or aim.candidates)
    needs_inner = is_free or isinstance(aim.threshold, str) or calibrates
    inner = inner_predictions(learner, sample, balances, seed) if needs_inner else None
    choice = choose(inner, balances, aim.candidates, aim.goal, aim.threshold)
    if not grid:
        kept = [choice.best]
        balances, choice = (
            [balances[choice.best]],
            Choice(choice.thresholds[kept], 0, choice.remarks),
        )
        inner = inner and replace(inner, log_odds=inner.log_odds[kept])
    return Tuned(learner.fit(sample, prepared, balances, seed), balances, choice, inner)


def _has_closed_form(learner: Learner, goal: Goal) -> TypeGuard[ClosedFormLearner]:
    return isinstance(learner, ClosedFormLearner) and learner.has_closed_form_lambda(goal)
