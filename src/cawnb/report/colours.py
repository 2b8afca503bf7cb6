"""One colour for each method, everywhere. The palettes are Okabe and Ito's, and Paul Tol's."""

from cawnb.learners.methods import METHODS, Variant

GREY = "#555555"
BLUE = "#0072b2"
ORANGE = "#d55e00"
_DECLARED = {name: method.colour for name, method in METHODS.items() if method.colour}
_SPARE = ("#44aa99", "#cc6677", "#6699cc", "#ee7733", "#663333", "#bbcc33", "#004488", "#ee3377")


def method_colours(variants: list[Variant]) -> dict[str, str]:
    others = [variant.name for variant in variants if not _has_its_own(variant)]
    own = {variant.name: str(variant.kind.colour) for variant in variants if _has_its_own(variant)}
    spare = {name: _SPARE[place % len(_SPARE)] for place, name in enumerate(others)}
    return _DECLARED | own | spare


def _has_its_own(variant: Variant) -> bool:
    return variant.name == variant.method and variant.kind.colour is not None
