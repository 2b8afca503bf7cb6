"""Convert a fitted model to and from JSON values. docs/model-file.md gives the format."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from cawnb.features.feature import Feature
from cawnb.features.filling import Imputer
from cawnb.features.levels import Bins, Categories
from cawnb.features.numbers import AsinhScaler, MissingIndicator, Power
from cawnb.model.additive import AdditiveModel, LookupTerm, ProductTerm, Term
from cawnb.model.calibration import Curve, PlattScaling
from cawnb.model.decision import DecisionRule
from cawnb.model.final import FinalModel
from cawnb.model.profile import (
    Distribution,
    Effect,
    Effects,
    Fingerprint,
    Profile,
    Reference,
    Scale,
)

Plain = dict[str, Any]
FEATURES = {kind.kind: kind for kind in (Bins, Categories, Power, MissingIndicator, AsinhScaler)}


def _encode_feature(feature: Feature, final: FinalModel, names: list[str]) -> Plain:
    plain = {"kind": feature.kind, "label": feature.label(names[feature.attribute])}
    plain |= {field.name: getattr(feature, field.name) for field in fields(feature)}
    if feature in final.level_shares:
        plain["shares"] = final.level_shares[feature].tolist()
    return plain


def _decode_feature(plain: Plain) -> Any:
    kind = FEATURES[plain["kind"]]
    return kind(**{field.name: plain[field.name] for field in fields(kind)})


def _encode_term(term: Term, index_of: Mapping[Feature, int]) -> Plain:
    features = [index_of[feature] for feature in term.features]
    if isinstance(term, ProductTerm):
        return {"kind": "product", "features": features, "coefficient": float(term.values)}
    return {
        "kind": "lookup",
        "features": features,
        "slots": term.slots and [slots.tolist() for slots in term.slots],
        "shape": list(term.shape),
        "values": term.values.ravel().tolist(),
    }


def _decode_term(plain: Plain, all_features: list[Feature]) -> Term:
    features = tuple(all_features[index] for index in plain["features"])
    if plain["kind"] == "product":
        return ProductTerm(features, np.array(plain["coefficient"], float))
    slots = plain["slots"] and tuple(np.array(each, np.intp) for each in plain["slots"])
    return LookupTerm(features, np.array(plain["values"], float).reshape(plain["shape"]), slots)


def _encode_profile(profile: Profile) -> Plain:
    plain: Plain = {"importances": profile.importances, "effects": asdict(profile.effects)}
    plain |= asdict(profile.reference)
    if profile.unweighted:
        plain["unweighted"] = asdict(profile.unweighted)
    return plain | {"fingerprint": profile.fingerprint and asdict(profile.fingerprint)}


def _decode_reference(plain: Plain) -> Reference:
    reference = Reference(**{f.name: plain[f.name] for f in fields(Reference) if f.name in plain})
    distributions = [Distribution(**each) for each in plain["distributions"]]
    return replace(reference, distributions=distributions)


def decode_profile(plain: Plain | None) -> Profile | None:
    if not plain:
        return None
    effects = [
        replace(Effect(**effect), scales=[Scale(**scale) for scale in effect["scales"]])
        for effect in plain["effects"]["ranked"]
    ]
    return Profile(
        plain["importances"],
        Effects(effects, plain["effects"]["undrawn"]),
        _decode_reference(plain),
        _decode_reference(plain["unweighted"]) if plain.get("unweighted") else None,
        Fingerprint(**plain["fingerprint"]) if plain.get("fingerprint") else None,
    )


def encode(final: FinalModel, names: list[str]) -> Plain:
    """Return the model as JSON values. The attribute `names` are used to label the features."""
    model = final.model
    filler = None
    index_of = {feature: number for number, feature in enumerate(model.features)}
    if model.filler:
        filler = {
            "features": [index_of[scaler] for scaler in model.filler.numbers],
            "correlation": model.filler.correlation.tolist(),
        }
    return {
        "family": final.family,
        "lambda": final.balance,
        **asdict(final.rule),
        "calibration": final.calibration and asdict(final.calibration),
        "folded": final.folded and asdict(final.folded),
        "curve": asdict(final.curve) if final.curve.knots else None,
        "converged": final.converged,
        "intercept": float(model.intercept),
        "features": [_encode_feature(feature, final, names) for feature in index_of],
        "terms": [_encode_term(term, index_of) for term in model.terms],
        "filler": filler,
        "centres": final.centres,
        "twins": final.twins,
        "profile": final.profile and _encode_profile(final.profile),
        "details": final.details,
    }


def decode(plain: Plain) -> FinalModel:
    """Rebuild the model from the output of `encode`."""
    features = list(map(_decode_feature, plain["features"]))
    filler = None
    if stored_filler := plain["filler"]:
        numbers = [features[index] for index in stored_filler["features"]]
        filler = Imputer(numbers, np.array(stored_filler["correlation"], float))
    terms = [_decode_term(term, features) for term in plain["terms"]]
    level_proportions = {
        feature: np.array(entry["shares"], float)
        for feature, entry in zip(features, plain["features"], strict=True)
        if "shares" in entry
    }
    # Format 4 has no `curve`. Format 3 has no `folded` either, and of the rule only its threshold.
    rule: Plain = {field.name: plain.get(field.name) for field in fields(DecisionRule)}
    rule["threshold"] = float(plain["threshold"])
    folded = plain.get("folded")
    return FinalModel(
        model=AdditiveModel(np.array(plain["intercept"], float), terms, filler),
        balance=float(plain["lambda"]),
        rule=DecisionRule(**rule),
        calibration=plain["calibration"] and PlattScaling(**plain["calibration"]),
        family=plain["family"],
        converged=plain["converged"],
        details=plain["details"],
        level_shares=level_proportions,
        centres=plain["centres"],
        twins=plain["twins"],
        profile=decode_profile(plain["profile"]),
        folded=PlattScaling(**folded) if folded else None,
        curve=Curve(**plain.get("curve") or {}),
    )
