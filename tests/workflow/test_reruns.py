"""What a second run does, with Snakemake itself."""

import os
import signal
import subprocess
import time

import pytest
from project import (
    command,
    contents,
    jobs_of,
    loans,
    snakemake,
    write_config,
)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my project")
    write_config(folder)
    snakemake(folder, cores=1)
    return folder, (folder / "results" / "latest").resolve()


def test_tables_do_not_depend_on_cores_or_batching(first, tmp_path):
    overrides = ["--config", "cv={folds_per_job: 1}", f"output={tmp_path}/other"]
    printed = snakemake(tmp_path, *overrides, config=first[0] / "project.yaml", cores=8)
    assert len(jobs_of("train_folds", printed)) == 12
    assert contents(tmp_path / "other/latest/tables") == contents(first[1] / "tables")
    assert (tmp_path / "other/latest").resolve().name == first[1].name


def test_only_what_changed_is_trained_and_old_versions_stay(first):
    folder, version = first
    published = contents(version)
    (folder / "loans.csv").touch()
    assert "Nothing to be done" in snakemake(folder)

    loans(seed=1).to_csv(folder / "more.csv", index=False)
    both = {name: {"path": f"{name}.csv", "target": "defaulted"} for name in ("loans", "more")}
    write_config(folder, both, "wider.yaml", methods=["nb", "cawnb-cll", "logistic"])
    assert jobs_of("train_folds", snakemake(folder, config="wider.yaml")) == [
        "loans-logistic-folds-0-5",
        "more-cawnb-cll-folds-0-5",
        "more-logistic-folds-0-5",
        "more-nb-folds-0-5",
    ]
    assert (folder / "results/latest").resolve() != version

    before = (folder / "more.csv").stat()
    (folder / "more.csv").write_text((folder / "more.csv").read_text().replace("yes", "YES"))
    os.utime(folder / "more.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    planned = jobs_of("train_folds", snakemake(folder, "--dry-run", config="wider.yaml"))
    assert [job.split("-")[0] for job in planned] == ["more"] * 3

    assert jobs_of("train_folds", snakemake(folder)) == []
    assert (folder / "results/latest").resolve() == version
    assert contents(version) == published


def start(folder, *arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command(*arguments), cwd=folder, start_new_session=True, **quiet)


def wait_for(process, condition):
    while not condition():
        assert process.poll() is None
        time.sleep(0.005)


def test_killed_run_resumes_to_the_same_tables(first, tmp_path, server):
    server.answers["/loans"] = [(first[0] / "loans.csv").read_bytes(), 404]
    write_config(tmp_path, {"loans": {"url": f"{server.url}/loans", "target": "defaulted"}})
    process = start(tmp_path)
    wait_for(process, lambda: any(tmp_path.glob("results/.work/logs/train_folds/*")))
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert not (tmp_path / "results/latest").is_symlink()
    assert jobs_of("label_dataset", snakemake(tmp_path)) == []
    assert contents(tmp_path / "results/latest/tables") == contents(first[1] / "tables")

    version = (tmp_path / "results/latest").resolve()
    published = contents(version)
    assert "404" in snakemake(tmp_path, "--forceall", succeeds=False)
    assert (tmp_path / "results/latest").resolve() == version
    assert contents(version) == published
