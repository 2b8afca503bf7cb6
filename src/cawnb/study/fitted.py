"""A study whose methods have been trained: all that scoring and the analyses start from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from cawnb.errors import InputError, quoted
from cawnb.evaluate.evaluation import Scores, evaluate
from cawnb.evaluate.predictions import Setting
from cawnb.evaluate.splits import Splits
from cawnb.learners.methods import Variant
from cawnb.study.design import StudyDesign
from cawnb.study.incumbent import IncumbentFits
from cawnb.study.training.failures import MethodError
from cawnb.study.training.trainer import Trained
from cawnb.table.dataset import Dataset


@dataclass(frozen=True)
class FittedMethod:
    """A method's fits, the `settings` to score them at, and the rows that they predict."""

    variant: Variant
    settings: list[Setting]
    trained: Trained
    data: Dataset
    splits: Splits
    test: Dataset | None

    @cached_property
    def scores(self) -> Scores:
        folds = (fit.at(self.settings) for fit in self.trained.folds)
        return evaluate(folds, self.data.sample, self.splits)

    @cached_property
    def test_scores(self) -> Scores | None:
        if self.test is None or self.trained.holdout is None:
            return None
        points = self.trained.holdout.at(self.settings)
        return evaluate([points], self.test.sample, prevalence=self.data.sample.prevalence)

    def scores_with_data(self) -> Iterator[tuple[Scores, Dataset]]:
        """Yield the scores on the folds and then on any test file, each with its data."""
        yield self.scores, self.data
        if self.test and self.test_scores:
            yield self.test_scores, self.test


@dataclass(frozen=True)
class FittedStudy:
    """One dataset with its splits, any test file, and the fits of each method by its name.

    `failures` holds the methods that raised, with their errors. `design` no longer has those.
    """

    design: StudyDesign
    data: Dataset
    splits: Splits
    test: Dataset | None
    trained: dict[str, Trained]
    failures: Sequence[tuple[Variant, MethodError]] = ()

    def with_failures(self, errors: Mapping[str, MethodError], records: bool) -> Self:
        """Set the methods with errors aside, if the run `records` them and others are left."""
        variants = self.design.variants
        failures = [(each, errors[each.name]) for each in variants if each.name in errors]
        if failures and not records:
            raise failures[0][1]
        if len(failures) == len(variants):
            variant, error = failures[0]
            raise InputError(
                f"Dataset {self.design.name}: every method failed, so there is nothing to compare. "
                f"{quoted(variant.name)} failed {error.problem}. Correct it, or add another method."
            )
        design = replace(self.design, variants=[v for v in variants if v.name not in errors])
        return replace(self, design=design, failures=failures)

    @cached_property
    def incumbent(self) -> IncumbentFits | None:
        if self.data.in_use is None:
            return None
        return IncumbentFits(self.data, self.design.goal, self.splits, self.test)

    @cached_property
    def methods(self) -> dict[str, FittedMethod]:
        """The methods by name, with any incumbent last."""
        design, rows = self.design, (self.data, self.splits, self.test)
        methods = [
            FittedMethod(variant, design.settings_of(variant), self.trained[variant.name], *rows)
            for variant in design.variants
        ]
        if fits := self.incumbent:
            rows = self.data, fits.splits, fits.test
            methods.append(FittedMethod(fits.variant, [Setting()], fits.trained, *rows))
        return {method.variant.name: method for method in methods}
