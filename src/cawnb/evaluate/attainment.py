"""How well each method's operating point served the user's goal, on the folds it never saw."""

import numpy as np

from cawnb.evaluate.intervals import Jackknife, nadeau_bengio, other_folds
from cawnb.evaluate.results import Attainment
from cawnb.evaluate.scoring import MethodScores
from cawnb.models.decision.confusion import Confusion


def goal_jackknife(scores: MethodScores) -> Jackknife:
    counts, goal = scores.headline_counts, scores.variant.goal
    pooled, rest = Confusion(*counts.sum(axis=-1)), Confusion(*other_folds(counts))
    return Jackknife(goal.score(pooled), goal.score(rest))


def attainment(scores: MethodScores) -> Attainment:
    goal, jackknife = scores.variant.goal, goal_jackknife(scores)
    estimate = nadeau_bengio(jackknife.value, jackknife.pseudo_values)
    low, high = np.clip(estimate.interval(), 0, np.inf if goal.kind == "cost" else 1).tolist()
    counts = Confusion(*scores.headline_counts)
    # A fold without positives says nothing about recall. One without alarms misses its precision.
    judged = (counts.tp + counts.fn > 0) | (goal.kind != "recall")
    held = int((judged & (goal.shortfall(counts) == 0)).sum()) if goal.is_floor else None
    return Attainment(str(goal), float(estimate.value), low, high, held, int(judged.sum()))
