"""What can be had without a model."""

from typing import NamedTuple

import numpy as np

from cawnb.evaluate.confusion import Confusion
from cawnb.evaluate.goals import Goal
from cawnb.table.sample import Sample


class Baseline(NamedTuple):
    name: str
    score: float


def baselines(goal: Goal, tested: Sample, prevalence: float | np.ndarray) -> list[Baseline]:
    """The best first. `prevalence` is training's: for all the tested rows, or for each."""
    goal, weight = goal.priced(tested)[0], np.bincount(tested.label, tested.weight, 2)[::-1]
    if goal.kind == "top":
        return [Baseline("random", float(weight[0] / weight.sum()))]
    if goal.is_threshold_free:
        # Rows are ranked only within a fold, where the constant ties them all.
        constant = np.full((1, len(tested)), prevalence if goal.kind == "log_loss" else 0.5)
        score = goal.score_probabilities(constant, tested.label, tested.weight)
        return [Baseline("constant", float(score[0]))]
    called = np.array([0, 1])
    both = Confusion(*np.outer(weight, called), *np.outer(weight, 1 - called))
    names, scores = ("nobody", "everybody"), np.nan_to_num(goal.score(both))
    # One that breaks a floor does not count. Flagging nobody raises no false alarm to break it by.
    counts = goal.shortfall(both) == 0
    counts[0 if goal.kind == "precision" else 1] = True
    order = np.argsort(-goal.merit(both), stable=True)
    return [Baseline(names[i], float(scores[i])) for i in order if counts[i]]
