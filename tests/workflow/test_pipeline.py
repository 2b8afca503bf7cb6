"""The rules together."""

import hashlib
import io
import json
import zipfile

import numpy as np
import psutil
import pytest
import yaml
from paper import ROOT, outside
from project import (
    built,
    contents,
    quick_study,
    read_table,
    tables_of,
    write_config,
)

from cawnb.errors import InputError


def test_download_gives_the_bundled_datas_tables(tmp_path, server):
    datasets = yaml.safe_load((ROOT / "config.yaml").read_text())["datasets"]
    datasets = {name: datasets[name] for name in ("breast-cancer", "hayes-roth")}
    for name, entry in datasets.items():
        entry["path"] = str(ROOT / entry["path"])
        content = (ROOT / entry["path"]).read_bytes()
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packed:
            packed.writestr(entry["member"], content)
            packed.writestr("Index", "a second file")
        server.answers[f"/{name}.zip"] = [archive.getvalue()]
        checked = archive.getvalue() if name == "hayes-roth" else content
        entry.update(url=f"{server.url}/{name}.zip", sha256=hashlib.sha256(checked).hexdigest())
    config = write_config(tmp_path, datasets, methods=["nb"])
    bundled = tables_of(config)
    assert server.asked == []
    downloaded = tables_of(config, download=True, output=str(tmp_path / "other"))
    assert len(server.asked) == 2
    assert contents(downloaded) == contents(bundled)


def test_original_files_give_the_bundled_datas_summary():
    datasets = yaml.safe_load((ROOT / "config.yaml").read_text())["datasets"]
    for name, entry in datasets.items():
        keys = {
            key: entry[key] for key in entry.keys() & {"columns", "positive", "drop", "nominal"}
        }
        ours, original = (
            quick_study(folder / f"{name}.data", ["nb"], entry["target"], **keys).tables["summary"]
            for folder in (ROOT / "data/uci", outside("uci"))
        )
        assert ours.equals(original)


def test_results_do_not_depend_on_the_other_methods(tmp_path):
    alone = read_table(tables_of(write_config(tmp_path, methods=["cawnb-mse"])) / "summary.csv")
    config = write_config(tmp_path, methods=["logistic", "cawnb-mse"])
    both = read_table(tables_of(config, output=str(tmp_path / "other")) / "summary.csv")
    both = both[both.method == "cawnb-mse"]
    assert both.reset_index(drop=True).equals(alone)
    assert alone[alone.headline]["lambda"].tolist() == ["auto"]


def test_too_few_minority_rows_name_the_largest_folds(tmp_path):
    with pytest.raises(InputError, match=r"30 rows, too few for 31 folds. Set `cv.folds` to 30"):
        built(write_config(tmp_path, cv={"folds": 31}))


def test_unconverged_folds_are_noted(tmp_path):
    config = write_config(tmp_path, methods=[{"method": "logistic-minibatch", "epochs": 1}])
    assert (
        "In 6 of 6 folds, logistic-minibatch did not converge"
        in (tables_of(config) / "notes.csv").read_text()
    )


def test_tutorial_example_draws_every_figure(tmp_path, server):
    server.answers["/exams"] = [outside("ex2data1.txt").read_bytes()]
    overrides = {"datasets": {"exams": {"url": f"{server.url}/exams"}}, "cv": {"repeats": 1}}
    example = ROOT / "examples" / "tutorial.yaml"
    built(example, output=str(tmp_path), **overrides)
    made = json.loads((tmp_path / "latest/manifest.json").read_text())["outputs"]
    assert len([name for name in made if name.startswith("figures/exams/tutorial/")]) == 18


def test_headline_table_is_within_a_point_under_both_solvers(tmp_path):
    methods = [
        {"name": f"{method} {solver}", "method": method, "solver": solver}
        for solver in ("newton", "lbfgs")
        for method in ("cawnb-cll", "cawnb-mse")
    ]
    tables = tables_of(
        ROOT / "config.yaml", output=str(tmp_path), methods=methods, lambdas=[1], cv={"repeats": 3}
    )
    rows = read_table(tables / "summary.csv").query("headline")
    ours, theirs = (
        rows[rows.method.str.endswith(s)][["accuracy", "precision", "recall", "f1"]]
        for s in ("newton", "lbfgs")
    )
    assert np.abs(ours.to_numpy() - theirs.to_numpy()).max() < 0.01


def test_classifier_with_processes_of_its_own_does_not_keep_the_run_waiting(tmp_path):
    bagging = {"estimator": "sklearn.ensemble.BaggingClassifier", "params": {"n_jobs": 2}}
    config = write_config(tmp_path, methods=[bagging], cv={"folds": 2, "repeats": 1})
    assert read_table(tables_of(config) / "summary.csv").roc_auc.min() > 0.5
    commands = (each.info for each in psutil.process_iter(["cmdline", "cwd"]))
    left = [each["cmdline"] for each in commands if each["cwd"] == str(tmp_path)]
    assert [words for words in left if "LokyProcess" in " ".join(words)] == []
