import pytest
from paper import ROOT
from project import loans, quick_study, run_steps, tables_of, write_config

from cawnb.config.loading import load_config
from cawnb.errors import InputError
from cawnb.workflow import queue_status, snapshot
from cawnb.workflow.jobs import Plan
from cawnb.workflow.sources import Source, find_sources


def plan_for(size):
    config = load_config([], {"datasets": {"a": {"path": "a.csv", "target": "y"}}})
    return Plan(config, {"a": Source("a.csv", False, "0", size)})


def test_large_dataset_spreads_over_many_larger_jobs():
    small, large = (plan_for(size).stages for size in (100_000, 500_000_000))
    assert len(large["train_folds"].jobs) == 100 * len(small["train_folds"].jobs)
    assert small["label_dataset"].is_light
    assert not large["label_dataset"].is_light
    little, big = (next(iter(s["label_dataset"].jobs.values())).request for s in (small, large))
    assert (little.threads, big.threads) == (1, 4)
    assert big.memory_mb(1) > 5 * little.memory_mb(1)
    assert big.minutes(1) > 5 * little.minutes(1)


def test_default_run_submits_tens_of_jobs():
    config = load_config([ROOT / "config.yaml"])
    stages = Plan(config, find_sources(config)).stages
    assert all(stage.is_light for stage in stages.values())
    assert len(stages["train_folds"].jobs) == 4 * len(config.methods)


def test_job_gets_the_submitters_config_and_stops_if_the_code_changed(tmp_path, monkeypatch):
    monkeypatch.setenv("SNAPSHOT", "")
    config = load_config([ROOT / "config.yaml"], {"output": str(tmp_path / "it's here"), "seed": 4})
    snapshot.save_snapshot("SNAPSHOT", Plan(config, find_sources(config)), find_sources(config))
    assert snapshot.load_snapshot("SNAPSHOT", []) == (config, find_sources(config))
    monkeypatch.setattr(snapshot, "package_hash", lambda: "edited")
    with pytest.raises(InputError, match="changed after this run began"):
        snapshot.load_snapshot("SNAPSHOT", [])


@pytest.mark.parametrize(
    ("tool", "submitted", "reply", "status"),
    [
        ("qstat", "12.head", "Job Id: 12.head job_state = R", "running"),
        ("qstat", "12.head", "qstat: Unknown Job Id 12.head", "success"),
        ("qstat", "12", "Following jobs do not exist: 12", "success"),
        ("qstat", "12", "cannot connect to server", "running"),
        ("bjobs", "Job <12> is submitted to queue <short>.", "PEND", "running"),
        ("bjobs", "Job <12> is submitted to queue <short>.", "EXIT", "success"),
    ],
)
def test_job_is_running_until_its_scheduler_says_it_has_gone(
    tmp_path, monkeypatch, tool, submitted, reply, status
):
    (tmp_path / tool).write_text(f'#!/bin/sh\necho "$@" > "$0.asked"\necho "{reply}"\n')
    (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert queue_status.job_status(submitted) == status
    assert (tmp_path / f"{tool}.asked").read_text().split()[-1] in ("12", "12.head")


@pytest.mark.parametrize(
    ("rows", "expected"), [(28, (7, 5)), (120, (10, 5)), (400, (10, 3)), (1200, (5, 1))]
)
def test_auto_follows_the_positives_and_the_published_config_repeats_it(tmp_path, rows, expected):
    study = quick_study(loans(rows=rows), ["nb"], cv={"folds": "auto", "repeats": "auto"})
    folds = study.tables["metrics"]
    assert (folds.fold.nunique(), folds.repeat.nunique()) == expected
    if rows == 1200:
        loans(rows=rows).to_csv(tmp_path / "loans.csv", index=False)
        config = write_config(tmp_path, methods=["nb"], cv={"folds": "auto", "repeats": "auto"})
        run_steps(config, until="publish_version")
        published = (tmp_path / "results/latest").resolve() / "config.yaml"
        assert load_config([published]).cv.folds == 5
        again = tables_of(published, output=str(tmp_path / "again")) / "summary.csv"
        assert (
            again.read_bytes() == published.with_name("tables").joinpath("summary.csv").read_bytes()
        )
