"""What the evaluation of one dataset hands to the tables, the figures and the page."""

from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

import numpy as np

from cawnb.evaluate.evaluation import Evaluation, Summary
from cawnb.evaluate.goals import Baseline, Goal
from cawnb.evaluate.predictions import Balance
from cawnb.learners.methods import Variant
from cawnb.model.final import FinalModel
from cawnb.model.profile import Effects
from cawnb.notes import Note
from cawnb.study.design import StudyDesign
from cawnb.study.training.trainer import FinalFit
from cawnb.table.dataset import Dataset, Description


class Comparison(NamedTuple):
    """A method's metric minus a baseline's. `p_value` has Holm's adjustment."""

    method: str
    baseline: str
    metric: str
    difference: float
    low: float
    high: float
    p_value: float
    p_unadjusted: float


class Selection(NamedTuple):
    """The λ and threshold that one training fold chose.

    `threshold` is NaN if it differs between rows. `balance_alone` is the λ that the fold chose for
    a threshold of 0.5, and `searched` describes the settings that its `search` chose.
    """

    balance: float
    threshold: float
    balance_alone: Balance
    searched: str | None


class Weights(NamedTuple):
    """The paper's attribute weights W, summarised over the folds.

    Each field has axes (class, attribute), with the negative class first. `folds` counts the folds
    that used the attribute.
    """

    mean: list[list[float]]
    sd: list[list[float]]
    folds: list[list[int]]


class Attainment(NamedTuple):
    """A method's score by the goal `scoring`, with its interval.

    Under a minimum recall or precision, `floor_held` is how many of the `folds` met it, and
    `promised` is the mean minimum that the folds' rules could keep with that `confidence`.
    """

    scoring: str
    score: float
    low: float
    high: float
    floor_held: int | None
    folds: int
    confidence: float | None = None
    promised: float | None = None
    score_without_margin: float | None = None


@dataclass(frozen=True)
class DatasetFacts:
    """A dataset's attributes with their declared directions, missing values and class sizes."""

    attributes: list[str]
    missing: int
    positives: int
    negatives: int
    directions: list[int]

    @classmethod
    def of(cls, data: Dataset) -> "DatasetFacts":
        columns, positives = data.sample.columns, int(data.sample.label.sum())
        return cls(
            [column.name for column in columns],
            data.missing_cells,
            positives,
            len(data.sample) - positives,
            [column.direction for column in columns],
        )

    @property
    def rows(self) -> int:
        return self.positives + self.negatives

    @property
    def imbalance_ratio(self) -> float:
        return self.negatives / self.positives


@dataclass(frozen=True)
class MethodResult:
    """A study's scores for one method, or for the incumbent.

    `by_fold` has axes (setting, repeat, fold, quantity), and `selections` an entry for each fold of
    each repeat. `attained` is by the goal that the method was tuned for, if it has one.
    `seconds` are the mean processor time of a fold: to tune and fit, and to predict.
    """

    variant: Variant
    cross_validation: Evaluation
    test: Evaluation | None
    by_fold: np.ndarray
    selections: list[Selection]
    weights: Weights | None
    attained: Attainment | None
    final: FinalFit | None
    seconds: list[float]


