"""Class-specific attribute weighted naive Bayes for imbalanced data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cawnb.persistence import old_modules

if TYPE_CHECKING:
    from cawnb.errors import DataWarning as DataWarning
    from cawnb.estimators.classifiers import *  # noqa: F403
    from cawnb.estimators.plotting import plot_effects as plot_effects
    from cawnb.estimators.saving import load_model as load_model
    from cawnb.estimators.saving import save_model as save_model
    from cawnb.notebook.checking import check as check
    from cawnb.notebook.exporting import to_sql as to_sql
    from cawnb.notebook.running import run as run
    from cawnb.notebook.study import Study as Study
    from cawnb.workflow.code_version import snakefile as snakefile

_CLASSIFIERS_MODULE = "cawnb.estimators.classifiers"
_MODULE_OF = {
    "DataWarning": "cawnb.errors",
    "Study": "cawnb.notebook.study",
    "check": "cawnb.notebook.checking",
    "load_model": "cawnb.estimators.saving",
    "plot_effects": "cawnb.estimators.plotting",
    "run": "cawnb.notebook.running",
    "save_model": "cawnb.estimators.saving",
    "snakefile": "cawnb.workflow.code_version",
    "to_sql": "cawnb.notebook.exporting",
}
old_modules.register()


def __getattr__(name: str) -> Any:
    # Lazy, so that a Snakefile and `cawnb predict` need not import scikit-learn and pandas.
    if name == "__all__":
        return __dir__()
    if name in _MODULE_OF or (name.endswith("Classifier") and name in __dir__()):
        return getattr(import_module(_MODULE_OF.get(name, _CLASSIFIERS_MODULE)), name)
    raise AttributeError(f"module 'cawnb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*import_module(_CLASSIFIERS_MODULE).__all__, *_MODULE_OF]
