"""Choose λ, the threshold or both, by cross-validation inside the training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np

from cawnb.data.sample import Sample
from cawnb.models.decision.calibration import calibrate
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

    def merit(self, goal: Goal, thresholds: np.ndarray) -> np.ndarray:
        """Of each λ; larger is better."""
        if goal.is_threshold_free:
            scores = goal.score_probabilities(self.probability, self.label, self.weight)
            return np.round(goal.direction * scores, 10)
        return goal.merit(self.counts(thresholds))

    def at(self, row: int) -> "InnerPredictions":
        return InnerPredictions(self.log_odds[[row]], self.label, self.weight)

    def calibrated(self, log_odds: np.ndarray) -> np.ndarray:
        """Probabilities for new log-odds, by a calibration on the first λ's."""
        # A tree says 0 or 1, which counts as just beyond its other answers.
        known = self.log_odds[0]
        reach = np.abs(known[np.isfinite(known)]).max(initial=3) + 1
        known, new = (np.nan_to_num(z, posinf=reach, neginf=-reach) for z in (known, log_odds))
        return calibrate(known, self.label, self.weight).probability(new)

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
    """The best of the `candidates`, which lie on the rising `grid`. A tie goes to the larger λ.

    A goal that is free of the threshold leaves that to F1.
    """
    thresholds = np.full(len(grid), 0.5 if isinstance(threshold, str) else threshold)
    places = [grid.index(balance) for balance in reversed(candidates)]
    if inner is None:
        remarks = ["had too few rows to tune its threshold"] if isinstance(threshold, str) else []
        return Choice(thresholds, places[0], remarks)

    def judge() -> tuple[int, bool]:
        best = places[int(inner.merit(goal, thresholds)[places].argmax())]
        return best, bool(goal.shortfall(inner.counts(thresholds))[best] > 0)

    best, is_short = judge()
    # λ = 0 calls nearly every row positive, so the useful grid ends just above it.
    useful = [balance for balance in candidates if balance > 0] or [0]
    is_needed = threshold == IF_NEEDED and (is_short or not useful[0] < grid[best] < useful[-1])
    if is_needed or threshold == "auto":
        deciding = Goal() if goal.is_threshold_free else goal
        for row in range(len(grid)):
            levels, counts = inner.sweep(row)
            thresholds[row] = levels[deciding.merit(counts).argmax()]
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
    """A model at each of its `balances`. `inner`, where it calibrates, is for the chosen one."""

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
        inner = inner_predictions(learner, sample, balances[-1:], seed) if calibrates else None
        choice = Choice(np.full(len(balances), 0.5), len(balances) - 1, [])
        return Tuned(model, balances, choice, inner)
    balances = list(grid or aim.candidates)
    is_tuned = is_free or isinstance(aim.threshold, str)
    inner = inner_predictions(learner, sample, balances, seed) if is_tuned else None
    choice = choose(inner, balances, aim.candidates, aim.goal, aim.threshold)
    if calibrates and not is_tuned:
        inner = inner_predictions(learner, sample, [balances[choice.best]], seed)
    elif inner:
        inner = inner.at(choice.best)
    if not grid:
        balances = [balances[choice.best]]
        choice = Choice(choice.thresholds[[choice.best]], 0, choice.remarks)
    return Tuned(learner.fit(sample, prepared, balances, seed), balances, choice, inner)


def inner_merit(learner: Learner, sample: Sample, aim: Aim, seed: int) -> float:
    """How well these settings serve the goal at their best operating point; larger is better."""
    inner = inner_predictions(learner, sample, aim.candidates, seed)
    if inner is None:
        return 0.0
    choice = choose(inner, aim.candidates, aim.candidates, aim.goal, aim.threshold)
    if aim.goal.kind == "log_loss":
        best = inner.at(choice.best)
        probability = best.calibrated(best.log_odds)
        return -float(aim.goal.score_probabilities(probability, inner.label, inner.weight)[0])
    return float(inner.merit(aim.goal, choice.thresholds)[choice.best])


def _has_closed_form(learner: Learner, goal: Goal) -> TypeGuard[ClosedFormLearner]:
    return isinstance(learner, ClosedFormLearner) and learner.has_closed_form_lambda(goal)
