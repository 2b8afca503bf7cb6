"""A fitted model at its operating point, with its calibration and the data that explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cawnb.model.additive import AdditiveModel
from cawnb.model.calibration import Calibration
from cawnb.model.collinear import find_collinear
from cawnb.model.decision import DecisionRule
from cawnb.model.parts import LevelProportions, Parts, level_shares
from cawnb.solvers.losses import sigmoid
from cawnb.table.sample import Columns, Sample
from cawnb.table.schema import Schema

SUBSAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class FinalModel:
    """A fitted model and its decision rule.

    - `balance` is λ.
    - `calibration` maps the log-odds to a risk. It is the identity if Platt scaling has been folded
      into the terms, in which case `folded` records that scaling. It is None for a model that was
      never calibrated.
    - `level_shares` holds the proportion of training rows at each level of the joint tables.
    - `centres` holds each attribute's mean part of the log-odds in training, or 0 on a points card.
    - `twins` lists the groups of attributes that count as one reason, because they are collinear or
      their contributions cancel.
    - `family` and `details` come from the learner and are read by its estimator. Of the details,
      prediction uses only a card's `point`.
    """

    model: AdditiveModel
    balance: float
    rule: DecisionRule
    family: str
    converged: bool
    details: dict[str, Any]
    calibration: Calibration | None = None
    level_shares: LevelProportions = field(default_factory=dict)
    centres: list[float] = field(default_factory=list)
    twins: Sequence[Sequence[int]] = ()
    # A summary of the training data as JSON values (see `Reference`). Version 1 files have none.
    profile: dict[str, Any] | None = None
    folded: Calibration | None = None

    def calibrated(self, calibration: Calibration) -> "FinalModel":
        """Return the model with the calibration folded into its intercept and terms."""
        details = self.details
        if self.point:
            details = details | {"point": calibration.slope * self.point}
        return replace(
            self,
            model=self.model.calibrated(calibration),
            details=details,
            calibration=Calibration(1.0, 0.0, calibration.prevalence),
            folded=calibration,
        )

    def centred(self, sample: Sample) -> tuple["FinalModel", np.ndarray]:
        """Return the model centred on these rows, and their contributions, shape (attribute, row).

        This sets the model's `centres`, `level_shares` and collinear groups.
        """
        level_proportions = level_shares(self.model, sample)
        parts = Parts(self.model, level_proportions).by_attribute(sample.columns)
        if self.point:
            # A card's reasons are its lines, so its contributions are neither centred nor pooled.
            return replace(self, centres=[0.0] * len(parts)), parts
        centres = parts @ sample.weight / sample.weight.sum()
        contributions = parts - centres[:, None]
        collinear = find_collinear(contributions, sample)
        final = replace(
            self, level_shares=level_proportions, centres=centres.tolist(), twins=collinear
        )
        return final, final.pooled(contributions)

    def log_odds(self, columns: Columns) -> np.ndarray:
        return self.model.log_odds(columns)

    def is_positive(self, log_odds: np.ndarray, columns: Columns) -> np.ndarray:
        """Return whether the decision rule flags each row."""
        return self.rule.flags(sigmoid(log_odds), self.rule.amounts(columns))

    @property
    def point(self) -> float | None:
        """The log-odds that one point is worth, if the model is a points card."""
        return self.details.get("point")

    def points(self, log_odds: np.ndarray) -> np.ndarray:
        """Return a card's totals for these log-odds."""
        return self.model.steps(log_odds, self.details["point"])

    def extra_outputs(self, log_odds: np.ndarray, amount: np.ndarray) -> dict[str, np.ndarray]:
        """Return a card's `points`, and the `expected_loss` under a rule that uses amounts."""
        outputs = {}
        if self.point:
            outputs["points"] = self.points(log_odds)
        if self.rule.uses_amounts:
            outputs["expected_loss"] = sigmoid(log_odds) * amount
        return outputs

    def risk(self, log_odds: np.ndarray) -> np.ndarray:
        """Return the calibrated risk or, for a model without a calibration, its probability."""
        return self.calibration.probability(log_odds) if self.calibration else sigmoid(log_odds)

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.model, self.level_shares)

    @property
    def baseline(self) -> float:
        """The log-odds of an average training row or, on a card, of a total of 0."""
        return self.parts.constant + sum(self.centres)

    def shares(self, columns: Columns) -> np.ndarray:
        """Return each attribute's contribution to the log-odds, with shape (attribute, row).

        A row's contributions add up to its log-odds minus the baseline.
        """
        return self.pooled(self.parts.by_attribute(columns) - np.array(self.centres)[:, None])

    def pooled(self, contributions: np.ndarray) -> np.ndarray:
        """Split each collinear group's total contribution equally among its members, in place."""
        for group in map(list, self.twins):
            contributions[group] = contributions[group].mean(axis=0)
        return contributions

    def reasons(self, attribute_count: int) -> list[tuple[int, ...]]:
        """Return each reason's attribute indices: a single attribute, or a collinear group."""
        group_of = {j: tuple(group) for group in self.twins for j in group}
        return list(dict.fromkeys(group_of.get(j, (j,)) for j in range(attribute_count)))


def subsampled(sample: Sample) -> Sample:
    """Return the sample, or if it is large, a subsample that is enough to estimate averages.

    The rows are drawn at random, with replacement, because a file's order may follow a pattern.
    """
    if len(sample) <= SUBSAMPLE_ROWS:
        return sample
    rows = np.random.default_rng(0).choice(len(sample), SUBSAMPLE_ROWS)
    return sample.take(np.sort(rows))


Label = str | int | float | bool


@dataclass(frozen=True)
class SavedModel:
    """The contents of a model file.

    `labels` holds the negative label and then the positive one. `parameters` are the estimator's.
    """

    final: FinalModel
    schema: Schema
    labels: tuple[Label, Label]
    parameters: dict[str, Any]
    provenance: dict[str, Any]
    metrics: dict[str, Any] | None = None
