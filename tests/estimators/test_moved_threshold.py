"""A fitted model's threshold can be moved, and then holds wherever the model is used."""

import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from project import loans, quick_study

import cawnb
from cawnb.cli.main import main

METHODS = ["logistic", "cawnb-scorecard", "tree-cost"]


@pytest.fixture(scope="module")
def study():
    return quick_study(loans(rows=300), METHODS, scoring="recall>=0.8", cv={"folds": 3})


def in_sql(query, rows):
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("t", database, index=False)
        return pd.read_sql(query, database).prediction.tolist()


@pytest.mark.parametrize("method", METHODS[:2])
def test_it_holds_in_predict_one_the_file_a_pickle_and_sql(study, method, tmp_path):
    model, rows = pickle.loads(pickle.dumps(study.models[method])), loans(1)
    before = model.predict(rows).tolist()
    model.predict_one(rows.iloc[0])
    cawnb.save_model(model, tmp_path / "before.json")
    model.threshold_ = 0.6
    expected = np.where(model.predict_proba(rows)[:, 1] >= 0.6, "yes", "no").tolist()
    assert model.predict(rows).tolist() == expected != before
    assert [model.predict_one(row)["prediction"] for _, row in rows.iterrows()] == expected
    cawnb.save_model(model, tmp_path / "after.json")
    for copy in (cawnb.load_model(tmp_path / "after.json"), pickle.loads(pickle.dumps(model))):
        assert copy.threshold_ == 0.6 and copy.predict(rows).tolist() == expected
    assert in_sql(cawnb.to_sql(model, "sqlite", "t"), rows) == expected

    rows.to_csv(tmp_path / "new.csv", index=False)
    moved = [str(tmp_path / "before.json"), "--threshold", "0.6", "--output", str(tmp_path / "out")]
    assert main(["predict", *moved, str(tmp_path / "new.csv")]) == 0
    assert pd.read_csv(tmp_path / "out").prediction.tolist() == expected
    assert main(["export", *moved, "--sql", "sqlite", "--table", "t"]) == 0
    assert in_sql((tmp_path / "out").read_text(), rows) == expected


def test_its_promise_and_the_metrics_of_its_decisions_are_withdrawn(study):
    model, rows = pickle.loads(pickle.dumps(study.models["logistic"])), loans(1, 600)
    assert cawnb.check(model, rows).goal["measure"] == "recall"
    model.threshold_ = 0.9
    check = cawnb.check(model, rows)
    assert (check.verdict, check.goal, check.flagged_in_training) == ("pass", None, None)
    assert "was moved" in repr(check) and "version 1" not in repr(check)
    assert "recall" not in model.metrics_ and "roc_auc" in model.metrics_


def test_an_outside_model_and_a_plain_estimator_follow_and_a_bad_value_is_refused(study, tmp_path):
    X = loans()
    y = X.pop("defaulted")
    estimator = cawnb.CAWNBClassifier().fit(X, y)
    for model in (study.models["tree-cost"], estimator):
        model.threshold_ = 0
        assert set(model.predict(X)) == {"yes"}
        for wrong in (30, np.nan, "0.3"):
            with pytest.raises(ValueError, match="from 0 to 1"):
                model.threshold_ = wrong
    cawnb.save_model(estimator, tmp_path / "m.json")
    assert cawnb.load_model(tmp_path / "m.json").provenance_["made_by"] == "estimator"
    assert estimator.fit(X, y).threshold_ > 0 and not hasattr(cawnb.CAWNBClassifier(), "threshold_")
