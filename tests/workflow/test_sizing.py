import numpy as np
import pytest
from paper import ROOT
from project import (
    built,
    jobs_of,
    loans,
    quick_study,
    snakemake,
    tables_of,
    write_config,
)

from cawnb.config.loading import load_config
from cawnb.workflow.plan import Plan
from cawnb.workflow.sources import Source


def plan_for(size):
    config = load_config([], {"datasets": {"a": {"path": "a.csv", "target": "y"}}})
    return Plan.of(config, {"a": {"data": Source("a.csv", "0", size)}})


def test_large_dataset_spreads_over_many_larger_jobs():
    small, large = plan_for(100_000), plan_for(500_000_000)
    assert (len(small.datasets["a"].batches), len(large.datasets["a"].batches)) == (1, 100)
    assert (small.is_light, large.is_light) == (True, False)
    shares = [plan_for(size).datasets["a"].request(0).shares_submission for size in (9999, 99_999)]
    assert shares == [True, False]
    assert (small.request.threads, large.request.threads) == (1, 4)
    assert large.request.memory_mb(1) > 5 * small.request.memory_mb(1)
    assert large.request.minutes(1) > 5 * small.request.minutes(1)


def test_default_run_has_a_training_job_for_each_dataset_and_method(tmp_path):
    printed = snakemake(tmp_path, "--dry-run", "--config", "output=results", config=None)
    methods = load_config([ROOT / "config.yaml"]).methods
    assert len(jobs_of("train_folds", printed)) == 4 * len(methods)


@pytest.mark.parametrize(
    ("rows", "keys", "expected"),
    [
        (400, {"group": "id"}, (10, 1)),
        (400, {"incumbent": "age"}, (10, 3)),
        (20_000, {"incumbent": "age"}, (10, 2)),
        (60_000, {}, (5, 1)),
    ],
)
def test_auto_gives_few_positives_more_folds_only_where_intervals_need_them(rows, keys, expected):
    table = loans(rows=rows).assign(defaulted=np.arange(rows) < 60, id=np.arange(rows) // 2)
    auto, keys = {"folds": "auto", "repeats": "auto"}, {"group": False, "drop": "id"} | keys
    folds = quick_study(table, ["nb"], cv=auto, **keys).tables["metrics"]
    assert (folds.fold.nunique(), folds.repeat.nunique()) == expected


@pytest.mark.parametrize(("rows", "expected"), [(16, (4, 1)), (120, (5, 1)), (1200, (5, 1))])
def test_auto_follows_the_positives_and_the_published_config_repeats_it(tmp_path, rows, expected):
    study = quick_study(loans(rows=rows), ["nb"], cv={"folds": "auto", "repeats": "auto"})
    folds = study.tables["metrics"]
    assert (folds.fold.nunique(), folds.repeat.nunique()) == expected
    if rows == 1200:
        loans(rows=rows).to_csv(tmp_path / "loans.csv", index=False)
        config = write_config(tmp_path, methods=["nb"], cv={"folds": "auto", "repeats": "auto"})
        built(config)
        published = (tmp_path / "results/latest").resolve() / "config.yaml"
        assert load_config([published]).cv.folds == 5
        again = tables_of(published, output=str(tmp_path / "again")) / "summary.csv"
        assert (
            again.read_bytes() == published.with_name("tables").joinpath("summary.csv").read_bytes()
        )


@pytest.mark.parametrize(
    ("figures", "datasets", "drawn"),
    [("auto", 20, 20), ("auto", 21, 0), ("all", 21, 21), ("summary", 1, 0)],
)
def test_figures_key_says_which_datasets_are_drawn(tmp_path, figures, datasets, drawn):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    entries = {f"d{k}": {"path": "loans.csv", "target": -1} for k in range(datasets)}
    write_config(tmp_path, entries, figures=figures)
    planned = snakemake(tmp_path, "--dry-run")
    assert (len(jobs_of("draw_dataset", planned)), "rule draw_summary" in planned) == (drawn, True)
