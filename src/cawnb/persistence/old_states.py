"""Convert the schemas of formats 1 to 3, and the states of estimators that they pickled.

Version 1 held objects of classes that no longer exist. old_modules.py lets such a pickle load,
with an empty class in place of each. This module rearranges their fields as in format 2.
"""

from typing import Any

import numpy as np

from cawnb.persistence.encoding import Plain
from cawnb.table.schema import CALENDAR

# Those formats resolved two-digit years from the current date. All were released in this year.
RELEASE_YEAR = 2026


def _attribute(stored: dict[str, Any], kept_spellings_apart: bool) -> dict[str, Any]:
    """Return a stored attribute in the current format."""
    attribute = dict(stored)
    order = {True: "dmy", False: "mdy", None: None}[attribute.pop("day_first", None)]
    if attribute["kind"] in ("date", *CALENDAR):
        attribute["date_format"] = {"order": order, "middle_year": RELEASE_YEAR}
    keys = attribute.get("keys", [])
    attribute["is_exact"] = kept_spellings_apart and (len(set(keys)) < len(keys) or "" in keys)
    return attribute


def upgraded_schema(
    stored: dict[str, Any], labels: tuple[Any, Any], provenance: dict[str, Any]
) -> dict[str, Any]:
    """Return a stored schema in the current format.

    `labels` are the model's negative and positive labels, in that order.
    """
    schema = dict(stored)
    # An estimator of the first two formats kept even `a` and `a ` apart.
    kept_spellings_apart = schema.pop("rules", 1) < 3 and schema["target"] is None
    return schema | {
        "attributes": [_attribute(each, kept_spellings_apart) for each in schema["attributes"]],
        "negative": provenance.get("negative_labels", [str(labels[0])]),
        "positive": provenance.get("positive_labels", [str(labels[1])]),
    }


def _bayes(model: Any) -> Plain:
    """Return a version 1 naive Bayes model in format 2.

    The log θ of all attributes were concatenated. Each attribute's came after two slots: one for
    unseen values and one for missing values.
    """
    tables, attributes = model.tables, []
    stops = [start - 2 for start in tables.starts[1:]] + [len(tables.owner)]
    for j, (start, stop) in enumerate(zip(tables.starts, stops, strict=True)):
        attributes.append(
            {
                "cuts": model.discretiser.cuts[j],
                "weights": model.weights[0, :, j],
                "log_likelihood": tables.log_likelihood[:, start:stop],
                "log_likelihood_missing": tables.log_likelihood[:, start - 1],
            }
        )
    return {"log_prior": tables.log_prior, "attributes": attributes, "loss": model.objective[0]}


def _logistic(model: Any) -> Plain:
    """Return a version 1 logistic regression in format 2."""
    scales, theta = list(map(vars, model.scaler.scales)), model.theta[0]
    widths = [
        len(s["seen"]) if "seen" in s else len(s["powers"]) + s["flags_missing"] for s in scales
    ]
    weights = np.split(theta[:-1], np.cumsum(widths)[:-1])
    attributes = [{"scale": s, "weights": w} for s, w in zip(scales, weights, strict=True)]
    return {"intercept": theta[-1], "attributes": attributes, "loss": model.loss[0]}


def _smooth(model: Any) -> Plain:
    """Return a version 1 smooth model in format 2."""
    plain = {
        "intercept": model.sums.constant[0],
        "attributes": [
            {
                "fine": vars(v.fine),
                "coarse": vars(v.coarse),
                "softener": v.softener and vars(v.softener),
            }
            for v in model.views
        ],
        "linked": model.linked,
        "correlation": model.correlation,
        "loss": model.loss[0],
    }
    for name in ("fine", "coarse", "products"):
        parts = getattr(model.sums, name).items()
        plain[name] = [{"attributes": group, "values": values[0]} for group, values in parts]
    return plain


def _in_second_version(final: Any, schema: Any) -> dict[str, Plain]:
    """Return the `_final` and `_recipe` entries of a version 1 state, in format 2."""
    family = type(final.model).__name__.removesuffix("Model").lower()
    model = {"bayes": _bayes, "logistic": _logistic, "smooth": _smooth}[family](final.model)
    model |= {
        "family": family,
        "lambda": final.balance,
        "threshold": final.threshold,
        "calibration": final.calibration and vars(final.calibration),
        "converged": bool(final.model.converged[0]),
        "centres": final.centres,
    }
    attributes = list(map(vars, schema.attributes))
    return {"_final": model, "_recipe": vars(schema) | {"attributes": attributes}}


def upgraded_state(state: dict[str, Any], version: int) -> dict[str, Any]:
    """Return a fitted estimator's state of versions 1 to 3, with its schema in today's form."""
    state = dict(state)
    if version == 1:
        state |= _in_second_version(state["_final"], state["_recipe"])
    classes, positive = state["classes_"].tolist(), state["pos_label_"]
    negative = classes[1] if classes[0] == positive else classes[0]
    provenance = state.get("provenance_", {})
    state["_schema"] = upgraded_schema(state.pop("_recipe"), (negative, positive), provenance)
    return state
