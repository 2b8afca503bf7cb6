"""Version 1 pickles held objects of classes that are gone. This lays their fields out as format 2.

moved.py lets such a pickle open, with an empty class in place of each.
"""

from typing import Any

import numpy as np

from cawnb.model.encoding import Plain


def _bayes(model: Any) -> Plain:
    """All attributes' log θ lay side by side, each after a slot for unseen values and for gaps."""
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
    scales, theta = list(map(vars, model.scaler.scales)), model.theta[0]
    widths = [
        len(s["seen"]) if "seen" in s else len(s["powers"]) + s["flags_missing"] for s in scales
    ]
    weights = np.split(theta[:-1], np.cumsum(widths)[:-1])
    attributes = [{"scale": s, "weights": own} for s, own in zip(scales, weights, strict=True)]
    return {"intercept": theta[-1], "attributes": attributes, "loss": model.loss[0]}


def _smooth(model: Any) -> Plain:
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


def in_second_version(final: Any, recipe: Any) -> dict[str, Plain]:
    """The pickle's `_final` and `_recipe`."""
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
    attributes = list(map(vars, recipe.attributes))
    return {"_final": model, "_recipe": vars(recipe) | {"attributes": attributes}}
