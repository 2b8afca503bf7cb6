import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from paper import load, mixed_table
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

from cawnb import (
    BoostedCAWNBClassifier,
    CAWNBClassifier,
    LogisticClassifier,
    ScorecardClassifier,
    SmoothCAWNBClassifier,
)
from cawnb.solvers import newton, steps

every = pytest.mark.parametrize(
    "kind",
    [
        CAWNBClassifier,
        LogisticClassifier,
        SmoothCAWNBClassifier,
        BoostedCAWNBClassifier,
        ScorecardClassifier,
    ],
)

# Boosting and inner folds draw rows at random, so an equivalent table gives another draw.
exact = pytest.mark.parametrize(
    "kind",
    [CAWNBClassifier, LogisticClassifier, partial(SmoothCAWNBClassifier, calibrate=False)],
    ids=["bayes", "logistic", "smooth"],
)


def fails_by_design(estimator):
    """scikit-learn exempts its own threshold tuner from this check, for the same reason."""
    if estimator.balance != "auto":
        return {}
    return {"check_classifiers_train": "a fitted threshold is not 0.5"}


@parametrize_with_checks(
    [
        CAWNBClassifier(),
        CAWNBClassifier("mse", 0.5, solver="lbfgs"),
        LogisticClassifier(),
        SmoothCAWNBClassifier(),
        BoostedCAWNBClassifier(),
        ScorecardClassifier(),
        SmoothCAWNBClassifier(balance=1.0),
    ],
    expected_failed_checks=fails_by_design,
)
def test_scikit_learn_checks_pass(estimator, check):
    check(estimator)


WEATHER = pd.DataFrame(
    {"sky": ["sun", "sun", "rain", "rain", "rain"], "wind": ["no", None, "no", "yes", "yes"]}
)
PLAYED = ["play", "play", "stay", "stay", "stay"]


def test_naive_bayes_agrees_with_a_case_worked_by_hand():
    model = CAWNBClassifier(weights="none").fit(WEATHER, PLAYED)
    row = pd.DataFrame({"sky": ["sun"], "wind": ["yes"]})
    play = (2.5 / 6) * (2.5 / 3) * (0.5 / 2)
    stay = (3.5 / 6) * (0.5 / 4) * (2.5 / 4)
    assert model.pos_label_ == "play"
    assert np.exp(model.predict_joint_log_proba(row))[0] == pytest.approx([play, stay])
    assert model.predict_proba(row)[0, 0] == pytest.approx(play / (play + stay))


@pytest.mark.parametrize("wind", [None, np.nan, "gale"])
def test_missing_or_unseen_value_is_skipped(wind):
    model = CAWNBClassifier(weights="none").fit(WEATHER, PLAYED)
    scores = model.predict_joint_log_proba(pd.DataFrame({"sky": ["sun"], "wind": [wind]}))
    assert np.exp(scores)[0] == pytest.approx([2.5 / 6 * 2.5 / 3, 3.5 / 6 * 0.5 / 4])


@exact
def test_missing_as_category_equals_a_word_in_its_place(kind):
    X, y = mixed_table(0)
    X = X[["colour", "site"]]
    marked = kind(missing_as_category=True).fit(X, y).predict_proba(X)
    worded = kind().fit(X.fillna("gap"), y).predict_proba(X.fillna("gap"))
    assert marked == pytest.approx(worded, abs=1e-5)


@pytest.mark.parametrize("positive", ["a", "b"])
def test_tie_goes_to_the_positive_class(positive):
    model = CAWNBClassifier(pos_label=positive).fit([[0], [0]], ["a", "b"])
    assert model.predict([[0]])[0] == positive


@pytest.mark.parametrize(("l2", "balance"), [(0, 1), (2, 1), (0.5, 0.3)])
def test_logistic_regression_agrees_with_scikit_learns(l2, balance):
    X, y = load("haberman")
    theirs = LogisticRegression(C=1 / (2 * l2) if l2 else 1e15, tol=1e-12, solver="newton-cg")
    scaled = StandardScaler().fit_transform(X)
    theirs.fit(scaled, y, sample_weight=np.where(y, 1, balance))
    ours = LogisticClassifier(l2=l2, balance=balance).fit(X, y)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(scaled), abs=1e-7)


def test_many_categories_agree_with_scikit_learns_one_hot_fit():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"shop": random.integers(0, 500, 2000).astype(str)})
    y = random.random(2000) < 0.1 + 0.3 * (X.shop.astype(int) % 2)
    dummies = pd.get_dummies(X).loc[:, lambda shops: shops.sum() >= 3].to_numpy(float)
    theirs = LogisticRegression(C=0.5, tol=1e-10, max_iter=1000).fit(dummies, y)
    ours = LogisticClassifier(l2=1).fit(X, y, groups=X.index)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(dummies), abs=1e-5)


@pytest.mark.parametrize("scaler", ["standard", "minmax"])
def test_coefficients_apply_to_the_powers_in_original_units(scaler):
    X, y = load("haberman")
    x = X[[0]].to_numpy(float)
    model = LogisticClassifier(times=3, scaler=scaler).fit(x, y)
    by_hand = x ** np.array([1, 2, 3, 6]) @ model.coef_[0] + model.intercept_
    assert model.decision_function(x) == pytest.approx(by_hand)


