import io
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from paper import ROOT
from project import (
    built,
    loans,
    models_of,
    quick_study,
    write_config,
)

from cawnb import CAWNBClassifier, LogisticClassifier, load_model, save_model
from cawnb.cli.main import main
from cawnb.table.formats import table as table_module

METHODS = ["cawnb-cll", "logistic", "cawnb-smooth", "cawnb-boosted"]


def training():
    """With what one row alone leaves in doubt: 1.200 for a thousand, and 03/01 for 3 January."""
    rows = loans()
    is_late = rows.defaulted == "yes"
    days = pd.Timestamp("2024-01-03") + pd.to_timedelta(rows.index * 3 % 200 + 60 * is_late, "D")
    return rows.assign(debt=1200 + 7 * (rows.index % 50) + 150 * is_late, opened=days)


def german(rows, path):
    rows = rows.assign(debt=[f"{n:,}".replace(",", ".") for n in rows.debt])
    rows.to_csv(path, sep=";", decimal=",", date_format="%d/%m/%Y", index=False)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    german(training(), folder / "loans.csv")
    entry = {"path": "loans.csv", "target": "defaulted", "numeric": ["opened"]}
    config = write_config(folder, {"loans": entry}, methods=METHODS)
    return built(config, "models") / "unpublished/models/loans"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predicted(model, file, *flags):
    assert main(["predict", str(model), str(file), "--output", "out.csv", *flags]) == 0
    return pd.read_csv("out.csv", dtype={"id": str})


FORMS = {
    "reordered": lambda rows, path: german(rows.iloc[:, ::-1].assign(extra="x"), path),
    "tabs": lambda rows, path: rows.to_csv(path, sep="\t", encoding="utf-16", na_rep="NA"),
    "capitals": lambda rows, path: (
        rows.rename(columns=str.upper).replace("red", "RED").to_csv(path)
    ),
    "no header": lambda rows, path: rows.to_csv(path, header=False, index=False),
    "workbook": lambda rows, path: rows.to_excel(path, engine="openpyxl", index=False),
    "parquet": lambda rows, path: rows.to_parquet(path),
}


@pytest.mark.parametrize("method", METHODS)
def test_every_form_of_the_training_file_gives_the_same_answers(models, method):
    model = models / f"{method}.json"
    german(training(), "whole.csv")
    whole = predicted(model, "whole.csv", "--explain")
    for name, save in FORMS.items():
        save(training(), f"{name}.xlsx")
        pd.testing.assert_frame_equal(
            predicted(model, f"{name}.xlsx", "--explain"), whole, obj=name
        )
    for row in range(0, 120, 3):
        german(training().iloc[[row]].drop(columns="defaulted"), "one.csv")
        assert predicted(model, "one.csv").iloc[0, 1:].tolist() == whole.iloc[row, 1:3].tolist()
    assert (
        np.abs(load_model(model).predict_proba(training())[:, 1] - whole.probability).max() < 1e-12
    )
    assert (load_model(model).predict(training()) == whole.prediction).all()
    parts = whole.baseline + whole.filter(like="share: ").sum(axis=1)
    assert parts.to_numpy() == pytest.approx(whole.log_odds, abs=1e-12)


def test_batches_are_numbered_through_and_a_late_mistake_has_its_line(models, monkeypatch, capsys):
    monkeypatch.setattr(table_module, "BATCH_CELLS", 1)
    rows = pd.concat([training()] * 5, ignore_index=True)
    rows.to_csv("long.csv", index=False)
    found = predicted(models / "logistic.json", "long.csv")
    assert list(found) == ["row", "probability", "prediction"]
    assert found.row.tolist() == list(range(600))
    assert found.probability.tolist() == found.probability[:120].tolist() * 5
    before = Path("out.csv").read_bytes()
    rows.assign(age=[*rows.age[:-1], "old"]).to_csv("long.csv", index=False)
    assert main(["predict", str(models / "logistic.json"), "long.csv", "--output", "out.csv"]) == 1
    assert "long.csv: line 601, column 'age': 'old'" in capsys.readouterr().err
    assert Path("out.csv").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["long.csv", "out.csv"]


