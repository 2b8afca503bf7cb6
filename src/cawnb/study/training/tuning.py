"""Choose λ, the threshold or both, by cross-validation inside the training data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log2
from typing import Any, TypeGuard

import numpy as np

from cawnb.evaluate.goals import IF_NEEDED, Goal
from cawnb.evaluate.inner import CALIBRATING_FOLDS, InnerPredictions
from cawnb.learners.learner import ClosedFormLearner, Fit, Learner, mixes, shifts_for
from cawnb.study.training.training_set import TrainingSet, key_of

GRID = tuple(step / 10 for step in range(11))


@dataclass(frozen=True)
class Choice:
    """A threshold for each λ of the grid, and the place of the best λ."""

    thresholds: np.ndarray
    best: int
    remarks: list[str]

    def alone(self) -> "Choice":
        return Choice(self.thresholds[[self.best]], 0, self.remarks)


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
        remark = "could not hold out rows of both classes to tune its threshold"
        return Choice(thresholds, places[0], [remark] if isinstance(threshold, str) else [])
    goal, inner = inner.priced(goal)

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
class Tuning:
    """The `candidates` for λ, the goal, and the threshold or the rule that moves it."""

    candidates: Sequence[float]
    goal: Goal
    threshold: float | str


@dataclass(frozen=True)
class Tuned:
    """A fit, and the choice among its λ. `inner`, where it calibrates, is for the chosen one."""

    fit: Fit
    choice: Choice
    inner: InnerPredictions | None


def works_out_lambda(learner: Any, tuning: Tuning) -> TypeGuard[ClosedFormLearner]:
    is_free = len(tuning.candidates) > 1 and tuning.threshold == 0.5
    has_formula = hasattr(learner, "has_closed_form_lambda")
    return is_free and has_formula and learner.has_closed_form_lambda(tuning.goal)


def fit_tuned(
    learner: Learner,
    rows: TrainingSet,
    tuning: Tuning,
    grid: Sequence[float] = (),
    calibrates: bool = False,
) -> Tuned:
    """Choose λ and the threshold from these rows alone, and fit on all of them.

    With a `grid`, which holds the candidates, every λ of it is fitted; without, only the chosen.
    """
    if mixes(learner):
        return _shifted(*rows.fit_with_inner(learner), tuning, grid)
    if works_out_lambda(learner, tuning):
        fit = rows.fit_for(learner, grid, tuning.goal)
        balances = list(fit.balances)
        inner = _inner_near(learner, rows, balances[-1]) if calibrates else None
        choice = Choice(np.full(len(balances), 0.5), len(balances) - 1, [])
        return Tuned(fit, choice, inner)
    balances = list(grid or tuning.candidates)
    choice, inner = rows.cached(
        key_of(learner, balances, tuning, calibrates),
        lambda: _by_inner_folds(learner, rows, tuning, balances, calibrates),
    )
    if not grid:
        balances, choice = [balances[choice.best]], choice.alone()
    return Tuned(rows.fit(learner, balances), choice, inner)


def _by_inner_folds(
    learner: Learner, rows: TrainingSet, tuning: Tuning, balances: list[float], calibrates: bool
) -> tuple[Choice, InnerPredictions | None]:
    """One set of inner predictions serves λ, the threshold and the calibration."""
    is_tuned = len(tuning.candidates) > 1 or isinstance(tuning.threshold, str)
    inner = rows.inner(learner, balances) if is_tuned else None
    choice = choose(inner, balances, tuning.candidates, tuning.goal, tuning.threshold)
    if calibrates and not is_tuned:
        return choice, rows.inner(learner, [balances[choice.best]], CALIBRATING_FOLDS)
    return choice, inner and inner.at(choice.best)


def _inner_near(learner: Learner, rows: TrainingSet, balance: float) -> InnerPredictions | None:
    """Fitted at the nearest power of two, which other folds share, and shifted from there."""
    near = 2.0 ** round(log2(balance))
    inner = rows.cached(
        key_of(learner, [near], "inner"), lambda: rows.inner(learner, [near], CALIBRATING_FOLDS)
    )
    return inner and replace(inner, log_odds=inner.log_odds + np.log(near / balance))


def _shifted(
    fit: Fit, inner: InnerPredictions | None, tuning: Tuning, grid: Sequence[float]
) -> Tuned:
    """For a model in which λ only shifts the log-odds, so that one fit serves every λ."""
    candidates, balances = tuning.candidates, list(grid or tuning.candidates)
    if inner and len(candidates) > 1 and tuning.threshold == 0.5 and tuning.goal.has_closed_form:
        balances = [*grid, tuning.goal.best_balance(inner.probability[0], inner.weight)]
        choice = Choice(np.full(len(balances), 0.5), len(balances) - 1, [])
    else:
        shifts = shifts_for(balances)[:, None]
        along_grid = inner and replace(inner, log_odds=inner.log_odds + shifts)
        choice = choose(along_grid, balances, candidates, tuning.goal, tuning.threshold)
    if inner:
        inner = replace(inner, log_odds=inner.log_odds + shifts_for(balances)[choice.best])
    if not grid:
        balances, choice = [balances[choice.best]], choice.alone()
    return Tuned(fit.shifted(balances), choice, inner)


def inner_merit(learner: Learner, rows: TrainingSet, tuning: Tuning) -> float:
    """How well these settings serve the goal at their best operating point; larger is better."""
    inner = rows.inner(learner, tuning.candidates)
    if inner is None:
        return 0.0
    choice = choose(inner, tuning.candidates, tuning.candidates, tuning.goal, tuning.threshold)
    if tuning.goal.kind == "log_loss":
        best = inner.at(choice.best)
        probability = best.calibrated(best.log_odds)
        return -float(tuning.goal.score_probabilities(probability, inner.label, inner.weight)[0])
    goal, inner = inner.priced(tuning.goal)
    return float(inner.merit(goal, choice.thresholds)[choice.best])
