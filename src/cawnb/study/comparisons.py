"""Paired differences between the methods' headline settings."""

from itertools import combinations

import numpy as np

from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import difference, holm
from cawnb.evaluate.metrics import METRICS
from cawnb.study.attainment import goal_jackknife
from cawnb.study.results import Comparison
from cawnb.study.scoring import MethodScores


def compare_methods(scores: list[MethodScores], goal: Goal | None) -> list[Comparison]:
    """The baseline is naive Bayes or else the method listed first. Holm's family is one metric."""
    metrics, figures = list(METRICS), {method.variant.name: method.headline for method in scores}
    if goal:
        metrics.append("score")
        figures = {
            method.variant.name: method.headline.joined(goal_jackknife(method, goal))
            for method in scores
        }
    pairs = list(combinations(sorted(figures, key=lambda name: name != "nb"), 2))
    if not pairs:
        return []
    gaps = [difference(figures[method], figures[baseline]) for baseline, method in pairs]
    plain = np.array([gap.p_value() for gap in gaps])
    adjusted = np.column_stack([holm(family) for family in plain.T])
    return [
        Comparison(method, baseline, metric, *map(float, numbers))
        for (baseline, method), gap, p, raw in zip(pairs, gaps, adjusted, plain, strict=True)
        for metric, *numbers in zip(metrics, gap.value, *gap.interval(), p, raw, strict=True)
    ]
