"""The keys that stand for many datasets or methods, and the sources of published benchmarks."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from collections_cache import keel_text, record_imblearn, record_openml
from imblearn.datasets import fetch_datasets
from project import loans, note_codes, quick_study, read_table, snakemake, write_config
from sklearn.naive_bayes import MultinomialNB

from cawnb.config.loading import load_config
from cawnb.errors import InputError
from cawnb.table.fetch import fetch
from cawnb.workflow.expansion import with_datasets_expanded

MODULE = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def make(C=1.0):
    by_name = make_column_transformer((StandardScaler(), ["age"]))
    return make_pipeline(by_name, LogisticRegression(C=C))

def nothing():
    return 3

pipeline = make()
"""


def config_of(folder, text):
    (folder / "c.yaml").write_text(text, encoding="utf-8")
    return with_datasets_expanded(load_config([folder / "c.yaml"]))


def numbers(seed=0):
    return loans(seed)[["age", "size", "defaulted"]].dropna()


def test_defaults_reach_each_file_of_a_glob_unless_a_dataset_sets_the_key(tmp_path):
    for name in ("b.v2.csv", "a.csv.gz", "c.tsv", ".hidden.csv"):
        (tmp_path / name).touch()
    text = "defaults: {target: y, lambda: 0.5}\ndatasets:\n  all: {path: '*.csv*'}\n"
    datasets = config_of(tmp_path, text + "  own: {path: c.tsv, target: z}").datasets
    found = {name: (entry.target, entry.balance) for name, entry in datasets.items()}
    assert found == {"a": ("y", 0.5), "b.v2": ("y", 0.5), "own": ("z", 0.5)}


