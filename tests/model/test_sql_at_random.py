"""On drawn tables, every engine scores as `cawnb predict` does. CAWNB_SQL_DRAWS asks for more."""

import os
import sqlite3
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pg8000.dbapi
import pyarrow as pa
import pytest
from databases import COLLATED, ENGINES, assert_equal, connected, numbered, predicted, queried
from project import quick_study
from pyarrow import parquet

from cawnb import LogisticClassifier, save_model
from cawnb.persistence.model_file import read_model
from cawnb.table.spelling import tidy

DRAWS = range(*map(int, os.environ.get("CAWNB_SQL_DRAWS", "0 12").split()))
ROWS, NEW_ROWS = 160, 40
NAMES = [
    *("t", "own", "score", "why", "value", "key", "k", "column1", "x0", "f0", "c0", "t0", "s0"),
    *("log_odds", "Probability", "prediction", "reason_1", "true", "false", "select", "rowid"),
    *(
        "ｗｉｄｅ",
        "two  spaces",
        " outer ",
        "İl",
        "größe",
        "年齢",
        'a"b',
        "it's",
        "a.b",
        "100%",
        "$1",
    ),
]
WORDS = [
    ["İzmir", "izmir", "IZMIR", "Iğdır", "İSTANBUL", "istanbul"],
    ["Ｂａｓｉｃ", "Basic", "pro  plus", "Pro plus", "pro\N{NO-BREAK SPACE}plus", "ﬁne", "'gold'"],
    ["Straße", "STRASSE", "Café", "Cafe\N{COMBINING ACUTE ACCENT}", "ΟΔΟΣ", "οδός", "\u200bx", "x"],
    ["resume", "résumé", "Rose", "rosé", "sake", "SAKÉ"],
    ["北京", "上海", "ｶﾀｶﾅ", "カタカナ", "ＮＡ", "🙂"],
    ["Na", "K", "NA", "na", "Cl", "n/a"],
    ["it's", 'a "b"', "back\\slash", "'); --", "a\tb", "a b", "50%_"],
    ["007", "7", "0031", "611.1", "611.10", "x1"],
]
ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe"]
METHODS = [
    {"method": "cawnb-cll", "discretizer": "quantile"},
    {"method": "logistic", "l2": 1, "times": 2},
    "cawnb-smooth",
    {"method": "nb", "discretizer": "uniform", "bins": 4},
]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def numbers(random, risk):
    places = int(random.integers(0, 4))
    values = (pick(random, [1, 30, 0.1]) * (risk + random.normal(size=len(risk)))).round(places)
    kind = pick(random, [pa.float64(), pa.float32(), pa.decimal128(12, 4), pa.string()])
    if kind == pa.float64():
        values *= pick(random, [1, np.pi, 1e-12, 1e15])
    convert = {pa.string(): repr, pa.decimal128(12, 4): lambda x: Decimal(f"{x:.4f}")}
    return list(map(convert.get(kind, float), values.tolist())), kind, "numeric"


def words(random, risk):
    vocabulary = pick(random, WORDS)
    codes = (random.integers(len(vocabulary) - 1, size=len(risk)) + (risk > 0.5)).tolist()
    return [vocabulary[code] for code in codes], pa.string(), "nominal"


def codes(random, risk):
    first = pick(random, [-10, 1234567])
    values = (first + 10 * random.integers(4, size=len(risk)) + 10 * (risk > 0)).tolist()
    return values, pa.int64(), "nominal"


def switch(random, risk):
    values = (1 * (risk + random.normal(size=len(risk)) > 0)).tolist()
    return values, pa.int64(), pick(random, ["numeric", "nominal"])


def moments(random, risk):
    step = pick(random, [timedelta(days=1), timedelta(hours=1), timedelta(microseconds=333_333)])
    start = datetime(pick(random, [1969, 2024]), 3, 10, 7, tzinfo=UTC)
    steps = (3 * risk + 3 * random.normal(size=len(risk))).round()
    values = [start + step * count for count in steps.tolist()]
    return values, pa.timestamp("us", pick(random, [None, *ZONES])), "numeric"


def stored_otherwise(random, array, role):
    """A database's type for a column need not be training's."""
    cells = array.to_pylist()
    if array.type == pa.int64():
        kinds = [pa.int64(), pa.float64(), pa.float32(), pa.decimal128(24, 2), pa.string()]
        return array.cast(pick(random, [*kinds, *[pa.bool_()] * 3 * (set(cells) <= {0, 1, None})]))
    if pa.types.is_timestamp(array.type) and random.random() < 0.3:
        zone = timezone(timedelta(hours=-3.5))
        texts = [c and (c.astimezone(zone) if c.tzinfo else c).isoformat() for c in cells]
        return pa.array(texts, pa.string())
    if array.type == pa.string() and role == "nominal":
        changes = [str, str, str, " {}  ".format, lambda _: "never met", lambda _: "?"]
        changes += [lambda c: c.swapcase() if c.isascii() else c]
        return pa.array([c and pick(random, changes)(c) for c in cells], pa.string())
    return array


