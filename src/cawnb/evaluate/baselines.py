"""What can be had without a model."""

from typing import NamedTuple

import numpy as np

from cawnb.evaluate.confusion import Confusion
from cawnb.evaluate.goals import Goal
from cawnb.table.sample import Sample


class Baseline(NamedTuple):
    name: str
    score: float


def baselines(goal: Goal, tested: Sample, prevalence: float) -> list[Baseline]:
    """The best first. `prevalence` is training's."""
    goal, weight = goal.priced(tested)[0], np.bincount(tested.label, tested.weight, 2)[::-1]
    if goal.kind == "top":
        return [Baseline("random", float(weight[0] / weight.sum()))]
    if goal.is_threshold_free:
        label = np.array([True, False])
        score = goal.score_probabilities(np.full((1, 2), prevalence), label, weight)
        return [Baseline("constant", float(score[0]))]
    called = np.array([0, 1])
    both = Confusion(*np.outer(weight, called), *np.outer(weight, 1 - called))
    names, scores = ("nobody", "everybody"), np.nan_to_num(goal.score(both))
    return [
        Baseline(names[i], float(scores[i])) for i in np.argsort(-goal.merit(both), stable=True)
    ]
