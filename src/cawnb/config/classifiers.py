"""Check a classifier that a config names, before any job starts."""

import inspect
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from cawnb.errors import quoted, suggestion
from cawnb.models.rivals import import_class
from cawnb.storage import file_checksum

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def typed_parameters(value: Any) -> Any:
    """The config's YAML is read as text, and a constructor has no schema to convert it."""
    if isinstance(value, dict):
        return {key: typed_parameters(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(typed_parameters, value))
    if isinstance(value, str) and re.fullmatch(
        r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?", value
    ):
        return float(value)
    return _WORDS.get(value.lower(), value) if isinstance(value, str) else value


def check_classifier(learner: Any) -> None:
    try:
        kind = import_class(learner.estimator)
    except Exception as error:
        raise ValueError(
            f"`estimator`: {quoted(learner.estimator)} cannot be imported ({error}). Write it as "
            "package.module.Class, and install it or put its folder on PYTHONPATH."
        ) from None
    if not (
        inspect.isclass(kind) and all(hasattr(kind, m) for m in ("fit", "predict", "get_params"))
    ):
        raise ValueError(
            f"`estimator`: {quoted(learner.estimator)} is not a scikit-learn classifier."
        )
    try:
        learner.build(seed=0)
    except TypeError as error:
        known = inspect.signature(kind).parameters
        hints = [suggestion(key, known) for key in learner.params if key not in known]
        raise ValueError(f"`params`: {error}. {' '.join(hints)}") from None


def classifier_version(path: str) -> list[str]:
    """What has to change for the user's own classifier to be trained again."""
    module = sys.modules[import_class(path).__module__]
    version = getattr(sys.modules[module.__name__.partition(".")[0]], "__version__", "")
    file = getattr(module, "__file__", None)
    return [str(version), file_checksum(file) if file and Path(file).is_file() else ""]


def require_extra(method: str, distribution: str) -> None:
    try:
        metadata.version(distribution)
    except metadata.PackageNotFoundError:
        raise ValueError(
            f"{method} needs the package {distribution}, from the extra `peers`. Start the command "
            'with `./run --with peers`, or run `pip install ".[peers]"` in cawnb\'s folder.'
        ) from None
