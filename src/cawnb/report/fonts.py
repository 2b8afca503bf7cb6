"""The figures' fonts: a light copy of Matplotlib's own, then others for what that lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from matplotlib import font_manager

DEFAULT = "DejaVu Sans"
LIGHT = "Trimmed"
COMMON = "".join(map(chr, range(32, 127))) + "λθ·×–−…≥"


@contextmanager
def light_font() -> Iterator[None]:
    """Trim the font once, not for each PDF."""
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
    return [font.name for font in font_manager.fontManager.ttflist if font.name.startswith(LIGHT)]


def _lacking(path: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {character for character in characters if not font.get_char_index(ord(character))}


@cache
def families_for(text: str) -> tuple[list[str], set[str]]:
    """The font families to use, in order, and the characters that no installed font has."""
    families = [DEFAULT]
    wanted = {sign for sign in text if not sign.isascii() and sign.isprintable()}
    if wanted:
        wanted = _lacking(font_manager.findfont(DEFAULT), wanted)
    if not wanted:
        return families, wanted
    # Matplotlib's cached list misses fonts installed after it was made, so look at the disk.
    paths = font_manager.findSystemFonts()
    for path in sorted(paths, key=lambda p: ("Sans" not in p, "Bold" in p, p)):
        try:
            left = _lacking(path, wanted)
            if left != wanted:
                font_manager.fontManager.addfont(path)
                families.append(font_manager.get_font(path).family_name)
                wanted = left
        except (OSError, RuntimeError, NotImplementedError):
            continue
        if not wanted:
            break
    return families, wanted
