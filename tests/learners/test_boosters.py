"""The boosting libraries' own settings work beside ours."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from paper import as_sample
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from cawnb.learners.methods import METHODS


def rare(seed, rows=4000):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 8))
    return as_sample(X, random.random(rows) < expit(-4.5 + X[:, :6].sum(axis=1)))


def fitted(method, sample, **params):
    pytest.importorskip(
        METHODS[method].needs.removesuffix("-core"), reason="needs the extra `peers`"
    )
    learner = replace(METHODS[method].learner, params=params)
    return learner.fit(sample, learner.preparation.fit(sample), [1.0], 0).model


@pytest.mark.parametrize(
    "params",
    [
        {"is_unbalance": True},
        {"scale_pos_weight": 30},
        {"class_weight": "balanced"},
        {"boosting_type": "dart"},
    ],
    ids=str,
)
def test_lightgbm_is_not_stopped_short_by_its_own_settings(params):
    model, test = fitted("lightgbm", rare(0), **params), rare(1)
    assert model.estimator.n_estimators > 40
    assert roc_auc_score(test.label, model.log_odds(test.columns)[0]) > 0.87


def test_lightgbm_keeps_the_users_rounds_by_any_name_and_uses_nothing_deprecated():
    assert fitted("lightgbm", rare(0, 500), num_iterations=7).estimator.booster_.num_trees() == 7
    learner, sample = METHODS["lightgbm"].learner, rare(0, 500)
    prepared = learner.preparation.fit(sample)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        learner.train(learner.build(0), lambda c: learner.features_of(prepared, c), sample, 0)


@pytest.mark.parametrize("params", [{"silent": True}, {"logging_level": "Silent"}], ids=str)
def test_catboost_takes_any_of_its_ways_to_be_quiet(params):
    assert fitted("catboost", rare(0, 300), iterations=5, **params).estimator.tree_count_ == 5


def test_explainable_boosting_keeps_a_direction_even_against_the_data():
    sample = rare(0, 1500)
    columns = (replace(sample.columns[0], direction=-1), *sample.columns[1:3])
    model = fitted("ebm", replace(sample, columns=columns), max_rounds=200, outer_bags=1)
    assert METHODS["ebm"].learner.keeps_directions
    raised = (replace(columns[0], values=columns[0].values + 0.7), *columns[1:])
    assert (model.log_odds(raised) <= model.log_odds(columns) + 1e-12).all()


@pytest.mark.parametrize(
    ("alias", "usual"),
    [
        ({"eta": 0.5}, {"learning_rate": 0.5}),
        ({"max_leaves": 2, "feature_fraction": 1}, {"num_leaves": 2, "colsample_bytree": 1}),
        ({"min_data_in_leaf": 90}, {"min_child_samples": 90}),
        ({"boosting": "goss"}, {"data_sample_strategy": "goss"}),
    ],
    ids=str,
)
def test_lightgbm_honours_a_parameter_under_any_of_its_names(alias, usual):
    train, test = rare(0, 600), rare(1, 50)
    by_alias, by_usual, default = (
        fitted("lightgbm", train, n_estimators=40, **params).log_odds(test.columns).tolist()
        for params in (alias, usual, {})
    )
    assert by_alias == by_usual != default


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"lerning_rate": 1}, "Did you mean 'learning_rate'"),
        ({"eta": 1, "shrinkage_rate": 1}, "one"),
    ],
)
def test_lightgbm_refuses_a_typo_and_a_parameter_given_twice(params, message):
    with pytest.raises(ValueError, match=message):
        fitted("lightgbm", rare(0, 600), **params)
