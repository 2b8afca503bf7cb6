"""Each mistake stops Snakemake before any training, with one message and no traceback."""

import fcntl
import re

from project import jobs_of, loans, snakemake, write_config


def test_misspelt_key_is_named_before_any_job(tmp_path):
    write_config(tmp_path, {"loans": {"path": "loans.csv", "tagret": "defaulted"}})
    printed = snakemake(tmp_path, succeeds=False)
    assert printed.count("`datasets.loans.tagret`: unknown key. Did you mean 'target'?") == 1
    assert not (tmp_path / "results").exists()


def test_missing_file_is_named_before_any_job(tmp_path):
    loans().to_csv(tmp_path / "loans.csv")
    write_config(tmp_path, {"loans": {"path": "loan.csv", "target": "defaulted"}})
    printed = snakemake(tmp_path, succeeds=False)
    assert printed.count("loan.csv does not exist. Did you mean 'loans.csv'?") == 1


def test_problems_with_all_datasets_come_together_and_are_not_cached(
    tmp_path, server, download_cache
):
    server.answers["/loans.csv"] = [loans().to_csv(index=False).encode()]
    url = f"{server.url}/loans.csv"
    datasets = {
        "fine": {"url": url, "target": -1},
        "gone": {"url": f"{server.url}/gone.csv", "target": -1},
        "altered": {"url": url, "sha256": "0" * 64, "target": -1},
        "typo": {"url": url, "target": "defalted"},
    }
    write_config(tmp_path, datasets)
    printed = snakemake(tmp_path, succeeds=False)
    for message in ("the server answered 404", "but `sha256` is 000", "Did you mean 'defaulted'?"):
        assert printed.count(message) == 1
    assert not list(tmp_path.glob("results/.work/datasets/*/scores.pickle"))
    assert not download_cache.exists()
    assert jobs_of("fetch_source", snakemake(tmp_path, "--dry-run")) == [
        "altered data",
        "gone data",
        "typo data",
    ]


def test_second_run_into_one_folder_is_refused(tmp_path):
    write_config(tmp_path)
    (tmp_path / "results/.work").mkdir(parents=True)
    with (tmp_path / "results/.work/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run is writing" in snakemake(tmp_path, succeeds=False)


def test_failing_method_is_named_and_loses_no_other_work(tmp_path):
    # Non-negative features are required, and the scaled numbers of `loans` are not.
    loans()[["colour", "site", "defaulted"]].to_csv(tmp_path / "words.csv", index=False)
    loans().to_csv(tmp_path / "loans.csv", index=False)
    datasets = {name: {"path": f"{name}.csv", "target": -1} for name in ("loans", "words")}
    own = {"name": "counts", "estimator": "sklearn.naive_bayes.MultinomialNB"}
    write_config(tmp_path, datasets, methods=["nb", own])
    printed = snakemake(tmp_path, succeeds=False)
    assert (
        "Error: Dataset loans: the method 'counts' failed in fold 0 of repeat 0, with Val"
        in printed
    )
    assert not (tmp_path / "results/latest").is_symlink()
    assert jobs_of("train_folds", snakemake(tmp_path, "--dry-run")) == ["loans counts 0"]


def test_mistake_in_the_data_ends_in_its_own_message_without_the_jobs_dump(tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    write_config(tmp_path, {"loans": {"path": "loans.csv", "target": "defalted"}})
    printed = snakemake(tmp_path, succeeds=False)
    assert printed.strip().endswith("Did you mean 'defaulted'?")
    assert not re.search("Error in rule|Exception|jobid", printed)
