"""Choose the method to recommend, and correct its score for selection bias (optimism)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cawnb.evaluate.confusion import Confusion
from cawnb.evaluate.evaluation import Evaluation, RowScores
from cawnb.evaluate.goals import Baseline, Goal
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.metrics import METRICS
from cawnb.learners.methods import Variant
from cawnb.study.favourite import favourite_of, has_lower_loss
from cawnb.study.fitted import FittedStudy
from cawnb.study.results import DatasetScores
from cawnb.table.sample import Sample

TIED, UNPROVEN, LIKELY, CLEAR = "a tie", "could be chance", "probably", "yes"
ENOUGH_FOLDS = 5
WIDE_INTERVAL = 0.15
# The bootstrap draws about this many rows in all: with more rows, optimism is small and stable.
ROWS_RESAMPLED = 1_000_000
MIN_RESAMPLES, MAX_RESAMPLES = 20, 500


def has_too_few_folds(result: DatasetScores, method: str) -> bool:
    """Return whether the ROC AUC interval includes 0.5 only because few folds make it wide."""
    auc = result.headline(method).metrics["roc_auc"]
    is_wide = result.folds < ENOUGH_FOLDS and not auc.high - auc.low <= WIDE_INTERVAL
    return is_wide and auc.value > 0.5 and not result.has_learned(method)


def is_at_chance(result: DatasetScores, method: str) -> bool:
    """Return whether the method ranks no better than chance, with enough folds to tell."""
    return not (result.has_learned(method) or has_too_few_folds(result, method))


def constraint_shortfall(result: DatasetScores, method: str) -> float:
    """Return how far the top of the method's interval is below the minimum recall or precision.

    A method that aims at a minimum lands above or below it by chance, so only a clear miss counts.
    """
    if not result.goal.is_constraint:
        return 0.0
    reached = result.headline(method).metrics[result.goal.kind]
    return max(result.goal.value - float(np.nan_to_num(reached.high)), 0)


def merit(result: DatasetScores, method: str) -> float:
    """Return the cross-validated score, signed so that larger is better. Undefined is worst."""
    score = result.cross_validated(method).score.value
    return -np.inf if np.isnan(score) else round(result.goal.direction * score, 10)


def standing(result: DatasetScores, method: str) -> tuple[bool, bool, float]:
    """Return the criteria that outrank the score, in order of priority. Larger is better.

    They are: beating chance, keeping the declared directions, and meeting the goal's constraint.
    """
    has_skill = not is_at_chance(result, method)
    return has_skill, not result.breaks_directions(method), -constraint_shortfall(result, method)


def best_variant(result: DatasetScores, among: list[Variant] | None = None) -> Variant:
    """Return the method with the best `standing`, and then score. Ties go to the first listed."""
    return max(
        among or result.variants, key=lambda v: (standing(result, v.name), merit(result, v.name))
    )


class Choice(NamedTuple):
    """The `chosen` method, and the `favourite` that the others had to beat, if there is one."""

    chosen: Variant
    favourite: Variant | None


def choose(result: DatasetScores, study: FittedStudy, among: list[Variant]) -> Choice:
    """Choose the favourite, unless others clearly beat it; then choose the best of those.

    A challenger wins by the goal, or by its log loss unless it is likely to be worse by the goal.
    """
    top = best_variant(result, among)
    eligible = [each for each in among if standing(result, each.name) == standing(result, top.name)]
    favourite = favourite_of(eligible) if result.design.has_favourite else None
    if favourite is None:
        return Choice(top, None)
    challengers, winners = [variant for variant in eligible if variant != favourite], []
    for variant in challengers:
        behind, proof = _difference_from_best(result, favourite.name, variant.name)
        is_behind = behind is not None and behind.value > 0
        if proof in (CLEAR, LIKELY) and is_behind:
            continue
        ours, theirs = (study.methods[each.name].scores.rows for each in (variant, favourite))
        if proof == CLEAR or has_lower_loss(ours, theirs, study.data.sample, len(challengers)):
            winners.append(variant)
    return Choice(best_variant(result, winners) if winners else favourite, favourite)


def _goal_scores(
    goal: Goal, predictions: np.ndarray, label: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Return each method's score, signed so that larger is better.

    `predictions` has axes (method, row).
    """
    if goal.is_threshold_free:
        return goal.direction * goal.score_probabilities(predictions, label, weight + 1e-12)
    positive, negative = weight * label, weight * ~label
    tp, fp = predictions @ positive, predictions @ negative
    return goal.direction * goal.score(Confusion(tp, fp, positive.sum() - tp, negative.sum() - fp))


