"""The tables of datasets by methods that a journal expects, as Markdown and LaTeX."""

import textwrap
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from cawnb.analyses.benchmark import Benchmark, Standings
from cawnb.evaluate.metrics import METRICS
from cawnb.report.text import benchmark as words
from cawnb.report.text.markup import (
    TextTable,
    latex_floats,
    latex_line,
    latex_text,
    markdown_text,
    tabulars,
)

MOST_METHODS_ACROSS, CHARACTERS_IN_A_HEADING = 6, 13


class Entry(NamedTuple):
    """A cell: its text, any standard deviation, and whether it is the best of its line."""

    text: str
    sd: str = ""
    is_best: bool = False

    def markdown(self) -> str:
        text = f"**{self.text}**" if self.is_best else markdown_text(self.text)
        return f"{text} ± {self.sd}" if self.sd else text

    def latex(self) -> str:
        text = rf"\textbf{{{self.text}}}" if self.is_best else latex_text(self.text)
        return rf"{text}{{\scriptsize$\,\pm\,${self.sd}}}" if self.sd else text


Line = tuple[str, list[Entry]]


def _dataset_entries(standings: Standings, dataset: int) -> list[Entry]:
    """Return each method's mean and sd on a dataset. All that print as the best are the best."""
    metric, merit = standings.metric, np.nan_to_num(standings.merit[dataset], nan=-np.inf)
    texts = [words.number_text(metric, mean) for mean in standings.mean[dataset]]
    best = texts[merit.argmax()]
    return [
        Entry(text) if text == "–" else Entry(text, words.number_text(metric, sd), text == best)
        for text, sd in zip(texts, standings.sd[dataset], strict=True)
    ]


def _summary_lines(standings: Standings) -> list[Line]:
    methods = range(len(standings.variants))
    lines = [("Mean", [Entry(words.overall_text(standings, j)) for j in methods])]
    if len(methods) == 1:
        return lines
    ranks, duels = standings.ranking.mean_ranks, list(map(standings.against_reference, methods))
    return [
        *lines,
        ("Mean rank", [Entry(f"{rank:.2f}", is_best=rank == ranks.min()) for rank in ranks]),
        ("Wins/ties/losses", [Entry(words.record_text(standings, j)) for j in methods]),
        ("p, Wilcoxon–Holm", [Entry(words.p_text(duel.p_value) if duel else "") for duel in duels]),
    ]


def _caption(benchmark: Benchmark, standings: Standings) -> str:
    unit = " in percent" if words.is_in_percent(standings.metric) else ""
    sentences = [
        f"{METRICS[standings.metric].title}{unit}, as mean ± standard deviation over the test "
        "folds, with the best in bold.",
        words.protocol_text(benchmark, standings.protocol),
    ]
    reference = standings.variants[standings.reference].title_beside_the_paper
    if benchmark.has_tests:
        sentences += [
            f"Friedman's test gives {words.p_clause(standings.ranking.p_value)}.",
            f"The last two lines test {reference} against "
            "each method: its wins, ties and losses, and Wilcoxon's signed-rank test with Holm's "
            "adjustment over all pairs.",
        ]
    return " ".join([*sentences, words.gaps_text(standings)]).strip()


@dataclass(frozen=True)
class ScoresTable:
    """One metric under one protocol: a line for each dataset, and then the `summary`."""

    name: str
    caption: str
    methods: list[str]
    datasets: list[Line]
    summary: list[Line]

    @classmethod
    def of(cls, benchmark: Benchmark, standings: Standings) -> Self:
        return cls(
            f"scores-{standings.metric}{words.file_suffix(standings.protocol)}",
            _caption(benchmark, standings),
            [variant.title_beside_the_paper for variant in standings.variants],
            [(r.name, _dataset_entries(standings, i)) for i, r in enumerate(benchmark.results)],
            _summary_lines(standings),
        )

    def markdown(self) -> str:
        header = list(map(markdown_text, ["Dataset", *self.methods]))
        rows = [
            [markdown_text(name), *(entry.markdown() for entry in entries)]
            for name, entries in [*self.datasets, *self.summary]
        ]
        return TextTable(self.caption, header, rows, text_columns=1).markdown(is_marked_up=True)

    def latex(self) -> str:
        """Return the table in as many floats as its datasets and its methods need."""
        count = len(self.methods)
        across = ceil(count / ceil(count / MOST_METHODS_ACROSS))
        slices = (slice(start, start + across) for start in range(0, count, across))
        parts = [tabular for methods in slices for tabular in self._tabulars(methods)]
        return latex_floats(latex_text(self.caption), self.name, parts)

    def _tabulars(self, methods: slice) -> list[list[str]]:
        def typeset(line: Line) -> str:
            name, entries = line
            return latex_line([latex_text(name), *(entry.latex() for entry in entries[methods])])

        headings = []
        for title in self.methods[methods]:
            lines = map(latex_text, textwrap.wrap(title, CHARACTERS_IN_A_HEADING))
            headings.append(r"\shortstack[r]{\strut " + r"\\\strut ".join(lines) + "}")
        blocks = [[typeset(line)] for line in self.datasets]
        blocks.append([r"\midrule", *map(typeset, self.summary)])
        return tabulars("l" + "r" * len(headings), latex_line(["Dataset", *headings]), blocks)
