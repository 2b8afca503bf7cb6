"""The exported query against `cawnb predict`, in real engines."""

import os
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pg8000.dbapi
import pytest
from paper import ROOT, mixed_table
from project import published_model

from cawnb import (
    BoostedCAWNBClassifier,
    CAWNBClassifier,
    LogisticClassifier,
    SmoothCAWNBClassifier,
    save_model,
)
from cawnb.cli.main import main

ODD, TABLE = 'o\'dd "name"; --', 'new "rows"'
MODELS = {
    "bayes": CAWNBClassifier(balance=0.5, discretizer="quantile", calibrate=True),
    "logistic": LogisticClassifier(times=3, l2=1, missing_as_category=True, scoring="f2"),
    "smooth": SmoothCAWNBClassifier(),
    "boosted": BoostedCAWNBClassifier(),
}


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def engine(request):
    if request.param == "postgres":
        if "CAWNB_TEST_POSTGRES" not in os.environ:
            pytest.skip("needs a PostgreSQL server: .ci/with-postgres ./run pytest")
        socket = os.environ["CAWNB_TEST_POSTGRES"]
        connection = pg8000.dbapi.connect("test", unix_sock=socket, database="postgres")
    else:
        connection = {"sqlite": sqlite3, "duckdb": duckdb}[request.param].connect(":memory:")
    with closing(connection):
        yield request.param, connection.cursor()


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def assert_same(engine, model, rows, folder):
    (dialect, cursor), rows = engine, rows.assign(place=np.arange(len(rows)))
    kinds = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN", "M": "DATE"}
    columns = (
        f"{quoted(name)} {kinds.get(kind.kind, 'TEXT')}" for name, kind in rows.dtypes.items()
    )
    cursor.execute(f"CREATE TEMPORARY TABLE {quoted(TABLE)} ({', '.join(columns)})")
    marks = ", ".join(["%s" if dialect == "postgres" else "?"] * rows.shape[1])
    cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    cells = [[str(c.date()) if isinstance(c, pd.Timestamp) else c for c in row] for row in cells]
    cursor.executemany(f"INSERT INTO {quoted(TABLE)} VALUES ({marks})", cells)
    rows.to_parquet(folder / "new.parquet")
    words = [
        "export",
        str(model),
        "--sql",
        dialect,
        "--table",
        TABLE,
        "--output",
        str(folder / "q"),
    ]
    assert main(words) == 0
    cursor.execute((folder / "q").read_text(encoding="utf-8"))
    found = pd.DataFrame(list(cursor.fetchall()), columns=[c[0] for c in cursor.description])
    found, more = found.sort_values("place"), ["--calibrated"] * ("calibrated_probability" in found)
    main(
        [
            "predict",
            str(model),
            str(folder / "new.parquet"),
            "--output",
            str(folder / "p.csv"),
            *more,
        ]
    )
    expected = pd.read_csv(folder / "p.csv")
    for column in expected.filter(like="probability"):
        assert np.abs(found[column].to_numpy(float) - expected[column]).max() < 1e-9
    assert found.prediction.tolist() == expected.prediction.tolist()
    assert list(found)[: rows.shape[1]] == list(rows)
    return found


def table(seed, rows):
    X, y = mixed_table(seed, rows)
    random = np.random.default_rng(seed)
    X["twin"] = np.where(random.random(rows) < 0.1, np.nan, X.age + 3 * random.normal(size=rows))
    X[ODD] = random.choice(["it's", 'a "b"', "back\\slash", "Zürich", "100%", "'); --"], rows)
    X["day"] = pd.Timestamp(2020, 1, 1) + pd.to_timedelta(
        random.integers(0, 400, rows) + 90 * y, "D"
    )
    X["flag"], X["code"] = random.random(rows) < 0.3 + 0.3 * y, random.integers(1, 4, rows) + y
    return X, np.where(y ^ ((X[ODD] == "it's") & X.flag), "won't pay", "pays")


@pytest.mark.parametrize("family", MODELS)
def test_query_equals_predict_on_gaps_unseen_categories_cuts_and_quotes(engine, family, tmp_path):
    X, y = table(0, 500)
    model = MODELS[family].set_params(nominal=["code"]).fit(X, y)
    save_model(model, tmp_path / "m.json")
    new, _ = table(1, 120)
    if family != "logistic":
        cuts = next(
            f.cuts for f in model._final.model.features if (f.attribute, f.kind) == (4, "bins")
        )
        new.loc[: len(cuts) - 1, "twin"] = cuts
    new.loc[40:49, ["size", "age", "twin"]] = np.nan
    new.loc[50:59, "age"], new.loc[60:64, "day"] = np.nan, pd.NaT
    new.loc[65:70, "site"] = ["moon", " NORTH ", "NA", "", "?", "South"]
    new.loc[71:74, "size"], new.loc[75, ODD], new.loc[76, "code"] = (
        [1e12, -1e12, 0, 1e-200],
        "ZÜRICH",
        9,
    )
    assert assert_same(engine, tmp_path / "m.json", new, tmp_path).prediction.nunique() == 2


@pytest.mark.parametrize("kind", [CAWNBClassifier, LogisticClassifier, BoostedCAWNBClassifier])
def test_model_of_200_attributes_stays_within_the_engines_limits(engine, kind, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(400, 200)) + random.normal(size=(400, 1))).add_prefix("x")
    y = X.sum(axis=1) > 100
    X = X.mask(random.random(X.shape) < 0.05)
    save_model(kind(calibrate=False).fit(X, y), tmp_path / "m.json")
    assert_same(engine, tmp_path / "m.json", X[:10], tmp_path)


def test_workflows_model_keeps_its_flags_and_marks_of_a_gap(engine, tmp_path):
    X, y = mixed_table(0, 300)
    X = X.assign(urgent=np.where(y ^ (X.age > 55), "x", None), age=X.age.mask(X.age < 23, -999))
    file = published_model(tmp_path, X.assign(defaulted=y * 1), ["nb"], missing=[-999])
    assert_same(engine, file, X, tmp_path)


def test_version_1_model_is_exported(engine, tmp_path):
    released = ROOT / "tests/released/format-1"
    rows = pd.read_csv(released / "rows.csv")
    assert_same(engine, released / "estimator.json", rows, tmp_path)
