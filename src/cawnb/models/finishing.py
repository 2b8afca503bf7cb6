"""Fit a model on all the rows, with what is needed to explain it and to check later rows."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cawnb.data.sample import Sample
from cawnb.models.decision.calibration import calibrate
from cawnb.models.decision.fitting import TrainingSet
from cawnb.models.decision.inner import InnerFit
from cawnb.models.decision.tuning import Aim, fit_tuned
from cawnb.models.distribution import Distribution
from cawnb.models.effects import effects_of
from cawnb.models.final import FinalModel, term_values, thinned
from cawnb.models.learner import Learner
from cawnb.models.twins import find_twins


def _profile(
    final: FinalModel, sample: Sample, shares: np.ndarray, fits: list[InnerFit]
) -> dict[str, Any]:
    """`shares` are those of the thinned sample."""
    some = thinned(sample)
    sizes, log_odds = np.abs(shares) @ some.weight, final.log_odds(some.columns)
    return {
        "importances": (sizes / (sizes.sum() or 1)).tolist(),
        "effects": asdict(effects_of(final, sample, fits)),
        "distributions": [asdict(Distribution.of(column)) for column in some.columns],
        "mean_shares": shares.mean(axis=1).tolist(),
        "flagged": float(final.is_positive(log_odds).mean()),
    }


def fit_final(
    learner: Learner, rows: TrainingSet, aim: Aim, calibrates: bool
) -> tuple[FinalModel, list[str]]:
    """Also returns remarks. The folds that calibrate it give its effects their bands too."""
    sample, tuned = rows.sample, fit_tuned(learner, rows, aim, calibrates=calibrates)
    balance, threshold = float(tuned.balances[0]), float(tuned.choice.thresholds[0])
    calibration, fits = None, []
    if calibrates and (inner := tuned.inner):
        calibration = calibrate(inner.log_odds[0], inner.label, inner.weight)
        fits = inner.fits or (rows.inner(learner, [balance]) or inner).fits
    some = thinned(sample)
    weight = some.weight / some.weight.sum()
    centres = [float(term @ weight) for term in term_values(tuned.model, some.columns)]
    final = FinalModel(tuned.model, balance, threshold, centres, calibration)
    shares = final.shares(some.columns)
    final = replace(final, twins=find_twins(shares, some))
    profile, remarks = (
        _profile(final, sample, final.pooled(shares), fits),
        list(tuned.choice.remarks),
    )
    # The inner folds' models set the threshold, and this one may never reach it.
    if isinstance(aim.threshold, str) and not profile["flagged"]:
        remarks.append("calls none of its training rows positive")
    return replace(final, profile=profile), remarks
