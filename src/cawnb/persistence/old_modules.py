"""Provide stand-ins for the removed modules that version 1 pickles refer to.

Pickles of later versions do not refer to them.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

REMOVED_MODULES = {
    "data": ["recipe"],
    "models": [
        "bayes",
        "calibration",
        "estimators",
        "final",
        "logistic",
        "smooth",
        "smooth.model",
        "tables",
    ],
    "prepare": ["discretise", "scale", "smoothing"],
}


class _RemovedModule(ModuleType):
    """A stand-in module that gives today's classifiers, and an empty class for other classes."""

    def __getattr__(self, name: str) -> Any:
        # Classes only, so that a tool that looks through sys.modules triggers no import.
        if not name[0].isupper():
            raise AttributeError(name)
        if name.endswith("Classifier"):
            return getattr(import_module("cawnb.estimators.classifiers"), name)
        # The empty class only holds the unpickled fields, which old_states.py converts.
        return type(name, (), {})


def register() -> None:
    """Add a stand-in to `sys.modules` for each removed module."""
    for package, modules in REMOVED_MODULES.items():
        for name in (f"cawnb.{package}", *(f"cawnb.{package}.{module}" for module in modules)):
            sys.modules[name] = _RemovedModule(name)
