"""`cawnb.run` on a frame gives what `cawnb run` gives on its file."""

import sys
from types import ModuleType

import numpy as np
import pandas as pd
import polars as pl
import pytest
from paper import outside
from project import loans, quick_study
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import cawnb
from cawnb.cli.main import main

FEW = ["nb", "logistic", "cawnb-cll", "cawnb-boosted"]


def command(file, target, output, **keys):
    settings = [f"--set={key}={value}" for key, value in keys.items()]
    assert main(["run", str(file), f"--target={target}", f"--output={output}", *settings]) == 0
    return output / "latest"


def require_same_tables(study, version):
    tables = (version / "tables").iterdir()
    files = {file.stem: file for file in tables if file.suffix in (".csv", ".parquet")}
    assert set(study.tables) == set(files)
    for name, table in study.tables.items():
        read = pd.read_parquet if files[name].suffix == ".parquet" else pd.read_csv
        written = read(files[name])
        if name == "datasets":
            # A label stays text, where pandas would guess a number.
            written = written.astype({"positive": str})
        pd.testing.assert_frame_equal(table, written, check_dtype=False, rtol=1e-9, obj=name)


def visits(seed=0, rows=240):
    day = pd.Timestamp(2024, 1, 1) + pd.to_timedelta(np.arange(rows) // 2, unit="D")
    return loans(seed, rows).assign(customer=np.arange(rows) // 3, day=day)


@pytest.mark.parametrize(
    "keys",
    [{"group": "customer"}, {"time": "day", "subgroups": "site"}, {"test": "later"}],
    ids=["group", "time", "test"],
)
def test_frame_gives_the_tables_and_the_model_of_its_file(tmp_path, keys):
    frame, later = visits(), visits(1, 80)
    frame.to_csv(tmp_path / "visits.csv", index=False)
    later.to_csv(tmp_path / "later.csv", index=False)
    keys = {"methods": FEW[2:] if "group" in keys else FEW[:3]} | keys
    keys |= {"folds": 5, "repeats": 1}
    on_disk = keys | ({"test": tmp_path / "later.csv"} if "test" in keys else {})
    in_memory = keys | ({"test": later} if "test" in keys else {})
    version = command(tmp_path / "visits.csv", "defaulted", tmp_path / "results", **on_disk)
    study = cawnb.run(frame, "defaulted", name="visits", **in_memory)
    require_same_tables(study, version)
    best = cawnb.load_model(version / "models/visits/best.json")
    assert study.best_model.predict_proba(frame) == pytest.approx(best.predict_proba(frame))


def test_field_task_gives_the_tables_of_its_file(tmp_path):
    file, keys = outside("field/attrition.parquet"), {"methods": FEW[:3], "repeats": 1}
    version = command(file, "y", tmp_path, **keys)
    require_same_tables(cawnb.run(pd.read_parquet(file), "y", name="attrition", **keys), version)


def test_pandas_polars_and_a_path_agree_and_nothing_is_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = loans().astype({"size": "float32"})
    frame.to_csv("data.csv", index=False)
    first, *others = (
        quick_study(data, methods=["logistic"]).tables["summary"]
        for data in ("data.csv", frame, pl.read_csv("data.csv"), pl.scan_csv("data.csv"))
    )
    assert all(first.equals(other) for other in others)
    assert [file.name for file in tmp_path.iterdir()] == ["data.csv"]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("place", ["terminal", "notebook"])
def test_progress_shows_on_a_terminal_and_in_a_notebook(monkeypatch, capsys, place):
    if place == "terminal":
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    else:
        monkeypatch.setitem(sys.modules, "ipykernel", ModuleType("ipykernel"))
    quick_study(loans(), ["nb"])
    assert "batch" in capsys.readouterr().err


def test_best_model_takes_its_own_frame_and_gives_its_own_labels():
    frame = loans(rows=400).rename(columns={"age": ""})
    frame["defaulted"] = np.where(frame.defaulted == "yes", "1", "0")
    frame["tags"], frame["wave"] = [[n] for n in range(400)], 1j
    model = quick_study(frame, ["logistic"], drop="tags").best_model
    assert model.score(frame, frame.defaulted) > 0.8


def test_own_classifier_is_a_rival_like_one_that_a_config_names():
    forest = RandomForestClassifier(n_estimators=5)
    named = {"estimator": "sklearn.ensemble.RandomForestClassifier", "params": {"n_estimators": 5}}
    study = quick_study(loans(), methods=[forest, {"mine": forest}, named | {"name": "named"}])
    scores = study.tables["summary"].query("headline").set_index("method").roc_auc
    assert list(scores.index) == ["RandomForestClassifier", "mine", "named"]
    assert scores.nunique() == 1 and scores.mine > 0.7
    assert not hasattr(forest, "estimators_") and forest.random_state is None
    assert len(study.models) == 3 and study.best_model is None


def test_pipeline_that_picks_columns_by_name_gets_the_frame():
    picking = make_column_transformer((OneHotEncoder(), ["colour"]), ("passthrough", ["age"]))
    methods = {
        "pipeline": make_pipeline(picking, LogisticRegression()),
        "ours": cawnb.CAWNBClassifier(weights="none"),
        "nb": "nb",
    }
    scores = quick_study(loans(), methods=methods).tables["summary"].query("headline").roc_auc
    assert scores.iloc[0] > 0.7
    assert scores.iloc[1] == pytest.approx(scores.iloc[2])


def test_study_shows_its_answer_and_keeps_text_as_text(tmp_path):
    study = quick_study(loans(rows=400).rename(columns={"site": "=<b>NA"}), name="<i>", balance=0.6)
    assert study.answer["dataset"] == "<i>"
    assert study.best_model is study.models[study.answer["method"]]
    assert study.models["cawnb-cll"].balance_ == 0.6
    assert "=<b>NA" in study.tables["columns"].column.tolist()
    study.save_report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    for shown in (repr(study), study._repr_html_(), page):
        assert f"{100 * study.answer['score']:.1f}%" in shown
    assert "<i>" not in study._repr_html_() and "<b>NA" not in page
    assert "save_model" in page and "models/" not in page


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": "defalted"}, "data: `target`.*Did you mean 'defaulted'"),
        ({"scorring": "f1"}, "Did you mean 'scoring'"),
        ({"cv": 3}, "Did you mean `folds`"),
        ({"group": loans().site}, "takes a column's name"),
        ({"methods": [LinearRegression()]}, "neither a method's id nor a classifier"),
        ({"methods": [("tree", DecisionTreeClassifier())]}, "Give a list such as"),
        ({"output": "here"}, "takes no `output`"),
        ({"methods": [DecisionTreeClassifier]}, r"DecisionTreeClassifier\(\), not its class"),
        ({"methods": [DecisionTreeClassifier()] * 2}, "used twice"),
        ({"test": loans().drop(columns="age")}, "test: it lacks .* 'age'"),
        ({"table": loans().to_numpy()}, "DataFrame or a path, not ndarray"),
        ({"table": loans()[:0]}, "is empty"),
        ({"table": "absent.csv"}, "absent.csv: it cannot be read"),
    ],
)
def test_mistake_gets_a_message(keys, message):
    with pytest.raises(ValueError, match=message):
        quick_study(**({"table": loans()} | keys))
