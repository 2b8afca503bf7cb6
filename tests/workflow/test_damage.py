"""Files that were damaged at rest, and runs that end badly."""

import fcntl
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from paper import ROOT
from project import (
    command,
    computed,
    loans,
    snakemake,
    write_config,
)

from cawnb.cli.main import main

CV = {"folds": 2, "repeats": 1}


def flipped(content, chance):
    place = chance.randrange(len(content))
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


DAMAGE = {
    "emptied": lambda file, chance: file.write_bytes(b""),
    "cut": lambda file, chance: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "changed": lambda file, chance: file.write_bytes(flipped(file.read_bytes(), chance)),
    "deleted": lambda file, chance: file.unlink(),
}


def project(folder):
    loans().to_csv(folder / "loans.csv", index=False)
    loans(1).to_csv(folder / "later.csv", index=False)
    dataset = {"path": "loans.csv", "test": "later.csv", "target": "defaulted"}
    return write_config(folder, {"loans": dataset}, methods=["nb"], cv=CV, figures="all")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    project(folder)
    snakemake(folder)
    return folder, computed(folder / "results/latest")


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("parts/tables/tables/summary.csv", "changed"),
        ("parts/figures/loans/figures/loans/roc.png", "deleted"),
        ("datasets/loans/scores.pickle", "emptied"),
        ("datasets/loans/methods/nb/batch-0/folds.pickle", "changed"),
        ("datasets/loans/dataset.gz", "cut"),
    ],
)
def test_damaged_file_is_rebuilt(published, name, how):
    (folder, clean), file = published, published[0] / "results/.work" / name
    before = file.stat()
    DAMAGE[how](file, random.Random(0))
    if file.exists():
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.rmtree((folder / "results/latest").resolve())
    snakemake(folder)
    assert computed(folder / "results/latest") == clean


def test_edited_version_is_set_aside_and_leftovers_are_cleared(published):
    folder, clean = published
    version = (folder / "results/latest").resolve()
    (version / "my notes.txt").write_text("mine")
    leftovers = [folder / "results/.partial-1", folder / "results/.work/datasets/.partial-2.gz"]
    for leftover in leftovers:
        leftover.touch()
    assert "Nothing to be done" in snakemake(folder)
    (version / "tables/summary.csv").write_text("edited")
    (version / "report.html").unlink()
    assert f"is kept as {version.name}.set-aside-1" in snakemake(folder)
    assert not any(map(Path.exists, leftovers))
    assert computed(folder / "results/latest") == clean
    aside = version.with_name(f"{version.name}.set-aside-1")
    assert [(aside / name).read_text() for name in ("tables/summary.csv", "my notes.txt")] == [
        "edited",
        "mine",
    ]


def test_deleting_all_output_respects_the_lock(published):
    folder, _ = published
    with (folder / "results/.work/lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run is writing" in snakemake(folder, "--delete-all-output", succeeds=False)
    assert any(folder.glob("results/.work/datasets/loans/methods/nb/*"))


def test_no_room_while_planning_gives_one_message(tmp_path):
    write_config(tmp_path, thresholds=[step / 5000 for step in range(1, 5000)])
    run = subprocess.run(
        command(),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (run.returncode, run.stderr.count("Free some space")) == (1, 1)
    assert "Traceback" not in run.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_predicting_onto_a_full_disk_gives_one_message(published):
    folder, _ = published
    words = ["predict", folder / "results/latest/models/loans/best.json", folder / "later.csv"]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(
            [sys.executable, "-m", "cawnb", *words], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert run.returncode == 1
    assert run.stderr.startswith("Error: No space left on device.") and run.stderr.count("\n") == 1


def test_log_that_a_message_names_opens_from_the_users_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    loans().to_csv("loans.csv", index=False)
    failing = "methods=[{estimator: sklearn.naive_bayes.MultinomialNB}]"
    assert main(["run", "loans.csv", "--target", "defaulted", "--set", failing]) == 1
    assert (
        "Traceback"
        in Path(capsys.readouterr().err.split("The details are in ")[1].strip()).read_text()
    )


def test_sigterm_to_cawnb_run_ends_snakemake_and_its_jobs(tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    words = [
        "run",
        "loans.csv",
        "--target",
        "defaulted",
        "--set",
        "methods=cawnb-boosted",
        "--set",
        "repeats=500",
    ]
    process = psutil.Popen([sys.executable, "-m", "cawnb", *words], cwd=tmp_path)
    children = []
    while len(children) < 2 or not any(tmp_path.glob("results/.work/logs/train_folds/*")):
        assert process.poll() is None
        time.sleep(0.05)
        children = process.children(recursive=True)
    process.terminate()
    assert process.wait() == 143
    _, left = psutil.wait_procs(children, timeout=2)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in left)


def test_run_script_locks_a_file_that_is_open_for_writing(tmp_path):
    """NFS refuses any other, and so does this stand-in for its `flock`."""
    for name in ("run", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    script = """
import fcntl, runpy
script = runpy.run_path("run")
fcntl.flock = lambda file, how: print("locked" if file.writable() else "refused")
script["main"].__globals__["build"] = lambda extras: print("built", flush=True)
script["main"](["true"])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == ["locked", "built"]
