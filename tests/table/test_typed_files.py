"""Typed files lose nothing, later ones are read as training's was, and each format has a reader."""

import gzip
import json
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from paper import outside
from project import (
    built,
    loans,
    quick_study,
    read_table,
    tables_of,
    write_config,
)
from pyarrow import parquet
from reading import CLEAN, HEADER, as_frame, read, text_of, values_of
from saved_forms import CELLS, FRAME, workbook
from scipy import sparse

from cawnb import CAWNBClassifier, LogisticClassifier, save_model
from cawnb.cli.main import main
from cawnb.errors import InputError
from cawnb.leakage.guards import read_dataset
from cawnb.report.text.messages import note_text
from cawnb.table.new_data import open_new_data
from cawnb.table.options import ReadingOptions

Y = [i % 4 == 0 for i in range(24)]
needs_far_dates = pytest.mark.skipif(
    pd.__version__.startswith("2."), reason="pandas 2 has only the years 1678 to 2261"
)


def case(name, **keys):
    return as_frame(
        read_dataset(outside(f"cases/{name}"), ReadingOptions("event", is_tuned=False, **keys))
    )


def day(*moment):
    return (datetime(*moment) - datetime(1970, 1, 1)).total_seconds() / 86400


@needs_far_dates
def test_the_reported_files():
    assert case("open-ended.parquet", numeric=["valid_to"]).valid_to.max() == 2_932_896
    assert case("stay-hours.sav").stay.agg(["min", "max"]).tolist() == [2 / 24, 50 / 24]
    assert set(case("blank-labels.sav").agree) == {"Never", "2", "3", "4", "Always"}
    dates = case("date-formats.dta", numeric=["joined", "month"]).iloc[0]
    assert (dates.joined, dates.month) == (day(2018, 5, 31), day(2019, 5, 1))
    assert list(case("date-formats.dta")) == ["size", "label"]
    assert case("short-floats.dta", missing=["-9.9"]).score[:3].fillna(0).tolist() == [2, 0, 2.8]
    assert set(case("declared-text.parquet").grade) == {"9", "10", "11", "12", "other"}
    assert set(case("by-region.parquet").region) == {"north", "south", "west"}
    assert any("Müller" in note for note in case("charset-in-cell.csv").note)
    assert list(case("orders.jsonl")) == ["channel", "coupon", "size", "label"]


def test_one_unlabelled_code_leaves_only_its_row_unseen(tmp_path, capsys):
    save_model(quick_study(outside("cases/plans.sav"), ["nb"], "event").best_model, tmp_path / "m")
    assert main(["predict", str(tmp_path / "m"), str(outside("cases/plans-new.sav"))]) == 0
    assert "never met: 1 row of 'plan' (such as '4')" in capsys.readouterr().err


def written(write, folder, cells, **how):
    write(
        pd.DataFrame({"x": np.resize(cells, 24), "k": FRAME.age, "y": np.multiply(Y, 1)}),
        folder / "f",
        **how,
    )
    return (folder / "f").read_bytes()


def first_values(folder, content, count=1, **keys):
    return [row[0] for row in values_of(read(folder, content, **keys))][:count]


DTA, SAV, XPT = pyreadstat.write_dta, pyreadstat.write_sav, pyreadstat.write_xport
SPSS_2020 = (date(2020, 1, 1) - date(1582, 10, 14)).days * 86400


