"""Choose λ and the decision rule by cross-validation in a training set that caches its fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cawnb.evaluate.confidence import case_weight_of
from cawnb.evaluate.confusion import confusion
from cawnb.evaluate.deciding import (
    CLEAR_ERRORS,
    amount_attribute,
    best_within_constraint,
    fit_model_rule,
    merit_of,
)
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.inner import (
    CALIBRATING_FOLDS,
    ENOUGH_ROWS,
    FOLDS,
    InnerPredictions,
    held_out,
    usable_splits,
)
from cawnb.evaluate.ranking import log_loss
from cawnb.leakage.copies import with_duplicates_merged
from cawnb.learners.learner import Fit, Learner, MixingLearner, mixes
from cawnb.model.additive import AdditiveModel
from cawnb.model.decision import DecisionRule, equivalent_threshold
from cawnb.model.effects import InnerFit
from cawnb.solvers.losses import logit, sigmoid
from cawnb.table.sample import Sample

# Out-of-fold predictions by their λ. It is empty where there were too few rows to split.
Inner = dict[float, InnerPredictions]


def key_of(learner: Learner, balances: Sequence[float], *more: Any) -> str:
    """Return a cache key. It is text, because an external estimator's parameters are unhashable."""
    return repr((learner, [*map(float, balances)], *more))


