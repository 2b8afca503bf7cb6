"""Everything exported is documented in full, and its examples run."""

import doctest
import inspect
import re

import pytest
from paper import ROOT, mixed_table

import cawnb

every = pytest.mark.parametrize("name", cawnb.__all__)


@every
def test_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(getattr(cawnb, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize("name", sorted(set(cawnb.__all__) - {"DataWarning"}))
def test_every_parameter_is_documented_with_its_default(name):
    exported = getattr(cawnb, name)
    methods = [
        method
        for key, method in inspect.getmembers(exported, inspect.isfunction)
        if method.__module__.startswith("cawnb") and not key.startswith("_")
    ]
    # Only `run` makes a study.
    for function in methods if name == "Study" else (exported, *methods):
        for key, parameter in inspect.signature(function).parameters.items():
            if key != "self":
                (line,) = re.findall(rf"(?m)^ *\**{key} : .*", function.__doc__)
                if parameter.default is not parameter.empty:
                    assert line.replace('"', "'").endswith(f"default={parameter.default!r}")


@pytest.mark.parametrize("name", [name for name in cawnb.__all__ if name.endswith("Classifier")])
def test_every_fitted_attribute_is_documented(name):
    model = getattr(cawnb, name)().fit(*mixed_table(0))
    fitted = {key for key in dir(model) if re.fullmatch(r"[a-z]\w*_", key) and hasattr(model, key)}
    assert set(re.findall(r"(?m)^ *(\w+_) : ", model.__doc__)) == fitted


@every
def test_api_page_lists_it(name):
    assert f"`{name}" in (ROOT / "docs/api.md").read_text(encoding="utf-8")
