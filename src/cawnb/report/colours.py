"""One colour for each method, everywhere. The palettes are Okabe and Ito's, and Paul Tol's."""

from cawnb.models.methods import Variant

GREY = "#555555"
BLUE = "#0072b2"
ORANGE = "#d55e00"
_OWN = {
    "nb": "#333333",
    "logistic": "#009e73",
    "wanbia-cll": "#cc79a7",
    "wanbia-mse": "#e6c229",
    "cawnb-cll": BLUE,
    "cawnb-mse": ORANGE,
}
_SPARE = ("#332288", "#88ccee", "#999933", "#882255", "#44aa99", "#aa4499", "#cc6677", "#117733")


def method_colours(variants: list[Variant]) -> dict[str, str]:
    others = [variant.name for variant in variants if variant.name not in _OWN]
    return _OWN | {name: _SPARE[place % len(_SPARE)] for place, name in enumerate(others)}