def test_ids_are_copied_and_unseen_categories_counted(models, capsys):
    ids = [f"{n:03}" for n in range(120)]
    training().assign(id=ids, row=1, size=None, site=["moon"] * 7 + ["north"] * 113).to_csv(
        "new.csv"
    )
    flags = "--id", "ID", "--id", "row", "--prevalence", "0.01"
    found = predicted(models / "cawnb-cll.json", "new.csv", *flags)
    assert found.id.tolist() == ids
    assert list(found)[3:] == ["calibrated_probability", "id", "row (input)"]
    assert found.calibrated_probability.median() < 0.01
    warned = capsys.readouterr().err
    assert "7 rows of 'site' (such as 'moon')" in warned
    assert "Every cell is missing in 'size'" in warned


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lacking.csv"], "lacks the training file's column 'colour'. Did you mean 'color'?"),
        (["new.csv", "--id", "number"], "there is no column 'number'"),
        (["new.csv", "--output", "new.csv"], "would overwrite an input"),
        (["new.csv", "--output", "."], "is not a file"),
        (["new.csv", "--output", "new.csv/out.csv"], "cannot be written"),
        (["new.csv", "--prevalence", "5"], "between 0 and 1"),
        (["new.csv", "--set", "drop=age"], "the only keys are"),
        (["empty.csv"], "no data rows"),
    ],
)
def test_mistake_is_one_line(models, capsys, arguments, message):
    training().to_csv("new.csv")
    training()[:0].to_csv("empty.csv", index=False)
    training().rename(columns={"colour": "color"}).to_csv("lacking.csv")
    assert main(["predict", str(models / "logistic.json"), *arguments]) == 1
    printed = capsys.readouterr()
    assert message in printed.err
    assert (printed.err.count("\n"), printed.out) == (1, "")


def test_another_unit_is_refused():
    rows = loans().assign(age=lambda own: own.age.astype(int).astype(str) + " months")
    rows.to_csv("loans.csv", index=False)
    model = load_model(models_of(Path.cwd(), "loans.csv", ["nb"]) / "nb.json")
    with pytest.raises(ValueError, match="the unit is 'years', but 'months' in training"):
        model.predict(rows.assign(age="3 years"))


def test_users_text_stays_text_in_a_spreadsheet():
    rows = loans().rename(columns={"size": "=size"}).replace({"yes": "=1+1", "no": 'a, "b"'})
    X = rows.drop(columns="defaulted")
    save_model(CAWNBClassifier().fit(X, rows.defaulted), "m.json")
    X.assign(id="@SUM(1)").to_csv("new.csv")
    found = predicted("m.json", "new.csv", "--explain", "--id", "id")
    assert set(found.prediction) == {"'=1+1", 'a, "b"'}
    assert set(found.id) == {"'@SUM(1)"}
    assert "'=size" in set(found.main_reason)


def test_model_fitted_on_an_array_takes_columns_by_position(capsysbinary):
    rows = loans()[["size", "age"]]
    model = LogisticClassifier().fit(rows.to_numpy(), loans().defaulted)
    save_model(model, "m.json")
    rows.to_csv("new.csv", index=False)
    assert main(["predict", "m.json", "new.csv"]) == 0
    found = pd.read_csv(io.BytesIO(capsysbinary.readouterr().out)).probability
    assert found.to_numpy() == pytest.approx(model.predict_proba(rows.to_numpy())[:, 1])


