"""The look and the fonts that all figures share, and the saving of one."""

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
from matplotlib.figure import Figure

from cawnb.analyses.analysis import DatasetResult
from cawnb.report.figures.panel import GREY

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
