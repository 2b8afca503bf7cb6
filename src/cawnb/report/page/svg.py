"""Place a panel's points and markers in the coordinates of its SVG."""

from collections.abc import Sequence
from math import isfinite

from cawnb.report.figures.panel import Line, Panel, Point, text_width

_CORNERS: dict[str, list[Point]] = {
    "s": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "D": [(0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)],
    "^": [(0, -1.2), (1.1, 0.9), (-1.1, 0.9)],
    "v": [(0, 1.2), (1.1, -0.9), (-1.1, -0.9)],
    "x": [(-1, -1), (1, 1), (0, 0), (1, -1), (-1, 1), (0, 0)],
}


def marker_path(line: Line, x: float, y: float) -> str:
    """Return the outline of a line's marker at a place, as a path's data."""
    r = line.radius
    if line.marker in _CORNERS:
        corners = (f"{x + r * dx:.1f} {y + r * dy:.1f}" for dx, dy in _CORNERS[line.marker])
        return f"M{' '.join(corners)}z"
    return f"M{x - r:.1f} {y}a{r} {r} 0 1 0 {2 * r} 0a{r} {r} 0 1 0 {-2 * r} 0"


class Frame:
    """The plot area of a panel in SVG coordinates, in which y runs downwards."""

    def __init__(self, panel: Panel):
        self._panel = panel
        self.left, self.right, self.top, self.bottom = round(panel.left), 292, 8, 8 + panel.height

    def x(self, value: float) -> float:
        _, low, high, _ = self._panel.x
        return round(float(self.left + (value - low) / (high - low) * (self.right - self.left)), 1)

    def y(self, value: float) -> float:
        _, low, high, _ = self._panel.y
        return round(float(self.bottom - (value - low) / (high - low) * self._panel.height), 1)

    def centred(self, value: float, text: str) -> float:
        """Return the x at which to centre `text`, moved left if it would overflow the SVG."""
        return round(min(self.x(value), 299 - 3.3 * text_width(text)), 1)

    def path(self, points: Sequence[Point]) -> str:
        """Return the points as the value of an SVG `points` attribute."""
        return " ".join(f"{x},{y}" for x, y in self._placed(points))

    def markers(self, line: Line) -> str:
        places = self._placed(line.points) if line.marker else []
        return "".join(marker_path(line, x, y) for x, y in places)

    def _placed(self, points: Sequence[Point]) -> list[Point]:
        return [(self.x(x), self.y(y)) for x, y in points if isfinite(x + y)]

    @property
    def corners(self) -> str:
        """Where the points (0, 0) and (1, 1) lie, from which a script can place any other."""
        return f"{self.x(0)} {self.y(0)} {self.x(1)} {self.y(1)}"
