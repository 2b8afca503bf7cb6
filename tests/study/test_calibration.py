"""A model's probability is a calibrated risk, unless its user has asked for another."""

import numpy as np
import pytest
from paper import mixed_table
from project import loans, quick_study
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss

from cawnb import (
    BoostedCAWNBClassifier,
    CAWNBClassifier,
    LogisticClassifier,
    ScorecardClassifier,
    SmoothCAWNBClassifier,
)
from cawnb.errors import InputError
from cawnb.evaluate.calibrating import fit_platt

EXTENSIONS = [BoostedCAWNBClassifier(), SmoothCAWNBClassifier(), ScorecardClassifier()]
TUNED = [
    CAWNBClassifier(balance="auto"),
    CAWNBClassifier(balance="auto", threshold=0.5),
    CAWNBClassifier(balance=0.2, scoring="f2"),
    LogisticClassifier(balance="auto", evens_classes=True),
]


def rare(seed, rows):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3))
    return X, random.random(rows) < expit(X @ [1.2, 0.8, 0] - 3.6)


def test_calibration_agrees_with_logistic_regression():
    X, y = rare(0, 40_000)
    theirs = LogisticRegression(C=1e9, tol=1e-8).fit(X[:, :1], y).predict_proba(X[:, :1])[:, 1]
    ours = fit_platt(X[:, 0], y, np.ones(len(y))).probability(X[:, 0])
    assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize("model", EXTENSIONS + TUNED, ids=repr)
def test_probability_threshold_and_reasons_are_on_the_scale_of_risk(model):
    model, (X, y) = clone(model).fit(*rare(0, 4000)), rare(1, 20_000)
    risk = model.predict_proba(X)[:, 1]
    assert risk.mean() == pytest.approx(y.mean(), abs=0.01)
    assert log_loss(y, risk) < 0.9 * log_loss(y, np.full(len(y), y.mean()))
    assert (model.predict(X) == (risk >= model.threshold_)).all()
    assert model.predict_calibrated_proba(X)[:, 1] == pytest.approx(risk)
    assert expit(model.explain(X).sum(axis=1).to_numpy()) == pytest.approx(risk)


@pytest.mark.parametrize("model", EXTENSIONS, ids=repr)
def test_balance_of_an_extension_is_the_equivalent_threshold(model):
    X, y = rare(0, 1500)
    tuned, fixed = (clone(model).set_params(balance=b).fit(X, y) for b in ("auto", 0.25))
    assert (fixed.balance_, fixed.threshold_) == (0.25, pytest.approx(0.2))
    assert (fixed.predict_proba(X) == tuned.predict_proba(X)).all()


@pytest.mark.parametrize("model", [SmoothCAWNBClassifier(), TUNED[2]], ids=repr)
def test_uncalibrated_scores_differ_but_give_the_same_decisions(model):
    X, y = rare(0, 1500)
    calibrated, plain = (clone(model).set_params(calibrate=c).fit(X, y) for c in (True, False))
    assert np.abs(plain.predict_proba(X) - calibrated.predict_proba(X)).max() > 0.01
    assert (plain.predict(X) == calibrated.predict(X)).all()


def test_fixed_lambda_keeps_its_posterior_unless_calibration_is_asked_for():
    train, (X, y) = mixed_table(0, 3000), mixed_table(1, 6000)
    plain = CAWNBClassifier(balance=0.1).fit(*train)
    calibrated = CAWNBClassifier(balance=0.1, calibrate=True).fit(*train)
    posterior, risk = (model.predict_proba(X)[:, 1] for model in (plain, calibrated))
    assert (plain.threshold_, posterior.mean() > 0.4) == (0.5, True)
    assert risk.mean() == pytest.approx(0.25, abs=0.015)
    assert brier_score_loss(y, risk) < 0.7 * brier_score_loss(y, posterior)
    assert (plain.predict(X) == calibrated.predict(X)).all()
    with pytest.raises(InputError, match="calibrate=True"):
        plain.predict_calibrated_proba(X)


def test_risk_follows_another_prevalence():
    model, (X, y) = SmoothCAWNBClassifier().fit(*mixed_table(0, 3000)), mixed_table(1, 6000)
    adjusted = model.predict_calibrated_proba(X, prevalence=0.05)[:, 1]
    reweighted = np.where(y, 0.05 / 0.25, 0.95 / 0.75)
    assert np.average(adjusted, weights=reweighted) == pytest.approx(0.05, abs=0.007)


def test_study_saves_calibrated_models_even_at_a_fixed_lambda():
    study = quick_study(loans(rows=1200), ["cawnb-cll", "logistic-balanced"], balance=0.1)
    for model in study.models.values():
        assert model.predict_proba(loans(1, 4000))[:, 1].mean() == pytest.approx(0.25, abs=0.02)
