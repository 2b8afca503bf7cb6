"""Class-specific attribute weighted naive Bayes for imbalanced data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cawnb.models.estimators import CAWNBClassifier, LogisticClassifier, SmoothCAWNBClassifier
    from cawnb.plan.shipped import snakefile
    from cawnb.saved.estimators import load_model, save_model

__all__ = [
    "CAWNBClassifier",
    "LogisticClassifier",
    "SmoothCAWNBClassifier",
    "load_model",
    "save_model",
    "snakefile",
]
_HOMES = {
    "load_model": "cawnb.saved.estimators",
    "save_model": "cawnb.saved.estimators",
    "snakefile": "cawnb.plan.shipped",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that a training job does not pay for importing scikit-learn and pandas.
    if name in __all__:
        return getattr(import_module(_HOMES.get(name, "cawnb.models.estimators")), name)
    raise AttributeError(f"module 'cawnb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
