"""Estimators to model files, and back."""

from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from cawnb.errors import InputError
from cawnb.models.estimator_base import BinaryEstimator
from cawnb.models.estimators import CAWNBClassifier, LogisticClassifier, SmoothCAWNBClassifier
from cawnb.saved.encoding import family_of
from cawnb.saved.model_file import SavedModel, read_model, write_model

_CLASSES: dict[str, Any] = {
    "bayes": CAWNBClassifier,
    "logistic": LogisticClassifier,
    "smooth": SmoothCAWNBClassifier,
}


def save_model(model: BinaryEstimator, path: str | Path) -> None:
    """Write a fitted estimator as plain JSON, for `load_model` and `cawnb predict`."""
    if not isinstance(model, BinaryEstimator):
        raise InputError(
            f"save_model takes one of cawnb's estimators, then a path; not {type(model).__name__}. "
            "For a search, save its `best_estimator_`."
        )
    check_is_fitted(model, "converged_")
    negative, positive = model.classes_.tolist()[:: model._direction]
    if not all(isinstance(label, str | int | float) for label in (negative, positive)):
        raise InputError("Only labels that are text, numbers or booleans can be saved.")
    parameters = model.get_params()
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None
    if not isinstance(parameters["nominal"], str | int | None):
        parameters["nominal"] = list(parameters["nominal"])
    made_here = {"made_by": "estimator", "packages": {"cawnb": metadata.version("cawnb")}}
    provenance, metrics = getattr(model, "provenance_", made_here), getattr(model, "metrics_", None)
    labels = negative, positive
    write_model(
        SavedModel(model._final, model._recipe, labels, parameters, provenance, metrics), path
    )


def load_model(path: str | Path) -> BinaryEstimator:
    """A fitted estimator, from `save_model` or from a result's `models/` folder.

    It also has the file's `provenance_`, and its cross-validated `metrics_` or None.
    """
    saved = read_model(path)
    model = _CLASSES[family_of(saved.final)]()
    known = {key: value for key, value in saved.parameters.items() if key in model.get_params()}
    if "bounds" in known:
        known["bounds"] = tuple(map(float, known["bounds"]))
    model.set_params(**known)
    model.classes_, model.pos_label_ = np.array(sorted(saved.labels)), saved.labels[1]
    names = [attribute.name for attribute in saved.recipe.attributes]
    model.n_features_in_ = len(names)
    if saved.recipe.columns:
        model.feature_names_in_ = np.array(names, object)
    model._adopt(saved.final, saved.recipe)
    model.provenance_, model.metrics_ = saved.provenance, saved.metrics
    return model