@pytest.mark.parametrize(
    ("write", "shown_as", "number", "expected"),
    [
        (DTA, "%tdDD/NN/CCYY", 21915, day(2020, 1, 1)),
        (DTA, "%-td", -1, day(1959, 12, 31)),
        pytest.param(DTA, "%d", 2_936_549, day(9999, 12, 31), marks=needs_far_dates),
        (DTA, "%tw", 60 * 52 + 2, day(2020, 1, 15)),
        (DTA, "%tm", -1, day(1959, 12, 1)),
        (DTA, "%tq", 241, day(2020, 4, 1)),
        (DTA, "%th", 121, day(2020, 7, 1)),
        (DTA, "%ty", 2020, day(2020, 1, 1)),
        (DTA, "%tcDDmonCCYY_HH:MM", 21915.5 * 86_400_000, day(2020, 1, 1, 12)),
        (DTA, "%tcHH:MM:SS", 36 * 3_600_000, 1.5),
        (SAV, "MOYR8", SPSS_2020, day(2020, 1, 1)),
        (SAV, "EDATE10", SPSS_2020, day(2020, 1, 1)),
        (SAV, "DATETIME20", SPSS_2020 + 21600, day(2020, 1, 1, 6)),
        (SAV, "DTIME12", 60 * 3600, 2.5),
        (XPT, "MONYY7.", 21915, day(2020, 1, 1)),
        (XPT, "E8601DA10.", 21915, day(2020, 1, 1)),
        (XPT, "DTDATE9.", 21915 * 86400, day(2020, 1, 1)),
        (XPT, "TIME8.", 36 * 3600, 1.5),
        (XPT, "DOLLAR8.2", 21915, 21915),
    ],
)
def test_a_format_gives_a_number_its_meaning(tmp_path, write, shown_as, number, expected):
    content = written(write, tmp_path, [number, np.nan], variable_format={"x": shown_as})
    assert first_values(tmp_path, content, 2, numeric=["x"]) == [expected, None]


@pytest.mark.parametrize("write", [DTA, SAV])
def test_codes_with_one_label_or_none_stay_apart(tmp_path, write):
    labels = {1: "Other", 2: "Other", 3: " ", 4: "?", 5: "Yes"}
    content = written(write, tmp_path, [1, 2, 3, 4, 5], variable_value_labels={"x": labels})
    assert first_values(tmp_path, content, 5) == ["Other (1)", "Other (2)", "3", "? (4)", "Yes"]


def later_values(folder, content, schema):
    (folder / "later").write_bytes(content)
    with open_new_data(schema, folder / "later", ReadingOptions()) as new:
        column = new.columns()[0]
    return [column.categories[v] if column.categories else v for v in column.values[:2]]


def test_a_later_file_is_labelled_as_trainings_was(tmp_path):
    labels = {"variable_value_labels": {"x": {1: "one", 2: "two"}}}
    partly, wholly = (written(SAV, tmp_path, cells, **labels) for cells in ([1, 2, 7], [1, 2]))
    codes = text_of(
        [[str(1 + i % 2), str(i % 5), str(y)] for i, y in enumerate(Y)], ["x", "k", "y"]
    )
    for training, keys, later, expected in [
        (partly, {}, wholly, [1, 2]),
        (wholly, {}, partly, ["one", "two"]),
        (codes, {"nominal": ["x"]}, wholly, ["1", "2"]),
    ]:
        schema = read(tmp_path, training, **keys).description.schema
        assert later_values(tmp_path, later, schema) == expected


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("euc_jp", "東京"),
        ("shift_jis", "東京"),
        ("euc_kr", "서울"),
        ("iso8859-2", "Łódź"),
        ("mac-roman", "Zür"),
    ],
)
def test_readstat_gets_an_encoding_by_a_name_that_it_knows(tmp_path, encoding, word):
    stand_in = "q" * len(word.encode(encoding))
    pd.DataFrame({"x": [stand_in, "b"] * 12, "y": Y}).to_stata(tmp_path / "f", write_index=False)
    content = (tmp_path / "f").read_bytes().replace(stand_in.encode(), word.encode(encoding))
    assert first_values(tmp_path, content, encoding=encoding) == [word]
    schema = read(tmp_path, content, encoding=encoding).description.schema
    assert later_values(tmp_path, content, schema) == [word, "b"]


def as_parquet(folder, cells, **how):
    parquet.write_table(
        pa.table({"x": cells.take(np.arange(24) % len(cells)), "y": Y}), folder / "f", **how
    )
    return (folder / "f").read_bytes()


