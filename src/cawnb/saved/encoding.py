"""A fitted model as plain numbers and lists, and back. docs/model-file.md gives the format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from cawnb.data.sample import MISSING, UNSEEN
from cawnb.models.bayes import BayesModel
from cawnb.models.calibration import Calibration
from cawnb.models.final import FinalModel
from cawnb.models.logistic import LogisticModel
from cawnb.models.smooth.model import SmoothModel, Sums
from cawnb.models.tables import ProbabilityTables, slot_layout
from cawnb.prepare.discretise import Discretiser
from cawnb.prepare.scale import Scaling
from cawnb.prepare.smoothing import View

Plain = dict[str, Any]


def _from_bayes(model: BayesModel) -> Plain:
    tables, attributes = model.tables, []
    stops = [start + UNSEEN for start in tables.starts[1:]] + [len(tables.owner)]
    for j, (start, stop) in enumerate(zip(tables.starts, stops, strict=True)):
        attributes.append(
            {
                "cuts": model.discretiser.cuts[j],
                "weights": model.weights[0, :, j].tolist(),
                "log_likelihood": tables.log_likelihood[:, start:stop].tolist(),
                "log_likelihood_missing": tables.log_likelihood[:, start + MISSING].tolist(),
            }
        )
    objective = float(model.objective[0])
    return {"log_prior": tables.log_prior.tolist(), "attributes": attributes, "loss": objective}


def _to_bayes(plain: Plain, converged: np.ndarray) -> BayesModel:
    attributes = plain["attributes"]
    parts = [
        np.column_stack([[0, 0], own["log_likelihood_missing"], own["log_likelihood"]])
        for own in attributes
    ]
    starts, owner = slot_layout([len(own["log_likelihood"][0]) for own in attributes])
    informative = [j for j, part in enumerate(parts) if part.any()]
    prior = np.array(plain["log_prior"], float)
    tables = ProbabilityTables(prior, np.hstack(parts), starts.tolist(), owner, informative)
    weights = np.array([own["weights"] for own in attributes], float).T[None]
    discretiser = Discretiser([own["cuts"] for own in attributes])
    return BayesModel(discretiser, tables, weights, np.array([plain["loss"]]), converged)


def _from_logistic(model: LogisticModel) -> Plain:
    attributes = [
        {"scale": asdict(scale), "weights": theta[0].tolist()}
        for scale, theta in zip(model.scaler.scales, model.by_attribute, strict=True)
    ]
    return {"intercept": model.intercept, "attributes": attributes, "loss": float(model.loss[0])}


def _to_logistic(plain: Plain, converged: np.ndarray) -> LogisticModel:
    scaler = Scaling().restore({"scales": [own["scale"] for own in plain["attributes"]]})
    theta = [weight for own in plain["attributes"] for weight in own["weights"]]
    theta.append(plain["intercept"])
    return LogisticModel(scaler, np.array([theta], float), np.array([plain["loss"]]), converged)


_PARTS = ("fine", "coarse", "products")


def _from_smooth(model: SmoothModel) -> Plain:
    parts = {
        name: [
            {"attributes": list(group), "values": values[0].tolist()}
            for group, values in sorted(getattr(model.sums, name).items())
        ]
        for name in _PARTS
    }
    return parts | {
        "intercept": model.intercept,
        "attributes": [asdict(view) for view in model.views],
        "linked": model.linked,
        "correlation": model.correlation.tolist(),
        "loss": float(model.loss[0]),
    }


def _to_smooth(plain: Plain, converged: np.ndarray) -> SmoothModel:
    parts = (
        {tuple(own["attributes"]): np.array([own["values"]], float) for own in plain[name]}
        for name in _PARTS
    )
    return SmoothModel(
        list(map(View.restore, plain["attributes"])),
        plain["linked"],
        np.array(plain["correlation"], float),
        Sums(np.array([plain["intercept"]], float), *parts),
        np.array([plain["lambda"]]),
        np.array([plain["loss"]]),
        converged,
    )


_FAMILIES: dict[str, tuple[type, Any, Any]] = {
    "bayes": (BayesModel, _from_bayes, _to_bayes),
    "logistic": (LogisticModel, _from_logistic, _to_logistic),
    "smooth": (SmoothModel, _from_smooth, _to_smooth),
}


def family_of(final: FinalModel) -> str:
    return next(name for name, (kind, *_) in _FAMILIES.items() if isinstance(final.model, kind))


def encode(final: FinalModel) -> Plain:
    family = family_of(final)
    return {
        "family": family,
        "lambda": final.balance,
        "threshold": final.threshold,
        "calibration": final.calibration and asdict(final.calibration),
        "converged": bool(final.model.converged[0]),
        "centres": final.centres,
    } | _FAMILIES[family][1](final.model)


def decode(plain: Plain) -> FinalModel:
    model = _FAMILIES[plain["family"]][2](plain, np.array([plain["converged"]]))
    calibration = plain["calibration"] and Calibration(**plain["calibration"])
    return FinalModel(
        model, float(plain["lambda"]), float(plain["threshold"]), plain["centres"], calibration
    )
