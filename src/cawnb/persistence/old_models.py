"""Read the `model` of formats 1 and 2, in which each model family had a different layout.

This code describes files that were released, so it must not change when a learner does.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cawnb.features.feature import Feature
from cawnb.features.filling import Imputer
from cawnb.features.levels import Bins, Categories, Levels
from cawnb.features.numbers import AsinhScaler, MissingIndicator, Power
from cawnb.features.scaling import with_missing_as
from cawnb.model.additive import AdditiveModel, LookupTerm, ProductTerm, Term
from cawnb.model.calibration import PlattScaling
from cawnb.model.decision import DecisionRule
from cawnb.model.final import FinalModel
from cawnb.model.parts import Parts
from cawnb.persistence.encoding import Plain, decode, decode_profile
from cawnb.table.sample import MISSING


@dataclass
class _Converted:
    """An old model as an additive model, with the extra fields that `FinalModel` needs."""

    model: AdditiveModel
    details: Plain = field(default_factory=dict)
    level_shares: dict[Feature, np.ndarray] = field(default_factory=dict)


def _bayes(plain: Plain) -> _Converted:
    """Convert a naive Bayes model.

    Each attribute stored log θ with shape (class, bin or category), and separately log θ of a
    missing value for each class.
    """
    terms: list[Term] = []
    tables = []
    for j, entry in enumerate(plain["attributes"]):
        table = np.column_stack([entry["log_likelihood"], entry["log_likelihood_missing"]])
        if not table.any():
            continue
        if entry["cuts"] is None:
            feature: Levels = Categories(j, [*range(table.shape[1] - 1), MISSING])
            table = np.column_stack([table, [0, 0]])
        else:
            feature = Bins(j, entry["cuts"])
        negative, positive = table * np.array(entry["weights"])[:, None]
        terms.append(LookupTerm((feature,), positive - negative))
        tables.append(table)
    prior = plain["log_prior"]
    weights = np.array([entry["weights"] for entry in plain["attributes"]]).T
    details = {"weights": weights, "log_prior": prior, "log_likelihood": tables}
    return _Converted(AdditiveModel(np.array(prior[1] - prior[0]), terms), details)


def _logistic(plain: Plain) -> _Converted:
    """Convert a logistic regression, whose attributes each stored their scaling and weights."""
    terms: list[Term] = []
    for j, entry in enumerate(plain["attributes"]):
        scale, weights = entry["scale"], entry["weights"]
        if "seen" in scale:
            categories = with_missing_as(scale["mode"], Categories(j, scale["seen"]))
            terms.append(LookupTerm((categories,), np.append(weights, 0.0)))
            continue
        powers = zip(scale["powers"], scale["centre"], scale["spread"], strict=True)
        features: list[Feature] = [
            Power(j, power, scale["mean"], scale["unit"], centre, spread)
            for power, centre, spread in powers
        ]
        if scale["flags_missing"]:
            features.append(MissingIndicator(j))
        for feature, weight in zip(features, weights, strict=True):
            terms.append(ProductTerm((feature,), np.array(weight, float)))
    return _Converted(AdditiveModel(np.array(plain["intercept"], float), terms))


def _axis(j: int, axis: Plain) -> Levels:
    """Return the categories or bins that a stored axis of attribute `j` describes."""
    return Categories(j, axis["seen"]) if axis["cuts"] is None else Bins(j, axis["cuts"])


def _smooth(plain: Plain) -> _Converted:
    """Convert a smooth model.

    Its lookup tables were indexed by each attribute's `fine` or `coarse` axis. The interaction
    tables were already purified.
    """
    views = plain["attributes"]
    imputer = None
    terms: list[Term] = []
    for name in ("fine", "coarse"):
        axes = [_axis(j, view[name]) for j, view in enumerate(views)]
        for entry in plain[name]:
            features = tuple(axes[j] for j in entry["attributes"])
            # An axis that flagged missing values ended in a level that no value could reach.
            reached = tuple(slice(feature.size) for feature in features)
            terms.append(LookupTerm(features, np.array(entry["values"], float)[reached]))
    scalers = {j: AsinhScaler(j, **v["softener"]) for j, v in enumerate(views) if v["softener"]}
    for entry in plain["products"]:
        numbers = tuple(scalers[j] for j in entry["attributes"])
        terms.append(ProductTerm(numbers, np.array(entry["values"], float)))
    if plain["linked"]:
        imputer = Imputer([scalers[j] for j in plain["linked"]], np.array(plain["correlation"]))
    return _Converted(AdditiveModel(np.array(plain["intercept"], float), terms, imputer))


def _boosted(plain: Plain) -> _Converted:
    """Convert a boosted model: a smooth model plus tables over `buckets` of its `fine` levels.

    Missing values were in bucket 0.
    """
    converted = _smooth(plain)
    features = []
    for j, view in enumerate(plain["attributes"]):
        feature = _axis(j, view["fine"])
        if isinstance(feature, Categories):
            feature = replace(feature, groups=[bucket - 1 for bucket in plain["buckets"][j][:-1]])
        features.append(feature)
        converted.level_shares[feature] = np.roll(plain["bucket_shares"][j], -1)
    for table in plain["tables"]:
        table_features = tuple(features[j] for j in table["attributes"])
        slots = tuple(np.roll(axis_slots, -1) for axis_slots in table["slots"])
        values = np.array(table["values"], float).reshape(table["shape"])
        converted.model.terms.append(LookupTerm(table_features, values, slots))
    return converted


_FAMILIES: dict[str, Callable[[Plain], _Converted]] = {
    "bayes": _bayes,
    "logistic": _logistic,
    "smooth": _smooth,
    "boosted": _boosted,
}


def _centres(plain: Plain, converted: _Converted) -> list[float]:
    """Return one centre for each attribute.

    The file stored one for each attribute, then one for each interaction group, in sorted order. A
    group's centre is split equally among its attributes.
    """
    count = len(plain["attributes"])
    joint = [g for g in Parts(converted.model, converted.level_shares).groups if len(g) > 1]
    centres = list(plain["centres"][:count])
    for group, centre in zip(joint, plain["centres"][count:], strict=True):
        for j in group:
            centres[j] += centre / len(group)
    return centres


def decode_any(plain: Plain, version: int) -> FinalModel:
    """Return the model that a file or a pickle of this format version holds."""
    if version >= 3:
        return decode(plain)
    converted = _FAMILIES[plain["family"]](plain)
    calibration: Any = plain["calibration"] and PlattScaling(**plain["calibration"])
    return FinalModel(
        model=converted.model,
        balance=float(plain["lambda"]),
        rule=DecisionRule(float(plain["threshold"])),
        calibration=calibration,
        family=plain["family"],
        converged=plain["converged"],
        details=converted.details | {"loss": plain["loss"]},
        level_shares=converted.level_shares,
        centres=_centres(plain, converted),
        twins=plain.get("twins", ()),
        profile=decode_profile(plain.get("profile")),
    )