@dataclass
class TrainingSet:
    """Training rows, with a picklable `cache` of what has been fitted and chosen on them."""

    sample: Sample
    seed: int
    cache: dict[Any, Any] = field(default_factory=dict)

    def cached(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self.cache:
            self.cache[key] = make()
        return self.cache[key]

    def prepared(self, learner: Learner) -> Any:
        """Return the learner's preprocessing, fitted on these rows."""
        return self.cached(learner.preparation, lambda: learner.preparation.fit(self.sample))

    def fit(self, learner: Learner, balances: Sequence[float]) -> Fit:
        return self.cached(
            key_of(learner, balances),
            lambda: learner.fit(self.sample, self.prepared(learner), balances, self.seed),
        )

    def fit_with_inner(self, learner: MixingLearner) -> tuple[Fit, InnerPredictions | None]:
        """Return the fit and out-of-fold predictions of a learner that runs its inner folds."""
        return self.cached(key_of(learner, []), lambda: self._fit_with_inner(learner))

    def _fit_with_inner(self, learner: Any) -> tuple[Fit, InnerPredictions | None]:
        """Fit the learner. If it has a `teacher`, cache that fit for other methods to share."""
        teacher = getattr(learner, "teacher", None)
        if teacher is None:
            return learner.fit_with_inner(self.sample, self.prepared(learner), self.seed)
        teacher_fit = self.cached(
            key_of(teacher, []),
            lambda: teacher.fit_with_inner(self.sample, self.prepared(learner), self.seed),
        )
        return learner.fit_to_teacher(self.sample, *teacher_fit, self.seed)

    def inner(self, learner: Learner, balances: Sequence[float], folds: int = FOLDS) -> Inner:
        """Cross-validate within these rows. The inner models are kept if there is only one λ."""
        sample = with_duplicates_merged(self.sample)
        parts, fits = [], []
        splits = usable_splits(sample, self.seed, folds, ENOUGH_ROWS)
        for rows in splits:
            train, test = map(sample.take, rows)
            fit = learner.fit(train, learner.preparation.fit(train), balances, self.seed)
            parts.append(fit.model.log_odds(test.columns))
            if len(balances) == 1 and isinstance(fit.model, AdditiveModel):
                fits.append(InnerFit(fit.additive(), train.weight.sum() / sample.weight.sum()))
        return by_lambda(balances, parts, held_out(sample, splits), fits) if splits else {}


def by_lambda(
    balances: Sequence[float], parts: list[np.ndarray], rows: Sample, fits: list[InnerFit]
) -> Inner:
    """Join the inner folds' log-odds, each of which has axes (λ, row)."""
    pairs = zip(balances, np.hstack(parts), strict=True)
    return {balance: InnerPredictions(log_odds, rows, fits) for balance, log_odds in pairs}


GRID = tuple(step / 10 for step in range(11))


@dataclass(frozen=True)
class Tuning:
    """The `candidates` for λ, the goal, and a fixed `threshold` or "auto" for a fitted rule.

    Our extensions have one model, for which λ only moves the threshold: `lambda_is_threshold`.
    """

    candidates: Sequence[float]
    goal: Goal
    threshold: float | str
    lambda_is_threshold: bool = False

    @property
    def balances(self) -> Sequence[float]:
        """Return the values of λ at which a model is fitted."""
        return [1.0] if self.lambda_is_threshold else self.candidates

    def reported_balance(self, fitted: float, rule: DecisionRule) -> float:
        """Return the λ of the fit or, for an extension, the one that its threshold stands for."""
        if not self.lambda_is_threshold:
            return fitted
        if len(self.candidates) == 1:
            return self.candidates[0]
        return rule.threshold / (1 - rule.threshold) if rule.threshold < 0.5 else 1.0

    def rule(self, inner: InnerPredictions | None, sample: Sample) -> DecisionRule:
        """Return the rule for calibrated risks or, without `inner`, for uncalibrated ones."""
        if isinstance(self.threshold, str):
            if inner is None:
                return DecisionRule(0.5)
            return fit_model_rule(self.goal, inner, amount_attribute(self.goal, sample))
        if self.lambda_is_threshold:
            balance = self.candidates[0] if len(self.candidates) == 1 else 1.0
            return DecisionRule(equivalent_threshold(balance, self.threshold))
        if inner is None:
            return DecisionRule(self.threshold)
        return DecisionRule(float(inner.calibration.probability(logit(self.threshold))))


@dataclass(frozen=True)
class Tuned:
    """A fit, the inner predictions, and the `balance` that they chose."""

    fit: Fit
    inner: Inner
    balance: float


def fit_tuned(
    learner: Learner,
    rows: TrainingSet,
    tuning: Tuning,
    grid: Sequence[float] = (),
    calibrates: bool = True,
) -> Tuned:
    """Choose λ from these rows alone, and fit on all of them.

    With a `grid`, which holds the candidates, every λ of it is fitted; without, only the chosen.
    """
    if mixes(learner):
        fit, predictions = rows.fit_with_inner(learner)
        return Tuned(fit, {1.0: predictions} if predictions else {}, 1.0)
    candidates = tuning.balances
    if tuning.lambda_is_threshold:
        grid = ()
    is_tuned = len(candidates) > 1 or tuning.threshold == "auto"
    inner = {}
    if is_tuned or calibrates:
        balances = grid if grid and is_tuned else candidates
        # An extension's risks must not depend on how its threshold is set.
        folds = FOLDS if is_tuned or tuning.lambda_is_threshold else CALIBRATING_FOLDS
        key = key_of(learner, balances, folds)
        inner = rows.cached(key, lambda: rows.inner(learner, balances, folds))
    balance = choose_lambda(inner, candidates, tuning.goal, tuning.threshold)
    return Tuned(rows.fit(learner, grid or [balance]), inner, balance)


def inner_merit(learner: Learner, rows: TrainingSet, tuning: Tuning) -> float:
    """Return how well a learner serves the goal in the inner folds. Larger is better."""
    inner = rows.inner(learner, tuning.balances)
    if not inner:
        return 0.0
    best = inner[choose_lambda(inner, tuning.balances, tuning.goal, tuning.threshold)]
    return merit_of(tuning.goal, tuning.rule(best, rows.sample), best.risk, best.rows)


def choose_lambda(
    inner: Inner, candidates: Sequence[float], goal: Goal, threshold: float | str
) -> float:
    """Return the best of the candidates. A tie goes to the larger λ."""
    descending = sorted(candidates, reverse=True)
    if not inner or len(descending) == 1:
        return descending[0]
    predictions = [inner[balance] for balance in descending]
    if isinstance(threshold, str):
        return descending[_best_by_log_loss(predictions)]
    return descending[_best_at_threshold(predictions, goal, threshold)]


def _best_by_log_loss(predictions: list[InnerPredictions]) -> int:
    """Return the index of the best λ: 0, unless another's calibrated log loss is clearly lower.

    The decision rule pursues the goal. Choosing λ by the goal as well would mostly fit noise.
    """
    rows = predictions[0].rows
    losses = np.array([log_loss(np.where(rows.label, p.risk, 1 - p.risk)) for p in predictions])
    savings = losses[0] - losses
    mean_saving = np.average(savings, axis=1, weights=rows.weight)
    deviations = (savings - mean_saving[:, None]) * rows.weight / rows.weight.sum()
    if rows.group is not None:
        deviations = np.array([np.bincount(rows.group, row) for row in deviations])
    lower_bound = mean_saving - CLEAR_ERRORS * np.linalg.norm(deviations, axis=1)
    return int(lower_bound.round(10).argmax())


def _best_at_threshold(predictions: list[InnerPredictions], goal: Goal, threshold: float) -> int:
    """Return the index of the λ that scores best at a fixed threshold, as the paper proposes."""
    rows = predictions[0].rows
    probability = sigmoid(np.array([p.log_odds for p in predictions]))
    if goal.is_threshold_free:
        scores = goal.score_probabilities(probability, rows.label, rows.weight)
        return int(np.round(goal.direction * scores, 10).argmax())
    goal, weight = goal.priced(rows)
    counts = confusion(probability >= threshold, rows.label, weight)
    if goal.is_constraint:
        return best_within_constraint(goal, counts, case_weight_of(goal, probability[0], rows))[0]
    return int(goal.merit(counts).argmax())
