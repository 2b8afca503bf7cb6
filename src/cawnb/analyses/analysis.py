"""What an analysis provides, and the result that holds them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

from cawnb.notes import Note, Severity
from cawnb.study.fitted import FittedStudy
from cawnb.study.results import DatasetScores
from cawnb.study.selection import Answer

Row = Sequence[Any]
METHOD = ("dataset", "method")
SCORE = ("rows", "positives", "scoring", "score", "low", "high")
_A = TypeVar("_A", bound="Analysis")


class Analysis(ABC):
    """One question about a study, with what was found.

    `headers` names its tables and their columns. `section` is its template in this folder, which
    gets the analysis as `found`.
    """

    headers: ClassVar[dict[str, Sequence[str]]] = {}
    section: ClassVar[str | None] = None

    @classmethod
    @abstractmethod
    def of(cls, study: FittedStudy, result: "DatasetResult") -> Self | None:
        """Return the findings, or None if the question does not apply to this study."""

    def rows(self) -> Iterator[tuple[str, Row]]:
        """Yield each row of its tables, without the dataset's name, after that of the table."""
        yield from ()

    def notes(self) -> Iterator[Note]:
        yield from ()


@dataclass(frozen=True)
class DatasetResult(DatasetScores):
    """A dataset's scores, with the answer and the analyses. Its notes have the warnings first."""

    answer: Answer
    analyses: Sequence[Analysis] = ()

    def found(self, kind: type[_A]) -> _A | None:
        """Return the findings of one analysis, if it applies."""
        return next((each for each in self.analyses if isinstance(each, kind)), None)

    def notes_with(self, severity: Severity) -> list[Note]:
        return [note for note in self.notes if note.severity == severity]
