"""The look and the fonts that all figures share, and the drawing of panels with Matplotlib."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import pypdfium2
from fontTools import subset
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cawnb.analyses.analysis import DatasetResult
from cawnb.report.figures.panel import GREY, Line, Panel, keys_of, shortened, wrapped

PNG_DPI = 150
STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "cawnb",
    "text.hinting": "none",
    "text.parse_math": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
}


def figure_text(result: DatasetResult) -> str:
    """Return all the user's text that a dataset's figures may show, for choosing fonts."""
    effects = (effect for name in result.finals for effect in result.effects(name).drawn)
    labels = (label for effect in effects for scale in effect.scales for label in scale.labels)
    units = (attribute.unit for attribute in result.description.schema.attributes)
    names = (variant.name for variant in result.variants)
    return "".join([result.name, *result.facts.attributes, *names, *labels, *units])


@contextmanager
def styled(text: str) -> Iterator[None]:
    """Apply the shared style, with fonts that cover `text`: the user's text in the figures."""
    families = light_families()
    if not (families and text.isascii()):
        families += families_for(text)[0]
    with matplotlib.rc_context(STYLE | {"font.family": families}), warnings.catch_warnings():
        # The run's notes report missing glyphs once, with the remedy.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def save(figure: Figure, stem: Path) -> None:
    """Save the figure as `stem`.pdf and `stem`.png."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    # Rendering the PDF is ten times as quick as drawing the figure again.
    with pypdfium2.PdfDocument(f"{stem}.pdf") as document:
        picture = document[0].render(PNG_DPI / 72, rev_byteorder=True).to_pil()
        picture.save(f"{stem}.png", dpi=(PNG_DPI, PNG_DPI), compress_level=3)


@contextmanager
def figure_file(stem: Path, width: float, height: float, text: str = "") -> Iterator[Figure]:
    """Yield a figure, then save it as PDF and PNG."""
    with styled(text):
        figure = Figure((width, height))
        yield figure
        save(figure, stem)


def set_margins(figure: Figure, left: float, right: float, top: float, bottom: float) -> None:
    """Set the margins, in inches. This draws several times faster than an automatic layout."""
    width, height = figure.get_size_inches()
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)


DEFAULT = "DejaVu Sans"
LIGHT = "Trimmed"
COMMON = "".join(map(chr, range(32, 127))) + "λθ·×–−…≥"


@contextmanager
def light_font() -> Iterator[None]:
    """Register a temporary subset of the default font, so that each PDF need not trim it again."""
    options = subset.Options(legacy_kern=True, notdef_outline=True, glyph_names=True, hinting=False)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    trimmer = subset.Subsetter(options)
    trimmer.populate(text=COMMON)
    with TemporaryDirectory() as folder:
        # Matplotlib remembers where it found a family, so each copy needs a name of its own.
        family = f"{LIGHT} {Path(folder).name}"
        entry = font_manager.FontEntry(str(Path(folder, "light.ttf")), name=family, size="scalable")
        with subset.load_font(font_manager.findfont(DEFAULT), options) as font:
            trimmer.subset(font)
            subset.save_font(font, entry.fname, options)
        font_manager.fontManager.ttflist.append(entry)
        try:
            yield
        finally:
            font_manager.fontManager.ttflist.remove(entry)


def light_families() -> list[str]:
    """Return the family names of the font subsets that `light_font` has registered."""
    return [font.name for font in font_manager.fontManager.ttflist if font.name.startswith(LIGHT)]


def _missing_glyphs(path: str, characters: set[str]) -> set[str]:
    """Return the characters for which the font at `path` has no glyph."""
    font = font_manager.get_font(path)
    return {character for character in characters if not font.get_char_index(ord(character))}


@cache
def families_for(text: str) -> tuple[list[str], set[str]]:
    """Return the font families for `text`, in order, and the characters that no font has."""
    families = [DEFAULT]
    missing = {
        character for character in text if not character.isascii() and character.isprintable()
    }
    if missing:
        missing = _missing_glyphs(font_manager.findfont(DEFAULT), missing)
    if not missing:
        return families, missing
    # Matplotlib's cached list misses fonts installed after it was made, so look at the disk.
    paths = font_manager.findSystemFonts()
    for path in sorted(paths, key=lambda p: ("Sans" not in p, "Bold" in p, p)):
        try:
            still_missing = _missing_glyphs(path, missing)
            if still_missing != missing:
                font_manager.fontManager.addfont(path)
                families.append(font_manager.get_font(path).family_name)
                missing = still_missing
        except (OSError, RuntimeError, NotImplementedError):
            continue
        if not missing:
            break
    return families, missing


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


def _rows(panels: list[Panel], across: int) -> list[list[Panel]]:
    return [panels[start : start + across] for start in range(0, len(panels), across)]


def size_of(panels: list[Panel], across: int = ACROSS) -> tuple[float, float]:
    """Return the width and height of the grid of panels, in inches."""
    rows = _rows(panels, across)
    return WIDE * len(rows[0]) / UNITS, sum(map(_height, rows)) / UNITS


def _look(line: Line) -> dict[str, Any]:
    """Return Matplotlib's options for a line."""
    look = {"color": line.colour, "lw": 0.9 * line.width, "label": shortened(line.label)}
    look |= {"ls": (0, line.dashes) if line.dashes else "-" if line.width else ""}
    look |= {"marker": line.marker.replace("O", "o"), "ms": 1.8 * line.radius}
    return look | {"mfc": "none" if line.marker == "O" else line.colour, "mew": line.marker in "xO"}


def draw_panel(axes: Axes, panel: Panel) -> None:
    colours = [to_rgba(area.colour, area.opacity) for area in panel.areas]
    axes.add_collection(PolyCollection([a.points for a in panel.areas], facecolors=colours, lw=0))
    for line in filter(lambda line: line.points, panel.lines):
        axes.plot(*zip(*line.points, strict=True), **_look(line))
    for x, y, text, anchor, colour in panel.labels:
        look: dict[str, Any] = _TEXT | ({"color": colour, "size": 7.5} if colour else {})
        axes.text(x, y, text, ha=_ALIGN[anchor], va="center", **look)
    axes.grid(panel.has_grid)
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


def draw_grid(figure: Figure, panels: list[Panel], across: int = ACROSS) -> None:
    """Draw the panels in rows. The figure must have at least the size that `size_of` gives."""
    width, height = figure.get_size_inches() * UNITS
    top = height
    for row in _rows(panels, across):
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


def save_panels(stem: Path, panels: list[Panel], across: int = ACROSS, text: str = "") -> None:
    """Save the panels as one figure, above the legend of their lines."""
    keys, (width, height) = keys_of(panels), size_of(panels, across)
    columns = max(int(width / 2.3), 1)
    with figure_file(stem, width, height + 0.2 * math.ceil(len(keys) / columns), text) as figure:
        draw_grid(figure, panels, across)
        if keys:
            handles = [Line2D([], [], **_look(line)) for line in keys]
            figure.legend(handles=handles, loc="lower center", ncols=columns)
