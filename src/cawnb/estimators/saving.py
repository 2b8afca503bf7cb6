"""Save estimators as model files, and load them again."""

from importlib import metadata
from pathlib import Path

import numpy as np
from sklearn.utils.validation import check_is_fitted

from cawnb.errors import InputError
from cawnb.estimators import classifiers
from cawnb.estimators.base import BinaryEstimator
from cawnb.model.final import SavedModel
from cawnb.persistence.model_file import read_model, write_model
from cawnb.table.sample import DIRECTIONS

_CLASSES = [getattr(classifiers, name) for name in classifiers.__all__]
_BY_FAMILY = {
    estimator_class._learner_class.family: estimator_class for estimator_class in _CLASSES
}


def save_model(model: BinaryEstimator, path: str | Path) -> None:
    """Write a fitted estimator as plain JSON, for `load_model` and `cawnb predict`.

    Parameters
    ----------
    model : estimator
        One of cawnb's classifiers, fitted.
    path : str or Path
        The file. An existing one is replaced once the new one is complete.

    References
    ----------
    docs/model-file.md gives the format.

    Examples
    --------
    >>> from cawnb import CAWNBClassifier, save_model
    >>> model = CAWNBClassifier().fit([["a"], ["a"], ["b"]], ["no", "no", "yes"])
    >>> save_model(model, "model.json")
    """
    write_model(as_saved(model), Path(path).expanduser())


def as_saved(model: BinaryEstimator) -> SavedModel:
    """Convert a fitted estimator to the contents of a model file."""
    if not isinstance(model, BinaryEstimator):
        raise InputError(
            f"The model must be one of cawnb's estimators, not {type(model).__name__}. For a "
            "search, give its `best_estimator_`, and for a study its `best_model`."
        )
    check_is_fitted(model, "converged_")
    negative, positive = model._negative_and_positive()
    if not all(isinstance(label, str | int | float) for label in (negative, positive)):
        raise InputError("Only labels that are text, numbers or booleans can be saved.")
    parameters = model.get_params() or dict(model._stored_parameters)
    if isinstance(parameters.get("random_state"), np.random.RandomState):
        parameters["random_state"] = None
    for key in ("nominal", "text", "calendar", *DIRECTIONS):
        if not isinstance(parameters.get(key), str | int | None):
            parameters[key] = list(parameters[key])
    default_provenance = {"made_by": "estimator", "packages": {"cawnb": metadata.version("cawnb")}}
    provenance = getattr(model, "provenance_", {})
    if "made_by" not in provenance:
        provenance = default_provenance | provenance
    metrics = getattr(model, "metrics_", None)
    labels = negative, positive
    return SavedModel(model._final, model._schema, labels, parameters, provenance, metrics)


def load_model(path: str | Path) -> BinaryEstimator:
    """Read a model file as a fitted estimator. Unlike a pickle, it cannot run code.

    Parameters
    ----------
    path : str or Path
        A file from `save_model`, or from a result's `models/` folder.

    Returns
    -------
    estimator
        The fitted classifier. It also has the file's `provenance_`, and its cross-validated
        `metrics_` or None.

    References
    ----------
    docs/model-file.md gives the format.

    Examples
    --------
    >>> from cawnb import CAWNBClassifier, load_model, save_model
    >>> model = CAWNBClassifier().fit([["a"], ["a"], ["b"]], ["no", "no", "yes"])
    >>> save_model(model, "model.json")
    >>> load_model("model.json").predict([["b"]]).tolist()
    ['yes']
    """
    return as_estimator(read_model(Path(path).expanduser(), str(path)))


def as_estimator(saved: SavedModel) -> BinaryEstimator:
    """Convert the contents of a model file to a fitted estimator."""
    # A method that has no estimator class loads as the base class, which predicts and explains.
    estimator_class = _BY_FAMILY.get(saved.final.family, BinaryEstimator)
    model = estimator_class(**estimator_class._parameters_from(saved.parameters))
    model.classes_ = np.array(sorted(saved.labels))
    model.pos_label_ = saved.labels[1]
    names = saved.schema.inputs
    model.n_features_in_ = len(names)
    if saved.schema.columns:
        model.feature_names_in_ = np.array(names, object)
    if estimator_class is BinaryEstimator:
        model._stored_parameters = saved.parameters
    model._set_fitted_model(saved.final, saved.schema)
    model.provenance_, model.metrics_ = saved.provenance, saved.metrics
    return model
