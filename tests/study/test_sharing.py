from dataclasses import astuple, dataclass, field, replace

import numpy as np
import pandas as pd
import pytest
from paper import as_sample, mixed_table
from project import (
    loans,
    quick_study,
)
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score

from cawnb.evaluate.splits import KFold, Place
from cawnb.learners.boosted.learner import BoostedLearner
from cawnb.learners.learner import Fit
from cawnb.learners.logistic import LogisticLearner
from cawnb.learners.methods import METHODS, Variant
from cawnb.solvers.losses import sigmoid
from cawnb.study.training.sharing import Blocks, SharedSplit
from cawnb.study.training.teams import Team, prepare_each
from cawnb.study.training.trainer import Trainer
from cawnb.study.training.tuning import GRID


def samples(sizes=(40, 45, 90, 150, 160, 400)):
    return [as_sample(*mixed_table(seed, rows)) for seed, rows in enumerate(sizes)]


@pytest.mark.parametrize("method", ["cawnb-mse", "logistic", "cawnb-smooth"])
def test_a_fold_is_exactly_the_same_alone_as_in_a_batch(method):
    (sample,), variant = samples([300]), Variant(method, method, {}).with_goal("f1", 0.9)
    splits, places = (
        KFold.stratified(sample, 10, [0, 1]),
        [Place(*divmod(n, 10)) for n in range(6, 14)],
    )

    def fits(wanted):
        prepared = prepare_each(variant.learner.preparation, sample, splits, wanted)
        team = Team([Trainer("", variant, [*GRID], "auto", 0)])
        return (each[variant.name] for each in team.fit_folds(sample, splits, wanted, prepared))

    for place, fit in zip(places, fits(places), strict=True):
        alone = replace(next(fits([place])), seconds=fit.seconds)
        np.testing.assert_equal(astuple(alone), astuple(fit))


@dataclass(frozen=True)
class Witness:
    """Its one attribute numbers the rows. It answers with that, if it never trained on the row."""

    trained: list = field(default_factory=list, repr=False)
    preparation = LogisticLearner().preparation

    def fit(self, sample, prepared, balances, seed):
        self.trained.append(sample.columns[0].values)
        return Fit(Witness([sample.columns[0].values]), balances, np.ones(1, bool))

    def log_odds(self, columns):
        return np.where(np.isin(columns[0].values, self.trained[0]), -1, columns[0].values)[None]


@pytest.mark.parametrize(("rows", "folds", "models"), [(200, 10, 10), (200, 5, 10), (5000, 5, 5)])
def test_a_few_inner_models_serve_a_whole_repeat(rows, folds, models):
    sample = as_sample(np.arange(rows * 1.0), np.arange(rows) % 4 == 0)
    (assigned,), witness = KFold.stratified(sample, folds, [0]).assignments, Witness()
    split = SharedSplit(Blocks(sample, assigned), 0)
    for fold in range(folds):
        inner = split.predictions(fold, witness, [1.0])[1.0]
        scored = inner.log_odds.astype(int)
        assert scored.min() >= 0 and (inner.rows.label == sample.label[scored]).all()
        assert len(set(scored)) == len(scored) and (assigned[scored] != fold).all()
        assert len(scored) == (2000 if models == 5 else (assigned != fold).sum())
    assert len(witness.trained) == models


def test_a_test_file_is_predicted_by_the_final_fit_itself():
    later = loans(seed=5, rows=60)
    study = quick_study(loans(), ["cawnb-boosted"], cv={"folds": 3, "repeats": 1}, test=later)
    rows = study.tables["holdout-predictions"].query("`lambda` == 'auto'")
    expected = study.best_model.predict_proba(later)[:, 1]
    np.testing.assert_allclose(rows.probability, expected[rows.row], rtol=1e-9)


def test_card_and_boosted_model_come_from_one_fit_and_are_the_same_as_apart(monkeypatch):
    methods, cv, fits = ["cawnb-scorecard", "cawnb-boosted"], {"folds": 2, "repeats": 1}, []
    apart = [quick_study(loans(), [method], cv=cv).tables["predictions"] for method in methods]
    fit = BoostedLearner.fit_with_inner
    monkeypatch.setattr(BoostedLearner, "fit_with_inner", lambda *a: fits.append(1) or fit(*a))
    together = quick_study(loans(), methods, cv=cv).tables["predictions"]
    assert together.equals(pd.concat(apart, ignore_index=True))
    assert len(fits) == 3


def test_numbers_do_not_depend_on_the_number_of_processes():
    methods = ["cawnb-cll", "cawnb-boosted", {"own": RidgeClassifier()}]
    keys = {"cv": {"folds": 5, "repeats": 2}, "test": loans(1)}
    one, two = (quick_study(loans(), methods, n_jobs=n, **keys).tables for n in (1, 2))
    assert all(one[name].equals(two[name]) for name in one)


def test_boosting_on_our_bins_ranks_as_well_as_on_its_own():
    random = np.random.default_rng(0)
    X = random.lognormal(size=(4000, 2))
    y = random.random(4000) < sigmoid(3 * np.sin(3 * np.log(X[:, 0])) + X[:, 1] / 2 - 4)
    train, test = as_sample(X[:2000], y[:2000]), as_sample(X[2000:], y[2000:])
    learner = METHODS["boosting-balanced"].learner
    prepared = learner.preparation.fit(train)
    assert all(200 < len(bins.cuts) < 255 for bins in prepared.features)
    ours = learner.fit(train, prepared, [1.0], 0).model.log_odds(test.columns)[0]
    settings = learner.fit(train, prepared, [1.0], 0).model.estimator.get_params()
    own = HistGradientBoostingClassifier(**settings).fit(X[:2000], y[:2000])
    assert np.corrcoef(ours, own.decision_function(X[2000:]))[0, 1] > 0.97
    assert (
        roc_auc_score(y[2000:], ours)
        > roc_auc_score(y[2000:], own.decision_function(X[2000:])) - 0.01
    )
