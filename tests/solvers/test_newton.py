import numpy as np
import pandas as pd
import pytest
from paper import NAMES, as_sample, load, mixed_table

from cawnb.evaluate.splits import KFold
from cawnb.learners import bayes
from cawnb.learners.bayes import BayesLearner
from cawnb.learners.logistic import LogisticLearner
from cawnb.solvers import newton, objective
from cawnb.solvers.losses import sigmoid
from cawnb.solvers.steps import box_step
from cawnb.study.training.tuning import GRID


def fit(sample, grid, *settings, **more):
    learner = BayesLearner(*settings, **more)
    return learner.fit(sample, learner.preparation.fit(sample), grid)


def losses(fitted):
    return np.array([own["loss"] for own in fitted.details])


def fold_of(name):
    sample = as_sample(*load(name))
    return map(sample.take, KFold.stratified(sample, 10, [0]).rows(0, 0))


@pytest.mark.parametrize("name", NAMES)
def test_newton_is_never_worse_than_the_papers_solver_on_cll(name):
    train, _ = fold_of(name)
    ours, theirs = (fit(train, GRID, solver=solver) for solver in ("newton", "lbfgs"))
    assert ours.converged.all()
    assert (losses(ours) <= losses(theirs) * (1 + 1e-6)).all()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("loss", ["cll", "mse"])
def test_predictions_do_not_depend_on_the_rest_of_the_grid(name, loss):
    train, test = fold_of(name)
    together = sigmoid(fit(train, GRID, loss).model.log_odds(test.columns))
    alone = [
        sigmoid(fit(train, [balance], loss).model.log_odds(test.columns))[0] for balance in GRID
    ]
    assert np.array(alone) == pytest.approx(together, abs=1e-4)


@pytest.mark.parametrize(
    ("module", "limits"),
    [
        (newton, {"ROWS_FOR_A_FIRST_GUESS": 1, "COSTLY_HESSIAN": 1}),
        (newton, {"ROWS_FOR_A_HESSIAN": 1, "COSTLY_HESSIAN": 1}),
        (newton, {"HESSIAN_CELLS_AT_ONCE": 1}),
        (newton, {"WIDEST": 1}),
        (newton, {"WIDE": 1}),
        (objective, {"NARROW": 1}),
        (objective, {"KEPT_CELLS": 1}),
        (bayes, {"ROWS_PROBED": 10}),
    ],
)
def test_shortcuts_for_large_data_reach_the_same_objective(monkeypatch, module, limits):
    sample = as_sample(*mixed_table(0, rows=20_000))
    settings = {"discretizer": "quantile", "bins": 40}
    expected = losses(fit(sample, [0.1, 0.5, 1], **settings))
    for name, value in limits.items():
        monkeypatch.setattr(module, name, value)
    assert losses(fit(sample, [0.5], **settings)) == pytest.approx(expected[1], rel=1e-7)
    assert losses(fit(sample, [0.1, 0.5, 1], **settings)) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("width", [6, 120])
def test_box_step_agrees_with_bounded_least_squares(width):
    from scipy.optimize import lsq_linear

    random = np.random.default_rng(0)
    a, b = random.normal(size=(5, 3 * width, width)), 10 * random.normal(size=(5, 3 * width))
    down, up = -random.random((2, 5, width)) * [[[1]], [[-1]]]
    gradient, hessian = -np.einsum("lnw,ln->lw", a, b), a.swapaxes(1, 2) @ a
    expected = [lsq_linear(a[i], b[i], (down[i], up[i]), "bvls").x for i in range(5)]
    assert box_step(gradient, hessian, down, up, np.ones((5, width), bool))[0] == pytest.approx(
        np.array(expected)
    )


@pytest.mark.parametrize("loss", ["cll", "mse"])
def test_wide_data_converges_as_low_as_the_papers_solver(loss):
    random = np.random.default_rng(0)
    y = np.arange(1200) % 5 == 0
    X = random.normal(size=(1200, 160)) + random.normal(size=(1200, 1)) + 0.4 * y[:, None]
    sample, bins = as_sample(X, y), {"discretizer": "quantile", "bins": 3}
    ours, theirs = (fit(sample, [0, 0.5], loss, solver=s, **bins) for s in ("newton", "lbfgs"))
    assert ours.converged.all()
    assert losses(ours)[1] <= losses(theirs)[1] * (1 + (1e-6 if loss == "cll" else 0.02))


@pytest.mark.parametrize("wide_columns", [1, 2])
def test_many_rare_categories_beside_correlated_numbers_reach_the_minimum(wide_columns):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1500, 1)) + 0.05 * random.normal(size=(1500, 8)))
    chances = 1 / np.arange(1, 901) ** 0.85
    for k in range(wide_columns):
        X[f"job {k}"] = pd.Categorical(random.choice(900, 1500, p=chances / chances.sum()))
    sample = as_sample(X.rename(columns=str), X[0] + random.normal(size=1500) > 2)
    learner = LogisticLearner()
    objective = learner.build_objective(sample, learner.preparation.fit(sample))
    start, one = np.zeros((1, objective.design.width)), np.ones(1)
    found = newton.newton(objective, one, start, (-np.inf, np.inf), 1e-10)
    assert objective.design.is_sparse
    assert found.converged.all()
    assert np.abs(objective.value_and_gradient(found.weights, one)[1]).max() < 1e-4