@needs_far_dates
def test_parquets_old_times_clock_times_and_periods(tmp_path):
    ends = pa.array([datetime(9999, 12, 31), datetime(1500, 1, 1, tzinfo=UTC)], pa.timestamp("us"))
    content = as_parquet(tmp_path, ends, use_deprecated_int96_timestamps=True, store_schema=False)
    assert first_values(tmp_path, content, 2, numeric=["x"]) == [day(9999, 12, 31), day(1500, 1, 1)]
    clock = as_parquet(tmp_path, pa.array([time(6), time(18), None]))
    assert first_values(tmp_path, clock, 3) == [0.25, 0.75, None]
    frame = pd.DataFrame({"x": pd.PeriodIndex(["2020Q2", None, "2021Q1"] * 8, freq="Q"), "y": Y})
    assert first_values(tmp_path, frame.to_parquet(), 2, numeric=["x"]) == [day(2020, 4, 1), None]
    span = quick_study(frame, ["nb"], "y", numeric="x").best_model._schema.attributes[0].span
    assert span == pytest.approx([day(2020, 4, 1), day(2021, 1, 1)], abs=10)
    # In a process that has not imported pandas, Arrow gives such a column another type.
    words = [sys.executable, "-m", "cawnb", "inspect", tmp_path / "table", "--set", "numeric=x"]
    assert f"{day(2020, 4, 1):.0f} to" in subprocess.check_output(words, text=True)


@pytest.mark.parametrize("kind", ["parquet", "jsonl", "dta", "sav", "xpt"])
def test_a_column_declared_as_text_is_categories(tmp_path, kind):
    frame, file = (
        pd.DataFrame({"x": ["9", "10", "11", "other"] * 6, "y": np.multiply(Y, 1)}),
        tmp_path / "f",
    )
    writers = {"dta": DTA, "sav": SAV, "xpt": XPT, "parquet": pd.DataFrame.to_parquet}
    writers.get(kind, lambda rows, path: rows.to_json(path, orient="records", lines=True))(
        frame, file
    )
    assert first_values(tmp_path, file.read_bytes(), 4) == ["9", "10", "11", "other"]
    numbers = first_values(tmp_path, file.read_bytes(), 4, numeric=["x"], missing=["other"])
    assert numbers == [9, 10, 11, None]


def test_a_folder_of_parquet_files_is_one_table_in_the_workflow_too(tmp_path):
    table, folder = loans().dropna(subset="site"), tmp_path / "loans.parquet"
    table.to_parquet(folder, partition_cols=["site"], index=False)
    (folder / "_SUCCESS").touch()
    (folder / "site=east" / ".part-0.crc").write_text("x")
    config = write_config(tmp_path, {"t": {"path": "loans.parquet", "target": "defaulted"}})
    study = quick_study(table, cv={"folds": 3, "repeats": 2})
    score = read_table(tables_of(config) / "answer.csv").score[0]
    assert score == pytest.approx(study.answer.score)
    save_model(study.best_model, tmp_path / "best.json")
    assert main(["check", str(tmp_path / "best.json"), str(folder)]) == 0
    shutil.rmtree(folder / "site=east")
    assert read_table(tables_of(config) / "datasets.csv").rows[0] == sum(table.site != "east")
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match=r"loans.parquet: it is a Delta table"):
        built(config)


def test_a_column_that_only_later_parts_have_is_kept(tmp_path):
    FRAME[:12].drop(columns="city").to_parquet(tmp_path / "a.parquet", index=False)
    FRAME[12:].to_parquet(tmp_path / "b.parquet", index=False)
    found = as_frame(read_dataset(tmp_path, ReadingOptions("paid")))
    assert found.city[12:].tolist() == FRAME.city[12:].tolist()


LINES = FRAME.to_json(orient="records", lines=True, force_ascii=False)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        gzip.compress(LINES.encode()),
        LINES.encode("utf-16"),
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    ],
)
def test_json_lines_are_read(tmp_path, content):
    assert values_of(read(tmp_path, content)) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES + json.dumps({"tags": ["a"]}), "row 25, column 'tags': the value is a list"),
        (LINES + json.dumps({"age": "old"}), r"/age.*one type of value"),
        (LINES[:-20], "cannot be read as JSON Lines"),
        (FRAME.to_json(orient="records"), "a JSON list. Export the table as JSON Lines"),
    ],
)
def test_json_that_is_no_table_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("words", ["charset=windows-1252", "coding: latin-1", "encoding='gbk'"])
def test_a_cell_cannot_set_the_encoding(tmp_path, words):
    rows = [
        [words if i == 0 else "Müller" if i % 2 else "post", str(i % 5), str(y)]
        for i, y in enumerate(Y)
    ]
    assert first_values(tmp_path, text_of(rows, ["x", "k", "y"]), 2)[1] == "Müller"