@pytest.mark.parametrize(
    "model",
    [
        CAWNBClassifier(balance=0.4),
        CAWNBClassifier("mse", discretizer="quantile", bins=4),
        CAWNBClassifier(discretizer="uniform", bins=4),
        LogisticClassifier(times=2, l2=1),
    ],
    ids=repr,
)
def test_weight_of_two_fits_like_the_row_twice(model):
    X, y = mixed_table(1)
    weight = np.random.default_rng(1).integers(0, 4, len(y))
    rows = np.repeat(np.arange(len(y)), weight)
    weighted = model.fit(X, y, sample_weight=weight).predict_proba(X)
    assert weighted == pytest.approx(model.fit(X.iloc[rows], y[rows]).predict_proba(X), abs=1e-9)


@every
@pytest.mark.filterwarnings("error", "ignore:.*alone predicts")
@pytest.mark.parametrize(("scale", "width"), [(1e-200, 2), (1, 2), (1e200, 2), (1e200, 600)])
def test_separable_wide_and_extreme_data_give_finite_probabilities(kind, scale, width):
    y = np.arange(60) < 15
    X = (np.random.default_rng(0).random((60, width)) + 2 * y[:, None]) * scale
    model = kind().fit(X, y)
    assert np.isfinite(model.predict_proba(X * 1e50)).all()
    assert (model.predict(X) == y).all()


@exact
def test_column_missing_throughout_training_has_no_effect(kind):
    X, y = mixed_table(2)
    model = kind().fit(X.assign(late=np.nan), y)
    expected = kind().fit(X, y).predict_proba(X)
    assert model.predict_proba(X.assign(late=7.0)) == pytest.approx(expected, abs=1e-6)


def test_auto_balance_follows_its_scoring():
    X, y = load("yeast")
    by_f1 = CAWNBClassifier(balance="auto", threshold=0.5).fit(X, y)
    by_g_mean = CAWNBClassifier(balance="auto", scoring="g_mean", threshold=0.5).fit(X, y)
    assert by_g_mean.balance_ < by_f1.balance_ < 1
    assert f1_score(y, by_f1.predict(X)) > f1_score(y, CAWNBClassifier().fit(X, y).predict(X))
    assert recall_score(y, by_g_mean.predict(X)) > recall_score(y, by_f1.predict(X))


@every
def test_estimator_works_in_a_pipeline_and_a_grid_search(kind):
    X, y = mixed_table(3)
    grid = {f"{kind.__name__.lower()}__balance": [0.01, 0.5]}
    search = GridSearchCV(make_pipeline(kind()), grid, scoring="recall", cv=3).fit(X, y)
    assert list(search.best_params_.values()) == [0.01]
    assert (pickle.loads(pickle.dumps(search)).predict(X) == search.predict(X)).all()


@pytest.mark.parametrize(
    "model",
    [
        CAWNBClassifier(solver="lbfgs"),
        CAWNBClassifier(solver="newton"),
        LogisticClassifier(),
        LogisticClassifier("minibatch", epochs=3),
        LogisticClassifier("minibatch", epochs=100, learning_rate=50),
        LogisticClassifier("minibatch", epochs=100, learning_rate=1e-5),
    ],
    ids=repr,
)
def test_solver_that_does_not_converge_says_so(model, monkeypatch):
    monkeypatch.setattr(newton, "MAX_LBFGS_ITERATIONS", 1)
    monkeypatch.setattr(steps, "MAX_ITERATIONS", 1)
    with pytest.warns(ConvergenceWarning):
        assert not model.fit(*load("breast-cancer")).converged_


@pytest.mark.parametrize(
    "settings",
    [{"balance": 2}, {"objective": "mae"}, {"bins": 1.5}, {"bounds": (1, 0)}, {"nominal": ["sit"]}],
)
def test_bad_parameter_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        CAWNBClassifier(**settings).fit(*mixed_table(0))


@pytest.mark.parametrize("positives", range(20, 30))
def test_balanced_weights_leave_the_rare_class_positive(positives):
    y = np.arange(200) >= positives
    model = LogisticClassifier().fit(np.ones((200, 1)), y, compute_sample_weight("balanced", y))
    assert not model.pos_label_


def test_counts_that_make_the_longer_class_the_rarer_are_said():
    with pytest.warns(UserWarning, match="Set pos_label"):
        model = CAWNBClassifier().fit([[0], [1], [2]], ["a", "a", "b"], [1, 1, 9])
    assert model.pos_label_ == "a"


@pytest.mark.parametrize("categories", [400, 2000])
def test_logistic_regression_on_many_rare_categories_reaches_scikit_learns_optimum(categories):
    X, y = mixed_table(0, 3000)
    X = X[["age"]].assign(
        job=pd.Categorical(np.random.default_rng(0).integers(0, categories, 3000))
    )
    coded = pd.get_dummies(X.assign(age=(X.age - X.age.mean()) / X.age.std(ddof=0)))
    coded = coded.loc[:, (coded != 0).sum() >= 3].to_numpy(float)
    theirs = LogisticRegression(C=5, tol=1e-10, solver="newton-cg").fit(sparse.csr_array(coded), y)
    ours = LogisticClassifier(l2=0.1).fit(X, y, groups=X.index)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(coded), abs=1e-5)
    assert LogisticClassifier().fit(X, y, groups=X.index).converged_
