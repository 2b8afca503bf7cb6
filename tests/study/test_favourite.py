"""A study recommends a strong default, unless another method clearly beats it."""

import numpy as np
import pandas as pd
import pytest
from paper import outside
from project import lead_of, loans, note_codes, quick_study
from scipy.special import expit
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import cawnb

BOOSTED, SMOOTH = "cawnb-boosted", "cawnb-smooth"


def top_of(study):
    scores = study.tables["operating-points"].set_index("method").score
    return scores.idxmax(), scores


@pytest.mark.parametrize(
    ("file", "target", "keys"),
    [
        ("field/lending.parquet", "y", {}),
        ("studies/rotterdam.csv", "event2y", {"scoring": "recall>=0.9", "drop": "pid"}),
    ],
)
def test_boosted_model_is_recommended_on_real_tables(file, target, keys):
    if target == "event2y":
        keys = keys | {"test": outside("studies/gbsg.csv")}
    methods = ["nb", "logistic", "wanbia-cll", BOOSTED]
    study = cawnb.run(outside(file), target, methods=methods, n_jobs=1, **keys)
    assert study.answer.method == study.best_model.provenance_["method"] == BOOSTED
    assert ("test_has_drifted" in note_codes(study)) == ("test" in keys)
    if "test" in keys:
        assert "drift" in {
            each["kind"] for each in cawnb.check(study.best_model, keys["test"]).findings
        }


def test_a_lead_by_chance_does_not_change_the_choice_and_the_answer_says_why():
    methods = ["nb", "logistic", "cawnb-cll", SMOOTH]
    studies = (quick_study(loans(seed), methods) for seed in range(20))
    study = next(each for each in studies if top_of(each)[0] != SMOOTH)
    assert study.answer.method == SMOOTH
    assert study.answer.score == top_of(study)[1][SMOOTH]
    assert "that lead could well be chance" in " ".join(lead_of(study))
    assert "the highest score" in repr(study)


@pytest.mark.parametrize("keys", [{"guards": "report"}, {"balance": 0.5}])
def test_a_benchmark_and_the_papers_protocol_favour_none(keys):
    for seed in range(4):
        study = quick_study(loans(seed), ["nb", "logistic", SMOOTH], **keys)
        f1 = study.tables["summary"].query("headline").set_index("method").f1
        assert study.answer.method == f1.idxmax()


def linear(seed):
    """Correlated attributes whose small differences matter, which suits logistic regression."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(600, 1)) + 0.2 * random.normal(size=(600, 8))
    risk = expit(-2.5 + 4 * X @ np.tile([1, -1], 4))
    return pd.DataFrame(X).add_prefix("x").assign(defaulted=random.random(600) < risk)


def unequal_spreads(seed):
    """The classes differ only in how their attributes are correlated, which suits QDA."""
    random, label = np.random.default_rng(seed), np.arange(600) < 120
    shared = np.where(label[:, None], 0.9, 0)
    X = shared * random.normal(size=(600, 1)) + np.sqrt(1 - shared**2) * random.normal(
        size=(600, 6)
    )
    return pd.DataFrame(X).add_prefix("x").assign(defaulted=label)


@pytest.mark.parametrize(
    ("draw", "method"),
    [(linear, "logistic"), (unequal_spreads, {"mine": QuadraticDiscriminantAnalysis()})],
)
def test_a_method_that_is_truly_better_wins_in_most_samples(draw, method):
    chosen = [quick_study(draw(seed), ["nb", method, BOOSTED]).answer.method for seed in range(3)]
    assert sum(name in ("logistic", "mine") for name in chosen) >= 2
