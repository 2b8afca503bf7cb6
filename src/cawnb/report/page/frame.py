"""From a panel's units to those of its SVG, which is 300 wide."""

from collections.abc import Sequence

from cawnb.report.plots.panel import Panel, Point, text_width


class Frame:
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
        """Moved left as far as the text needs to stay inside."""
        return round(min(self.x(value), 299 - 3.3 * text_width(text)), 1)

    def path(self, points: Sequence[Point]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)
