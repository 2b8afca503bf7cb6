"""One plot, in the units of its axes, and the colours: Okabe and Ito's, and Paul Tol's."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from cawnb.learners.methods import METHODS, Variant

Point = tuple[float, float]


def shortened(text: str, width: int = 32) -> str:
    """Truncate text to `width` with an ellipsis. Wide characters, such as Chinese, count twice."""
    text = " ".join(text.split())
    if text_width(text) <= width:
        return text
    text = text[:width]
    while text_width(text) >= width:
        text = text[:-1]
    return text + "…"


def wrapped(text: str, width: int) -> list[str]:
    """Wrap text into lines of `width` characters, or half as many if it has wide characters."""
    return textwrap.wrap(text, width if text_width(text) == len(text) else width // 2) or [""]


def text_width(text: str) -> int:
    """Return the width of text in characters, counting wide ones twice."""
    return sum(2 if ord(character) >= 0x2E80 else 1 for character in text)


class Ruler(NamedTuple):
    """An axis: its title, its limits, and its ticks as (position, label)."""

    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]


class Line(NamedTuple):
    """A line through `points`, with a `marker` of this `radius` at each. Of no width, it is dots.

    The markers are Matplotlib's "o", "s", "D", "^", "v" and "x", and "O" for a ring. A line that is
    drawn over another should be thinner or dashed, so that it hides nothing.
    """

    points: Sequence[Point]
    colour: str
    width: float = 1.5
    dashes: tuple[float, ...] = ()
    label: str = ""
    marker: str = ""
    radius: float = 2.5

    @classmethod
    def dots(
        cls, points: Sequence[Point], colour: str, radius: float = 2.5, label: str = ""
    ) -> Self:
        return cls(points, colour, 0, (), label, "o", radius)


class Area(NamedTuple):
    """A filled polygon."""

    points: Sequence[Point]
    colour: str
    opacity: float = 1.0

    @classmethod
    def box(cls, x: Point, y: Point, colour: str, opacity: float = 1.0) -> "Area":
        return cls([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], colour, opacity)


class Label(NamedTuple):
    """Text at a point. `anchor` is start, middle or end. With a `colour`, it is small."""

    x: float
    y: float
    text: str
    anchor: str = "middle"
    colour: str = ""


@dataclass(frozen=True)
class Panel:
    """One plot. `height` is that of the plot area, in units in which the panel is 300 wide."""

    title: str
    x: Ruler
    y: Ruler
    lines: list[Line] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    caption: str = ""
    height: float = 150
    has_grid: bool = False

    def titled(self, title: str) -> Self:
        return replace(self, title=title)

    def holds(self, x: float, y: float) -> bool:
        return self.x.low <= x <= self.x.high and self.y.low <= y <= self.y.high

    @property
    def left(self) -> float:
        """The left margin that the labels of the y axis need."""
        widest = max((text_width(text) for _, text in self.y.ticks), default=0)
        return 10 + 6.3 * widest + (16 if self.y.title else 0)


def keys_of(panels: Sequence[Panel]) -> list[Line]:
    """Return the legend of some panels: the first line with each label."""
    lines = [line for panel in panels for line in panel.lines if line.label and line.points]
    return list({line.label: line for line in reversed(lines)}.values())[::-1]


INK, GREY, PALE, FAINT = "#1a1a1a", "#555555", "#999999", "#cccccc"
BLUE, ORANGE, DASHED = "#0072b2", "#d55e00", (3, 3)
# For the few methods that a page compares, in their order.
DISTINCT = (BLUE, "#e69f00", "#009e73", "#cc79a7", "#8c510a", "#7b3fb8")
_DECLARED = {name: method.colour for name, method in METHODS.items() if method.colour}
_SPARE = ("#44aa99", "#cc6677", "#6699cc", "#ee7733", "#663333", "#bbcc33", "#004488", "#ee3377")


def method_colours(variants: list[Variant]) -> dict[str, str]:
    """Return the colours by method name. Variants with no declared colour get spare ones."""
    others = [variant.name for variant in variants if not _has_declared_colour(variant)]
    declared = {
        variant.name: str(variant.kind.colour)
        for variant in variants
        if _has_declared_colour(variant)
    }
    spare = {name: _SPARE[index % len(_SPARE)] for index, name in enumerate(others)}
    return _DECLARED | declared | spare


def _has_declared_colour(variant: Variant) -> bool:
    return variant.name == variant.method and variant.kind.colour is not None
