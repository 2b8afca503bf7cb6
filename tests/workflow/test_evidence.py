"""A published version holds what its config, data and code compute, whatever befalls the run."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from paper import ROOT
from project import command, computed, contents, jobs_of, loans, read_table, snakemake, write_config

from cawnb.cli.main import main
from cawnb.storage import file_checksum

CV = {"folds": 2, "repeats": 1}
MINE = {"name": "mine", "estimator": "mine.Mine"}
# Its fit first runs `before_fit`, and then uses the C that `helper` holds.
CLASSIFIER = """
import os, pathlib, signal, time
from sklearn.linear_model import LogisticRegression
{imports}

class Mine(LogisticRegression):
    def fit(self, X, y):
        {before_fit}
        from parts import helper
        self.C = helper.C
        return super().fit(X, y)
"""
WAIT = "pathlib.Path('fitting').touch()\n        while os.path.exists('wait'): time.sleep(0.02)"


class Project:
    """A folder with a Snakefile of its own, as `cawnb init` makes."""

    def __init__(self, folder):
        self.folder, self.latest = folder, folder / "results/latest"
        self.write_snakefile()
        write_config(folder, methods=["nb"], cv=CV)

    def write_snakefile(self, above="", below=""):
        text = (ROOT / "Snakefile").read_text(encoding="utf-8")
        (self.folder / "Snakefile").write_text(f"{above}\n{text}\n{below}\n", encoding="utf-8")

    def write_classifier(self, before_fit="pass", imports="", methods=(MINE,)):
        text = CLASSIFIER.format(before_fit=before_fit, imports=imports)
        (self.folder / "mine.py").write_text(text)
        self.write_helper("C = 1.0")
        write_config(self.folder, methods=list(methods), cv=CV)

    def write_helper(self, text):
        (self.folder / "parts").mkdir(exist_ok=True)
        (self.folder / "parts/helper.py").write_text(text)

    def run(self, *words, **options):
        return snakemake(self.folder, *words, snakefile=self.folder / "Snakefile", **options)

    def start(self, *words):
        """Start a run, and return once the classifier's fit is waiting."""
        (self.folder / "wait").touch()
        words = command(*words, snakefile=self.folder / "Snakefile")
        with (self.folder / "printed").open("w") as log:
            process = psutil.Popen(words, cwd=self.folder, stdout=log, stderr=log)
        while not (self.folder / "fitting").exists():
            assert process.poll() is None, (self.folder / "printed").read_text()
            time.sleep(0.02)
        return process

    def table(self, name):
        return read_table(self.latest / f"tables/{name}.csv")

    def manifest(self):
        return json.loads((self.latest / "manifest.json").read_text())


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_forced_run_with_other_numbers_is_published_beside_the_first(project):
    project.write_classifier()
    project.write_helper("import os\nC = float(open('strength').read())")
    (project.folder / "strength").write_text("1")
    project.run()
    first = project.latest.resolve()
    published, before = contents(first), project.table("summary")
    assert "differ" not in project.run("--forcerun", "train_folds")
    assert project.latest.resolve() == first

    (project.folder / "strength").write_text("0.001")
    printed = project.run("--forceall")
    assert f"These results differ from those of {first.name}" in printed
    assert project.latest.resolve().name == f"{first.name}-2" == project.manifest()["version"]
    assert not project.table("summary").equals(before)
    assert contents(first) == published
    assert main(["verify", str(project.latest)]) == 0
    assert "Nothing to be done" in project.run()


def test_results_restored_from_a_backup_are_brought_up_to_date(project):
    def configure(balance):
        dataset = {"path": "loans.csv", "target": "defaulted", "lambda": balance}
        write_config(project.folder, {"loans": dataset}, methods=["nb", "cawnb-cll"], cv=CV)

    results, backup = project.folder / "results", project.folder / "backup"
    configure(0.3)
    project.run()
    shutil.copytree(results, backup, symlinks=True)
    configure(0.6)
    project.run()
    expected = computed(project.latest)
    shutil.rmtree(results)
    backup.rename(results)
    assert jobs_of("train_folds", project.run()) == ["loans cawnb-cll 0"]
    assert computed(project.latest) == expected


@pytest.mark.parametrize("imports", ["import parts.helper", ""], ids=["at once", "in the fit"])
def test_module_that_a_classifier_imports_is_part_of_its_code(project, imports):
    project.write_classifier(imports=imports, methods=["nb", MINE])
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "mine.py"], ["commit", "-m", "Add the classifier"]):
        subprocess.run([*git, *words], cwd=project.folder, check=True, capture_output=True)
    project.run()
    first, before = project.latest.resolve(), project.table("summary")
    assert project.manifest()["modules"] == {
        name: file_checksum(project.folder / name) for name in ("mine.py", "parts/helper.py")
    }
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project.folder, text=True)
    assert project.manifest()["project_commit"] == head.strip()

    project.write_helper("C = 0.001")
    printed = project.run()
    assert jobs_of("train_folds", printed) == ["loans mine 0"]
    assert not project.latest.resolve().name.startswith(first.name)
    assert not project.table("summary").equals(before)


