"""Paired differences between the methods' headline settings."""

from itertools import combinations

import numpy as np

from cawnb.evaluate.intervals import difference, holm
from cawnb.evaluate.metrics import METRICS
from cawnb.evaluate.results import Comparison
from cawnb.evaluate.scoring import MethodScores


def compare_methods(scores: list[MethodScores]) -> list[Comparison]:
    """The baseline is naive Bayes or else the method listed first. Holm's family is one metric."""
    pairs = list(combinations(sorted(scores, key=lambda own: own.variant.name != "nb"), 2))
    if not pairs:
        return []
    gaps = [difference(method.headline, baseline.headline) for baseline, method in pairs]
    plain = np.array([gap.p_value() for gap in gaps])
    adjusted = np.column_stack([holm(family) for family in plain.T])
    return [
        Comparison(method.variant.name, baseline.variant.name, metric, *map(float, numbers))
        for (baseline, method), gap, p, raw in zip(pairs, gaps, adjusted, plain, strict=True)
        for metric, *numbers in zip(METRICS, gap.value, *gap.interval(), p, raw, strict=True)
    ]
