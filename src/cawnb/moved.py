"""Keeps released pickles loading, where they name a module that has since moved."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

MOVED = {
    "cawnb.data.recipe": "cawnb.table.recipe",
    "cawnb.models.bayes": "cawnb.learners.bayes",
    "cawnb.models.final": "cawnb.model.final",
    "cawnb.models.logistic": "cawnb.learners.logistic",
    "cawnb.models.smooth.model": "cawnb.learners.smooth.model",
    "cawnb.models.tables": "cawnb.learners.probability_tables",
    "cawnb.prepare.discretise": "cawnb.features.discretising",
    "cawnb.prepare.scale": "cawnb.features.scaling",
    "cawnb.prepare.smoothing": "cawnb.features.smoothing",
    "cawnb.models.calibration": "cawnb.model.calibration",
    "cawnb.models.estimators": "cawnb.estimators.classifiers",
}


class _Forwarder(ModuleType):
    def __getattr__(self, name: str) -> Any:
        # Classes only, so that a tool that looks through sys.modules triggers no import.
        if not name[0].isupper():
            raise AttributeError(name)
        return getattr(import_module(MOVED[self.__name__]), name)


def register() -> None:
    sys.modules.update({name: _Forwarder(name) for name in MOVED})
    for package in ("cawnb.data", "cawnb.models", "cawnb.prepare"):
        sys.modules[package] = ModuleType(package)
