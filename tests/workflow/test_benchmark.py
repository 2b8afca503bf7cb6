"""A researcher's benchmark, from a few lines of config to a journal's tables."""

import json
import re
import shutil
import subprocess

import baycomp
import numpy as np
import pandas as pd
import pytest
from collections_cache import keel_text, record_openml
from paper import ROOT
from project import jobs_of, loans, read_table, snakemake
from scipy import stats
from sklearn.metrics import f1_score, recall_score, roc_auc_score
from statsmodels.stats.multitest import multipletests

from cawnb.cli.main import main

CONFIG = """
cv: {folds: 3, repeats: 2}
metrics: [f1, g_mean, roc_auc]
on_failure: record
figures: summary
defaults: {target: -1, guards: report}
methods:
  - cawnb-cll
  - {name: mine, estimator: mine.RareKNN, vary: {gamma: [0, 0.5]}}
  - {name: smote-tree, estimator: mine.make_smote_tree}
  - {name: "βΩ & 100%_sure", estimator: mine.picky}
datasets:
  keel: {path: "keel/*.dat"}
  glass: {path: glass.csv, positive: each}
  credit: {openml: 31}
"""
PICKY = """

class Picky(DecisionTreeClassifier):
    def fit(self, X, y):
        if X.shape[1] == 1:
            raise ValueError("one column is <too> few")
        return super().fit(X, y)


picky = Picky(max_depth=2)
"""
REFERENCE, FAILING = "mine (gamma=0)", "βΩ & 100%_sure"
DATASETS = ["a_1", "b-2", "narrow", "glass-1", "glass-2", "glass-3", "credit"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("[benchmark]")
    assert main(["init", str(folder)]) == 0
    with (folder / "mine.py").open("a") as module:
        module.write(PICKY)
    (folder / "keel").mkdir()
    numbers = [loans(seed)[["age", "size", "defaulted"]].dropna() for seed in range(4)]
    # A published benchmark may have a column that the guards would stop at.
    numbers[1].insert(0, "leak", (numbers[1].defaulted == "yes") * 1.5)
    for name, table in zip(DATASETS, [*numbers[:2], numbers[2].drop(columns="size")], strict=False):
        (folder / f"keel/{name}.dat").write_text(keel_text(table))
    glass = loans(5).drop(columns="defaulted").assign(type=np.arange(120) % 3 + 1)
    glass.to_csv(folder / "glass.csv", index=False)
    (folder / "project.yaml").write_text(CONFIG, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        record_openml(folder / "cache", patch, 31, numbers[3])
        printed = snakemake(folder, snakefile=folder / "Snakefile")
    return folder, printed


@pytest.fixture
def version(project):
    return project[0] / "results/latest"


def table(version, name):
    return read_table(version / f"tables/{name}.csv")


def means(version, metric, protocol):
    scores = table(version, "scores").query("metric == @metric and protocol == @protocol")
    return scores.pivot(index="dataset", columns="method", values="mean")


def test_each_file_and_label_is_a_dataset_with_its_checksum(version):
    assert table(version, "datasets").dataset.tolist() == DATASETS
    assert list(json.loads((version / "manifest.json").read_text())["inputs"]) == DATASETS


@pytest.mark.parametrize("method", ["cawnb-cll", "mine (gamma=0.5)", "smote-tree"])
def test_means_and_deviations_over_the_folds_are_scikit_learns(version, method):
    rows = pd.read_parquet(version / "tables/predictions.parquet")
    rows = rows.query("dataset == 'a_1' and method == @method")
    scores = table(version, "scores").query("dataset == 'a_1' and method == @method")
    scores = scores.set_index(["protocol", "metric"])
    protocols = {"fixed": lambda fold: 0.5, "tuned": lambda fold: fold.threshold}
    if method == "cawnb-cll":
        # Its fixed protocol has another λ than its tuned one.
        rows = rows[rows["lambda"] == "auto"]
        del protocols["fixed"]
    for protocol, threshold in protocols.items():
        by_fold = []
        for _, fold in rows.groupby(["repeat", "fold"]):
            flags = fold.probability >= threshold(fold)
            recalls = recall_score(fold.label, flags, average=None)
            auc = roc_auc_score(fold.label, fold.probability)
            by_fold.append([f1_score(fold.label, flags), np.sqrt(recalls.prod()), auc])
        found = scores.loc[protocol].loc[["f1", "g_mean", "roc_auc"]]
        assert found["mean"].tolist() == pytest.approx(np.mean(by_fold, axis=0))
        assert found.sd.tolist() == pytest.approx(np.std(by_fold, axis=0, ddof=1))


@pytest.mark.parametrize(("metric", "protocol"), [("f1", "fixed"), ("roc_auc", "tuned")])
def test_ranks_and_tests_are_scipys_and_baycomps(version, metric, protocol):
    scores, which = means(version, metric, protocol), "metric == @metric and protocol == @protocol"
    ranks = table(version, "ranks").query(which).set_index("method")
    filled = scores.fillna(-1).round(10)
    assert ranks.mean_rank.to_dict() == pytest.approx(
        filled.rank(axis=1, ascending=False).mean().to_dict()
    )
    assert ranks.p_value.iloc[0] == pytest.approx(stats.friedmanchisquare(*filled.T.values).pvalue)
    tests = table(version, "tests").query(which)
    assert len(tests) == 10 and (tests.method == REFERENCE).sum() == 4
    assert tests.p_value.tolist() == pytest.approx(
        multipletests(tests.p_unadjusted, method="holm")[1]
    )
    for test in tests.itertuples():
        gains = (scores[test.method] - scores[test.baseline]).dropna().round(10)
        assert [test.wins, test.losses] == [(gains > 0).sum(), (gains < 0).sum()]
        assert (test.ties, test.difference) == (
            (gains == 0).sum(),
            pytest.approx(gains.mean(), abs=1e-9),
        )
        assert test.p_unadjusted == pytest.approx(
            stats.wilcoxon(gains).pvalue if gains.any() else 1
        )
    expected = baycomp.two_on_multiple(gains.values, 0 * gains.values, rope=0.01, random_state=0)
    assert [test.p_better, test.p_equivalent, test.p_worse] == pytest.approx(expected, abs=0.015)


def test_failure_leaves_a_gap_that_is_marked_everywhere(project, version):
    (failure,) = table(version, "failures").values.tolist()
    problem = "in fold 0 of repeat 0, with ValueError: one column is <too> few"
    assert failure == ["narrow", FAILING, f"It failed {problem}."]
    gaps = means(version, "f1", "fixed").isna().stack()
    assert gaps[gaps].index.tolist() == [("narrow", FAILING)]
    assert problem in project[1].partition("These left gaps")[2]
    markdown = (version / "tables/scores-f1.md").read_text(encoding="utf-8")
    assert "ranks last" in markdown and re.search(r"\| Mean .* \(6\) \|\n", markdown)
    mean = table(version, "table-4.2").query("dataset.isna() and method == @FAILING").iloc[0]
    assert mean.f1 > 0 and mean.f1_datasets == 6
    assert "is &lt;too&gt; few" in (version / "report.html").read_text(encoding="utf-8")


def test_stop_refuses_a_recorded_gap_and_trains_nothing_again(project, tmp_path, monkeypatch):
    folder = shutil.copytree(project[0], tmp_path / "copy", symlinks=True)
    record_openml(
        folder / "cache", monkeypatch, 31, loans(3)[["age", "size", "defaulted"]].dropna()
    )
    stop = ["--config", "on_failure=stop"]
    planned = snakemake(folder, "--dry-run", *stop, snakefile=folder / "Snakefile")
    assert jobs_of("train_folds", planned) == []
    printed = snakemake(folder, *stop, snakefile=folder / "Snakefile", succeeds=False)
    assert f"Dataset narrow: the method '{FAILING}' failed in fold 0 of repeat 0" in printed
    assert "`on_failure: record`" in printed


def test_guards_only_report(version):
    notes = table(version, "notes").query("dataset == 'b-2' and code == 'would_stop'")
    assert notes.note.item().startswith("Not applied, under `guards: report`")
    assert means(version, "roc_auc", "fixed").loc["b-2", "smote-tree"] == 1


def test_timings_lie_outside_the_tables(version):
    timings = pd.read_csv(version / "timings.csv").dropna()
    assert len(timings) == 5 * len(DATASETS) - 1
    assert (timings.fit_seconds > timings.predict_seconds).all()


def test_page_leads_with_the_ranking_and_gives_this_projects_command(project, version):
    page = (version / "report.html").read_text(encoding="utf-8")
    assert "replication" not in page and "5 methods on 7 datasets</h1>" in page
    assert page.index("has the best mean rank") < page.index("<table")
    config = f"results/{version.resolve().name}/config.yaml"
    assert f"./run snakemake --cores 8 --configfile {config}" in page
    planned = snakemake(project[0], "-n", config=config, snakefile=project[0] / "Snakefile")
    assert jobs_of("train_folds", planned) == []
    for file in re.findall(r'href="((?:tables|figures)/[^"]*)"', page):
        assert (version / file).exists()
    assert len(list(version.glob("figures/*.pdf"))) == 1 + 6 + 3 * 2 + 1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_guides_manuscript_compiles_with_every_table_inside_the_margins(version, tmp_path, columns):
    guide = (ROOT / "docs/comparing.md").read_text(encoding="utf-8")
    manuscript = re.search(r"(?s)```latex\n(.*?)```", guide)[1].replace("twocolumn", columns)
    others = [file for file in sorted(version.glob("tables/*.tex")) if file.stem != "scores-f1"]
    inputs = "".join(f"\\input{{results/latest/tables/{file.name}}}\n" for file in others)
    (tmp_path / "results").symlink_to(version.parent)
    (tmp_path / "a.tex").write_text(
        manuscript.replace("\\end{document}", inputs + "\\end{document}")
    )
    for _ in range(2):
        words = ["pdflatex", "-halt-on-error", "a.tex"]
        log = subprocess.check_output(words, cwd=tmp_path, text=True, errors="replace")
    assert not re.search("Overfull|too large|undefined|multiply", log)
