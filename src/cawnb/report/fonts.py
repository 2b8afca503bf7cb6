"""Find installed fonts for characters that Matplotlib's own font lacks, such as Chinese."""

from functools import cache

from matplotlib import font_manager

DEFAULT = "DejaVu Sans"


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
