"""A step runs again when, and only when, something that it imports has changed."""

import ast
import json
import os
import shutil
import subprocess
import sys

import pytest
from paper import ROOT

from cawnb.workflow.steps import dependencies
from cawnb.workflow.steps.catalogue import STEPS
from cawnb.workflow.steps.dependencies import PACKAGE


@pytest.mark.parametrize("step", ["label_dataset", "train_folds", "write_page", "draw_datasets"])
def test_every_module_that_python_loads_for_a_step_is_counted(step):
    code = f"""import sys, cawnb.workflow.steps.__main__, cawnb.workflow.steps.{STEPS[step].module}
for name, module in list(sys.modules.items()):
    if name.startswith("cawnb") and hasattr(module, "__file__"): print(module.__file__)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert set(loaded) <= set(map(str, dependencies.dependencies(step)[0]))


def test_quick_scan_finds_the_imports_that_pythons_parser_finds():
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        parsed = set()
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                parsed |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, file
                parsed.add(node.module)
        assert parsed <= dependencies._imported_by(file), file


def test_lazy_imports_and_templates_are_counted():
    files, libraries = dependencies.dependencies("label_dataset")
    assert PACKAGE / "table/formats/workbook.py" in files
    assert {"python-dateutil", "python-calamine"} <= set(libraries)
    assert {"scipy", "imbalanced-learn"} <= set(dependencies.dependencies("train_folds")[1])
    assert PACKAGE / "report/page/page.css" in dependencies.dependencies("write_page")[0]


@pytest.mark.parametrize(
    ("edited", "retrains"),
    [
        ("estimators/classifiers.py", False),
        ("estimators/base.py", False),
        ("estimators/columns.py", False),
        ("evaluate/metrics.py", False),
        ("report/page/report.html", False),
        ("storage.py", True),
        ("solvers/newton.py", True),
        ("table/columns/dates.py", True),
    ],
)
def test_edit_renames_the_training_jobs_only_if_they_depend_on_it(tmp_path, edited, retrains):
    shutil.copytree(PACKAGE, tmp_path / "cawnb")
    code = f"""import json
from cawnb.config.loading import load_config
from cawnb.workflow.jobs import Plan
from cawnb.workflow.sources import find_sources
config = load_config([{str(ROOT / "config.yaml")!r}])
print(json.dumps(list(Plan(config, find_sources(config)).stages["train_folds"].jobs)))"""

    def jobs():
        place = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
        return set(json.loads(subprocess.check_output([sys.executable, "-c", code], **place)))

    before = jobs()
    with (tmp_path / "cawnb" / edited).open("a") as file:
        file.write("# A comment.\n")
    assert len(jobs() - before) == (len(before) if retrains else 0)


@pytest.mark.parametrize(
    ("edited", "added", "stops"),
    [("storage.py", "", False), ("storage.py", "#", True), ("cli/run.py", "#", False)],
)
def test_a_job_stops_only_if_its_own_code_changed_after_planning(tmp_path, edited, added, stops):
    shutil.copytree(PACKAGE, tmp_path / "cawnb")
    place = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    code = """from cawnb.workflow.stage import Stage
stage = Stage("check_datasets", "work")
stage.add("all", {"stages": []}, {"unverified": {}}, name="all")
print(stage.command_of("all"))"""
    command = subprocess.check_output([sys.executable, "-c", code], text=True, **place)
    file = tmp_path / "cawnb" / edited
    file.write_bytes(file.read_bytes() + added.encode())
    assert subprocess.run(command, shell=True, **place).returncode == stops
    assert ("code changed" in (tmp_path / "work/logs/check_datasets/all.log").read_text()) == stops