def test_the_docs_pages_run_as_written():
    names = "goals", "predicting", "deploying", "monitoring", "results"
    page = "".join((ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in names)
    Path("results").mkdir()
    for name in ("examples", "data", "results/reference"):
        Path(name).symlink_to(ROOT / name)
    printed = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        lines = [
            ["-m", *shlex.split(line, comments=True)[1:]]
            for line in block.splitlines()
            if language == "sh"
        ]
        for words in lines or [["-c", block]]:
            printed += subprocess.check_output([sys.executable, *words], text=True)
    found = pd.read_csv("review.csv")
    assert (found["loan id"][0], found.prediction[0], len(found)) == (2002, "yes", 3)
    assert " = " in found.reason_1[0]
    assert Path("score.sql").read_text(encoding="utf-8").startswith("SELECT")
    assert "shows no drift" in printed
    assert "match the manifest" in printed

    goals = pd.read_csv("results/latest/tables/operating-points.csv").set_index("method")
    folds = pd.read_csv("results/latest/tables/metrics.csv")
    folds = folds.query("method == 'logistic' and threshold == 'auto'")
    summary = pd.read_csv("results/latest/tables/summary.csv").query("headline").set_index("method")
    assert goals.floor_held["logistic"] == (folds.recall >= 0.8).sum()
    assert np.allclose(goals.score, summary.precision[goals.index], equal_nan=True)
    model = json.loads(Path("results/latest/models/loans/logistic.json").read_text("utf-8"))
    assert model["metrics"]["recall"]["value"] == pytest.approx(summary.recall["logistic"])


def test_doubt_in_one_row_follows_training_or_stops(models, capsys):
    model = str(models / "logistic.json")
    row = training().iloc[[2]].assign(size=1, age=40, debt="1.214")
    row.to_csv("one.csv", index=False)
    assert main(["predict", model, "one.csv"]) == 1
    assert "'1.214' could hold a decimal mark" in capsys.readouterr().err
    assert main(["predict", model, "one.csv", "--set", "decimal=."]) == 0
    assert "outside training's range in 'debt'" in capsys.readouterr().err


def test_month_first_dates_with_dots_stay_so_in_one_row():
    training().to_csv("loans.csv", date_format="%m.%d.%Y", index=False)
    model = models_of(Path.cwd(), "loans.csv", ["logistic"], numeric="opened") / "logistic.json"
    training().iloc[[2]].to_csv("one.csv", date_format="%m.%d.%Y", index=False)
    alone = predicted(model, "one.csv").probability[0]
    assert alone == predicted(model, "loans.csv").probability[2]
    assert load_model(model).predict_proba(training().iloc[2])[0, 1] == pytest.approx(alone)


@pytest.mark.parametrize("file", ["to_csv", "to_parquet"])
def test_estimator_and_command_agree_on_every_kind_of_column(file):
    rows = training()
    X = rows[["colour", "opened"]].assign(
        wait=pd.to_timedelta(rows.age, "D"),
        is_large=rows["size"] > 1,
        code=np.where(rows.debt > 1400, "007", "010"),
    )
    model = LogisticClassifier(l2=1).fit(X, rows.defaulted)
    expected = model.predict_proba(X)[:, 1]
    respelt = X.assign(
        colour=X.colour.str.upper(),
        opened=X.opened.astype(str),
        is_large=X.is_large * 1,
        code=X.code.astype(int),
    )
    assert model.predict_proba(respelt)[:, 1] == pytest.approx(expected)
    save_model(model, "m.json")
    for frame in (X, respelt):
        getattr(frame, file)("rows")
        assert predicted("m.json", "rows").probability.to_numpy() == pytest.approx(expected)


def test_merged_labels_and_an_id_in_a_file_without_a_header():
    file, columns = ROOT / "data/uci/yeast.data", ["name", *"abcdefgh", "site"]
    keys = {"columns": columns, "positive": ["ME1", "ME2", "ME3"], "drop": "name"}
    save_model(quick_study(file, ["nb"], "site", **keys).best_model, "m.json")
    found = predicted("m.json", file, "--id", "name")
    assert set(found.prediction) == {"ME1 + ME2 + ME3", "not (ME1 + ME2 + ME3)"}
    assert found.name[0] == "ADT1_YEAST"
