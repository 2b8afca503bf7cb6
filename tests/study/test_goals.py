import numpy as np
import pytest
from paper import mixed_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, fbeta_score, precision_score, recall_score

from cawnb import CAWNBClassifier, LogisticClassifier
from cawnb.errors import InputError
from cawnb.evaluate.goals import IF_NEEDED, Goal
from cawnb.evaluate.inner import InnerPredictions
from cawnb.model.calibration import calibrate
from cawnb.solvers.losses import sigmoid
from cawnb.study.training.tuning import GRID, choose


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("F2", "f2"),
        ("G-mean", "g_mean"),
        ("Recall ≥ 90 %", "recall>=0.9"),
        ("precision >= .85", "precision>=0.85"),
        ("cost = 1e3", "cost=1000"),
        ("cost=0.00001", "cost=1e-05"),
    ],
)
def test_scoring_is_read_however_it_is_typed(typed, meant):
    assert str(Goal.parse(typed)) == meant == str(Goal.parse(meant))


@pytest.mark.parametrize(
    "typed", ["recall", "recall>=90", "cost=0", "cost=-1", "f", 2, {"cost": 2}]
)
def test_unclear_scoring_is_refused(typed):
    with pytest.raises(InputError, match="is no scoring"):
        Goal.parse(typed)


def scored(seed=0, rows=300):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.2
    return np.round(1.5 * (random.normal(size=rows) + 1.5 * y) - 2.5, 1), y


MERITS = {
    "f2": lambda y, called: fbeta_score(y, called, beta=2),
    "cost=7": lambda y, called: -7 * (y & ~called).sum() - (called & ~y).sum(),
    "recall>=0.9": lambda y, called: precision_score(y, called) * (recall_score(y, called) >= 0.9),
    "precision>=0.7": lambda y, c: recall_score(y, c) * (precision_score(y, c) >= 0.7),
}


@pytest.mark.parametrize("scoring", MERITS)
def test_choice_is_the_best_that_a_full_search_finds(scoring):
    z, y = scored()
    inner = InnerPredictions(z[None], y, np.ones(len(y)))
    threshold = choose(inner, [1], [1], Goal.parse(scoring), "auto").thresholds[0]
    merit = MERITS[scoring]
    assert merit(y, sigmoid(z) >= threshold) == max(merit(y, z >= level) for level in set(z))


@pytest.mark.parametrize(
    ("scoring", "moves"),
    [("recall>=0.7", False), ("cost=3", False), ("recall>=1", True), ("precision>=0.9", True)],
)
def test_threshold_moves_only_where_lambda_falls_short(scoring, moves):
    z, y = scored()
    inner = InnerPredictions(z - np.log(np.add(GRID, 1e-9))[:, None], y, np.ones(len(y)))
    goal = Goal.parse(scoring)
    choice = choose(inner, GRID, GRID, goal, IF_NEEDED)
    assert (choice.thresholds[choice.best] != 0.5) == moves == bool(choice.remarks)
    assert goal.shortfall(inner.counts(choice.thresholds))[choice.best] == 0


def test_floor_out_of_reach_is_said():
    X, y = mixed_table(0, 400)
    with pytest.warns(UserWarning, match="could not reach precision of at least 99%"):
        CAWNBClassifier(scoring="precision>=0.99").fit(X[["colour"]], y)


def test_floor_carries_over_to_new_rows():
    model = LogisticClassifier(scoring="recall>=0.95").fit(*mixed_table(0, 4000))
    X, y = mixed_table(1, 4000)
    assert model.threshold_ < 0.2
    assert recall_score(y, model.predict(X)) == pytest.approx(0.95, abs=0.02)


def test_calibration_agrees_with_logistic_regression():
    z, y = scored(rows=20_000)
    theirs = LogisticRegression(C=1e9).fit(z[:, None], y).predict_proba(z[:, None])[:, 1]
    assert calibrate(z, y, np.ones(len(y))).probability(z) == pytest.approx(theirs, abs=2e-3)


def test_calibration_undoes_lambda_and_follows_the_prevalence():
    model = CAWNBClassifier(balance=0.1, calibrate=True).fit(*mixed_table(0, 3000))
    X, y = mixed_table(1, 6000)
    raw, calibrated = model.predict_proba(X)[:, 1], model.predict_calibrated_proba(X)[:, 1]
    assert raw.mean() > 0.4
    assert calibrated.mean() == pytest.approx(0.25, abs=0.015)
    assert brier_score_loss(y, calibrated) < 0.7 * brier_score_loss(y, raw)
    adjusted = model.predict_calibrated_proba(X, prevalence=0.05)[:, 1]
    rare = np.where(y, 0.05 / 0.25, 0.95 / 0.75)
    assert np.average(adjusted, weights=rare) == pytest.approx(0.05, abs=0.007)


def test_calibration_has_to_be_asked_for():
    X, y = mixed_table(0)
    with pytest.raises(InputError, match="calibrate=True"):
        CAWNBClassifier().fit(X, y).predict_calibrated_proba(X)


def test_threshold_that_the_final_model_never_reaches_is_said():
    random = np.random.default_rng(5)
    X = random.normal(size=(300, 2))
    y = X[:, 0] + 0.7 * random.normal(size=300) > 1
    with pytest.warns(UserWarning, match="calls none of its training rows"):
        model = CAWNBClassifier(scoring="precision>=0.8").fit(X, y)
    assert not model.predict(X).any()
