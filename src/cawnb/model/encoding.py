"""A fitted model as plain numbers and lists, and back. docs/model-file.md gives the format."""

from dataclasses import asdict
from pkgutil import resolve_name
from typing import Any

from cawnb.learners.methods import FAMILIES
from cawnb.model.calibration import Calibration
from cawnb.model.final import FinalModel

Plain = dict[str, Any]


def encode(final: FinalModel) -> Plain:
    return {
        "family": final.model.family,
        "lambda": final.balance,
        "threshold": final.threshold,
        "calibration": final.calibration and asdict(final.calibration),
        "converged": bool(final.model.converged[0]),
        "centres": final.centres,
        "twins": final.twins,
        "profile": final.profile,
    } | final.model.encode()


def decode(plain: Plain) -> FinalModel:
    model = resolve_name(FAMILIES[plain["family"]]).decode(plain)
    calibration = plain["calibration"] and Calibration(**plain["calibration"])
    operating_point = float(plain["lambda"]), float(plain["threshold"])
    return FinalModel(
        model,
        *operating_point,
        plain["centres"],
        calibration,
        plain.get("twins", ()),
        plain.get("profile"),
    )
