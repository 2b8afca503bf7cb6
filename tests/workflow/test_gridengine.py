"""The generic profile on a real Grid Engine, which .ci/with-gridengine starts."""

import os
import re
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from paper import ROOT
from project import command, contents, loans, snakemake, write_config

pytestmark = pytest.mark.skipif(
    "CAWNB_TEST_GRIDENGINE" not in os.environ, reason="run under .ci/with-gridengine"
)
CV = {"folds": 2, "repeats": 1}
WAITING_CLASSIFIER = """
import os, pathlib, time
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    def fit(self, X, y):
        pathlib.Path("fitting").touch()
        while len(y) < 130 and os.path.exists("wait"):
            time.sleep(0.02)
        return super().fit(X, y)
"""


def sge(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout


def jobs(state):
    """Return the ids of the jobs that are pending ("p") or running ("r")."""
    return re.findall(r"^\s*(\d+) ", sge("qstat", "-s", state), re.MULTILINE)


class QueuedRun:
    """Snakemake under the generic profile, with its lines for SGE uncommented."""

    def __init__(self, folder, *arguments, **options):
        profile = shutil.copytree(ROOT / "profiles/generic", folder / "sge", dirs_exist_ok=True)
        text = (profile / "config.yaml").read_text()
        lines = re.search(r"(?s)\n# SGE.*?\n\n", text)[0]
        (profile / "config.yaml").write_text(text + lines.replace("# cluster-", "cluster-"))
        often = ["--seconds-between-status-checks", "1"]
        self.log = folder / "printed"
        with self.log.open("w") as log:
            words = command("--profile", profile, *often, *arguments, **options)
            self.process = subprocess.Popen(words, cwd=folder, stdout=log, stderr=log)

    def wait_for(self, condition):
        while not (result := condition()):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.02)
        return result

    def finish(self, succeeds=True):
        assert (self.process.wait() == 0) == succeeds, self.log.read_text()
        return self.log.read_text()


@pytest.fixture(autouse=True)
def empty_queue():
    yield
    sge("qdel", "-u", "*")
    sge("qmod", "-e", "all.q")


def test_papers_tables_survive_a_deleted_a_killed_and_a_timed_out_job(tmp_path, paper_run):
    sge("qmod", "-d", "all.q")
    run = QueuedRun(tmp_path, "--config", "output=results", config=None)
    deleted, killed, timed_out = run.wait_for(lambda: len(jobs("p")) >= 3 and jobs("p"))[:3]
    sge("qdel", deleted)
    sge("qalter", "-l", "h_rt=1", timed_out)
    sge("qmod", "-e", "all.q")
    run.wait_for(lambda: {killed, timed_out} <= set(jobs("r")))
    # Suspended, so that it cannot finish before Grid Engine notices its limit.
    sge("qmod", "-sj", timed_out)
    sge("qdel", killed)
    printed = run.finish()
    assert printed.count("Trying to restart job") == 3 and "Error" not in printed
    assert contents(tmp_path / "results/latest/tables") == contents(paper_run[0] / "tables")
    assert not list(tmp_path.rglob("snakejob.*.o*"))


def test_changed_method_whose_job_never_ran_is_not_published_with_its_old_fits(tmp_path):
    write_config(tmp_path, methods=["logistic"], cv=CV)
    snakemake(tmp_path)
    first = (tmp_path / "results/latest").resolve()
    write_config(tmp_path, methods=[{"method": "logistic", "l2": 50}], cv=CV)
    sge("qmod", "-d", "all.q")
    run = QueuedRun(tmp_path, "--retries", "0")
    sge("qdel", *run.wait_for(lambda: jobs("p")))
    assert "train_folds, loans, logistic, 0 ended before its work" in run.finish(succeeds=False)
    assert (tmp_path / "results/latest").resolve() == first

    sge("qmod", "-e", "all.q")
    QueuedRun(tmp_path).finish()
    snakemake(tmp_path, "--config", "output=local")
    queued, local = (contents(tmp_path / name / "latest/tables") for name in ("results", "local"))
    assert queued == local != contents(first / "tables")


def test_tables_that_were_cut_short_are_written_again(tmp_path):
    # From 3 MB the tables are queued too.
    loans().assign(note="x" * 30_000).to_csv(tmp_path / "loans.csv", index=False)
    dataset = {"path": "loans.csv", "target": "defaulted", "drop": ["note"]}
    write_config(tmp_path, {"loans": dataset}, methods=["nb"], cv=CV)
    snakemake(tmp_path)
    expected = contents(tmp_path / "results/latest/tables")
    shutil.rmtree((tmp_path / "results/latest").resolve())
    run = QueuedRun(tmp_path, "--forcerun", "write_tables")
    worker = run.wait_for(lambda: _process_with_log(tmp_path, "write_tables/all.log"))
    while not any(tmp_path.glob("results/.work/parts/.partial-*/tables/*.csv")):
        assert worker.is_running()
    worker.suspend()
    sge("qdel", *jobs("r"))
    assert "Trying to restart job" in run.finish()
    assert contents(tmp_path / "results/latest/tables") == expected


def _process_with_log(folder, name):
    for process in psutil.process_iter(["open_files"]):
        files = process.info["open_files"] or []
        if any(file.path == str(folder / "results/.work/logs" / name) for file in files):
            return process
    return None


def test_queued_job_that_outlives_its_run_neither_writes_nor_deletes(tmp_path):
    (tmp_path / "mine.py").write_text(WAITING_CLASSIFIER)
    snakefile = shutil.copy(ROOT / "Snakefile", tmp_path)
    write_config(tmp_path, methods=[{"estimator": "mine.Mine"}], cv=CV)
    (tmp_path / "wait").touch()
    run = QueuedRun(tmp_path, snakefile=snakefile)
    run.wait_for((tmp_path / "fitting").exists)
    run.process.send_signal(signal.SIGKILL)
    run.process.wait()
    loans(rows=400).to_csv(tmp_path / "loans.csv", index=False)
    snakemake(tmp_path, snakefile=snakefile)
    before = contents(tmp_path / "results")
    (tmp_path / "wait").unlink()
    while jobs("r"):
        time.sleep(0.1)
    assert contents(tmp_path / "results") == before


def test_users_own_rule_is_queued_and_succeeds(tmp_path):
    edit = 'config["datasets"]["loans"]["lambda"] = 0.5\n'
    rule = 'rule mine:\n    output: "mine.txt"\n    shell: "echo $JOB_ID > {output}"\n'
    (tmp_path / "Snakefile").write_text(edit + (ROOT / "Snakefile").read_text() + rule)
    write_config(tmp_path)
    QueuedRun(tmp_path, snakefile=tmp_path / "Snakefile", target="mine").finish()
    assert (tmp_path / "mine.txt").read_text().strip().isdecimal()
