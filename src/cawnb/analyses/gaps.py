"""The methods that failed on a dataset, under `on_failure: record`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

from cawnb.analyses.analysis import METHOD, Analysis, DatasetResult, Row
from cawnb.learners.methods import Variant
from cawnb.notes import Note, advice
from cawnb.study.fitted import FittedStudy


@dataclass(frozen=True)
class Gaps(Analysis):
    """Each method that has no scores, with where and how it failed."""

    failures: list[tuple[Variant, str]]

    headers: ClassVar = {"failures": (*METHOD, "error")}

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        failures = [(variant, error.problem) for variant, error in study.failures]
        return cls(failures) if failures else None

    def rows(self) -> Iterator[tuple[str, Row]]:
        for variant, problem in self.failures:
            yield "failures", [variant.name, f"It failed {problem}."]

    def notes(self) -> Iterator[Note]:
        for variant, problem in self.failures:
            yield advice("method_failed", method=variant.name, problem=problem)


def gaps_of(results: list[DatasetResult]) -> list[tuple[str, Variant, str]]:
    """Return each dataset's name with a method that failed on it, and the problem."""
    found = ((result.name, result.found(Gaps)) for result in results)
    return [(name, *failure) for name, gaps in found if gaps for failure in gaps.failures]


def variants_of(results: list[DatasetResult]) -> list[Variant]:
    """Return every method of a run, including any that failed on some datasets or on all."""
    most = max((result.variants for result in results), key=len)
    variants = [*most, *(variant for _, variant, _ in gaps_of(results))]
    return list({variant.name: variant for variant in variants}.values())
