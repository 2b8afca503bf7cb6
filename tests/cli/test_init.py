from pathlib import Path

from cawnb.cli.main import main
from cawnb.config.loading import load_config


def test_init_makes_a_whole_project_and_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "Snakefile").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "Snakefile").read_text() == "mine"
    assert "Kept the existing" in capsys.readouterr().out
    assert (tmp_path / "profiles/slurm/config.yaml").exists()
    datasets = load_config([tmp_path / "config.yaml"]).datasets.values()
    assert [Path(entry.path).is_file() for entry in datasets] == [True] * 4
