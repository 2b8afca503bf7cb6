"""The method that a study recommends by default, and the evidence that it takes to beat it.

The best of ten thresholded scores is mostly noise, so choosing it ranks new rows worse than
keeping to a strong method does. docs/benchmarks.md has the measurements.
"""

import numpy as np
from scipy import special

from cawnb.evaluate.evaluation import RowScores, in_whole_groups
from cawnb.learners.methods import Variant
from cawnb.table.sample import Sample

# The methods that are strong on most tables, by their average precision on the field suite.
STRONGEST = ("cawnb-boosted", "catboost", "lightgbm", "ebm", "boosting-balanced", "cawnb-smooth")
# The chance that any challenger wins on its log loss if none is better.
FALSE_WINS = 0.05


def favourite_of(variants: list[Variant]) -> Variant | None:
    """Return the first variant of the strongest method that is present, if one of those is."""
    strong = [variant for variant in variants if variant.method in STRONGEST]
    return min(strong, key=lambda variant: STRONGEST.index(variant.method), default=None)


def has_lower_loss(ours: RowScores, theirs: RowScores, sample: Sample, challengers: int) -> bool:
    """Return whether our calibrated log loss is clearly lower, row by row or group by group.

    The test is one-sided, with Bonferroni's correction for the number of `challengers`.
    """
    is_tested = ~np.isnan(ours.loss)
    rows = in_whole_groups(sample.outcomes.take(is_tested))
    saving = (theirs.loss - ours.loss)[is_tested]
    mean = np.average(saving, weights=rows.weight)
    deviations = (saving - mean) * rows.weight / rows.weight.sum()
    if rows.group is not None:
        deviations = np.bincount(np.unique(rows.group, return_inverse=True)[1], deviations)
    critical_value = special.stdtrit(len(deviations) - 1, 1 - FALSE_WINS / challengers)
    return bool(mean > critical_value * np.linalg.norm(deviations) + 1e-10)
