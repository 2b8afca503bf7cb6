"""Draw panels with Matplotlib."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from cawnb.report.figures.panel import Panel, wrapped

ACROSS = 3
# In a panel's own units, of which 80 make an inch.
UNITS, WIDE, ABOVE, BELOW, LINE = 80, 310, 14, 50, 12.5
CHARACTERS_IN_A_LINE = 40
_ALIGN = {"start": "left", "middle": "center", "end": "right"}
_TEXT: dict[str, Any] = {"size": 9, "parse_math": False}


def _lines(text: str) -> list[str]:
    return wrapped(text, CHARACTERS_IN_A_LINE)


def _title_height(row: list[Panel]) -> float:
    """Return the height needed for the titles of a row of panels, in panel units."""
    return ABOVE + LINE * max(len(_lines(panel.title)) for panel in row)


def _height(row: list[Panel]) -> float:
    """Return the height of a row of panels with its titles and captions, in panel units."""
    return _title_height(row) + BELOW + max(p.height + LINE * len(_lines(p.caption)) for p in row)


def size_of(panels: list[Panel]) -> tuple[float, float]:
    """Return the width and height of the grid of panels, in inches."""
    rows = [panels[start : start + ACROSS] for start in range(0, len(panels), ACROSS)]
    return WIDE * len(rows[0]) / UNITS, sum(map(_height, rows)) / UNITS


def draw_panel(axes: Axes, panel: Panel) -> None:
    colours = [to_rgba(area.colour, area.opacity) for area in panel.areas]
    axes.add_collection(PolyCollection([a.points for a in panel.areas], facecolors=colours, lw=0))
    for line in filter(lambda line: line.points, panel.lines):
        style: Any = (0, line.dashes) if line.dashes else "-"
        options = {"color": line.colour, "lw": 0.9 * line.width, "ls": style, "label": line.label}
        marker = "o" if len(line.points) == 1 else ""
        axes.plot(*zip(*line.points, strict=True), marker=marker, **options)
    for label in panel.labels:
        axes.text(label.x, label.y, label.text, ha=_ALIGN[label.anchor], va="center", **_TEXT)
    for axis, ruler in ((axes.xaxis, panel.x), (axes.yaxis, panel.y)):
        axis.set_ticks([v for v, _ in ruler.ticks], [text for _, text in ruler.ticks], **_TEXT)
    axes.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high))
    axes.set_xlabel("\n".join(filter(None, [panel.x.title, *_lines(panel.caption)])), **_TEXT)
    axes.set_ylabel(panel.y.title, **_TEXT)
    # Fixed positions spare Matplotlib from measuring every tick label again.
    width, height = (pixels / axes.figure.dpi * UNITS for pixels in axes.bbox.size)
    axes.xaxis.set_label_coords(0.5, -22 / height)
    axes.yaxis.set_label_coords((13 - panel.left) / width, 0.5)
    axes.set_title("\n".join(_lines(panel.title)), y=1, **_TEXT)
    axes.spines[["top", "right"]].set_visible(False)


def draw_grid(figure: Figure, panels: list[Panel]) -> None:
    """Draw the panels in rows of `ACROSS`. The figure must have the size that `size_of` gives."""
    width, height = figure.get_size_inches() * UNITS
    top = height
    for start in range(0, len(panels), ACROSS):
        row = panels[start : start + ACROSS]
        for column, panel in enumerate(row):
            left = WIDE * column + panel.left + 12
            plot_width = WIDE - panel.left - 34
            box = (
                left / width,
                (top - _title_height(row) - panel.height) / height,
                plot_width / width,
                panel.height / height,
            )
            draw_panel(figure.add_axes(box), panel)
        top -= _height(row)
