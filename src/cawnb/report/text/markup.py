"""A small table, typeset as plain text, Markdown or LaTeX, with special characters escaped."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tabulate import tabulate

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_MATHS = {
    **{
        letter: "\\" + name
        for letter, name in zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)
    },
    # LaTeX has no commands for the Greek letters that look like Latin ones.
    **{
        letter: rf"\mathrm{{{twin}}}"
        for letter, twin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)
    },
    **{"±": r"\pm", "−": "-", "×": r"\times", "≤": r"\leq", "≥": r"\geq", "†": r"\dagger"},
}
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    **{character: f"${command}$" for character, command in _MATHS.items()},
}
# A float cannot break across pages, and a longtable cannot stand in two columns.
MOST_LINES_IN_A_FLOAT = 40


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", _one_line(text))


def latex_text(text: str) -> str:
    """Escape text for LaTeX, on one line."""
    return "".join(_LATEX.get(character, character) for character in _one_line(text))


def latex_line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def tabulars(alignment: str, head: str, blocks: list[list[str]]) -> list[list[str]]:
    """Return the lines of as many tabulars as the blocks of lines need, to fit on pages.

    A block is divided only if it fills a page by itself.
    """
    most = MOST_LINES_IN_A_FLOAT
    pages: list[list[str]] = [[]]
    for block in blocks:
        for lines in (block[start : start + most] for start in range(0, len(block), most)):
            if len(pages[-1]) + len(lines) > most:
                pages.append([])
            pages[-1] += lines
    start = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule"]
    # A block may begin with a rule, which the head's would double.
    bodies = (page[1:] if page[:1] == [r"\midrule"] else page for page in pages)
    return [[*start, *body, r"\bottomrule", r"\end{tabular}"] for body in bodies]


def latex_floats(caption: str, label: str, parts: list[list[str]]) -> str:
    """Return one table as a float for each tabular, which shrinks if it is wider than the text.

    `caption` is LaTeX. The floats span both columns, where a page has two.
    """
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for number, tabular in enumerate(parts):
        lines += [r"\begin{table*}[tp]", r"\centering"]
        if number:
            lines += [r"\addtocounter{table}{-1}", r"\caption[]{Continued.}"]
        else:
            lines += [rf"\caption{{{caption}}}", rf"\label{{tab:{label}}}"]
        lines += [r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}", r"\sbox0{%", *tabular]
        lines += [r"}\ifdim\wd0>\textwidth\resizebox{\textwidth}{!}{\usebox0}\else\usebox0\fi"]
        lines += [r"\end{table*}"]
        # LaTeX can hold only so many floats that wait for a place.
        if len(parts) > 1 and (number + 1 == len(parts) or number % 10 == 9):
            lines += [r"\clearpage"]
    return "\n".join(lines) + "\n"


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

    def markdown(self, is_marked_up: bool = False) -> str:
        """Return the table as Markdown. Its cells are escaped, unless it `is_marked_up` already."""
        table = self._typeset(str if is_marked_up else markdown_text, "pipe")
        return f"{markdown_text(self.caption)}\n\n{table}\n"

    def latex(self, label: str) -> str:
        alignment = "l" * self.text_columns + "r" * (len(self.header) - self.text_columns)
        head, *lines = (latex_line(map(latex_text, row)) for row in [self.header, *self.rows])
        parts = tabulars(alignment, head, [[line] for line in lines])
        return latex_floats(latex_text(self.caption), label, parts)