def on_cuts(array, cuts):
    """Its first rows lie on the model's cuts."""
    cuts = cuts[:: len(cuts) // 10 + 1]
    if array.type != pa.float64() or not cuts:
        return array
    return pa.array([*cuts, *array.to_pylist()[len(cuts) :]], pa.float64())


def draw(seed, folder):
    random = np.random.default_rng(seed)
    risk, columns, roles = random.normal(size=ROWS), {}, {}
    names = random.choice(NAMES, random.integers(3, 8), replace=False).tolist()
    for name in names:
        cells, kind, roles[name] = pick(random, [numbers, words, codes, switch, moments])(
            random, risk
        )
        columns[name] = pa.array(cells, kind, mask=random.random(ROWS) < pick(random, [0, 0.1]))
    labels = pick(random, [("no", "won't"), (False, True), (0, 1)])
    target = [labels[int(event)] for event in risk + random.normal(size=ROWS) > 1]
    # The last is a column that training never had.
    trained = {name: columns[name] for name in names[:-1]}
    parquet.write_table(pa.table(trained | {"event": target}), folder / "t.parquet")
    keys = {role: [n for n in trained if roles[n] == role] for role in ("numeric", "nominal")}
    keys |= {"match_case": random.random() < 0.2, "missing_as_category": random.random() < 0.3}
    local = (
        n for n in trained if pa.types.is_timestamp(trained[n].type) and not trained[n].type.tz
    )
    keys["calendar"] = list(local)
    method = "cawnb-boosted" if seed % 10 == 9 else pick(random, METHODS)
    cv = {"folds": 2, "repeats": 1}
    study = quick_study(folder / "t.parquet", [method], "event", cv, balance=0.5, **keys)
    save_model(study.best_model, folder / "m.json")
    features = read_model(folder / "m.json").final.model.features
    sources = read_model(folder / "m.json").schema.sources
    written = {tidy(name): name for name in names}
    cuts = {written[sources[f.attribute]]: f.cuts for f in features if f.kind == "bins"}
    later = {
        name: stored_otherwise(random, on_cuts(array[:NEW_ROWS], cuts.get(name, [])), roles[name])
        for name, array in columns.items()
    }
    return numbered(pa.table(later)), pick(random, ZONES)


def names_of(reasons):
    """Engines print a date or a long number each in their own way."""
    return (
        reasons.fillna("").str.lstrip("'").str.replace(r" = (?:(?! & ).)*", "", regex=True).tolist()
    )


@pytest.mark.parametrize("seed", DRAWS)
def test_every_engine_scores_a_drawn_table_as_predict_does(seed, tmp_path):
    table, zone = draw(seed, tmp_path)
    model, flags = tmp_path / "m.json", ["--reasons", "2"] * (seed % 3 == 0)
    expected = predicted(model, table, tmp_path, "--calibrated", *flags)
    with ExitStack() as stack:
        for engine in ENGINES:
            database = stack.enter_context(connected(engine, zone))
            collated = table.replace_schema_metadata({COLLATED: ""} if seed % 2 else None)
            found = assert_equal(queried(database, model, collated, tmp_path, *flags), expected)
            for column in found.filter(like="reason_"):
                assert names_of(found[column]) == names_of(expected[column])


ODD_CELLS = {
    "amount": [
        *("Infinity", "-inf", "-nan", "1e", "1e+", "e5", ".", "1e999", "1e2e3", "1e2.5", "0x10"),
        *("1_000", "--1", "1-", "+.5e1", "5.", " 7 "),
    ],
    "day": [
        *("03.04.2024", "15/01/24", "01-02-2024", "today", "epoch", "infinity", "now", "20240131"),
        *("2024-01-31 10:00 EST", "2024-01-31 24:00", "2024-01-31T10:00:00+01:00", "2024/1/31"),
    ],
}


@pytest.mark.parametrize("engine", ENGINES)
def test_an_odd_cell_is_scored_as_predict_does_or_stops_the_query(engine, tmp_path):
    X = pd.DataFrame({"amount": np.arange(40.0) % 9, "day": pd.date_range("2024", periods=40)})
    model = LogisticClassifier(l2=1).fit(X, np.arange(40) % 7 > 4)
    save_model(model, tmp_path / "m.json")
    scored = set()
    for name, cells in ODD_CELLS.items():
        for cell in cells:
            row = X[:1].assign(**{name: cell})
            with connected(engine) as database:
                try:
                    found = queried(database, tmp_path / "m.json", numbered(row), tmp_path)
                except (sqlite3.Error, duckdb.Error, pg8000.dbapi.Error):
                    continue
            assert found.probability[0] == pytest.approx(model.predict_proba(row)[0, 1]), cell
            scored.add(cell)
    assert scored >= {"+.5e1", "5.", " 7 ", "2024-01-31T10:00:00+01:00"}


@pytest.mark.parametrize("engine", ENGINES)
def test_neither_a_collation_nor_a_real_changes_a_category(engine, tmp_path):
    words, codes = ["rose", "rosé", "Rose"] * 20, [1234567, 1234568] * 30
    X = pd.DataFrame({"wine": pd.Categorical(words), "code": codes})
    model = LogisticClassifier(l2=1, nominal=["code"]).fit(X, np.arange(60) % 6 < 1)
    save_model(model, tmp_path / "m.json")
    table = numbered(pa.table({"wine": words, "code": pa.array(codes).cast(pa.float32())}))
    with connected(engine) as database:
        collated = table.replace_schema_metadata({COLLATED: ""})
        found = queried(database, tmp_path / "m.json", collated, tmp_path)
    assert found.probability.tolist() == pytest.approx(model.predict_proba(X)[:, 1])