def _row_predictions(goal: Goal, rows: RowScores, label: np.ndarray) -> np.ndarray:
    """Return the predictions that the goal scores: probabilities, ranks or flags."""
    if goal.kind == "log_loss":
        likelihood = np.exp(-rows.loss)
        return np.where(label, likelihood, 1 - likelihood)
    return rows.rank if goal.is_threshold_free else rows.flagged


def optimism(result: DatasetScores, rows: dict[str, RowScores], sample: Sample) -> float:
    """Estimate how much the best method's score is inflated by choosing the best of several.

    This is Tsamardinos et al.'s bootstrap: choose a method on a resample, and score it on the rows
    left out. The optimism is how far it falls short, on those rows, of the method chosen on all the
    rows. Only methods with the best `standing` compete.
    """
    best_standing = standing(result, best_variant(result).name)
    names = [name for name in rows if standing(result, name) == best_standing]
    if len(names) < 2:
        return 0.0
    tested = ~np.isnan(rows[names[0]].flagged)
    predictions = np.array(
        [_row_predictions(result.goal, rows[name], sample.label)[tested] for name in names]
    )
    goal, weight = result.goal.priced(sample.outcomes.take(tested))
    label = sample.label[tested]
    group = np.flatnonzero(tested) if sample.group is None else sample.group[tested]
    unit = np.unique(group, return_inverse=True)[1]
    best_overall = np.nan_to_num(
        _goal_scores(goal, predictions, label, weight), nan=-np.inf
    ).argmax()
    random = np.random.default_rng(0)
    units = unit.max() + 1
    resamples = min(max(ROWS_RESAMPLED // len(label), MIN_RESAMPLES), MAX_RESAMPLES)
    shortfalls = []
    for _ in range(resamples):
        # Draw whole groups, if there are any, and weight each row by how often it was drawn.
        times_drawn = np.bincount(random.integers(units, size=units), minlength=units)[unit]
        is_left_out = times_drawn == 0
        if label[times_drawn > 0].any() and label[is_left_out].any():
            in_bag = _goal_scores(goal, predictions, label, weight * times_drawn)
            out_of_bag = np.nan_to_num(_goal_scores(goal, predictions, label, weight * is_left_out))
            best_in_bag = np.nan_to_num(in_bag, nan=-np.inf).argmax()
            shortfalls.append(out_of_bag[best_overall] - out_of_bag[best_in_bag])
    return max(float(np.mean(shortfalls)), 0) if shortfalls else 0.0


class Advantage(NamedTuple):
    """A method's `score` compared with the best `baseline` that needs no model.

    `is_clear` says that it is ahead, and that its interval excludes the baseline's score.
    """

    score: Estimate
    baseline: Baseline
    is_ahead: bool
    is_clear: bool


class RankedMethod(NamedTuple):
    """A method's place in the ranking, with its `role` on the shortlist or "".

    `behind` is how far its score lies behind the recommended method's, and `proof` says how strong
    the evidence for that difference is.
    """

    variant: Variant
    role: str
    behind: Estimate | None
    proof: str


@dataclass(frozen=True)
class Answer:
    """The recommended method, how well it does, and how the others stand against it.

    `favourite` is the method that is recommended unless it is clearly beaten, if there is one.
    `saved` is the best method whose model can be saved. `score` and `evaluation` come from the
    `basis`: the test file if there is one, or else the folds. `expected` is the cross-validated
    score, less the `optimism` of choosing the best. `is_clear_drop` says that the test score is
    worse than that. `ranking` has the methods with a role, and then the rest by their scores.
    """

    best: Variant
    favourite: Variant | None
    saved: Variant | None
    basis: str
    score: Estimate
    expected: Estimate
    optimism: float
    evaluation: Evaluation
    advantages: dict[str, Advantage]
    ranking: list[RankedMethod]
    has_learned_nothing: bool
    has_too_few_folds: bool
    is_clear_drop: bool
    misses_constraint: bool

    @property
    def featured(self) -> list[Variant]:
        """Return the recommended method and, if that cannot be saved, the one in best.json."""
        return [self.best, self.saved] if self.saved and self.saved != self.best else [self.best]

    @property
    def advantage(self) -> Advantage:
        return self.advantages[self.best.name]


def answer_of(result: DatasetScores, study: FittedStudy) -> Answer:
    goal = result.goal
    best, favourite = choose(result, study, result.variants)
    savable = [variant for variant in result.variants if variant.name in result.finals]
    saved = best if best in savable else None
    if savable and saved is None:
        saved = choose(result, study, savable).chosen
    rows = {variant.name: study.methods[variant.name].scores.rows for variant in result.variants}
    # The favourite was not picked for its score, so that score is not flattered.
    bias = 0.0 if best == favourite else optimism(result, rows, study.data.sample)
    expected = _corrected(result.cross_validated(best.name).score, goal, bias)
    evaluation = result.evaluation(best.name)
    reached = evaluation.headline.metrics
    basis, score = result.folds_basis, expected
    misses_constraint = constraint_shortfall(result, best.name) > 0
    if result.has_test:
        basis, score = "test", evaluation.score
        misses_constraint = (
            goal.is_constraint and not reached[goal.kind].value >= goal.value - 1e-12
        )
    scores = {name: result.evaluation(name).score for name in rows} | {best.name: score}
    return Answer(
        best,
        favourite,
        saved,
        basis,
        score,
        expected,
        bias,
        evaluation,
        {name: _advantage(goal, each, result.baselines[0]) for name, each in scores.items()},
        _ranking(result, best, saved),
        has_learned_nothing=is_at_chance(result, best.name) and not reached["roc_auc"].low > 0.5,
        has_too_few_folds=has_too_few_folds(result, best.name) and not result.has_test,
        is_clear_drop=result.has_test and _is_clear_drop(goal, score, expected),
        misses_constraint=misses_constraint,
    )


def _advantage(goal: Goal, score: Estimate, baseline: Baseline) -> Advantage:
    is_ahead = goal.direction * (score.value - baseline.score) > 1e-12
    is_clear = is_ahead and not score.low <= baseline.score <= score.high
    return Advantage(score, baseline, is_ahead, is_clear)


def _is_clear_drop(goal: Goal, score: Estimate, expected: Estimate) -> bool:
    """Return whether a score is worse than expected, by more than both intervals allow."""
    lower, higher = (score, expected) if goal.direction > 0 else (expected, score)
    margin = math.hypot(lower.high - lower.value, higher.value - higher.low)
    return higher.value - lower.value > margin


def _ranking(result: DatasetScores, best: Variant, saved: Variant | None) -> list[RankedMethod]:
    """Rank the methods: those with a role on the shortlist, and then the rest by their scores."""
    roles = {best.name: "recommended"}
    if saved:
        roles.setdefault(saved.name, "the best that can be saved")
    top = best_variant(result)
    cards = [v for v in result.variants if v.kind.family == "scorecard"]
    paper_methods = [v for v in result.variants if v.kind.has_lambda and not v.kind.is_extension]
    others = [v for v in result.variants if v.name not in roles and v not in cards + paper_methods]
    baselines = [v for v in others if not v.kind.has_lambda]
    if candidates := baselines if baselines and best.kind.has_lambda else others:
        runner_up = top if top in others else best_variant(result, candidates)
        roles[runner_up.name] = "the best baseline" if runner_up in baselines else "an alternative"
    for members, role in (
        (paper_methods, "the best weighted naive Bayes"),
        (cards, "fits on one page"),
    ):
        if members:
            roles.setdefault(best_variant(result, members).name, role)
    if top not in (best, saved):
        roles[top.name] = "the highest score"
    variants = {variant.name: variant for variant in result.variants}
    rest = sorted(variants.keys() - roles.keys(), key=lambda name: (-merit(result, name), name))
    return [
        RankedMethod(
            variants[name], roles.get(name, ""), *_difference_from_best(result, best.name, name)
        )
        for name in [*roles, *rest]
    ]


def _difference_from_best(
    result: DatasetScores, best: str, other: str
) -> tuple[Estimate | None, str]:
    """Return how far `other` scores behind `best`, and how strong the evidence for that is.

    Return (None, "") if the two were not compared.
    """
    goal = result.goal
    for pair in result.comparisons:
        is_goal_metric = pair.metric == (goal.metric or "score")
        if is_goal_metric and {pair.method, pair.baseline} == {best, other}:
            sign = goal.direction * (1 if pair.method == best else -1)
            low, high = sorted([sign * pair.low, sign * pair.high])
            if pair.p_value < 0.05:
                proof = CLEAR
            elif pair.p_unadjusted < 0.05:
                proof = LIKELY
            else:
                proof = UNPROVEN
            is_no_worse = merit(result, other) >= merit(result, best)
            if is_no_worse and standing(result, other) != standing(result, best):
                proof = "passed over"
            elif merit(result, other) == merit(result, best):
                proof = TIED
            return Estimate(sign * pair.difference, np.nan, low, high), proof
    return None, ""


def _corrected(measured: Estimate, goal: Goal, optimism: float) -> Estimate:
    """Remove the optimism from a score and its interval, which still covers the measured score."""
    maximum = METRICS[goal.metric].most if goal.metric else np.inf
    shifted = np.array([measured.value, measured.low, measured.high]) - goal.direction * optimism
    value, low, high = np.clip(shifted, 0, maximum).tolist()
    return Estimate(value, np.nan, min(low, measured.value), max(high, measured.value))
