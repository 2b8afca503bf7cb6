"""How well each method's operating point served the user's goal, on the folds it never saw."""

import numpy as np

from cawnb.evaluate.intervals import Jackknife, corrected
from cawnb.evaluate.results import Attainment
from cawnb.evaluate.scoring import MethodScores
from cawnb.models.confusion import Confusion


def _headline_counts(scores: MethodScores) -> np.ndarray:
    """Axes (cell, repeat, fold)."""
    return scores.tallies.sums[:4, [s.headline for s in scores.settings].index(True)]


def goal_jackknife(scores: MethodScores) -> Jackknife:
    counts, goal = _headline_counts(scores), scores.variant.goal
    pooled = counts.sum(axis=-1)
    rest = np.maximum(pooled[..., None] - counts, 0)
    return Jackknife(goal.score(Confusion(*pooled)), goal.score(Confusion(*rest)))


def attainment(scores: MethodScores) -> Attainment:
    goal, jackknife = scores.variant.goal, goal_jackknife(scores)
    estimate = corrected(jackknife.value, jackknife.pseudo_values)
    low, high = np.clip(estimate.interval(), 0, np.inf if goal.kind == "cost" else 1).tolist()
    counts = Confusion(*_headline_counts(scores))
    # A fold without positives says nothing about recall. One without alarms misses its precision.
    judged = (counts.tp + counts.fn > 0) | (goal.kind != "recall")
    held = int((judged & (goal.shortfall(counts) == 0)).sum()) if goal.is_floor else None
    return Attainment(str(goal), float(estimate.value), low, high, held, int(judged.sum()))
