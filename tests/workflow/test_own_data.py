"""A user's own table, through the steps."""

import numpy as np
import pandas as pd
import pytest
import yaml
from paper import ROOT, outside
from project import (
    built,
    loans,
    quick_study,
    read_table,
    tables_of,
    write_config,
)

from cawnb.errors import InputError
from cawnb.evaluate import inner as inner_folds

THREE = ["nb", "logistic", "cawnb-mse"]


def config_of(folder, table, methods=THREE, **keys):
    table.to_csv(folder / "t.csv", index=False)
    return write_config(
        folder, {"t": {"path": "t.csv", "target": "defaulted"} | keys}, methods=methods
    )


def test_every_format_and_row_order_gives_the_same_summary(tmp_path):
    table = loans()
    head = (
        "@relation t\n@attribute size numeric\n@attribute age numeric\n"
        "@attribute colour {red,blue}\n"
        "@attribute site {south,north,east}\n@attribute defaulted {yes,no}\n@data\n"
    )
    table.to_csv(tmp_path / "plain.csv", index=False)
    table.to_csv(tmp_path / "semicolons.csv", index=False, sep=";", decimal=",")
    table.to_excel(tmp_path / "book.xlsx", index=False)
    table.to_parquet(tmp_path / "columns.parquet")
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "shuffled.csv", index=False)
    table.sort_values("defaulted", ascending=False).to_csv(tmp_path / "positives-first.csv")
    (tmp_path / "weka.arff").write_text(head + table.to_csv(index=False, header=False, na_rep="?"))
    summaries = {
        quick_study(file, THREE, -1).tables["summary"].to_csv() for file in tmp_path.iterdir()
    }
    assert len(summaries) == 1


def test_real_files_run_to_their_tables():
    special = {"anneal.orig": "U", "bridges.version1": "WOOD"}
    studies = [
        quick_study(
            file,
            THREE[1:],
            target=-1,
            cv={"folds": 3, "repeats": 1},
            name=file.name,
            positive=special.get(file.stem),
            balance=0.5,
            # A wooden bridge is made of wood.
            keep=["MATERIAL"] if file.name.startswith("bridges") else [],
        )
        for file in sorted(outside("real").iterdir())
    ]
    summary, notes, columns = (
        pd.concat(study.tables[name] for study in studies)
        for name in ("summary", "notes", "columns")
    )
    assert summary.headline.sum() == 24
    assert (summary.query("headline").roc_auc > 0.55).all()
    assert "not_converged" not in notes.code.tolist()
    assert {"id", "IDENTIF", "column 22"} <= set(columns.query("role == 'dropped'").column)


def test_no_group_is_on_both_sides_of_any_split(monkeypatch):
    table = loans().assign(patient=np.random.default_rng(0).integers(0, 40, 120))
    inner, inner_splits = [], inner_folds.inner_splits

    def watched(sample, *how):
        splits = inner_splits(sample, *how)
        inner.extend((sample.take(train), sample.take(test)) for train, test in splits)
        return splits

    monkeypatch.setattr(inner_folds, "inner_splits", watched)
    tables = quick_study(table, THREE, cv={"folds": 3, "repeats": 2}, group="patient").tables
    rows = tables["predictions"]
    rows["patient"] = table.patient.to_numpy()[rows.row]
    assert rows.groupby(["repeat", "patient"]).fold.nunique().max() == 1
    assert rows.groupby(["repeat", "fold"]).label.sum().min() > 0
    assert rows.groupby("patient").fold.nunique().max() > 1
    # Five inner folds in each of 6 folds and in the final model, for each of 3 methods.
    assert len(inner) >= 5 * (6 + 1) * 3
    assert not any(set(train.group) & set(test.group) for train, test in inner)
    assert tables["datasets"].attributes[0] == 4


def test_too_few_positive_groups_get_a_message():
    table = loans()
    table["ward"] = np.where(table.defaulted == "yes", np.arange(120) % 8, np.arange(120) % 30)
    with pytest.raises(InputError, match="2 groups, too few for 3 folds"):
        quick_study(table, cv={"folds": 3, "repeats": 1}, group="ward")


