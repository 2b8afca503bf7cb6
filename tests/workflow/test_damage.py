"""Files that were damaged at rest, and runs that end badly."""

import fcntl
import random
import resource
import shutil
import subprocess
import sys
import time
from itertools import cycle, takewhile
from pathlib import Path

import psutil
import pytest
from paper import ROOT
from project import (
    command,
    contents,
    loans,
    outputs,
    run_steps,
    snakemake,
    write_config,
)

from cawnb.cli.main import main
from cawnb.config.loading import load_config
from cawnb.errors import InputError
from cawnb.workflow.jobs import Plan
from cawnb.workflow.sources import find_sources
from cawnb.workflow.steps import seals
from cawnb.workflow.steps.__main__ import perform
from cawnb.workflow.upkeep import clear_away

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
    return write_config(folder, {"loans": dataset}, methods=["nb"], cv=CV)


def one_of_each_kind(work, chance):
    """A file from each folder of `.work`, and each file directly in it."""
    for kind in sorted(work.iterdir()):
        files = sorted(kind.rglob("*")) if kind.is_dir() else [kind]
        files = [file for file in files if file.is_file() and file.stat().st_size]
        if files:
            yield chance.choice(files)


@pytest.mark.parametrize("how", DAMAGE)
def test_each_kind_of_file_is_noticed_and_rebuilt(tmp_path, monkeypatch, how):
    """In this process, since the kinds are many."""
    monkeypatch.setattr(seals, "LARGE_FILE_BYTES", 0)
    config, results, chance = project(tmp_path), tmp_path / "results", random.Random(how)
    plan = run_steps(config, until="publish_version")
    clean = contents(results / "latest")
    files = list(one_of_each_kind(results / ".work", chance))
    assert len(files) >= 17
    # Figures are slow, so the files that the tables rest on come last, and are followed that far.
    early = [*takewhile(lambda step: step != "write_tables", plan.stages), "write_tables"]
    tables = outputs(plan, "write_tables")[0]
    clean_tables = contents(tables)

    def depth(file):
        kind = file.relative_to(results / ".work").parts[0]
        return early.index(kind) if kind in early else len(early)

    for file in sorted(files, key=depth, reverse=True):
        if (results / "latest").exists():
            shutil.rmtree((results / "latest").resolve())
        DAMAGE[how](file, chance)
        settled = load_config([config], {"output": str(results)})
        said = list(clear_away(Plan(settled, find_sources(settled)), is_dry=False))
        assert said or how == "deleted" or file.name == "checksums.json", file
        is_early = 0 < depth(file) < len(early)
        run_steps(config, until="write_tables" if is_early else "publish_version")
        assert contents(tables) == clean_tables, file
        assert is_early or contents(results / "latest") == clean, file


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    project(folder)
    snakemake(folder)
    return folder, contents(folder / "results/latest")


def test_snakemake_publishes_the_clean_version_with_every_kind_damaged_at_once(published):
    (folder, clean), chance = published, random.Random(0)
    files = list(one_of_each_kind(folder / "results/.work", chance))
    for file, damage in zip(files, cycle(DAMAGE.values())):
        damage(file, chance)
    shutil.rmtree((folder / "results/latest").resolve())
    assert "is damaged or incomplete" in snakemake(folder)
    assert contents(folder / "results/latest") == clean


def test_edited_version_is_set_aside_and_leftovers_are_cleared(published):
    folder, clean = published
    version = (folder / "results/latest").resolve()
    (version / "my notes.txt").write_text("mine")
    leftovers = [
        folder / "results/.partial-1",
        folder / "results/.work/train_folds/.partial-2.fits",
    ]
    for leftover in leftovers:
        leftover.touch()
    assert "Nothing to be done" in snakemake(folder)
    assert not any(map(Path.exists, leftovers))
    (version / "tables/summary.csv").write_text("edited")
    (version / "report.html").unlink()
    assert f"is kept as {version.name}.set-aside-1" in snakemake(folder)
    assert contents(folder / "results/latest") == clean
    aside = version.with_name(f"{version.name}.set-aside-1")
    assert [(aside / name).read_text() for name in ("tables/summary.csv", "my notes.txt")] == [
        "edited",
        "mine",
    ]


def test_damage_during_a_run_is_not_published(tmp_path):
    plan = run_steps(project(tmp_path), until="draw_tutorial")
    (outputs(plan, "train_folds")[0] / "folds").write_bytes(b"")
    stage = plan.stages["publish_version"]
    with pytest.raises(InputError, match="damaged during this run"):
        perform(stage.call(*stage.jobs))
    assert not (tmp_path / "results/latest").is_symlink()


def test_deleting_all_output_respects_the_lock(published):
    folder, _ = published
    with (folder / "results/.work/lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run is writing" in snakemake(folder, "--delete-all-output", succeeds=False)
    assert any(folder.glob("results/.work/train_folds/*"))


def test_no_room_while_planning_gives_one_message(tmp_path):
    project(tmp_path)
    run = subprocess.run(
        command(),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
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
    while not any(tmp_path.glob("results/.work/logs/train_folds/*")):
        assert process.poll() is None
        time.sleep(0.05)
    children = process.children(recursive=True)
    process.terminate()
    assert (process.wait(), len(children) > 1) == (143, True)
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