BIG = [2**53, 2**53 + 1, None] * 8
VIEWS = pa.array(["a", "b", None] * 8, pa.string_view())


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: pl.DataFrame({"x": BIG}), list(map(str, BIG[:2]))),
        (lambda: pa.table({"x": BIG}), list(map(str, BIG[:2]))),
        (
            lambda: pl.DataFrame({"x": pl.Series([2**100, 2**100 + 1, None] * 8, dtype=pl.Int128)}),
            [str(2**100), str(2**100 + 1)],
        ),
        (lambda: pl.DataFrame({"x": pl.Series([1, 2, None] * 8, dtype=pl.Int128)}), []),
        (lambda: pl.DataFrame({"x": [1, 2, None] * 8}), []),
        (lambda: pa.table({"x": VIEWS}), ["a", "b"]),
        (lambda: pa.table({"x": VIEWS.dictionary_encode()}), ["a", "b"]),
        (lambda: pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(VIEWS)}), ["a", "b"]),
    ],
)
def test_long_integers_and_string_views_keep_their_values(make, expected):
    y = np.arange(24) % 3 == 0
    model = LogisticClassifier(missing_as_category=True).fit(make(), y)
    assert model._schema.attributes[0].spellings == expected
    assert model.predict(make()).tolist() == y.tolist()


def test_parquet_with_128_bit_integers_is_not_called_damaged(tmp_path):
    pl.DataFrame({"x": pl.Series(range(24), dtype=pl.Int128), "y": Y}).write_parquet(tmp_path / "f")
    with pytest.raises(InputError, match=r"cannot read a type of its columns.*64 bits"):
        read(tmp_path, (tmp_path / "f").read_bytes())


def test_formulas_without_values_are_said(tmp_path):
    rows = [[f"=B{i}/100", *row[1:]] for i, row in enumerate(CELLS[1:], 2)]
    with pytest.raises(InputError, match=r"column 'age' has 24 formulas without .* save it"):
        read(tmp_path, workbook(notes=[["x"]], data=[HEADER, *rows]))
    assert len(read(tmp_path, workbook(data=[HEADER, *rows]), drop=["age"]).sample.columns) == 2
    some = read(tmp_path, workbook(data=[HEADER, *rows[:2], *CELLS[3:]]))
    assert "'age' has 2 formulas without a stored value" in note_text(some.description.notes[0])
    elsewhere = workbook(data=CELLS, sums=[["a", "b"], [1, "=1+1"]])
    assert read(tmp_path, elsewhere).description.notes == []


def test_a_sparse_matrix_is_taken_unless_it_is_huge():
    X = sparse.random(200, 8, 0.3, format="csr", random_state=0)
    y = X[:, 0].toarray().ravel() > 0.3
    dense = CAWNBClassifier().fit(X.toarray(), y).predict_proba(X.toarray())
    assert (CAWNBClassifier().fit(X, y).predict_proba(X.tocoo()) == dense).all()
    with pytest.raises(InputError, match=r"would fill 1.6 GB. Give categories as they are"):
        CAWNBClassifier().fit(sparse.csr_array((200, 1_000_000)), y)


@pytest.mark.parametrize("weight", ["heavy", "inf", "-1", None, "absent"])
def test_a_test_files_bad_weight_gets_advice_that_works(weight):
    test = loans(1).assign(w=["1.5"] * 119 + [weight])
    with pytest.raises(InputError) as raised:
        quick_study(
            loans().assign(w=1.5), weight="w", test=test.drop(columns=["w"] * (weight == "absent"))
        )
    assert str(raised.value).endswith(
        ("Correct it, or remove the row.", "Add it, with its values.")
    )
