"""A small table, typeset as plain text, Markdown or LaTeX, with special characters escaped."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tabulate import tabulate

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "λ": r"$\lambda$",
    "–": "--",
}


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", _one_line(text))


def latex_text(text: str) -> str:
    """Escape text for LaTeX, on one line."""
    return "".join(_LATEX.get(character, character) for character in _one_line(text))


@dataclass(frozen=True)
class TextTable:
    """A captioned table of strings. The first `text_columns` align left, and the rest right."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int

    def _typeset(self, escape: Callable[[str], str], style: str) -> str:
        header, *rows = ([escape(text) for text in row] for row in [self.header, *self.rows])
        right = ["right"] * (len(header) - self.text_columns)
        alignment = ["left"] * self.text_columns + right if rows else None
        return tabulate(rows, header, style, colalign=alignment, disable_numparse=True)

    def plain(self) -> str:
        return f"{self.caption}\n\n{self._typeset(_one_line, 'plain')}\n"

    def markdown(self) -> str:
        return f"{_markdown_text(self.caption)}\n\n{self._typeset(_markdown_text, 'pipe')}\n"

    def latex(self) -> str:
        # The library's booktabs style would escape the text again.
        table = self._typeset(latex_text, "latex_raw")
        for rule in (r"\toprule", r"\midrule", r"\bottomrule"):
            table = table.replace(r"\hline", rule, 1)
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(self.caption)}}}",
            table,
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"
