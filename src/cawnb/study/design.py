"""What a study compares, and at which settings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from cawnb.evaluate.goals import Goal
from cawnb.evaluate.predictions import Balance, Setting
from cawnb.learners.methods import Variant
from cawnb.model.decision import equivalent_threshold
from cawnb.study.training.teams import Team, teams_of
from cawnb.study.training.trainer import Trainer
from cawnb.table.sample import Sample


@dataclass(frozen=True)
class StudyDesign:
    """The methods to compare on one dataset, and their settings.

    `grid` holds the values of λ, and `headline` is the λ that represents a method. `scoring` is the
    dataset's goal, if anything is tuned. `is_published` marks a benchmark that is run as it is.
    """

    name: str
    seed: int
    variants: list[Variant]
    grid: list[float]
    headline: Balance
    thresholds: list[float]
    scoring: str | None
    confidence: float
    is_published: bool = False

    def on(self, sample: Sample) -> Self:
        """Return the design with each variant given the sample's total weight."""
        return replace(self, variants=[variant.on(sample) for variant in self.variants])

    @cached_property
    def stated_goal(self) -> Goal | None:
        """The goal that every method was given or, if they differ, the dataset's."""
        scorings = {variant.settings.get("scoring") for variant in self.variants}
        scoring = scorings.pop() if len(scorings) == 1 else self.scoring
        if scoring is None:
            return None
        return Goal.parse(scoring, self.confidence).sized(self.variants[0].rows)

    @property
    def goal(self) -> Goal:
        return self.stated_goal or Goal()

    @property
    def has_favourite(self) -> bool:
        """Whether the answer favours a default method. The paper and a benchmark favour none."""
        return self.stated_goal is not None and not self.is_published

    @property
    def teams(self) -> list[Team]:
        return teams_of(list(map(self.trainer, self.variants)))

    def trainer(self, variant: Variant) -> Trainer:
        """Return a method's trainer.

        It holds only what the method uses, so that a new grid does not retrain methods without a λ.
        """
        if "lambda" in variant.settings:
            return Trainer(self.name, variant, [], variant.settings["lambda"], self.seed)
        if variant.kind.has_lambda:
            return Trainer(self.name, variant, self.grid, self.headline, self.seed)
        return Trainer(self.name, variant, [], None, self.seed)

    def settings_of(self, variant: Variant) -> list[Setting]:
        """Return the settings at which a method is scored, in this order.

        - Each λ at the method's threshold.
        - Each λ at the paper's threshold of 0.5, if the method's is another and λ changes the
          model.
        - The controls: the unweighted model (λ = 1) at other thresholds. They show whether
          weighting by λ does more than moving the threshold would.
        - If the threshold is fixed, the headline λ with a fitted rule.
        """
        threshold, kind, trainer = variant.threshold, variant.kind, self.trainer(variant)
        balances, others = trainer.reported_balances, []
        if threshold != 0.5 and not kind.lambda_is_threshold:
            others += [Setting(balance, 0.5, headline=False) for balance in balances]
        has_controls = (kind.sweeps_thresholds or kind.has_lambda) and not kind.is_extension
        if has_controls and threshold in (0.5, "auto"):
            unweighted = 1.0 if kind.has_lambda else None
            others += [Setting(unweighted, cut, False) for cut in self._control_thresholds(variant)]
        return [*trainer.settings[: len(balances)], *others, *trainer.settings[len(balances) :]]

    def _control_thresholds(self, variant: Variant) -> list[float]:
        """Return the thresholds of the control settings, in ascending order and without 0.5.

        They are λ / (1 + λ) for the headline λ or, if that is not fixed, for each λ of the grid.
        A method that sweeps thresholds also gets those of the config.
        """
        headline = variant.settings.get("lambda", self.headline)
        balances = self.grid if isinstance(headline, str | None) else [headline]
        thresholds = [equivalent_threshold(balance) for balance in balances]
        if variant.kind.sweeps_thresholds:
            thresholds += self.thresholds
        # Thresholds that differ only by rounding error count once.
        distinct = {round(threshold, 12): threshold for threshold in thresholds}
        return [threshold for threshold in sorted(distinct.values()) if threshold != 0.5]
