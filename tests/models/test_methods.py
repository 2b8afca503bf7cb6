"""The contract that every entry of the table of methods keeps."""

from dataclasses import replace

import numpy as np
import pytest
from paper import as_sample, mixed_table
from sklearn.metrics import f1_score, roc_auc_score

from cawnb.models.goals import Goal
from cawnb.models.methods import METHODS, Variant
from cawnb.models.smote import oversampled
from cawnb.models.training import train_fold
from cawnb.models.tuning import InnerPredictions, choose
from cawnb.prepare.scale import Scaling

SETTINGS = {
    "estimator": {"estimator": "sklearn.linear_model.RidgeClassifier"},
    "logistic-minibatch": {"epochs": 50},
}
VARIANTS = [Variant(name, name, SETTINGS.get(name, {})) for name in METHODS]
VARIANTS += [
    Variant(f"{name} tuned", name, {"threshold": "auto"}) for name in ("nb", "smote-logistic")
]
every = pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.name)


def fit(variant, train, test):
    return train_fold(
        variant, train, variant.learner.preparation.fit(train), test.columns, [0.3, 1.0], "auto", 0
    )


def halves(rows, first=200):
    sample = as_sample(*mixed_table(0, rows))
    return sample.take(slice(first)), sample.take(slice(first, None))


@every
def test_method_learns_and_repeats_itself_with_gaps_and_weights(variant):
    train, test = halves(500)
    train = replace(train, weight=1.0 + np.arange(200) % 3 / 2)
    first, again = (fit(variant, train, test).probability for _ in range(2))
    assert (first == again).all()
    assert ((first >= 0) & (first <= 1)).all()
    assert roc_auc_score(test.label, first[-1]) > 0.75


@every
def test_method_is_at_chance_on_shuffled_labels(variant):
    sample, areas = as_sample(*mixed_table(0, 1100)), []
    for seed in range(20):
        noise = replace(sample, label=np.random.default_rng(seed).permutation(sample.label))
        train, test = noise.take(slice(100)), noise.take(slice(100, None))
        areas.append(roc_auc_score(test.label, fit(variant, train, test).probability[-1]))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)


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
    assert "fewer neighbours" in fit(Variant("s", "smote-nb", {}), *halves(40, first=12)).remarks[0]


def test_tuned_threshold_is_the_best_of_all():
    random = np.random.default_rng(0)
    y = random.random(200) < 0.2
    p = np.round(0.01 + random.random(200) * 0.5 + 0.2 * y, 2)
    inner = InnerPredictions(np.log(p / (1 - p))[None], y, np.ones(200))
    threshold = choose(inner, [1], [1], Goal(), "auto").thresholds[0]
    assert f1_score(y, p >= threshold) == max(f1_score(y, p >= t) for t in set(p))
