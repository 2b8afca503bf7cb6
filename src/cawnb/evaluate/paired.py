"""Compare a model with the incumbent on the same rows, and give a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cawnb.evaluate.confusion import ratio
from cawnb.evaluate.evaluation import Summary, evaluate, in_whole_groups
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import Estimate, Uncertain
from cawnb.evaluate.metrics import METRICS, PLACE
from cawnb.evaluate.predictions import Predictions
from cawnb.evaluate.ranking import riskiest
from cawnb.evaluate.splits import Splits
from cawnb.table.sample import Sample

BETTER, WORSE, NOT_SHOWN = "better", "worse", "not shown to differ"
WITHHELD = "withheld"
ROUNDING = 1e-9


class Swaps(NamedTuple):
    """The weighted number of alarms, and of positives by which of the two rules caught them."""

    flagged: float
    caught_by_both: float
    caught_only_by_method: float
    caught_only_by_incumbent: float
    missed_by_both: float

    @property
    def positives(self) -> float:
        return sum(self[1:])


@dataclass(frozen=True)
class PairedComparison:
    """A method ("ours") and the incumbent ("theirs"), compared on the same rows.

    A gain above 0 is in the method's favour. `gain` is by the goal, `ranking_gain` is in ROC AUC,
    and `constraint_gain` is in the recall or precision for which the goal sets a minimum.
    """

    ours: Summary
    theirs: Summary
    our_score: Estimate
    their_score: Estimate
    gain: Estimate
    ranking_gain: Estimate
    constraint_gain: Estimate | None
    # The rows that change flags, at the incumbent's number of alarms and at the method's.
    swaps: Swaps
    swaps_at_ours: Swaps
    # Whether the method, or the incumbent, is a model that was trained on some of these rows.
    ours_has_seen: bool = False
    theirs_has_seen: bool = False


def paired(
    ours: Sequence[Predictions],
    theirs: Sequence[Predictions],
    sample: Sample,
    splits: Splits | None,
    goal: Goal,
) -> tuple[PairedComparison, Uncertain]:
    """Compare two models' predictions for each fold or, without `splits`, for new data.

    Also return the differences, ours minus theirs, in each metric and then in the goal's score.
    On new data, ROC AUC gets DeLong's interval. All others come from a paired jackknife.
    """
    our_scores, their_scores = (
        evaluate(([point] for point in folds), sample, splits) for folds in (ours, theirs)
    )
    jackknife = our_scores.headline_jackknife(goal).minus(their_scores.headline_jackknife(goal))
    differences = jackknife.estimate()
    if splits is None:
        auc = delong(ours[0].probability, theirs[0].probability, in_whole_groups(sample))
        is_auc = np.array([*METRICS, goal.kind]) == "roc_auc"
        differences = Uncertain(
            differences.value,
            np.where(is_auc, auc.variance, differences.variance),
            np.where(is_auc, auc.degrees_of_freedom, differences.degrees_of_freedom),
        )
    tests = (sample.outcomes.take(test) for _, test in splits) if splits else [sample]
    # Summed over the folds, and averaged over the repeats.
    swaps = np.sum(list(map(_swaps, ours, theirs, tests)), axis=0) / jackknife.whole.shape[-1]
    at_theirs, at_ours = map(Swaps._make, swaps.tolist())
    comparison = PairedComparison(
        our_scores.summaries[0],
        their_scores.summaries[0],
        our_scores.score(goal),
        their_scores.score(goal),
        _estimate(differences, -1, goal.direction),
        _estimate(differences, PLACE["roc_auc"]),
        _estimate(differences, PLACE[goal.kind]) if goal.is_constraint else None,
        at_theirs,
        at_ours,
    )
    return comparison, differences


def _estimate(differences: Uncertain, place: int, direction: int = 1) -> Estimate:
    """Return the difference at index `place` with its interval, multiplied by `direction`."""
    low, high = sorted(direction * float(end[place]) for end in differences.interval())
    return Estimate(direction * float(differences.value[place]), np.nan, low, high)


def _cross_table(
    method: np.ndarray, incumbent: np.ndarray, reference: np.ndarray, test: Sample
) -> Swaps:
    """Cross-tabulate two sets of flags on the positives. `reference` gives the number of alarms."""
    method, incumbent = 1.0 * method, 1.0 * incumbent
    positive = test.weight * test.label
    cells = (
        method * incumbent,
        method * (1 - incumbent),
        (1 - method) * incumbent,
        (1 - method) * (1 - incumbent),
    )
    return Swaps(float(reference @ test.weight), *(float(cell @ positive) for cell in cells))


def _swaps(ours: Predictions, theirs: Predictions, test: Sample) -> tuple[Swaps, Swaps]:
    """Return the swaps at the incumbent's number of alarms, and then at the method's.

    Tied rows count as if the method and the incumbent each broke ties independently at random.
    """

    def as_many_as(flags: np.ndarray, predictions: Predictions) -> np.ndarray:
        proportion = float(np.average(flags, weights=test.weight))
        return riskiest(predictions.probability, test.weight, proportion)[1]

    our_flags, their_flags = (each.decided(test.weight).flagged for each in (ours, theirs))
    return (
        _cross_table(as_many_as(their_flags, ours), their_flags, their_flags, test),
        _cross_table(our_flags, as_many_as(our_flags, theirs), our_flags, test),
    )


def _placements(score: np.ndarray, sample: Sample) -> np.ndarray:
    """Return the proportion of the other class that each row is ranked correctly against."""
    level = np.unique(score, return_inverse=True)[1]

    def proportion_below(in_class: np.ndarray) -> np.ndarray:
        mass = np.bincount(level, sample.weight * in_class)
        return ratio(mass.cumsum() - mass / 2, mass.sum())[level]

    negatives_below = proportion_below(~sample.label)
    positives_above = 1 - proportion_below(sample.label)
    return np.where(sample.label, negatives_below, positives_above)


def delong(first: np.ndarray, second: np.ndarray, sample: Sample) -> Uncertain:
    """Return the ROC AUC of `first` minus that of `second`, with its variance.

    The variance is that of DeLong et al. (1988). With groups, the groups are the independent units,
    as in Obuchowski (1997).
    """
    differences = _placements(first, sample) - _placements(second, sample)
    row_class = sample.label.astype(int)
    class_weight = np.bincount(row_class, sample.weight, 2)
    class_rows = np.bincount(row_class, minlength=2)
    value = ratio(differences @ (sample.weight * sample.label), class_weight[1])
    influence = sample.weight / class_weight[row_class] * (differences - value)
    if sample.group is None:
        variance = ratio(class_rows, class_rows - 1) @ np.bincount(row_class, influence**2, 2)
        return Uncertain(value, variance, np.inf)
    group = np.unique(sample.group, return_inverse=True)[1]
    group_influence = np.bincount(group, influence)
    groups = len(group_influence)
    return Uncertain(value, groups / (groups - 1) * group_influence @ group_influence, groups - 1)


def _sign(difference: Estimate) -> int:
    """Return the sign of a difference, or 0 unless its interval excludes 0 beyond rounding."""
    return int(difference.low > ROUNDING) - int(difference.high < -ROUNDING)


def constraint_lead(paired: PairedComparison, goal: Goal) -> int:
    """Return who leads on the minimum recall or precision: 1 (method), -1 (incumbent) or 0.

    One leads if the other is lower and misses the minimum, and either that difference or that miss
    is statistically clear.
    """
    if not paired.constraint_gain:
        return 0
    lead = 1 if paired.constraint_gain.value > 0 else -1
    behind = (paired.theirs if lead > 0 else paired.ours).metrics[goal.kind]
    is_clear = _sign(paired.constraint_gain) != 0 or behind.high < goal.value
    is_apart = abs(paired.constraint_gain.value) > ROUNDING
    return lead if is_clear and is_apart and behind.value < goal.value else 0


def is_settled_by_constraint(paired: PairedComparison, goal: Goal) -> bool:
    """Return whether exactly one of the two clearly misses the minimum, and is clearly behind."""
    if not (
        paired.constraint_gain and _sign(paired.constraint_gain) and constraint_lead(paired, goal)
    ):
        return False
    method_misses, incumbent_misses = (
        summary.metrics[goal.kind].high < goal.value for summary in (paired.ours, paired.theirs)
    )
    return method_misses != incumbent_misses


def verdict_of(paired: PairedComparison, goal: Goal) -> str:
    """Return whether the method is better than the incumbent, worse, or not shown to differ.

    A model that is behind on the minimum recall cannot win on precision, and vice versa. If a model
    was trained on these rows, the verdict is withheld unless that model loses.
    """
    lead, sign = constraint_lead(paired, goal), _sign(paired.gain)
    if is_settled_by_constraint(paired, goal):
        sign = lead
    elif lead == -sign:
        sign = 0
    if (paired.theirs_has_seen and sign <= 0) or (paired.ours_has_seen and sign >= 0):
        return WITHHELD
    return {1: BETTER, -1: WORSE, 0: NOT_SHOWN}[sign]
