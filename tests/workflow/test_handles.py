"""What a Snakemake user expects: targets, a report, benchmarks, lints and a quiet console."""

import re
import zipfile
from pathlib import Path

import pytest
from paper import ROOT
from project import (
    contents,
    jobs_of,
    read_table,
    snakemake,
    write_config,
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handles")
    write_config(folder, figures="all")
    parts = {part: snakemake(folder, target=part) for part in ("models", "tables", "figures")}
    assert not (folder / "results/latest").is_symlink()
    return folder, parts, snakemake(folder)


@pytest.mark.parametrize("part", ["tables", "figures", "models"])
def test_target_builds_its_part_and_says_where(project, part):
    folder, parts, _ = project
    place = folder / re.search(rf"The {part} are in (.*)", parts[part])[1]
    assert contents(place) == contents(folder / "results/latest" / part) != {}


def test_target_builds_no_other_part_and_speaks_even_with_nothing_to_build(project):
    folder, parts, _ = project
    assert (
        jobs_of("write_tables", parts["models"]) == jobs_of("draw_dataset", parts["tables"]) == []
    )
    again = snakemake(folder, target="tables")
    assert "The tables are in" in again
    assert "Cross-validated" not in again


def test_console_has_progress_and_the_answer_and_the_log_has_every_job(project):
    _, parts, whole = project
    assert "rule train_folds:" not in parts["models"]
    assert len(parts["models"].splitlines()) < 25
    assert "(100%) done" in parts["models"]
    assert len(jobs_of("train_folds", parts["models"])) == 2
    assert " in loans:" in whole


def test_verbose_run_prints_its_jobs(project):
    assert "rule tables:" in snakemake(project[0], "--verbose", target="tables")


def test_training_is_benchmarked(project):
    files = list(project[0].glob("results/.work/benchmarks/train_folds/*/*/*.tsv"))
    assert len(files) == 2
    assert float(read_table(files[0]).iloc[0, 0].split()[0]) > 0


def test_report_holds_the_results(project):
    snakemake(project[0], "--report", "all.zip")
    names = {Path(name).name for name in zipfile.ZipFile(project[0] / "all.zip").namelist()}
    assert {"summary.csv", "figure-4.1.png", "figure-4.2.png", "nb.json", "report.html"} <= names


def test_lint_asks_only_for_an_environment_for_each_rule(project):
    lints = set(re.findall(r"\* (.*):", snakemake(project[0], "--lint", succeeds=False)))
    assert lints == {"Specify a conda environment or container for each rule."}


def test_only_the_adapter_touches_snakemakes_internals():
    touching = re.compile(
        r"(?<!cawnb\.)\b_?workflow\.(?!smk|md)[a-z_]+\b(?!\.$)|(from|import) snakemake"
    )
    files = [
        *ROOT.glob("src/**/*.py"),
        *ROOT.glob("workflow/scripts/*.py"),
        *ROOT.glob("workflow/**/*.smk"),
        ROOT / "Snakefile",
    ]
    found = [file.name for file in files if touching.search(file.read_text(encoding="utf-8"))]
    assert found == ["snakemake_adapter.py"]
