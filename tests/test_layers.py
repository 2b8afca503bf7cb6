import ast
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter

import pytest
from paper import ROOT

from cawnb.report.text.messages import FIT_MESSAGES, MESSAGES

LAYERS = [
    *(
        "table",
        "features",
        "solvers",
        "model",
        "persistence",
        "evaluate",
        "leakage",
        "learners",
        "study",
    ),
    *("analyses", "monitor", "report", "estimators", "config", "notebook", "workflow", "cli"),
]


@cache
def source_of(folder):
    files = (ROOT / "src/cawnb" / folder).rglob("*.py")
    return "".join(file.read_text(encoding="utf-8") for file in files)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_only_to_earlier_layers(layer):
    imported = set(re.findall(r"(?:from|import) cawnb\.(\w+)", source_of(layer)))
    assert not imported & set(LAYERS[LAYERS.index(layer) + 1 :])


def test_every_package_is_a_layer():
    packages = (ROOT / "src/cawnb").glob("*/__init__.py")
    assert {package.parent.name for package in packages} == set(LAYERS)


def test_no_modules_import_each_other_even_inside_functions():
    imports = {}
    for file in (ROOT / "src").rglob("*.py"):
        module = ".".join(file.relative_to(ROOT / "src").with_suffix("").parts)
        statements = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        froms = [each for each in statements if isinstance(each, ast.ImportFrom)]
        imports[module] = {each.module for each in froms}
        imports[module] |= {f"{each.module}.{name.name}" for each in froms for name in each.names}
    TopologicalSorter(imports).prepare()


@pytest.mark.parametrize(
    "module",
    ["cawnb", "cawnb.cli.predict", "cawnb.workflow.launch"],
)
def test_snakefile_and_predict_import_no_heavy_library(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "sklearn", "scipy.stats", "matplotlib", "snakemake"} & set(loaded)


def test_no_two_classes_share_a_name():
    names = Counter(re.findall(r"^class ([A-Z]\w*)", source_of("."), re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_note_has_a_message_and_every_message_a_note():
    calls = re.findall(r'\b(?:warning|advice|info|Note)\(\s*"(\w+)"', source_of("."))
    codes = MESSAGES.keys() | FIT_MESSAGES.keys()
    assert set(calls) <= codes
    assert [code for code in codes if source_of(".").count(f'"{code}"') < 2] == []
