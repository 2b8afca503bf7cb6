"""The contract that every entry of the table of methods keeps."""

from dataclasses import replace

import numpy as np
import pytest
from methods import SETTINGS, require
from paper import as_sample, mixed_table
from project import loans, quick_study
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from cawnb import load_model, save_model
from cawnb.evaluate.splits import KFold
from cawnb.features.scaling import Scaling
from cawnb.learners.methods import METHODS, Variant
from cawnb.learners.smote import oversampled
from cawnb.study.training.trainer import Trainer
from cawnb.study.training.tuning import TrainingSet

VARIANTS = [Variant(name, name, SETTINGS.get(name, {})) for name in METHODS]
VARIANTS += [
    Variant(f"{name} tuned", name, {"threshold": "auto"}) for name in ("nb", "smote-logistic")
]
every = pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.name)


def fit(variant, train, test):
    require(variant.method)
    trainer = Trainer("", variant, [0.3, 1.0], "auto", 0)
    return trainer.fit_fold(TrainingSet(train, 0), test.columns)


def probabilities(variant, train, test):
    return np.array([point.probability for point in fit(variant, train, test).by_balance.values()])


def halves(rows, first=200):
    sample = as_sample(*mixed_table(0, rows))
    return sample.take(slice(first)), sample.take(slice(first, None))


@every
def test_method_learns_and_repeats_itself_with_gaps_and_weights(variant):
    train, test = halves(500)
    train = replace(train, weight=1.0 + np.arange(200) % 3 / 2)
    first, again = (probabilities(variant, train, test) for _ in range(2))
    assert (first == again).all()
    assert ((first >= 0) & (first <= 1)).all()
    assert roc_auc_score(test.label, first[-1]) > 0.75


def entry_of(variant):
    require(variant.method)
    return {"name": variant.name, "method": variant.method} | variant.settings


def area_on_noise(variant):
    """The cross-validated ROC AUC, on 8 sets of shuffled labels."""
    areas = []
    for seed in range(8):
        table = loans(seed, 120)
        table["defaulted"] = np.random.default_rng(seed).permutation(table.defaulted)
        # Many categories and numbers give a leak something to remember each row by.
        random = np.random.default_rng(seed + 100)
        extra = {f"code {j}": random.choice(list("abcdefghijkl"), 120) for j in range(4)}
        keys = {"name": f"noise {seed}", "methods": [entry_of(variant)], "folds": 2}
        study = quick_study(table.assign(**extra), **keys)
        areas.append(study.tables["summary"].query("headline").roc_auc.item())
    return np.mean(areas)


@every
def test_method_is_at_chance_on_shuffled_labels(variant):
    # The standard error of this mean is about 0.03.
    assert area_on_noise(variant) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("method", ["nb", "cawnb-cll", "tree-cost"])
def test_shuffled_labels_expose_a_split_that_trains_on_its_test_rows(method, monkeypatch):
    honest = KFold.rows

    def leaky(self, repeat, fold):
        train, test = honest(self, repeat, fold)
        return np.union1d(train, test[::2]), test

    monkeypatch.setattr(KFold, "rows", leaky)
    assert area_on_noise(Variant(method, method, {})) > 0.58


@pytest.mark.parametrize("variant", [v for v in VARIANTS if v.kind.family], ids=lambda v: v.name)
def test_saved_method_loads_and_a_clone_refits_to_the_same_model(variant, tmp_path):
    table = loans(rows=400)
    study = quick_study(table, methods=[entry_of(variant)], balance=0.6)
    save_model(study.best_model, tmp_path / "best.json")
    loaded, X = load_model(tmp_path / "best.json"), table.drop(columns="defaulted")
    assert loaded._final.family == variant.kind.family
    save_model(loaded, tmp_path / "again.json")
    expected = loaded.predict_proba(X)
    assert (load_model(tmp_path / "again.json").predict_proba(X) == expected).all()
    if not loaded.get_params():
        pytest.skip("the method has no estimator of its own")
    refitted = clone(loaded).fit(X, table.defaulted)
    assert np.abs(refitted.predict_proba(X) - expected).max() < 1e-4
    assert refitted.threshold_ == pytest.approx(loaded.threshold_, abs=1e-3)


@pytest.mark.parametrize(
    "columns", [slice(2), slice(2, 4), slice(4)], ids=["numeric", "nominal", "mixed"]
)
def test_smote_evens_the_classes_within_the_minoritys_range(columns):
    X, y = mixed_table(0)
    sample = as_sample(X.dropna().iloc[:, columns], y[X.notna().all(axis=1)])
    grown = oversampled(sample, Scaling().fit(sample), 5, seed=0)
    assert grown.label.mean() == 0.5
    for old, new in zip(sample.columns, grown.columns, strict=True):
        real, made = old.values[sample.label], new.values[len(sample) :]
        assert (new.values[: len(sample)] == old.values).all()
        assert real.min() - 1e-9 <= made.min() <= made.max() <= real.max() + 1e-9


def test_smote_with_few_minority_rows_uses_fewer_neighbours_and_says_so():
    notes = fit(Variant("s", "smote-nb", {}), *halves(40, first=12)).notes
    assert notes[0].code == "fewer_neighbours"


@pytest.mark.parametrize(
    "method", ["svm-cost", "tree-cost", "boosting-balanced", "logistic-balanced"]
)
def test_evened_classes_go_by_weighted_totals(method):
    """Negatives at weight 9 give the recall of those rows repeated."""
    random = np.random.default_rng(0)
    y = np.arange(2400) % 2 == 0
    X = random.normal(size=(2400, 2)) + 1.3 * y[:, None]
    train, test, weight = as_sample(X[:400], y[:400]), as_sample(X[400:], y[400:]), 9 - 8 * y[:400]
    # Leaves count rows, so they get the same room in both.
    shallow = {"params": {"max_depth": 2}} if method in ("tree-cost", "boosting-balanced") else {}
    weighted, repeated = (
        (probabilities(Variant(method, method, shallow), rows, test)[0, test.label] >= 0.5).mean()
        for rows in (replace(train, weight=weight * 1.0), train.take(np.arange(400).repeat(weight)))
    )
    assert weighted > 0.7
    assert weighted == pytest.approx(repeated, abs=0.04)
