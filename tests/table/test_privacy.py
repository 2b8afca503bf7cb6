"""No individual's value leaves in a model file, a query, the page or the tables."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from databases import ENGINES, assert_same, connected, numbered, predicted
from paper import ROOT
from project import quick_study

from cawnb import BoostedCAWNBClassifier, LogisticClassifier, ScorecardClassifier, save_model
from cawnb.cli.main import main

METHODS = ["nb", "logistic", "cawnb-smooth", "cawnb-boosted", "cawnb-scorecard"]
PLANTED, EXTREME = "Zebulon", 98_765_432


def clients(rows_each, seed=0):
    """The first client has a name, a word and an income that nobody else has."""
    random, person = np.random.default_rng(seed), np.arange(600).repeat(rows_each)
    y = (np.arange(600) % 4 == 0)[person]
    common = random.choice(["smith", "jones", "khan"], 600)
    names = np.where(np.arange(600) < 300, [f"{PLANTED}{n}" for n in range(600)], common)
    income = np.append(EXTREME, random.normal(40_000, 9000, 599).round(-2))
    table = pd.DataFrame({"name": names[person], "income": income[person]})
    words = np.where(random.random(len(y)) < 0.3 + 0.3 * y, "paid late", "paid early")
    table["remarks"] = np.char.add(words, np.where(person == 0, f" by {PLANTED}", ""))
    table["score"] = (random.normal(size=len(y)) + y).round(2)
    return table.assign(email=[f"{PLANTED}.{n}@example.org" for n in person], defaulted=y * 1)


def assert_private(text):
    assert PLANTED.lower() not in text.lower()
    assert not any(form in text for form in (str(EXTREME), f"{EXTREME:,}"))


@pytest.mark.parametrize("rows_each", [1, 4])
def test_planted_values_are_in_no_model_query_page_or_table(rows_each, tmp_path):
    table, later = (clients(rows_each, seed).drop(columns="remarks") for seed in (0, 1))
    study = quick_study(table, METHODS, cv={"folds": 2, "repeats": 1}, subgroups="name", test=later)
    study.save_report(tmp_path / "report.html")
    for method, model in study.models.items():
        save_model(model, file := tmp_path / f"{method}.json")
        assert main(["export", str(file), "--sql=duckdb", "--table=t", f"--output={file}.sql"]) == 0
    for file in tmp_path.iterdir():
        assert_private(file.read_text(encoding="utf-8"))
    for frame in study.tables.values():
        assert_private(frame.select_dtypes(exclude="number").to_csv())
    assert "smith" in (tmp_path / "logistic.json").read_text(encoding="utf-8")


def test_words_are_counted_by_entities(tmp_path):
    study = quick_study(clients(4), ["logistic"], text="remarks")
    save_model(study.best_model, tmp_path / "m.json")
    stored = (tmp_path / "m.json").read_text(encoding="utf-8")
    assert "late" in stored
    assert_private(stored)


@pytest.mark.filterwarnings("ignore::cawnb.DataWarning")
@pytest.mark.parametrize("rows_each", [1, 4])
@pytest.mark.parametrize("kind", [LogisticClassifier, BoostedCAWNBClassifier])
def test_estimator_keeps_none_either(kind, rows_each, tmp_path):
    X = clients(rows_each)
    y = X.pop("defaulted")
    model = kind(text=["remarks"]).fit(X, y)
    save_model(model, tmp_path / "m.json")
    assert_private((tmp_path / "m.json").read_text(encoding="utf-8"))
    assert PLANTED.lower().encode() not in pickle.dumps(model).lower()
    strangers = X[:9].assign(name="nobody", email="nobody")
    assert (model.predict_proba(X[:9]) == model.predict_proba(strangers)).all()


def test_names_of_people_whose_outcomes_are_independent_are_left_out_too(tmp_path):
    table = clients(4).assign(defaulted=np.random.default_rng(1).random(2400) < 0.2)
    study = quick_study(table, ["logistic"], drop="remarks")
    save_model(study.best_model, tmp_path / "m.json")
    assert_private((tmp_path / "m.json").read_text(encoding="utf-8"))


def test_customers_of_the_example_are_no_attribute_even_without_a_group():
    study = quick_study(ROOT / "examples/loans.csv", ["logistic"])
    assert "customer" not in study.best_model.feature_names_in_


def test_a_test_folds_rows_do_not_rescue_a_rare_category():
    """Three rows in all leave at most two for training, so the category says nothing."""
    table = pd.DataFrame({"shop": np.append(np.arange(600) % 30, [99] * 3).astype(str)})
    table["defaulted"] = np.append(np.random.default_rng(0).random(600) < 0.2, [True] * 3)
    table["part"] = np.arange(603) % 3
    others = table.assign(shop=table.shop.where(table.index < 600, table.index.astype(str)))
    first, second = (
        quick_study(t, ["nb"], fold="part").tables["predictions"] for t in (table, others)
    )
    assert first.sort_values("row").probability.tolist() == pytest.approx(
        second.sort_values("row").probability.tolist()
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_model_stores_and_needs_only_the_columns_that_it_uses(engine, tmp_path):
    X = clients(1)[["name", "income", "score"]]
    model = ScorecardClassifier(size=1).fit(X, clients(1).defaulted)
    save_model(model, file := tmp_path / "card.json")
    columns = json.loads(file.read_bytes())["columns"]
    assert [own["kind"] for own in columns] == ["unused", "unused", "numeric"]
    assert "smith" not in file.read_text(encoding="utf-8")
    found = predicted(file, numbered(X[["score"]]), tmp_path, "--reasons=1")
    assert found.probability.astype(float).tolist() == pytest.approx(model.predict_proba(X)[:, 1])
    assert model.predict_one({"score": X.score[0]}) == model.predict_one(X.iloc[0])
    with connected(engine) as database:
        assert_same(database, file, X[["score"]][:40], tmp_path, reasons=1)
    assert main(["check", str(file), str(tmp_path / "new.parquet")]) == 0


@pytest.mark.parametrize("column", ["contact_email", "borrower", "iban"])
def test_an_identifier_leaves_under_no_name_nor_does_a_rare_value_among_few(column, tmp_path):
    random, person = np.random.default_rng(0), np.arange(300).repeat(5)
    table = pd.DataFrame({column: [f"{PLANTED}{k}" for k in person], "x": random.normal(size=1500)})
    table["defaulted"] = 1 * (random.random(1500) < 0.1 + 0.3 * (table.x > 0))
    table["title"] = np.where(person < 2, f"Lord {PLANTED}", np.where(person % 2, "Mr", "Ms"))
    table["aside"] = np.where(person == 7, f"call {PLANTED}", None)
    later = table.assign(title=table.title.where(person != 9, f"Sir {PLANTED}"), x=table.x + 1e-3)
    study = quick_study(table, ["logistic", "cawnb-boosted"], subgroups="title", test=later)
    study.save_report(tmp_path / "report.html")
    for method, model in study.models.items():
        save_model(model, tmp_path / f"{method}.json")
    for file in tmp_path.iterdir():
        assert_private(file.read_text(encoding="utf-8"))
    for frame in study.tables.values():
        assert_private(frame.select_dtypes(exclude="number").to_csv())
