"""Files and calls that users bring every day."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from paper import outside
from project import loans, note_codes, quick_study
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import RocCurveDisplay, get_scorer, roc_auc_score

import cawnb
from cawnb import DataWarning, LogisticClassifier
from cawnb.cli.main import main
from cawnb.errors import InputError
from cawnb.notebook import checking


def roles(study):
    return study.tables["columns"].set_index("column").role.to_dict()


def numbers(rows=400):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 2)).round(2), columns=["b", "B"])
    return table.assign(y=1 * (table.b - table.B + random.normal(size=rows) > 1.5))


def test_a_stray_cell_is_dropped_and_new_files_need_no_column_for_it():
    study = quick_study(outside("cases/stray-cell.csv"), ["logistic"], "churn")
    assert "'column 3' (unnamed, and nearly empty)" in " ".join(study.tables["notes"].note)
    assert len(study.best_model.predict(pd.read_csv(outside("cases/stray-cell-new.csv"))))


@pytest.mark.parametrize("rows", [[3, 4, 5, 6], [380]])
def test_stray_cells_anywhere_in_a_workbook_or_its_frame_are_dropped(rows, tmp_path):
    table = numbers()
    table[""] = pd.Series(rows, index=rows)
    table.to_excel(tmp_path / "t.xlsx", index=False)
    for source in (tmp_path / "t.xlsx", pd.read_excel(tmp_path / "t.xlsx")):
        assert list(roles(quick_study(source, ["nb"], "y")).values())[-1] == "dropped"


def test_names_that_differ_in_case_are_two_columns_and_an_exact_name_wins():
    found = roles(quick_study(outside("cases/case-names.csv"), ["nb"], "abnormal", drop="B"))
    assert (found["b"], found["B"]) == ("numeric", "dropped")
    table = numbers()
    model = quick_study(table, ["logistic"], "y", missing={"b": [table.B[0]]}).best_model
    risk = model.predict_proba(table[["B", "b"]])[:, 1]
    assert roc_auc_score(table.y, risk) > 0.85
    assert model.predict_one(table.iloc[0])["probability"] == pytest.approx(risk[0])
    assert model.predict_proba(table[:1].assign(B=np.nan))[0, 1] != pytest.approx(risk[0])
    for predict in (model.predict, lambda rows: model.predict_one(rows.iloc[0])):
        with pytest.raises(InputError, match=r"lacks.* 'b'\. (Add|Give)"):
            predict(table[["B"]])


def test_an_ambiguous_name_gets_a_message():
    table = numbers().rename(columns={"b": "Rate", "B": "RATE"})
    with pytest.raises(InputError, match="'rate' could be the column 'Rate' or 'RATE'"):
        quick_study(table, ["nb"], "y", drop="rate")
    model = quick_study(numbers().rename(columns={"b": "rate"}), ["logistic"], "y").best_model
    with pytest.raises(InputError, match="'rate' could be the column"):
        model.predict(table.assign(B=0))


def test_a_test_file_without_labels_points_to_predict(capsys):
    train, test = (outside(f"cases/contest-{name}.csv") for name in ("train", "test"))
    for unlabelled in (test, pd.read_csv(test).drop(columns="late")):
        with pytest.raises(InputError, match=r"(no labels|no row has a label).*`cawnb predict`"):
            quick_study(train, ["nb"], "late", test=unlabelled)
    for words in ([train, f"--set=test={test}"], [test]):
        assert main(["inspect", *map(str, words), "--target=late"]) == 1
        assert "`cawnb predict`" in capsys.readouterr().err


def test_an_interval_is_days_from_parquet_and_from_duckdb(tmp_path):
    query = """SELECT
        CASE WHEN k > 0 THEN to_months(k % 2) + to_days(k % 7) + to_hours(k % 5) END AS waited,
        (k % 7 + k % 3 > 5)::INT AS y FROM (SELECT range::INT AS k FROM range(300))"""
    duckdb.sql(query).write_parquet(str(tmp_path / "t.parquet"))
    k = np.arange(300)
    days = np.where(k > 0, k % 2 * 365.25 / 12 + k % 7 + k % 5 / 24, np.nan)
    plain = pd.DataFrame({"waited": days, "y": 1 * (k % 7 + k % 3 > 5)})
    slopes = [
        quick_study(source, ["logistic"], "y").tables["coefficients"].coefficient[1]
        for source in (plain, tmp_path / "t.parquet", duckdb.sql(query))
    ]
    assert slopes == pytest.approx([slopes[0]] * 3)
    assert (
        roles(quick_study(outside("cases/intervals.parquet"), ["nb"], "y"))["waited"] == "numeric"
    )


def test_bytes_are_never_text_in_silence(tmp_path):
    table = numbers().assign(blob=[b"\xff\x00", b"ok"] * 200)
    table.to_parquet(tmp_path / "t.parquet")
    for source in (table, tmp_path / "t.parquet"):
        assert "binary_column" in note_codes(quick_study(source, ["nb"], "y"))
    with pytest.warns(DataWarning, match="'blob' holds bytes"):
        LogisticClassifier().fit(table.drop(columns="y"), table.y)


def test_a_string_is_a_name_and_an_integer_a_position():
    table = numbers().rename(columns={"y": "1", "B": "0"})
    assert roles(quick_study(table, ["nb"], "1", drop="0")) == {
        "b": "numeric",
        "0": "dropped",
        "1": "target",
    }
    assert roles(quick_study(table, ["nb"], 2))["1"] == "target"


def test_every_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    numbers().to_csv(tmp_path / "t.csv", index=False)
    study = quick_study("~/t.csv", ["nb"], "y")
    cawnb.save_model(study.best_model, "~/m.json")
    study.save_report("~/r.html")
    assert cawnb.load_model("~/m.json").threshold_ == study.best_model.threshold_
    assert main(["predict", "~/m.json", "~/t.csv", "--output=~/p.csv"]) == 0
    assert cawnb.check("~/m.json", "~/t.csv", against="~/m.json").outcomes == "all"
    assert (
        quick_study("~/t.csv", ["nb"], "y", incumbent="~/m.json", test="~/t.csv").answer.basis
        == "test"
    )
    assert {path.name for path in tmp_path.iterdir()} == {"t.csv", "m.json", "r.html", "p.csv"}


@pytest.mark.parametrize("key", ["nominal", "text", "calendar"])
def test_a_mask_needs_a_value_for_each_column(key):
    with pytest.raises(InputError, match=f"{key}: a mask needs 2 values"):
        LogisticClassifier(**{key: [True]}).fit(numbers()[["b", "B"]], numbers().y)


def test_one_message_lists_every_faulty_column(tmp_path, capsys):
    table = numbers().astype(object)
    table.loc[7, "b"], table.loc[9, "B"] = "<0.01", "inf"
    table.to_csv(file := tmp_path / "t.csv", index=False)
    cawnb.save_model(quick_study(numbers(), ["logistic"], "y").best_model, tmp_path / "m.json")
    for words in (["inspect", file], ["predict", tmp_path / "m.json", file]):
        assert main(list(map(str, words))) == 1
        first, second, third = capsys.readouterr().err.splitlines()
        assert first.endswith("2 columns have a problem:")
        assert second.startswith("- line 9, column 'b'") and third.startswith(
            "- line 11, column 'B'"
        )


def test_an_unexpected_error_in_check_is_no_failure_of_the_model(monkeypatch, capsys):
    monkeypatch.setattr(checking, "check", lambda *_, **__: 1 / 0)
    assert main(["check", "m.json", "t.csv", "--json"]) == 2
    printed = capsys.readouterr()
    assert json.loads(printed.out)["verdict"] == "error" and "ZeroDivisionError" in printed.err


def test_a_frozen_estimator_is_sent_to_incumbent():
    frozen = FrozenEstimator(LogisticRegression().fit(numbers()[["b", "B"]], numbers().y))
    for methods in ([frozen], {"old": frozen}):
        with pytest.raises(InputError, match="`incumbent`"):
            quick_study(numbers(), methods, "y")


def test_an_outside_model_works_in_scikit_learns_tools():
    table = loans(rows=300)
    model = quick_study(table, {"theirs": LogisticRegression()}).models["theirs"]
    X, y = table.drop(columns="defaulted"), table.defaulted
    auc = roc_auc_score(y, model.predict_proba(X)[:, 1])
    assert get_scorer("roc_auc")(model, X, y) == auc
    assert RocCurveDisplay.from_estimator(
        model, X, y, ax=Figure().subplots()
    ).roc_auc == pytest.approx(auc)
    assert (
        permutation_importance(model, X, y, n_repeats=2, random_state=0).importances_mean.max() > 0
    )
    assert model._repr_html_()


@pytest.mark.parametrize(("times", "kind"), [(2, float), (1, str)])
def test_selectors_get_one_importance_for_each_column(times, kind):
    table = numbers()
    X = table[["b", "B"]].assign(noise=(table.index % 4).astype(kind))[["noise", "b", "B"]]
    model = LogisticClassifier(times=times, l2=1)
    assert RFE(model, n_features_to_select=2).fit(X.astype(float), table.y).support_.tolist() == [
        False,
        True,
        True,
    ]
    assert SelectFromModel(model).fit(X, table.y).get_support().tolist() == [False, True, True]
    assert model.fit(X, table.y).coef_.size > 3
    with pytest.raises(AttributeError, match="importance_getter"):
        SelectFromModel(model, importance_getter="coef_").fit(X, table.y).get_support()


@pytest.mark.filterwarnings("ignore::cawnb.DataWarning")
def test_predict_one_lists_what_is_unusual_and_suggests_only_unused_keys():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": random.integers(18, 90, 400), "income": random.lognormal(10, 0.5, 400)}
    )
    X = X.assign(Time=numbers().b, Times=numbers().B, plan=["basic", "pro"] * 200)
    model, row = LogisticClassifier().fit(X, numbers().y), X.iloc[0].to_dict()
    assert not any(
        "unusual" in model.predict_one(each | {"age": None}) for each in X.to_dict("records")
    )
    odd = row | {"age": -999, "income": 1000 * row["income"], "plan": "gold"}
    assert model.predict_one(odd)["unusual"] == ["age", "income", "plan"]
    del row["Times"]
    with pytest.raises(InputError, match=r"lacks 'Times'\. Give None"):
        model.predict_one(row)
    with pytest.raises(InputError, match="Did you mean 'Timess'"):
        model.predict_one(row | {"Timess": 1})
