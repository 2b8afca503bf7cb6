"""docs/architecture.md is true: a learner and an entry give prediction, reasons, file and SQL."""

import json
import re
import sqlite3
import textwrap
from contextlib import closing

import pandas as pd
import pytest
from paper import ROOT
from project import loans, quick_study

from cawnb import load_model, save_model
from cawnb.cli.main import main
from cawnb.learners.methods import METHODS, Method

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
WALK, LEARNER = map(textwrap.dedent, re.findall(r"```python\n(.*?) *```", PAGE, re.DOTALL))


def test_followed_row_is_where_the_page_says(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(WALK, names := {})
    data = names["study"]._fitted.data
    purpose = data.sample.columns[3]
    assert (purpose.name, purpose.categories[2]) == ("purpose", "home")
    assert purpose.values[data.row == 0].tolist() == [2]


def test_documented_learner_predicts_explains_saves_and_exports(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(LEARNER, names := {"Method": Method})
    (entry,) = re.findall(r'`"evidence": (Method.*)`', PAGE)
    monkeypatch.setitem(METHODS, "evidence", eval(entry, names))
    table = loans(rows=400)
    study = quick_study(table, ["evidence"])
    assert study.answer["score"] > 0.6
    expected = study.best_model.decision_function(table)
    save_model(study.best_model, "m.json")
    assert json.loads((tmp_path / "m.json").read_bytes())["parameters"]["scoring"] == "f1"
    assert load_model("m.json").explain(table).sum(axis=1).to_numpy() == pytest.approx(expected)

    table.to_csv("t.csv", index=False)
    assert main(["predict", "m.json", "t.csv", "--reasons=1", "--output=p.csv"]) == 0
    assert pd.read_csv("p.csv").reason_1.str.startswith(("size", "age", "colour")).mean() > 0.9
    assert main(["export", "m.json", "--sql=sqlite", "--table=t"]) == 0
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database, index=False)
        found = pd.read_sql(capsys.readouterr().out, database).log_odds
    assert found.to_numpy() == pytest.approx(expected, abs=1e-9)
