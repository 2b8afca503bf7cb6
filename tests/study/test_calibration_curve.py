"""Where a line clearly fails, a monotone curve calibrates. Few positives get shrinkage."""

import pickle

import numpy as np
import pandas as pd
import pytest
from databases import ENGINES, assert_same, connected
from hypothesis import given, settings
from hypothesis import strategies as st
from paper import outside
from project import quick_study
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss

import cawnb
from cawnb import BoostedCAWNBClassifier, CAWNBClassifier, LogisticClassifier, ScorecardClassifier
from cawnb.evaluate.calibrating import calibrate
from cawnb.table.sample import Sample

BENT = [LogisticClassifier(scoring="f1"), ScorecardClassifier()]


def plateau(seed, rows):
    """The risk is low, until two causes add up to make it about a half, which no line describes."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 5)), columns=[*"abcde"]).round(2)
    return X, random.random(rows) < 0.02 + 0.5 * expit(5 * (X.a + X.b - 1.5))


@pytest.fixture(scope="module", params=BENT, ids=repr)
def bent(request):
    model = clone(request.param).fit(*plateau(0, 5000))
    assert model._final.curve.knots
    return model


def test_curve_beats_platt_scaling_and_keeps_the_order(bent):
    X, y = plateau(1, 20_000)
    straight = clone(bent).set_params(calibrate=False).fit(*plateau(0, 5000))
    raw = straight.decision_function(X)[:, None]
    best_line = LogisticRegression(C=1e9).fit(raw, y).predict_proba(raw)[:, 1]
    risk = bent.predict_proba(X)[:, 1]
    assert log_loss(y, risk) < log_loss(y, best_line) - 0.002
    assert (np.diff(risk[np.argsort(raw[:, 0])]) >= 0).all()
    assert (straight.predict(X) == bent.predict(X)).all()


def test_every_way_to_predict_gives_the_curves_risk(bent, tmp_path):
    X, _ = plateau(1, 200)
    risk = bent.predict_proba(X)[:, 1]
    assert expit(bent.explain(X).sum(axis=1).to_numpy()) == pytest.approx(risk)
    assert [bent.predict_one(row)["probability"] for _, row in X.iterrows()] == pytest.approx(risk)
    cawnb.save_model(bent, tmp_path / "m.json")
    for copy in (cawnb.load_model(tmp_path / "m.json"), pickle.loads(pickle.dumps(bent))):
        assert (copy.predict_proba(X)[:, 1] == risk).all()


@pytest.mark.parametrize("engine", ENGINES)
def test_sql_gives_the_curves_risk(bent, engine, tmp_path):
    cawnb.save_model(bent, tmp_path / "m.json")
    with connected(engine) as database:
        assert_same(database, tmp_path / "m.json", plateau(1, 200)[0], tmp_path, reasons=2)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(3, 300), st.floats(-2, 2))
def test_a_calibration_always_rises_and_can_be_inverted(seed, positives, signal):
    random = np.random.default_rng(seed)
    label = np.arange(1000) < positives
    log_odds = (random.normal(size=1000) + signal * label) ** 3 / 3
    calibration = calibrate(log_odds, Sample((), label, np.ones(1000)))
    grid = np.linspace(-3, 3, 25)
    risk = calibration.probability(grid)
    assert (np.diff(risk) > 0).all()
    assert calibration.uncalibrated(risk) == pytest.approx(expit(grid), rel=1e-6)


def test_risks_that_are_right_get_no_curve():
    curves = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        log_odds = random.normal(-3, 1.5, 2000)
        rows = Sample((), random.random(2000) < expit(log_odds), np.ones(2000))
        curves.append(bool(calibrate(log_odds, rows).curve.knots))
    assert sum(curves) <= 5


def test_churns_middle_risks_and_its_cards_alarms_are_calibrated():
    X = pd.read_parquet(outside("field/churn.parquet"))
    y = X.pop("y").to_numpy()
    risk, card_risk, flagged = np.zeros((3, len(y)))
    for test in (np.arange(len(y)) % 3 == fold for fold in range(3)):
        risk[test] = BoostedCAWNBClassifier().fit(X[~test], y[~test]).predict_proba(X[test])[:, 1]
        card = ScorecardClassifier().fit(X[~test], y[~test])
        card_risk[test], flagged[test] = card.predict_proba(X[test])[:, 1], card.predict(X[test])
    is_middle = (risk > 0.05) & (risk < 0.3)
    assert risk[is_middle].mean() == pytest.approx(y[is_middle].mean(), abs=0.035)
    for rows in (flagged == 1, card_risk > np.quantile(card_risk, 0.95)):
        assert card_risk[rows].mean() == pytest.approx(y[rows].mean(), abs=0.1)
    check = str(card).partition("As a check")[2].splitlines()
    assert str(card.threshold_points_) in [line.split()[0] for line in check if line.strip()]


def test_saved_model_flags_about_as_many_as_the_folds_did():
    file = outside("studies/rotterdam-survival.csv")
    keys = {"follow_up": "dtime", "horizon": 1825, "positive": 1, "drop": "pid"}
    for seed in range(3):
        study = quick_study(file, ["cawnb-boosted"], "death", seed=seed, **keys)
        scores = study.tables["summary"].query("headline").iloc[0]
        prevalence = study.best_model._final.calibration.prevalence
        in_folds = prevalence * scores.recall / scores.precision
        assert study.answer.flagged == pytest.approx(in_folds, abs=0.04)


def test_tuning_does_little_harm_with_six_positives():
    """One attribute marks four of them, which is often too few for an inner fold to cut it."""

    def drawn(seed, positives):
        y = np.arange(40 * positives) < positives
        X = np.random.default_rng(seed).normal(size=(len(y), 6))
        X[:, 0] += 4 * y * (np.arange(len(y)) % 3 > 0)
        return X, y

    (X, y), scores = drawn(100, 200), []
    for seed in range(20):
        models = (CAWNBClassifier(scoring=goal).fit(*drawn(seed, 6)) for goal in (None, "f1"))
        scores.append([f1_score(y, model.predict(X)) for model in models])
    at_half, tuned = np.mean(scores, axis=0)
    assert tuned > at_half - 0.05