@pytest.mark.parametrize(
    ("labels", "keys", "expected"),
    [
        ("a b c", "", {"t-a": ["a"], "t-b": ["b"], "t-c": ["c"]}),
        ("1 2 10", ", negative: 2", {"t-1": ["1"], "t-10": ["10"]}),
        ("each other", "", {"t": ["each"]}),
        ("? ?", "", {"t": ["each"]}),
    ],
)
def test_each_label_is_a_task_unless_one_is_spelt_each(tmp_path, labels, keys, expected):
    pd.DataFrame({"x": 1.5, "y": labels.split() * 5}).to_csv(tmp_path / "t.csv", index=False)
    text = f"datasets: {{t: {{path: t.csv, target: y, positive: each{keys}}}}}"
    assert {
        n: entry.positive for n, entry in config_of(tmp_path, text).datasets.items()
    } == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: {targte: y}", r"^\S+ line 1: `defaults.targte`: unknown key.*'target'\?$"),
        ("defaults: {target: y, guards: no}", r"^\S+ line 1: `defaults.guards`: expected [^\n]*$"),
        ("defaults: {target: y}", "Dataset a: no file matches"),
        ("defaults: {target: y, openml: 3}", "Keep one"),
        ("defaults: {target: y}\nmetrics: [auc]", "cannot be ranked by 'auc'"),
        ("defaults: {target: y}\nreference: nbb", "`methods` has no 'nbb'. Did you mean 'nb'"),
        ("defaults: {target: y}\nmethods: [{method: nb, vary: {l2: [1]}}]", "nb has no setting"),
        ("defaults: {target: y}\nmethods: [{method: logistic, vary: {l2: [-1]}}]", "at l2=-1"),
        ("defaults: {target: y}\nmethods: [{estimator: statistics.Mine}]", "Rename yours"),
    ],
)
def test_mistake_is_named_once(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        config_of(tmp_path, text + "\ndatasets: {a: {path: '*.dat'}, b: {path: b.csv}}")


def test_imblearns_collection_is_fetched_by_its_names(tmp_path, monkeypatch):
    record_imblearn(tmp_path / "cache", monkeypatch)
    datasets = config_of(tmp_path, "datasets: {any: {imblearn: all}}").datasets
    assert list(datasets) == list(fetch_datasets(data_home=str(tmp_path / "cache")))
    fetch(datasets["satimage"].address, None, None, tmp_path / "t")
    study = quick_study(tmp_path / "t", ["nb"], datasets["satimage"].target)
    assert study.tables["datasets"][["attributes", "positives"]].values.tolist() == [[3, 8]]


def test_openml_gives_its_labels_and_a_failure_names_the_remedy(tmp_path, monkeypatch):
    record_openml(tmp_path / "cache", monkeypatch, 31, numbers())
    datasets = config_of(tmp_path, "datasets: {t: {openml: 31, positive: each}}").datasets
    assert list(datasets) == ["t-no", "t-yes"]
    with pytest.raises(InputError, match=r"`imblearn: oil` could not be fetched.*give its `path`"):
        fetch("imblearn:oil", None, None, tmp_path / "t")


def test_keels_archive_is_one_dataset_with_its_published_folds(tmp_path):
    table = numbers().reset_index(drop=True)
    fold = np.arange(len(table)) % 5
    with zipfile.ZipFile(tmp_path / "t-5-fold.zip", "w") as archive:
        for k in range(5):
            archive.writestr(f"t-5-{k + 1}tra.dat", keel_text(table[fold != k]))
            archive.writestr(f"t-5-{k + 1}tst.dat", keel_text(table[fold == k]))
    found = quick_study(tmp_path / "t-5-fold.zip", ["logistic"], -1).tables
    expected = quick_study(table.assign(k=fold), ["logistic"], fold="k").tables
    assert found["datasets"].attributes.item() == 2
    pd.testing.assert_frame_equal(found["metrics"], expected["metrics"])
    with zipfile.ZipFile(tmp_path / "cut.zip", "w") as archive:
        archive.writestr("t-5-1tst.dat", keel_text(table))
    with pytest.raises(InputError, match="each of 5 folds, and has 1"):
        quick_study(tmp_path / "cut.zip", ["nb"], -1)


def test_guards_that_only_report_neither_regroup_nor_reweight_nor_drop():
    table = numbers()
    table = pd.concat([table, *[table[table.defaulted == "yes"]] * 2], ignore_index=True)
    assert "oversampled" in note_codes(quick_study(table, ["nb"]))
    study = quick_study(table, ["nb"], guards="report")
    unguarded = quick_study(table, ["nb"], group=False)
    pd.testing.assert_frame_equal(study.tables["metrics"], unguarded.tables["metrics"])
    assert (
        study.tables["notes"].query("code == 'oversampled'").note.item().startswith("Not applied")
    )
    numbered = quick_study(loans().rename_axis("id").reset_index(), ["nb"], guards="report")
    assert numbered.tables["columns"].role[0] == "numeric"


def test_stop_in_a_run_of_several_datasets_names_the_key(tmp_path):
    loans().assign(leak=loans().defaulted == "yes").to_csv(tmp_path / "t.csv", index=False)
    write_config(tmp_path, {name: {"path": "t.csv", "target": "defaulted"} for name in "ab"})
    assert "set `defaults: {guards: report}`" in snakemake(tmp_path, succeeds=False)


def test_function_and_instance_are_the_classifier_that_they_give(tmp_path, monkeypatch):
    (tmp_path / "made_here.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    methods = [
        {"estimator": "made_here.make"},
        {"estimator": "made_here.pipeline"},
        {"name": "argument", "estimator": "made_here.make", "params": {"C": 1e-3}},
        {"name": "step", "estimator": "made_here.make", "params": {"logisticregression__C": 1e-3}},
    ]
    summary = quick_study(numbers(), methods).tables["summary"].query("headline")
    loss = summary.set_index("method").log_loss
    assert loss["make"] == loss["pipeline"] != loss["argument"] == loss["step"]
    for entry, message in (
        ({"estimator": "made_here.nothing"}, "gives no scikit-learn classifier"),
        ({"estimator": "made_here.make", "params": {"c": 1}}, "Did you mean 'C'"),
    ):
        with pytest.raises(InputError, match=message):
            quick_study(numbers(), [entry])


def test_vary_gives_the_methods_that_could_be_written_out():
    varied = [
        {"method": "cawnb-cll", "vary": {"lambda": [0.3, 1]}},
        {"method": "tree-cost", "params": {"max_depth": 2}, "vary": {"min_samples_leaf": [1, 30]}},
    ]
    tree = {"method": "tree-cost", "params": {"max_depth": 2, "min_samples_leaf": 30}}
    found = quick_study(loans(), varied).tables["summary"].query("headline").set_index("method")
    expected = quick_study(loans(), ["cawnb-cll", tree], balance=0.3, scoring="f1").tables[
        "summary"
    ]
    names = ["cawnb-cll (lambda=0.3)", "tree-cost (min_samples_leaf=30)"]
    assert len(found) == 4
    assert found.log_loss[names].tolist() == expected.query("headline").log_loss.tolist()


def test_what_a_search_chose_is_in_each_folds_selection():
    study = quick_study(loans(), [{"method": "logistic", "search": {"l2": [1, 1e6]}}, "nb"])
    settings = study.tables["selections"].set_index("method").settings
    assert set(settings["logistic"]) <= {"l2 = 1", "l2 = 1000000.0"} and settings["nb"].isna().all()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_failing_method_stops_cawnb_run_or_leaves_a_gap(n_jobs):
    methods = ["nb", {"counts": MultinomialNB()}]
    stop = "Dataset t: the method 'counts' failed in fold 0 of repeat 0.*`on_failure: record`"
    with pytest.raises(InputError, match=stop):
        quick_study(loans(), methods, n_jobs=n_jobs)
    study = quick_study(loans(), methods, on_failure="record", n_jobs=n_jobs)
    assert list(study.models) == ["nb"] and study.tables["failures"].method.tolist() == ["counts"]
    assert "counts has no scores here" in repr(study)
    with pytest.raises(InputError, match="every method failed"):
        quick_study(loans(), methods[1:], on_failure="record", n_jobs=n_jobs)


def test_gap_in_a_small_run_with_a_test_file_and_batches_is_published(tmp_path):
    loans()[["colour", "site", "defaulted"]].to_csv(tmp_path / "words.csv", index=False)
    for seed, name in enumerate(("loans", "later")):
        loans(seed).to_csv(tmp_path / f"{name}.csv", index=False)
    datasets = {name: {"path": f"{name}.csv", "target": -1} for name in ("loans", "words")}
    datasets["loans"]["test"] = "later.csv"
    methods = [
        "nb",
        "cawnb-cll",
        {"name": "counts", "estimator": "sklearn.naive_bayes.MultinomialNB"},
    ]
    cv = {"folds": 3, "repeats": 1, "folds_per_job": 2}
    write_config(tmp_path, datasets, methods=methods, on_failure="record", cv=cv, figures="all")
    assert "loans: counts failed in fold 0" in snakemake(tmp_path)
    tables = tmp_path / "results/latest/tables"
    assert set(read_table(tables / "holdout.csv").method) == {"nb", "cawnb-cll"}
    assert set(read_table(tables / "summary.csv").query("method == 'counts'").dataset) == {"words"}


def test_flagging_nobody_scores_as_in_scikit_learn_and_a_tie_is_said(tmp_path):
    loans().to_csv(tmp_path / "t.csv", index=False)
    datasets = {name: {"path": "t.csv", "target": -1} for name in "abcde"}
    nobody = {"name": "nobody", "estimator": "sklearn.dummy.DummyClassifier"}
    methods = ["nb", {"name": "twin", "method": "nb"}, nobody]
    write_config(tmp_path, datasets, methods=methods, metrics=["precision", "mcc"])
    snakemake(tmp_path)
    scores = read_table(tmp_path / "results/latest/tables/scores.csv")
    assert set(scores.query("method == 'nobody' and protocol == 'fixed'")["mean"]) == {0}
    page = (tmp_path / "results/latest/report.html").read_text(encoding="utf-8")
    assert "Naive Bayes has the best mean rank, 1.5 of 3, in a tie with twin" in page