def test_fold_column_gives_the_folds(tmp_path):
    table = loans().assign(part=8 + np.arange(120) % 5, patient=np.arange(120) // 2)
    rows = pd.read_parquet(
        tables_of(config_of(tmp_path, table, fold="part"), cv={"folds_per_job": 1})
        / "predictions.parquet"
    )
    assert (rows.fold == rows.row % 5).all()
    assert (rows.repeat.max(), rows.row.nunique()) == (0, 120)
    with pytest.raises(InputError, match="`fold` divides 60 groups"):
        quick_study(table, fold="part", group="patient")


def test_weight_of_two_fits_and_scores_like_the_row_twice():
    table = loans().assign(part=np.arange(120) % 3, w=np.random.default_rng(0).integers(0, 3, 120))
    fixed = {"fold": "part", "balance": 0.6}
    weighted = quick_study(table, THREE, weight="w", **fixed).tables["metrics"]
    repeated = table.loc[table.index.repeat(table.w)].drop(columns="w")
    twice = quick_study(repeated, THREE, **fixed).tables["metrics"]
    # Calibration has inner folds, which keep a weighted row whole and may part its copies.
    alike = [column for column in twice if not column.startswith("calibrat")]
    pd.testing.assert_frame_equal(weighted[alike], twice[alike], atol=1e-8)


def test_nothing_in_a_test_file_changes_what_was_fitted(tmp_path):
    later = loans(seed=5, rows=40)
    wild = loans(seed=6, rows=40).assign(size=1e6, site="moon", defaulted="yes")
    found = []
    for table in (later, pd.concat([later, wild])):
        table.to_csv(tmp_path / "later.csv", index=False, sep=";", decimal=",")
        tables = tables_of(config_of(tmp_path, loans(), test="later.csv"))
        rows = pd.read_parquet(tables / "holdout-predictions.parquet")
        first = rows.query("row < 40").probability.tolist()
        found.append((first, (tables / "summary.csv").read_bytes()))
    assert found[0] == found[1]
    holdout = read_table(tables / "holdout.csv").query("threshold == '0.5' and method == 'nb'")
    rows = rows.query("method == 'nb'")
    assert holdout.accuracy.item() == pytest.approx(
        ((rows.probability >= 0.5) == rows.label).mean()
    )


def test_missing_as_category_finds_what_absence_means():
    table = loans()[["size", "defaulted"]].assign(size=np.random.default_rng(0).random(120))
    table.loc[table.defaulted == "yes", "size"] = np.nan
    for keys, recall in (({}, 0), ({"missing_as_category": True}, 1)):
        summary = quick_study(table, ["nb"], keep="size", **keys).tables["summary"]
        assert summary.query("threshold == '0.5'").recall.item() == recall


def test_users_text_stays_text_everywhere(tmp_path):
    names = ["../x $(x) {x}", "<b> =1+1 $x^$ a_b% 数据 é"]
    table = loans().rename(columns={"size": "$\\frac$", "age": "=A1"}).replace({"yes": "=1+1"})
    table.to_csv(tmp_path / "$(x) {y} 表.csv", index=False)
    entry = {"path": "$(x) {y} 表.csv", "target": -1, "lambda": 0.6}
    config = write_config(tmp_path, dict.fromkeys(names, entry), name="../up", figures="all")
    built(config)
    latest = tmp_path / "results/latest"
    assert latest.resolve().parent == tmp_path / "results"
    assert len(list(latest.glob("figures/*/weights.pdf"))) == 2
    datasets = read_table(latest / "tables/datasets.csv")
    assert (datasets.dataset.tolist(), datasets.positive[0]) == (names, "'=1+1")
    assert "'=A1" in set(read_table(latest / "tables/columns.csv").column)
    latex = (latest / "tables/table-4.1.tex").read_text()
    assert r"\textless{}b\textgreater{} =1+1 \$x\textasciicircum{}\$ a\_b\%" in latex
    assert r"\<b\> =1+1 \$x^\$ a\_b%" in (latest / "tables/table-4.1.md").read_text()


def test_own_data_example_runs(tmp_path):
    tables = tables_of(
        ROOT / "examples/own-data.yaml",
        output=str(tmp_path),
        cv={"repeats": 1, "folds": 3},
        methods=["nb"],
    )
    roles = read_table(tables / "columns.csv").set_index("column").role
    assert roles[["loan id", "customer", "amount", "guarantor"]].tolist() == [
        "dropped",
        "group",
        "numeric",
        "nominal",
    ]


@pytest.mark.parametrize(
    ("keys", "cv", "remark"),
    [
        ({"time": "year"}, {"folds": 10, "repeats": 1}, "# 't' was tested on 1 × 3 folds."),
        ({"fold": "year"}, {"folds": 4, "repeats": 1}, ""),
    ],
)
def test_published_config_says_what_was_done(tmp_path, keys, cv, remark):
    table = loans(rows=400).assign(year=np.arange(400) // 100)
    table.to_csv(tmp_path / "t.csv", index=False)
    datasets = {"t": {"path": "t.csv", "target": "defaulted"} | keys}
    auto = {"folds": "auto", "repeats": "auto"}
    built(write_config(tmp_path, datasets, methods=["nb"], cv=auto))
    written = (tmp_path / "results/latest/config.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(written)["cv"] == cv
    assert written.partition("name:")[0].strip() == remark
