"""Keeps released pickles loading, where they name a module that has since moved.

Version 1 pickles also name classes in data.recipe, models.bayes, models.final, models.logistic,
models.smooth.model, models.tables, prepare.discretise, prepare.scale and prepare.smoothing. List
any of those here if it moves. Later versions name only the estimator's class.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

MOVED = {
    "cawnb.models.calibration": "cawnb.models.decision.calibration",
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
