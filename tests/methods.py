"""Every method as a config entry, at settings that keep the tests quick."""

from importlib import metadata

import pytest

from cawnb.learners.methods import METHODS

SETTINGS = {
    "estimator": {"estimator": "sklearn.linear_model.RidgeClassifier"},
    "logistic-minibatch": {"epochs": 50},
    "easy-ensemble": {"params": {"n_estimators": 1}},
    "balanced-forest": {"params": {"n_estimators": 10}},
    "boosting-balanced": {"params": {"max_iter": 15}},
    "catboost": {"params": {"iterations": 30}},
    "ebm": {"params": {"max_rounds": 30, "outer_bags": 1, "interactions": 0}},
}


def require(method):
    try:
        metadata.version(METHODS[method].needs or "numpy")
    except metadata.PackageNotFoundError:
        pytest.skip(f"{method} needs the extra `peers`")


def entry_of(method, **more):
    require(method)
    return {"name": method, "method": method} | SETTINGS.get(method, {}) | more
