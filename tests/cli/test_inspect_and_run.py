import re
import subprocess
import sys

import pytest
from project import loans, read_table

from cawnb.cli.main import main
from cawnb.config.loading import load_config


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans().to_csv("my {loans}.csv", sep=";", decimal=",")


@pytest.mark.parametrize("target", [[], ["--target", "Defaulted"], ["--target", "-1"]])
def test_inspect_explains_each_column_and_prints_a_usable_entry(tmp_path, capsys, target):
    assert main(["inspect", "my {loans}.csv", *target, "--set", "drop=[site]"]) == 0
    printed = capsys.readouterr().out
    for fact in ("120 rows used; 30 positive (yes)", "semicolons", "decimal comma", "row numbers"):
        assert fact in printed
    (tmp_path / "c.yaml").write_text(printed[printed.index("datasets:") :])
    config = load_config([tmp_path / "c.yaml"])
    entry = config.datasets["my {loans}"]
    assert (len(config.methods), config.cv.folds, config.cv.repeats) == (10, "auto", "auto")
    assert (entry.positive, entry.drop) == (["yes"], ["site"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspect", "absent.csv"], "absent.csv: it cannot be read"),
        (["inspect", "my {loans}.csv", "--set", "decimel=,"], "Did you mean 'decimal'?"),
        (["run", "absent.csv", "--target", "y"], "absent.csv does not exist"),
        (["run", "my {loans}.csv", "--target", "defalted"], "Did you mean 'defaulted'?"),
    ],
)
def test_mistake_is_one_line(capsys, arguments, message):
    assert main(arguments) == 1
    error = re.sub(r"^Cross-validating .*\n", "", capsys.readouterr().err)
    assert message in error
    assert error.count("\n") == 1


def test_run_goes_from_a_file_to_a_result(tmp_path):
    command = [sys.executable, "-m", "cawnb", "run", "my {loans}.csv", "--target", "defaulted"]
    settings = [
        "--output",
        "my $(results)",
        "--set",
        "repeats=1",
        "--set",
        "methods=[nb,cawnb-cll]",
    ]
    printed = subprocess.check_output([*command, *settings], text=True)
    assert "CAWNBλ-CLL" in printed
    summary = read_table(tmp_path / "my $(results)/latest/tables/summary.csv").query("headline")
    assert summary["lambda"].fillna("").tolist() == ["", "auto"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["my $(results)", "my {loans}.csv"]
