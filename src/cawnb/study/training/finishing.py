"""Fit a model on all the rows, with what is needed to explain it and to monitor new data."""

from dataclasses import replace

import numpy as np

from cawnb.evaluate.confidence import GoalScore
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.inner import InnerPredictions
from cawnb.evaluate.ranking import Ranked, riskiest, roc_auc
from cawnb.learners.learner import AdditiveLearner
from cawnb.model.decision import DecisionRule
from cawnb.model.effects import InnerFit, effects_of
from cawnb.model.final import FinalModel, subsampled
from cawnb.model.profile import Distribution, Fingerprint, Profile, Reference, row_weight
from cawnb.notes import Note, advice
from cawnb.solvers.losses import sigmoid
from cawnb.study.training.tuning import TrainingSet, Tuning, fit_tuned
from cawnb.table.sample import Sample

NOT_CALIBRATED = advice("not_calibrated")


def _reference(
    final: FinalModel, sample: Sample, contributions: np.ndarray, inner: InnerPredictions | None
) -> Reference:
    """Return the training statistics that monitoring uses, with any out-of-fold ROC AUC."""
    subsample, auc = subsampled(sample), None
    if inner:
        ranked = Ranked.of(inner.log_odds[None], inner.rows.label, inner.rows.weight)
        auc = float(roc_auc(ranked)[0])
    return Reference(
        [Distribution.of(column, subsample.weight) for column in subsample.columns],
        np.average(contributions, axis=1, weights=subsample.weight).tolist(),
        float(np.average(final.score(subsample.columns).flagged, weights=subsample.weight)),
        row_weight(subsample.weight),
        sample.prevalence,
        float(sample.weight.sum() / row_weight(sample.weight)),
        float(sample.weight.sum()),
        auc,
    )


def _profile(
    final: FinalModel,
    sample: Sample,
    contributions: np.ndarray,
    fits: list[InnerFit],
    inner: InnerPredictions | None,
    goal_score: GoalScore | None,
) -> Profile:
    """Return the importances, effects and reference statistics that are saved with a model.

    `contributions` to the log-odds have axes (attribute, row), for the rows of
    `subsampled(sample)`.
    """
    weight = subsampled(sample).weight
    means = np.average(contributions, axis=1, weights=weight, keepdims=True)
    magnitudes = np.abs(contributions - means) @ weight
    reference, unweighted = _reference(final, sample, contributions, inner), None
    # New data may come without weights, so it needs an unweighted reference too.
    if np.ptp(sample.weight):
        unweighted_sample = replace(sample, weight=np.ones(len(sample)))
        if inner:
            inner = replace(inner, rows=replace(inner.rows, weight=np.ones(len(inner.rows))))
        unweighted = _reference(final, unweighted_sample, contributions, inner)
    return Profile(
        (magnitudes / (magnitudes.sum() or 1)).tolist(),
        effects_of(final, sample, fits),
        replace(reference, goal_score=list(goal_score) if goal_score else None),
        unweighted and replace(unweighted, ignores_weights=True),
        Fingerprint.of(sample.columns, {feature.attribute for feature in final.model.features}),
    )


def _goal_score(goal: Goal, rule: DecisionRule, risk: np.ndarray, rows: Sample) -> GoalScore:
    """Return the goal's score for the rows that would be flagged at these risks."""
    if goal.kind == "top":
        return GoalScore.of_flags(goal, riskiest(risk, rows.weight, goal.value)[1], rows)
    return GoalScore.of_flags(goal, rule.flags(risk, rows.amount), rows)


def final_model(
    learner: AdditiveLearner, rows: TrainingSet, tuning: Tuning, calibrates: bool
) -> tuple[FinalModel, list[Note]]:
    """Fit the model of all the rows, and return it with notes on the fit.

    The inner folds that calibrate it also give its effects their uncertainty bands.
    """
    sample = rows.sample
    tuned = fit_tuned(learner, rows, tuning, calibrates=calibrates)
    fit = tuned.fit
    inner = tuned.inner.get(tuned.balance)
    notes = [*fit.notes]
    is_rule_fitted = tuning.threshold == "auto"
    if inner is None and (calibrates or is_rule_fitted):
        notes.append(NOT_CALIBRATED)
    rule = tuning.rule(inner if calibrates or is_rule_fitted else None, sample)
    if inner and is_rule_fitted and not calibrates:
        threshold = float(inner.calibration.uncalibrated(rule.threshold))
        rule = DecisionRule(threshold, promised=rule.promised)
    final = FinalModel(
        model=fit.additive(),
        balance=tuning.reported_balance(tuned.balance, rule),
        rule=rule,
        family=learner.family,
        converged=bool(fit.converged[0]),
        details=fit.details_at(0),
    )
    fits = []
    if inner and calibrates:
        calibration = inner.calibration
        final = final.calibrated(calibration)
        fits = inner.fits or rows.inner(learner, [tuned.balance])[tuned.balance].fits
        fits = [f._replace(model=f.model.rescaled(calibration.line.slope, 0)) for f in fits]
    final, contributions = final.centred(subsampled(sample))
    goal_score = None
    if inner and not tuning.goal.is_threshold_free:
        risk = inner.risk if calibrates else sigmoid(inner.log_odds)
        goal_score = _goal_score(tuning.goal, rule, risk, inner.rows)
    profile = _profile(final, sample, contributions, fits, inner, goal_score)
    # The inner folds' models set the threshold, and this one may never reach it.
    if is_rule_fitted and not profile.reference.flagged:
        notes.append(advice("flags_no_training_row"))
    return replace(final, profile=profile), notes
