"""Fit a model on all the rows, with what is needed to explain it and to check later rows."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cawnb.evaluate.inner import InnerPredictions
from cawnb.evaluate.ranking import Ranked, roc_auc
from cawnb.learners.learner import AdditiveLearner
from cawnb.model.calibration import calibrate
from cawnb.model.effects import InnerFit, effects_of
from cawnb.model.final import FinalModel, subsampled
from cawnb.model.parts import Parts, level_shares
from cawnb.model.reference import Reference
from cawnb.model.twins import find_twins
from cawnb.study.training.training_set import TrainingSet
from cawnb.study.training.tuning import Tuning, fit_tuned
from cawnb.table.sample import Sample


def _reference(
    final: FinalModel, sample: Sample, shares: np.ndarray, inner: InnerPredictions | None
) -> Reference:
    reference = Reference.of(final, sample, shares)
    if inner is None:
        return reference
    area = roc_auc(Ranked.of(inner.log_odds[:1], inner.label, inner.weight))
    return replace(reference, roc_auc=float(area[0]))


def _profile(
    final: FinalModel,
    sample: Sample,
    shares: np.ndarray,
    fits: list[InnerFit],
    inner: InnerPredictions | None,
) -> dict[str, Any]:
    """`shares` are those of the subsampled sample."""
    sizes = np.abs(shares) @ subsampled(sample).weight
    profile = {
        "importances": (sizes / (sizes.sum() or 1)).tolist(),
        "effects": asdict(effects_of(final, sample, fits)),
        **asdict(_reference(final, sample, shares, inner)),
    }
    # A later file may come without weights.
    if np.ptp(sample.weight):
        plain = replace(sample, weight=np.ones(len(sample)))
        inner = inner and replace(inner, weight=np.ones(len(inner.label)))
        unweighted = _reference(final, plain, shares, inner)
        profile["unweighted"] = asdict(replace(unweighted, ignores_weights=True))
    return profile


def final_model(
    learner: AdditiveLearner, rows: TrainingSet, tuning: Tuning, calibrates: bool
) -> tuple[FinalModel, list[str]]:
    """Also returns remarks. The folds that calibrate it give its effects their bands too."""
    sample, tuned = rows.sample, fit_tuned(learner, rows, tuning, calibrates=calibrates)
    fit, calibration, fits = tuned.fit, None, []
    balance, model = float(fit.balances[0]), fit.additive()
    if calibrates and (inner := tuned.inner):
        calibration = calibrate(inner.log_odds[0], inner.label, inner.weight)
        fits = inner.fits or (rows.inner(learner, [balance]) or inner).fits
    some = subsampled(sample)
    at_levels = level_shares(model, some)
    parts = Parts(model, at_levels).by_attribute(some.columns)
    centres = parts @ some.weight / some.weight.sum()
    shares = parts - centres[:, None]
    final = FinalModel(
        model=model,
        balance=balance,
        threshold=float(tuned.choice.thresholds[0]),
        calibration=calibration,
        family=learner.family,
        converged=bool(fit.converged[0]),
        details=fit.details_at(0),
        level_shares=at_levels,
        centres=centres.tolist(),
        twins=find_twins(shares, some),
    )
    profile = _profile(final, sample, final.pooled(shares), fits, tuned.inner)
    remarks = [*fit.remarks, *tuned.choice.remarks]
    # The inner folds' models set the threshold, and this one may never reach it.
    if isinstance(tuning.threshold, str) and not profile["flagged"]:
        remarks.append("calls none of its training rows positive")
    return replace(final, profile=profile), remarks
