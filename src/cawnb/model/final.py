"""A fitted model at its operating point, with its calibration and the data that explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cawnb.model.additive import AdditiveModel
from cawnb.model.calibration import Calibration, Curve, PlattScaling
from cawnb.model.decision import DecisionRule
from cawnb.model.parts import LevelProportions, Parts, find_collinear, level_shares
from cawnb.model.profile import Distribution, Profile, Reference
from cawnb.solvers.losses import sigmoid
from cawnb.table.sample import Columns, Sample
from cawnb.table.schema import UNUSED, Attribute, Schema

SUBSAMPLE_ROWS = 20_000


class Score(NamedTuple):
    """What a model says of some rows. `amount` is NaN unless its rule decides by one."""

    log_odds: np.ndarray
    probability: np.ndarray
    amount: np.ndarray
    flagged: np.ndarray


@dataclass(frozen=True)
class FinalModel:
    """A fitted model and its decision rule.

    - `balance` is λ.
    - `calibration` maps the log-odds to a risk. It is the identity if Platt scaling has been folded
      into the terms, in which case `folded` records that scaling. It is None for a model that was
      never calibrated.
    - `curve` maps the sum of the terms to the log-odds. Most have no knots, and change nothing.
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
    calibration: PlattScaling | None = None
    level_shares: LevelProportions = field(default_factory=dict)
    centres: list[float] = field(default_factory=list)
    twins: Sequence[Sequence[int]] = ()
    # Version 1 files have none.
    profile: Profile | None = None
    folded: PlattScaling | None = None
    curve: Curve = field(default_factory=Curve)

    def calibrated(self, calibration: Calibration) -> "FinalModel":
        """Return the model with the calibration's line folded into its terms, and its curve."""
        details, line = self.details, calibration.line
        if self.point:
            details = details | {"point": line.slope * self.point}
        return replace(
            self,
            model=self.model.calibrated(line),
            details=details,
            calibration=PlattScaling(1.0, 0.0, line.prevalence),
            folded=line,
            curve=calibration.curve,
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
        return self.curve(self.model.log_odds(columns))

    def score(self, columns: Columns) -> Score:
        return self.decide(self.log_odds(columns), self.rule.amounts(columns))

    def decide(self, log_odds: np.ndarray, amount: np.ndarray) -> Score:
        """Return the score of rows whose log-odds and amounts are known."""
        probability = sigmoid(log_odds)
        return Score(log_odds, probability, amount, self.rule.flags(probability, amount))

    @property
    def point(self) -> float | None:
        """The log-odds that one point is worth, if the model is a points card."""
        return self.details.get("point")

    def points(self, log_odds: np.ndarray) -> np.ndarray:
        """Return a card's totals for these log-odds."""
        return self.model.steps(self.curve.inverse(log_odds), self.details["point"])

    def log_odds_of(self, totals: np.ndarray) -> np.ndarray:
        """Return the log-odds of a card's totals."""
        return self.curve(self.model.intercept + self.details["point"] * totals)

    def extra_outputs(self, score: Score) -> dict[str, np.ndarray]:
        """Return a card's `points`, and the `expected_loss` under a rule that uses amounts."""
        outputs = {}
        if self.point:
            outputs["points"] = self.points(score.log_odds)
        if self.rule.uses_amounts:
            outputs["expected_loss"] = score.probability * score.amount
        return outputs

    def risk(self, log_odds: np.ndarray) -> np.ndarray:
        """Return the calibrated risk or, for a model without a calibration, its probability."""
        return self.calibration.probability(log_odds) if self.calibration else sigmoid(log_odds)

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.model, self.level_shares)

    def shares(self, columns: Columns) -> np.ndarray:
        """Return each attribute's centred part of the sum of the terms, shape (attribute, row)."""
        return self.pooled(self.parts.by_attribute(columns) - np.array(self.centres)[:, None])

    def explain(self, columns: Columns) -> tuple[float, np.ndarray]:
        """Return the baseline, and the contributions that lead from it to each row's log-odds.

        The baseline is the log-odds of an average training row or, on a card, of a total of 0. The
        contributions have shape (attribute, row).
        """
        origin, shares = self.parts.constant + sum(self.centres), self.shares(columns)
        if self.curve.knots:
            shares *= self.curve.mean_slope(origin, origin + shares.sum(axis=0))
        return float(self.curve(np.array(origin))), shares

    def pooled(self, contributions: np.ndarray) -> np.ndarray:
        """Split each collinear group's total contribution equally among its members, in place."""
        for group in map(list, self.twins):
            contributions[group] = contributions[group].mean(axis=0)
        return contributions

    def references(self, is_weighted: bool = False) -> list[Reference]:
        """Return the references with which new data may be compared.

        Unweighted new data may resemble either the training rows themselves or the population that
        their weights stood for, so it gets both references if the model has them.
        """
        if self.profile is None:
            return []
        unweighted = None if is_weighted else self.profile.unweighted
        return [self.profile.reference, unweighted] if unweighted else [self.profile.reference]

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
MOVED_FROM = "threshold_moved_from"
_OF_DECISIONS = (
    "accuracy",
    "precision",
    "recall",
    "specificity",
    "f1",
    "g_measure",
    "g_mean",
    "mcc",
)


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

    def at_threshold(self, threshold: float) -> "SavedModel":
        """Return the model with one plain threshold, and without what held only at the earlier one.

        That is any promised recall or precision, and the cross-validated metrics of its decisions.
        """
        final = replace(self.final, rule=DecisionRule.plain(threshold))
        provenance = {MOVED_FROM: self.final.rule.threshold} | self.provenance
        metrics = self.metrics and {
            name: value for name, value in self.metrics.items() if name not in _OF_DECISIONS
        }
        return replace(self, final=final, provenance=provenance, metrics=metrics)

    @property
    def has_moved_threshold(self) -> bool:
        return MOVED_FROM in self.provenance


def _used(final: FinalModel) -> set[int]:
    """Return the indices of the attributes that are needed to predict and explain."""
    used = {feature.attribute for feature in final.model.features}
    # A reason shows the value of every attribute in its collinear group.
    used.update(j for group in final.twins for j in group)
    if final.rule.amount_attribute is not None:
        used.add(final.rule.amount_attribute)
    # A model without terms still reads one attribute, which gives the number of rows.
    return used or {0}


def _trimmed_reference(reference: Reference, used: set[int]) -> Reference:
    """Return the reference with each unused attribute's distribution reduced to its total."""
    distributions = [
        distribution if j in used else Distribution([], None, [0.0, sum(distribution.counts)])
        for j, distribution in enumerate(reference.distributions)
    ]
    return replace(reference, distributions=distributions)


def trimmed(final: FinalModel, schema: Schema) -> tuple[FinalModel, Schema]:
    """Return the model and schema with each unused attribute reduced to its name and position.

    New data does not need to have a column for such an attribute.
    """
    assert final.profile is not None
    used = _used(final)
    attributes = [
        attribute if j in used else Attribute(attribute.name, UNUSED, source=attribute.source)
        for j, attribute in enumerate(schema.attributes)
    ]
    profile = replace(
        final.profile,
        reference=_trimmed_reference(final.profile.reference, used),
        unweighted=final.profile.unweighted and _trimmed_reference(final.profile.unweighted, used),
    )
    return replace(final, profile=profile), replace(schema, attributes=attributes)
