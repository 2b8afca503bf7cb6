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
    "cawnb-smooth": "#7b3fb8",
    "logistic-minibatch": "#99ddcc",
    "logistic-balanced": "#117733",
    "smote-nb": "#999999",
    "smote-logistic": "#999933",
    "easy-ensemble": "#882255",
    "svm-cost": "#88ccee",
    "knn-cost": "#ee99aa",
    "tree-cost": "#997700",
    "balanced-forest": "#332288",
    "boosting-balanced": "#aa4499",
}
_SPARE = ("#44aa99", "#cc6677", "#6699cc", "#ee7733", "#663333", "#bbcc33", "#004488", "#ee3377")


def method_colours(variants: list[Variant]) -> dict[str, str]:
    others = [variant.name for variant in variants if variant.name not in _OWN]
    return _OWN | {name: _SPARE[place % len(_SPARE)] for place, name in enumerate(others)}
