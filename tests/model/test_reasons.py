"""Reasons that can be trusted: twins, directions and bands."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from methods import entry_of
from paper import as_sample, outside
from project import loans, quick_study
from scipy.special import expit

from cawnb import BoostedCAWNBClassifier, SmoothCAWNBClassifier, save_model
from cawnb.cli.main import main
from cawnb.errors import InputError
from cawnb.evaluate.goals import Goal
from cawnb.learners.methods import Variant
from cawnb.learners.smooth.learner import SmoothLearner
from cawnb.study.training.finishing import final_model
from cawnb.study.training.tuning import TrainingSet, Tuning
from cawnb.table.sample import with_directions

both = pytest.mark.parametrize("kind", [SmoothCAWNBClassifier, BoostedCAWNBClassifier])


def twin_noise(seed, rows=6000):
    """Two noise columns agree in 98% of the rows. Seeds take turns at flags, counts and numbers."""
    random = np.random.default_rng(seed)
    draws = (
        random.random((2, rows)) < 0.3,
        random.poisson(2, (2, rows)),
        random.normal(size=(2, rows)),
    )
    a, other = draws[seed % 3] * 1.0
    X = pd.DataFrame({"driver": random.normal(size=rows), "a": a})
    X["b"] = np.where(random.random(rows) < 0.98, a, other if seed % 3 else 1 - a)
    return X, random.random(rows) < expit(0.75 * X.driver - 2.5)


@both
def test_neither_noise_twin_reaches_half_the_real_drivers_share(kind):
    for seed in range(20):
        X, y = twin_noise(seed)
        sizes = kind().fit(X, y).explain(X).abs().mean()
        assert max(sizes.a, sizes.b) < sizes.driver / 2


@both
def test_twins_whose_difference_is_the_signal_are_one_reason(kind, tmp_path, capsys):
    X = pd.DataFrame(
        np.random.default_rng(0).normal(size=(1500, 3)), columns=["owed", "paid", "age"]
    )
    X["paid"] = X.owed + 0.03 * X.paid
    y = X.owed - X.paid > 0.04
    model = kind().fit(X, y)
    assert (model.predict(X) == y).mean() > 0.97
    assert model.explain(X).sum(axis=1).to_numpy() == pytest.approx(model.decision_function(X))
    save_model(model, tmp_path / "m.json")
    X[y].to_csv(tmp_path / "new.csv", index=False)
    main(
        [
            "predict",
            str(tmp_path / "m.json"),
            str(tmp_path / "new.csv"),
            "--explain",
            "--output",
            str(tmp_path / "p.csv"),
        ]
    )
    assert pd.read_csv(tmp_path / "p.csv").main_reason.mode().item() == "owed & paid"


def steps_along(predict, X, name):
    """How each row's score changes from each value of an attribute to the next."""
    values = np.unique([*X[name].dropna().quantile(np.linspace(0, 1, 40)), -1e9, 1e9])
    return np.diff([predict(X.assign(**{name: value})) for value in values], axis=0)


@both
@pytest.mark.parametrize("seed", range(6))
def test_no_row_breaks_a_declared_direction_even_where_the_data_does(kind, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(700, 4)), columns=["up", "down", "free", "near"])
    X = X.assign(
        near=X.up + 0.1 * X.near, down=X.down.round(seed % 2), kind=random.choice(list("abc"), 700)
    )
    z = 2 * np.sin(2 * X.up) + X.up + X.down * X.free - X.down + 2 * X.up * (X.kind == "a") - 2
    y = random.random(700) < expit(z)
    X = X.mask(random.random(X.shape) < 0.1 * (seed > 1))
    new = pd.concat([X[:150], X[:50].assign(kind="unseen", near=np.nan, free=1e6)])
    free, held = kind().fit(X, y), kind(increasing=["up"], decreasing=[1]).fit(X, y)
    assert steps_along(free.decision_function, new, "up").min() < -0.01
    for name, sign in (("up", 1), ("down", -1)):
        steps = sign * steps_along(held.decision_function, new, name)
        assert steps.min() >= 0
        assert steps.sum(axis=0).mean() > 0.5


def test_one_more_lymph_node_never_lowers_the_risk(tmp_path):
    file, methods = outside("studies/rotterdam.csv"), ["nb", "cawnb-boosted"]
    keys = {"drop": "pid", "increasing": "nodes", "cv": {"folds": 3, "repeats": 1}}
    model, X = quick_study(file, methods, -1, **keys).best_model, pd.read_csv(file)
    assert model.increasing == ["nodes"]
    assert (
        model.decision_function(X.assign(nodes=X.nodes + 1)) >= model.decision_function(X)
    ).all()


def test_method_that_cannot_keep_a_direction_says_so_and_is_passed_over():
    table = loans(rows=300)
    study = quick_study(table, ["logistic", "cawnb-smooth"], decreasing="size")
    assert study.tables["answer"].method.item() == "cawnb-smooth"
    assert "These cannot keep to `increasing` or `decreasing`: logistic." in repr(study)
    assert "passed over: it cannot keep to the declared directions" in repr(study)


@pytest.mark.parametrize("method", ["boosting-balanced", "lightgbm", "catboost"])
def test_boosting_rivals_are_given_the_directions(method):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["a", "b"])
    sample = as_sample(X, (X.a.abs() > 1) & (X.b > -1))
    sample = replace(sample, columns=with_directions(sample.columns, [("increasing", "a")]))
    learner = Variant(method, method, {"params": entry_of(method).get("params", {})}).learner
    model = learner.fit(sample, learner.preparation.fit(sample), [1], 0).model
    steps = steps_along(
        lambda rows: model.log_odds(as_sample(rows, sample.label).columns)[0], X, "a"
    )
    assert steps.min() > -1e-9 < 0.5 < steps.sum(axis=0).max()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"increasing": "site"}, "'site' is not a numeric attribute"),
        ({"increasing": "age", "decreasing": "age"}, "in both"),
        ({"decreasing": "agee"}, "Did you mean"),
    ],
)
def test_direction_that_cannot_be_meant_is_refused(keys, message):
    table = loans()
    with pytest.raises(InputError, match=message):
        quick_study(table, ["nb"], **keys)
    with pytest.raises(InputError, match=message):
        SmoothCAWNBClassifier(**keys).fit(table.drop(columns="defaulted"), table.defaulted)


def test_band_is_as_wide_as_the_curve_varies_from_sample_to_sample():
    curves, margins = [], []
    for seed in range(30):
        random = np.random.default_rng(seed)
        X = pd.DataFrame({"x": np.arange(800) % 10, "other": random.normal(size=800)})
        sample = as_sample(X, random.random(800) < expit(0.4 * X.x - 3))
        tuning = Tuning([1.0], Goal(), 0.5, lambda_is_threshold=True)
        final, _ = final_model(SmoothLearner(), TrainingSet(sample, 0), tuning, True)
        effect = final.profile.effects.ranked[0]
        curves.append(effect.shares)
        margins.append(effect.margins)
    assert 0.8 < np.mean(margins) / np.mean(2 * np.std(curves, axis=0)) < 1.6