def test_classifier_that_is_edited_while_the_run_waits_stops_its_job(project):
    project.write_classifier()
    # This runs after the plan is made, and before any job.
    project.write_snakefile(below="onstart:\n    open('mine.py', 'a').write('Mine.tol = 9')")
    printed = project.run(succeeds=False)
    assert printed.count("mine.py changed after this run began") == 1
    assert not project.latest.exists()


def test_edit_that_is_undone_before_the_job_ends_stops_it_too(project):
    project.write_classifier(
        WAIT + "\n        import parts.helper; os.system('cp clean parts/helper.py')"
    )
    shutil.copy(project.folder / "parts/helper.py", project.folder / "clean")
    process = project.start()
    project.write_helper("C = 0.001")
    (project.folder / "wait").unlink()
    assert process.wait() == 1
    assert "parts/helper.py changed after this run" in (project.folder / "printed").read_text()
    assert not project.latest.exists()


def test_job_that_outlives_its_run_writes_nothing(project):
    project.write_classifier(WAIT.replace("while", "while len(y) < 130 and"))
    process = project.start()
    orphans = process.children(recursive=True)
    process.send_signal(signal.SIGKILL)
    process.wait()
    loans(rows=400).to_csv(project.folder / "loans.csv", index=False)
    project.run()
    assert project.table("datasets").rows.item() == 400
    before = contents(project.folder / "results")
    (project.folder / "wait").unlink()
    while any(job.is_running() and job.status() != psutil.STATUS_ZOMBIE for job in orphans):
        time.sleep(0.05)
    assert contents(project.folder / "results") == before


def test_changes_take_effect_whatever_snakemakes_own_records_say(project):
    project.run()
    loans(rows=160).to_csv(project.folder / "loans.csv", index=False)
    os.utime(project.folder / "loans.csv", (1, 1))
    write_config(project.folder, methods=["nb"], cv=CV | {"folds": 3})
    assert "--touch cannot mend" in project.run("--touch", succeeds=False)
    planned = project.run("--rerun-triggers", "mtime", "--dry-run")
    assert jobs_of("train_folds", planned) == ["loans nb 0"]
    project.run("--rerun-triggers", "mtime")
    assert project.table("datasets").rows.item() == 160
    assert project.table("metrics").fold.nunique() == 3
    shutil.rmtree(project.folder / ".snakemake")
    assert "Nothing to be done" in project.run()


def test_job_that_was_skipped_is_found_out_by_those_that_follow(project):
    project.run()
    first = project.latest.resolve()
    write_config(project.folder, methods=[{"method": "nb", "discretizer": "uniform"}], cv=CV)
    rules = ["all", "publish_version", "write_page", "write_tables", "score_dataset"]
    printed = project.run("--allowed-rules", *rules, succeeds=False)
    assert "was not made from this run's config, data and code" in printed
    assert project.latest.resolve() == first


def test_file_that_is_damaged_during_a_run_is_not_published(project):
    project.run()
    shutil.rmtree(project.latest.resolve())
    damage = "open('results/.work/parts/tables/tables/summary.csv', 'w')"
    project.write_snakefile(below=f"onstart:\n    {damage}")
    assert "parts/tables was damaged" in project.run(succeeds=False)
    assert not project.latest.exists()


@pytest.mark.parametrize("flags", [[], ["--no-hooks"]], ids=["own hooks", "no hooks"])
def test_lock_and_messages_do_not_depend_on_hooks(project, flags):
    hooks = ("onstart", "onsuccess", "onerror")
    project.write_snakefile(below="\n".join(f"{hook}:\n    print('my {hook}')" for hook in hooks))
    project.write_classifier(WAIT)
    process = project.start(*flags)
    assert "Another run is writing" in project.run(*flags, succeeds=False)
    (project.folder / "wait").unlink()
    assert process.wait() == 0
    printed = (project.folder / "printed").read_text()
    assert "Report:  results/latest/report.html" in printed
    write_config(project.folder, {"loans": {"path": "loans.csv", "target": "defalted"}})
    printed += project.run(*flags, succeeds=False)
    assert printed.count("Did you mean 'defaulted'?") == 1
    assert re.findall(r"my (on\w+)", printed) == (
        [] if flags else ["onstart", "onsuccess", "onstart", "onerror"]
    )


