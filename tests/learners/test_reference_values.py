"""Values from an independent SciPy implementation, fitted and scored on all rows."""

import numpy as np
import pandas as pd
import pytest
from paper import NAMES, load, outside

from cawnb import CAWNBClassifier, LogisticClassifier

# dataset, weights, objective, λ, the objective's value, (TP, FP)
FITS = [
    ("breast-cancer", "none", "cll", 1, 160.66786, (46, 31)),
    ("breast-cancer", "none", "mse", 1, 52.94991, (46, 31)),
    ("breast-cancer", "shared", "cll", 1, 142.45377, (37, 20)),
    ("breast-cancer", "shared", "mse", 1, 47.22787, None),
    ("breast-cancer", "class", "cll", 1, 141.58845, (37, 17)),
    ("breast-cancer", "class", "mse", 1, 46.72853, None),
    ("breast-cancer", "class", "cll", 0.4, 92.38696, (63, 61)),
    ("breast-cancer", "class", "mse", 0.4, 31.51084, (63, 59)),
    ("breast-cancer", "class", "cll", 0.1, 41.90227, (84, 162)),
    ("breast-cancer", "class", "cll", 0, 0.04817, (85, 201)),
    ("haberman", "none", "cll", 1, 161.97857, (39, 37)),
    ("haberman", "class", "cll", 0.4, 109.16329, None),
    ("haberman", "class", "mse", 0.4, 38.12971, None),
    ("yeast", "none", "cll", 1, 289.37720, (196, 48)),
    ("yeast", "class", "cll", 1, 276.25433, (190, 41)),
    ("yeast", "class", "cll", 0.5, 197.40298, (227, 85)),
    ("yeast", "class", "mse", 0.5, 57.50223, (226, 79)),
    ("yeast", "class", "cll", 0, 17.04768, (255, 353)),
    ("hayes-roth", "none", "cll", 1, 7.76878, None),
    ("hayes-roth", "class", "cll", 1, 5.71062, None),
    ("hayes-roth", "class", "cll", 0.5, 4.06258, (30, 0)),
    ("hayes-roth", "class", "mse", 0.5, 0.23565, (30, 0)),
]
solvers = pytest.mark.parametrize("solver", ["lbfgs", "newton"])


@solvers
@pytest.mark.parametrize(("name", "weights", "objective", "balance", "value", "counts"), FITS)
def test_fit_reaches_the_reference(name, weights, objective, balance, value, counts, solver):
    X, y = load(name)
    model = CAWNBClassifier(objective, balance, weights=weights, solver=solver).fit(X, y)
    own = model.predict_proba(X)[np.arange(len(y)), y.astype(int)]
    losses = -np.log(own) if objective == "cll" else (1 - own) ** 2
    assert model.converged_
    assert model.objective_ == pytest.approx(losses @ np.where(y, 1, balance))
    if objective == "cll" or weights == "none":
        assert model.objective_ == pytest.approx(value, rel=1e-4)
    else:
        assert model.objective_ <= value + 1e-3
    if counts:
        predicted = model.predict(X)
        assert (predicted[y].sum(), predicted[~y].sum()) == counts


@solvers
@pytest.mark.parametrize(
    ("settings", "first", "last"),
    [
        ({"weights": "none"}, 0.61221, 0.66715),
        ({}, 0.66055, 0.59296),
        ({"balance": 0.4}, 0.82354, 0.77554),
        ({"balance": 0.4, "objective": "mse"}, 0.80661, 0.75424),
    ],
)
def test_first_and_last_probability_on_breast_cancer(settings, first, last, solver):
    X, y = load("breast-cancer", outside("uci"))
    probability = CAWNBClassifier(solver=solver, **settings).fit(X, y).predict_proba(X)[:, 1]
    assert probability[[0, -1]] == pytest.approx([first, last], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("yeast", [[0.685], [0.655], [0.395, 0.435, 0.475], [], [], [], [0.485], [0.215]]),
        ("haberman", [[], [], [4.5]]),
    ],
)
def test_mdl_cuts_equal_wekas(name, expected):
    cuts = CAWNBClassifier().fit(*load(name)).cut_points_
    assert [np.round(points, 9).tolist() for points in cuts] == expected


def test_no_lambda_changes_a_prediction_on_haberman():
    X, y = load("haberman")
    fits = [CAWNBClassifier(balance=step / 10).fit(X, y) for step in range(11)]
    assert len({model.predict(X).tobytes() for model in fits}) == 1


@pytest.mark.parametrize("name", NAMES)
def test_bundled_data_holds_the_originals_labelled_rows(name):
    def rows(X, y):
        return sorted(map(str, X.assign(label=y).to_numpy().tolist()))

    assert rows(*load(name)) == rows(*load(name, outside("uci")))


@pytest.fixture
def exams():
    table = pd.read_csv(outside("ex2data1.txt")).to_numpy()
    return table[:, :2], table[:, 2].astype(int)


@pytest.mark.parametrize("pos_label", [1, None])
def test_exact_logistic_regression_on_the_exam_scores(exams, pos_label):
    model = LogisticClassifier(pos_label=pos_label).fit(*exams)
    assert model.intercept_[0] == pytest.approx(-25.16133, abs=1e-5)
    assert model.coef_[0] == pytest.approx([0.20623171, 0.20147160], abs=1e-7)
    assert model.loss_ == pytest.approx(0.2034977, abs=1e-7)
    assert model.score(*exams) == 0.89
    assert model.predict_proba([[45, 85]])[0, 1] == pytest.approx(0.77629, abs=1e-5)


@pytest.mark.parametrize(
    ("times", "loss", "low", "high"), [(1, 0.205, 0.89, 0.9), (3, 0.137, 0.97, 0.98)]
)
def test_minibatch_on_the_exam_scores(exams, times, loss, low, high):
    model = LogisticClassifier("minibatch", times=times, pos_label=1).fit(*exams)
    assert model.converged_
    assert len(model.loss_history_) == 1000
    assert model.loss_history_[-1] == pytest.approx(loss, abs=0.003)
    assert low <= model.score(*exams) <= high