@dataclass(frozen=True)
class DatasetScores:
    """The scores of all the methods on one dataset.

    `methods` is keyed by name, with any incumbent last. `baselines` need no model, and are scored
    on the test file, or else on the folds. `rests_on_parts` says that the jackknife deleted parts
    of folds.
    """

    design: StudyDesign
    facts: DatasetFacts
    test_facts: DatasetFacts | None
    description: Description
    repeats: int
    folds: int
    methods: dict[str, MethodResult]
    comparisons: list[Comparison]
    baselines: list[Baseline]
    notes: list[Note]
    rests_on_parts: bool
    are_amounts_known: bool

    @property
    def name(self) -> str:
        return self.design.name

    @property
    def goal(self) -> Goal:
        return self.design.goal

    @property
    def variants(self) -> list[Variant]:
        """Return the methods without the incumbent."""
        return self.design.variants

    @property
    def shown(self) -> list[Variant]:
        """Return the methods and, if there is one, the incumbent."""
        return [method.variant for method in self.methods.values()]

    @property
    def final_fits(self) -> dict[str, FinalFit]:
        """Return the fits on all the rows of the methods that can be saved."""
        return {name: each.final for name, each in self.methods.items() if each.final}

    @property
    def finals(self) -> dict[str, FinalModel]:
        return {name: fit.final for name, fit in self.final_fits.items()}

    @property
    def has_goal(self) -> bool:
        """Return whether any method is tuned for a goal. The paper compares fixed settings."""
        return any("scoring" in variant.settings for variant in self.variants)

    @property
    def has_test(self) -> bool:
        return self.test_facts is not None

    @property
    def is_by_time(self) -> bool:
        return self.description.column_for("time") is not None

    @property
    def folds_basis(self) -> str:
        return "time" if self.is_by_time else "cross-validation"

    def effects(self, method: str) -> Effects:
        """Return the effects of a method's final model."""
        profile = self.finals[method].profile
        assert profile is not None
        return profile.effects

    def cross_validated(self, method: str) -> Evaluation:
        return self.methods[method].cross_validation

    def evaluation(self, method: str) -> Evaluation:
        """Return the evaluation that the answer uses: the test file's, or else the folds'."""
        return self.methods[method].test or self.cross_validated(method)

    def of(self, method: str) -> list[Summary]:
        """Return the method's cross-validated summary at each of its settings."""
        return self.cross_validated(method).summaries

    def headline(self, method: str) -> Summary:
        return self.cross_validated(method).headline

    def protocol_of(self, pair: Comparison) -> str:
        """Return "tuned" if both methods fit their thresholds, "fixed" if neither, or "mixed"."""
        thresholds = [self.headline(name).setting.threshold for name in pair[:2]]
        return ("fixed", "mixed", "tuned")[thresholds.count("auto")]

    def title_of(self, method: str) -> str:
        return self.methods[method].variant.title

    def untuned(self, method: str) -> Summary:
        """Return the summary of the headline λ at a threshold of 0.5, or else the headline."""
        headline = self.headline(method)
        wanted = headline.setting.balance, 0.5
        return next((each for each in self.of(method) if each.setting[:2] == wanted), headline)

    def tuned(self, method: str) -> Summary:
        """Return the summary of the headline λ with a fitted decision rule."""
        wanted = self.headline(method).setting.balance, "auto"
        return next(summary for summary in self.of(method) if summary.setting[:2] == wanted)

    def along_lambda(self, method: str) -> list[Summary]:
        """Return the summary of each fixed λ at the method's threshold.

        If the threshold is fitted, which would undo the effect of λ, use 0.5 instead.
        """
        threshold = self.headline(method).setting.threshold
        threshold = 0.5 if threshold == "auto" else threshold
        return [
            summary
            for summary in self.of(method)
            if isinstance(summary.setting.balance, float) and summary.setting.threshold == threshold
        ]

    def median_balance(self, method: str) -> float:
        """Return the median of the folds' λ."""
        return median_low(selection.balance for selection in self.methods[method].selections)

    def papers_balance(self, method: str) -> float:
        """Return the λ of Table 4.2 or, where the folds choose it, their median."""
        alone = (selection.balance_alone for selection in self.methods[method].selections)
        chosen = [balance for balance in alone if isinstance(balance, float)]
        return median_low(chosen) if chosen else self.median_balance(method)

    def breaks_directions(self, method: str) -> bool:
        """Return whether monotonic directions were declared that the method cannot keep."""
        return any(self.facts.directions) and not self.methods[method].variant.keeps_directions

    def has_learned(self, method: str) -> bool:
        """Return whether the method's ROC AUC is clearly above 0.5.

        Flagging more rows raises recall and F1 even on noise, but not ROC AUC.
        """
        return self.headline(method).metrics["roc_auc"].low > 0.5