def test_download_that_succeeds_on_a_retry_does_not_fail_the_run(project, server):
    table = (project.folder / "loans.csv").read_bytes()
    server.answers["/loans.csv"] = [404, table]
    datasets = {
        "remote": {"url": f"{server.url}/loans.csv", "target": -1},
        "local": {"path": "loans.csv", "target": -1},
    }
    write_config(project.folder, datasets, methods=["nb"], cv=CV)
    assert "Error" not in project.run("--retries", "2")
    assert server.asked == ["/loans.csv"] * 2
    assert project.table("datasets").dataset.tolist() == ["remote", "local"]


def test_killed_job_gets_one_message_with_the_cause_the_remedy_and_its_log(project):
    project.write_classifier("os.kill(os.getpid(), signal.SIGKILL)")
    printed = project.run(succeeds=False)
    assert printed.count("Error") == 1 and "message: None" not in printed
    assert "train_folds, loans, mine, 0 was killed, most likely for lack of memory" in printed
    assert "--set-resources train_folds:mem_mb=" in printed
    assert (project.folder / re.search("Its log is (.*)", printed)[1]).is_file()


def test_wrong_target_ends_the_run_once_the_datasets_are_read(project):
    datasets = {f"d{number}": {"path": "loans.csv", "target": -1} for number in range(7)}
    datasets["d0"]["target"], datasets["d6"]["target"] = "defalted", "colur"
    write_config(project.folder, datasets, methods=["nb"], cv=CV)
    printed = project.run(succeeds=False)
    assert "Did you mean 'defaulted'?" in printed and "Did you mean 'colour'?" in printed
    logs = project.folder / "results/.work/logs"
    assert len(list(logs.glob("label_dataset/*"))) == 7
    # At most those that took a free core while the last datasets were read.
    assert len(list(logs.glob("split_folds/*"))) < 5
    assert not (logs / "train_folds").exists()


def test_referee_repeats_a_version_with_its_files_found_by_their_checksums(tmp_path, server):
    author, referee = tmp_path / "author", tmp_path / "elsewhere/referee"
    for folder in (author, referee / "sent/data", referee / "a"):
        folder.mkdir(parents=True)
    loans().to_csv(author / "loans.csv", index=False)
    loans(1).to_csv(author / "later.csv", index=False)
    shutil.copy(ROOT / "data/uci/haberman.data", author)
    datasets = {
        "loans": {"path": "loans.csv", "test": "later.csv", "target": "defaulted"},
        "haberman": {"path": "haberman.data", "url": f"{server.url}/haberman", "target": -1},
    }
    write_config(author, datasets, methods=["nb"], cv=CV)
    snakemake(author)
    version = (author / "results/latest").resolve()
    config = shutil.copytree(version, referee / "sent/version") / "config.yaml"
    loans(2).to_csv(referee / "a/loans.csv", index=False)
    shutil.copy(author / "later.csv", referee / "sent/data/renamed.csv")
    assert "anywhere under the working folder" in snakemake(referee, config=config, succeeds=False)

    shutil.copy(author / "loans.csv", referee / "sent/data")
    snakemake(referee, config=config)
    assert server.asked == []
    assert (referee / "results/latest").resolve().name == version.name
    assert contents(referee / "results/latest/tables") == contents(version / "tables")


def test_keys_that_the_snakefile_sets_take_effect_and_its_own_config_is_left_alone(project):
    (project.folder / "project.yaml").rename(project.folder / "config.yaml")
    loans(rows=160).to_csv(project.folder / "more.csv", index=False)
    (project.folder / "own.yaml").write_text("samples: [a, b]\nname: not cawnb's\n")
    above = """configfile: "own.yaml"
config["datasets"] = {"more": {"path": "more.csv", "target": -1}}
config["cv"] = {"folds": 3}
config["colour"] = "red"
"""
    project.write_snakefile(above, below="print(config['samples'], config['name'])")
    assert "['a', 'b'] not cawnb's" in project.run(config=None)
    assert project.latest.resolve().name.startswith("experiment-")
    assert project.table("datasets").rows.tolist() == [160]
    assert project.table("metrics")[["repeat", "fold"]].nunique().tolist() == [1, 3]


@pytest.mark.parametrize(
    ("above", "below", "expected"),
    [
        ('config["datasets"]["more"] = {"path": "loans.csv", "target": -1}', "", "loans more"),
        ('config["datasets"]["loans"]["seed"] = 1', "", "the Snakefile: `datasets.loans.seed`"),
        ("", 'config["seed"] = 1', "Move that above it"),
    ],
)
def test_edit_of_a_loaded_config_is_merged_or_refused(project, above, below, expected):
    project.write_snakefile(above, below)
    printed = project.run("--dry-run", succeeds=expected == "loans more")
    assert expected in printed + " ".join(jobs_of("label_dataset", printed))
