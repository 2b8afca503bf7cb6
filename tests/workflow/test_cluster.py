"""The workflow through Snakemake's cluster executors."""

import importlib.util
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pytest
from paper import ROOT
from project import (
    command,
    contents,
    read_table,
    snakemake,
    tables_of,
    write_config,
)

PROFILES = ROOT / "workflow" / "profiles"
OFTEN = ["--seconds-between-status-checks", "1"]
needs_plugins = pytest.mark.skipif(
    not importlib.util.find_spec("snakemake_executor_plugin_slurm"),
    reason="needs the executor plugins: ./run --with cluster pytest",
)


def local_tables(folder, **overrides):
    return contents(tables_of(folder / "project.yaml", output=str(folder / "local"), **overrides))


@pytest.fixture
def queue(monkeypatch):
    if not shutil.which("tsp"):
        pytest.skip("needs task-spooler")
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TS_SOCKET", f"{folder}/socket")
        subprocess.run(["tsp", "-S", "1"], check=True)
        yield lambda *words: subprocess.check_output(["tsp", *words], text=True).strip()
        subprocess.run(["tsp", "-K"])


@needs_plugins
def test_queue_gives_the_local_tables_despite_a_kill_and_an_edited_config(tmp_path, queue):
    write_config(tmp_path)
    expected = local_tables(tmp_path, seed=3)
    blocker = queue("sleep", "300")
    profile = ["--profile", PROFILES / "generic", "--cluster-generic-submit-cmd", "tsp", *OFTEN]
    with (tmp_path / "log").open("w") as log:
        arguments = command(*profile, "--config", "seed=3")
        process = subprocess.Popen(arguments, cwd=tmp_path, stdout=log, stderr=log)

    def wait_for(condition):
        while not condition():
            assert process.poll() is None, (tmp_path / "log").read_text()
            time.sleep(0.05)

    wait_for(lambda: queue().count("queued") == 1)
    (tmp_path / "project.yaml").write_text("datasets: [half way through an edit")
    os.killpg(int(queue("-p", blocker)), signal.SIGKILL)
    wait_for(lambda: queue("-s", "1") == "running")
    os.killpg(int(queue("-p", "1")), signal.SIGKILL)
    assert process.wait() == 0, (tmp_path / "log").read_text()
    # Both methods share one submission, which was retried.
    assert queue().count("snakejob.small_train_folds") == queue().count("snakejob.") == 2
    assert contents(tmp_path / "results/latest/tables") == expected


@needs_plugins
def test_only_the_job_that_failed_in_a_shared_submission_is_reported(tmp_path, queue):
    broken = {"name": "broken", "estimator": "sklearn.svm.SVC", "params": {"C": -1}}
    write_config(tmp_path, methods=["nb", broken, "logistic"])
    profile = ["--profile", PROFILES / "generic", "--cluster-generic-submit-cmd", "tsp", *OFTEN]
    printed = snakemake(tmp_path, *profile, "--retries", "0", succeeds=False)
    assert printed.count("Error") - printed.count("InvalidParameterError") == 1, printed
    assert "broken" in printed and "before its work began" not in printed


@needs_plugins
def test_slurm_is_asked_for_sized_jobs_that_grow_on_a_retry(tmp_path, monkeypatch):
    for folder in ("bin", "records"):
        (tmp_path / folder).mkdir()
    script = shlex.join([sys.executable, str(Path(__file__).with_name("slurm_stand_in.py"))])
    for name in (
        "sbatch",
        "srun",
        "sacct",
        "squeue",
        "sacctmgr",
        "sshare",
        "sinfo",
        "scontrol",
        "scancel",
    ):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\nexec {script} {name} "$@"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("STAND_IN_RECORDS", str(tmp_path / "records"))
    write_config(tmp_path, methods=["nb", "logistic", "wanbia-cll"])
    account = ["--default-resources", "slurm_account=lab", "slurm_partition=long"]
    quickly = ["--slurm-init-seconds-before-status-checks", "1", *OFTEN]
    snakemake(tmp_path, "--profile", PROFILES / "slurm", *account, *quickly)
    asked = [json.loads(file.read_text()) for file in sorted(tmp_path.glob("records/*.json"))]
    assert [(job["--mem"], job["-t"], job["--cpus-per-task"]) for job in asked] == [
        ("1001", "6", "1"),
        ("2002", "12", "1"),
    ]
    assert {(job["-A"], job["-p"]) for job in asked} == {("lab", "long")}
    assert contents(tmp_path / "results/latest/tables") == local_tables(tmp_path)


@pytest.mark.live_cluster
@pytest.mark.skipif("CAWNB_LIVE_PROFILE" not in os.environ, reason="set CAWNB_LIVE_PROFILE")
def test_live_cluster_gives_the_local_summary():
    # Under the checkout, because compute nodes do not share the temporary folder.
    folder = Path(tempfile.mkdtemp(prefix="live-", dir=ROOT / "results"))
    config = write_config(folder)
    snakemake(folder, "--profile", Path(os.environ["CAWNB_LIVE_PROFILE"]).resolve())
    local = tables_of(config, output=str(folder / "local"))
    both = [
        read_table(tables / "summary.csv") for tables in (folder / "results/latest/tables", local)
    ]
    pd.testing.assert_frame_equal(*both, atol=0.005, rtol=0)
    shutil.rmtree(folder)
