"""Check a classifier that a config names, before any job starts."""

import inspect
import re
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from cawnb.errors import quoted, suggestion
from cawnb.learners.external import ExternalLearner, import_object
from cawnb.storage import file_checksum

_LITERALS = {"true": True, "false": False, "none": None, "null": None}


def typed_parameters(value: Any) -> Any:
    """Convert the strings that spell floats, booleans or None to those types, recursively.

    The config's YAML is read as text, and a constructor's arguments have no schema to convert them.
    """
    if isinstance(value, dict):
        return {key: typed_parameters(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(typed_parameters, value))
    if isinstance(value, str) and re.fullmatch(
        r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?", value
    ):
        return float(value)
    return _LITERALS.get(value.lower(), value) if isinstance(value, str) else value


def is_classifier(candidate: Any) -> bool:
    """Return whether a class or an instance has the methods of a scikit-learn classifier."""
    # Look on its class too, since an unfitted StackingClassifier hides its `predict`.
    methods = "fit", "predict", "get_params"
    return all(hasattr(candidate, name) or hasattr(type(candidate), name) for name in methods)


def path_or_classifier(given: Any) -> Any:
    """Validate `estimator`: an import path or, from Python, a classifier instance."""
    if inspect.isclass(given):
        raise ValueError(f"give a classifier such as {given.__name__}(), not its class.")
    if not (isinstance(given, str) or is_classifier(given)):
        raise ValueError(f"{quoted(given)} is not a scikit-learn classifier.")
    return given


def default_entry(given: Any, params: Any) -> dict[str, str]:
    """Return the default keys of the method entry for a user's classifier."""
    is_path = isinstance(given, str)
    name = re.split("[.:]", given)[-1] if is_path else type(given).__name__
    entry = {"name": name, "method": "estimator"}
    # Any error is reported once the entry is validated.
    with suppress(Exception):
        is_class = is_path and inspect.isclass(_imported(given))
        if not is_class and _needs_a_frame(_unfitted(given, typed_parameters(params or {}))):
            entry["features"] = "frame"
    return entry


def _unfitted(given: Any, params: dict[str, Any]) -> Any:
    return ExternalLearner(given, params=params).build(seed=0)


def _needs_a_frame(classifier: Any) -> bool:
    """Return whether it picks columns by name or type, which scaling and encoding would remove."""
    from sklearn.compose import ColumnTransformer

    is_ours = type(classifier).__module__.startswith("cawnb.")
    parts = classifier.get_params().values()
    return is_ours or any(isinstance(part, ColumnTransformer) for part in parts)


def _imported(path: str) -> Any:
    """Return the class, function or classifier at an import path."""
    package = re.split("[.:]", path)[0]
    # Which of the two gets imported would depend on what the process had imported before.
    if package in sys.stdlib_module_names:
        raise ValueError(
            f"`estimator`: Python's standard library has a module named {quoted(package)} too. "
            f"Rename yours, for example to my_{package}.py."
        )
    try:
        found = import_object(path)
    except Exception as error:
        raise ValueError(
            f"`estimator`: {quoted(path)} cannot be imported ({error}). Write it as "
            "package.module.Class, and install it or put its module beside the Snakefile."
        ) from None
    if not (is_classifier(found) or (callable(found) and not inspect.isclass(found))):
        raise ValueError(f"`estimator`: {quoted(path)} is not a scikit-learn classifier.")
    return found


def check_classifier(learner: Any) -> None:
    """Raise a ValueError if the learner's classifier cannot be imported or constructed."""
    given = learner.estimator
    source = _imported(given) if isinstance(given, str) else given
    if type(source).__name__ == "FrozenEstimator":
        raise ValueError(
            "a FrozenEstimator cannot be trained on the folds, and may have seen their rows. To "
            "compare with a fitted model, put its scores in a column, and name that in `incumbent`."
        )
    try:
        built = learner.build(seed=0)
    except Exception as error:
        if not (learner.params and isinstance(error, TypeError | ValueError)):
            problem = f"{quoted(given)} gives no scikit-learn classifier ({error})"
            raise ValueError(f"`estimator`: {problem}. Correct it, or its `params`.") from None
        known = inspect.signature(source).parameters if callable(source) else source.get_params()
        hints = [suggestion(key, known) for key in learner.params if known and key not in known]
        raise ValueError(f"`params`: {str(error).rstrip('.')}. {' '.join(hints)}") from None
    if not is_classifier(built):
        raise ValueError(f"`estimator`: {quoted(given)} does not return a scikit-learn classifier.")


def classifier_version(path: str) -> list[str]:
    """Return the package version and module checksum of a user's classifier.

    The classifier is trained again when either of them changes.
    """
    module = sys.modules[import_object(path).__module__]
    version = getattr(sys.modules[module.__name__.partition(".")[0]], "__version__", "")
    file = getattr(module, "__file__", None)
    return [str(version), file_checksum(file) if file and Path(file).is_file() else ""]


def require_extra(method: str, distribution: str) -> None:
    """Raise a ValueError if the optional package that a method needs is not installed."""
    try:
        metadata.version(distribution)
    except metadata.PackageNotFoundError:
        raise ValueError(
            f"{method} needs the package {distribution}, from the extra `peers`. Start the command "
            'with `./run --with peers`, or run `pip install ".[peers]"` in cawnb\'s folder.'
        ) from None
