"""What a published run's page says of the paper and its claims, and the figures that it shows."""

import base64
import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.benchmark import Benchmark
from cawnb.analyses.claims import CLAIMS, PAPERS_SCOPE, verdicts
from cawnb.analyses.gaps import gaps_of
from cawnb.report.tables.paper import datasets_table, results_table

_UCI = "https://archive.ics.uci.edu/static/public/"
CREDITS = {
    f"{_UCI}14/breast+cancer.zip": "Zwitter and Soklic",
    f"{_UCI}43/haberman+s+survival.zip": "Haberman",
    f"{_UCI}110/yeast.zip": "Nakai",
    f"{_UCI}44/hayes+roth.zip": "Hayes-Roth and Hayes-Roth",
}
# What each claim's estimate is, in percentage points.
MEASURES = {
    "lambda-steers": "Recall at the smallest λ above 0, minus recall at λ = 1",
    "beats-threshold": "Precision as λ moves, minus naive Bayes's at the same recall",
    "recall-higher": "Recall in Table 4.2, minus naive Bayes's",
    "f1-higher": "F1 in Table 4.2, minus naive Bayes's",
    "accuracy-close": "Accuracy in Table 4.2, minus naive Bayes's; close is within 3 points",
}
TUTORIAL = {
    "sigmoid": "The sigmoid turns a weighted sum of the attributes into a probability.",
    "data": "Two numeric attributes place each row, and its mark shows its true class.",
    "loss-plain": "Mini-batch gradient descent lowers the cross-entropy, step by step.",
    "predictions-plain": "With the two attributes as they are, the decision boundary is straight.",
    "loss-expanded": "The same descent, with powers of the attributes as further features.",
    "predictions-expanded": "The powers let the boundary bend to the training rows.",
}


class Origin(NamedTuple):
    """Where a dataset came from. `file` is the name read, or None if downloaded from `url`."""

    file: str | None
    url: str | None


@dataclass(frozen=True)
class Published:
    """A run of the workflow, for its page.

    `figures` holds each file by its path in a version, and `command` repeats the run.
    """

    benchmark: Benchmark
    figures: dict[str, Path]
    origins: dict[str, Origin]
    command: str

    @property
    def results(self) -> list[DatasetResult]:
        return self.benchmark.results

    def picture(self, name: str) -> str:
        """Return an SVG file as a data URL."""
        content = base64.b64encode(self.figures[name].read_bytes()).decode()
        return f"data:image/svg+xml;base64,{content}"

    def variables(self) -> dict[str, Any]:
        """Return the template variables of paper.html, benchmark.html and claims.html."""
        all_verdicts = verdicts(self.results)
        names = {result.name for result in self.results}
        by_case = {
            (verdict.claim, verdict.dataset, verdict.method): verdict for verdict in all_verdicts
        }
        # A claim is judged on the paper's dataset if the run has it, or else (None) on the mean.
        scopes = {}
        for claim in CLAIMS:
            dataset = PAPERS_SCOPE.get(claim)
            scopes[claim] = dataset if dataset in names else None
        judged = list(dict.fromkeys(verdict.method for verdict in all_verdicts))
        return {
            "paper": self,
            "claims": CLAIMS,
            "measures": MEASURES,
            "scopes": scopes,
            "judged": judged,
            "verdicts": by_case,
            "tally": Counter(
                verdict.verdict
                for verdict in all_verdicts
                if (verdict.dataset, verdict.method) == (scopes[verdict.claim], judged[0])
            ),
            "failures": {
                name: [
                    v
                    for v in all_verdicts
                    if (v.dataset, v.method, v.verdict) == (name, judged[0], "fails")
                ]
                for name in (result.name for result in self.results)
            },
            "benchmark": self.benchmark,
            "gaps": gaps_of(self.results),
            "datasets_table": datasets_table(self.results),
            "at_half": results_table(self.results),
            "tuned": results_table(self.results, is_tuned=True),
            "credits": CREDITS,
            "tutorial": TUTORIAL,
        }

    def is_perfect(self, dataset: str | None) -> bool:
        """Return whether naive Bayes makes no error on a dataset or, for None, on any."""
        in_scope = [result for result in self.results if dataset in (None, result.name)]
        naive_bayes = (r.untuned(v.name) for r in in_scope for v in r.variants if v.method == "nb")
        return all(math.isclose(summary.metrics["accuracy"].value, 1) for summary in naive_bayes)
