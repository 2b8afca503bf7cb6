import os
import shutil
import subprocess
import sys
from pathlib import Path

from cawnb.cli.main import main
from cawnb.config.loading import load_config
from cawnb.workflow.code_version import code_hash


def test_init_makes_a_whole_project_and_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "Snakefile").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "Snakefile").read_text() == "mine"
    assert "Kept the existing" in capsys.readouterr().out
    assert (tmp_path / "profiles/slurm/config.yaml").exists()
    datasets = load_config([tmp_path / "config.yaml"]).datasets.values()
    assert [Path(entry.path).is_file() for entry in datasets] == [True] * 4


def test_project_has_a_script_and_the_very_cawnb_that_made_it(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    assert os.access(tmp_path / "run", os.X_OK) and (tmp_path / "requirements.lock").is_file()
    shutil.unpack_archive(tmp_path / "locks/cawnb.zip", tmp_path)
    code = "from cawnb.workflow import code_version as v; print(v.PACKAGE, v.code_hash())"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "cawnb/src")}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split() == [str(tmp_path / "cawnb/src/cawnb"), code_hash()]
