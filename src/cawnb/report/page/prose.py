"""Notes are written for a terminal and for notes.csv. This sets them for a page."""

import re

from markupsafe import Markup, escape

# A user's own text stands in quotes, and stays as it is.
_QUOTED_OR_KEY = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|`([-\w.:=% ]+)`""")


def with_keys(text: str) -> Markup:
    """Escaped, with each `key` set as code."""
    html, start = Markup(), 0
    for found in _QUOTED_OR_KEY.finditer(text):
        if found[1]:
            html += escape(text[start : found.start()]) + Markup("<code>{}</code>").format(found[1])
            start = found.end()
    return html + escape(text[start:])


def with_titles(note: str, titles: dict[str, str]) -> str:
    """The tables' notes name methods by their ids."""
    if not note.startswith(("In ", "The final ", "λ changes", "These cannot keep")):
        return note
    ids = "|".join(map(re.escape, sorted(titles, key=len, reverse=True)))
    named = (
        rf"(?:(?<=folds, )|(?<=^The final )|(?<=prediction of )|(?<=`: )|(?<=\w, ))({ids})(?=[ ,.])"
    )
    return re.sub(named, lambda found: titles[found[1]], note)
