"""SMOTE before another method: add synthetic rows of the rarer class until the classes are even."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cawnb.features.scaling import NumericScale, Scaler, Scaling
from cawnb.learners.learner import Learner, Model
from cawnb.table.sample import Columns, Sample


@dataclass(frozen=True)
class SmoteModel:
    model: Model
    remarks: list[str]

    @property
    def converged(self) -> np.ndarray:
        return self.model.converged

    def log_odds(self, columns: Columns) -> np.ndarray:
        return self.model.log_odds(columns)


@dataclass(frozen=True)
class SmoteLearner:
    base: Any
    neighbours: int = 5
    missing_as_category: bool = False

    @property
    def preparation(self) -> Scaling:
        return Scaling("standard", 1, self.missing_as_category)

    def fit(
        self, sample: Sample, prepared: Scaler, balances: Sequence[float], seed: int
    ) -> SmoteModel:
        neighbours = min(self.neighbours, min(sample.label.sum(), (~sample.label).sum()) - 1)
        remarks = []
        if neighbours < self.neighbours:
            remarks.append("used fewer neighbours, for lack of minority rows")
        if neighbours:
            sample = oversampled(sample, prepared, int(neighbours), seed)
            sample = sample.with_even_classes(
                total=2 * np.bincount(sample.label, sample.weight).max()
            )
        base: Learner = replace(self.base, missing_as_category=self.missing_as_category)
        return SmoteModel(base.fit(sample, base.preparation.fit(sample), balances, seed), remarks)


def oversampled(sample: Sample, scaler: Scaler, neighbours: int, seed: int) -> Sample:
    """Distances are measured on standardised numbers. The real rows are kept as they are."""
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    pairs = list(zip(scaler.scales, sample.columns, strict=True))
    nominal = [j for j, (scale, _) in enumerate(pairs) if not isinstance(scale, NumericScale)]
    matrix = np.column_stack(
        [s.features(c.values)[0] if isinstance(s, NumericScale) else c.values for s, c in pairs]
    )
    settings = {"k_neighbors": neighbours, "random_state": seed}
    if 0 < len(nominal) < len(pairs):
        sampler = SMOTENC(nominal, **settings)
    else:
        sampler = SMOTEN(**settings) if nominal else SMOTE(**settings)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        made, label = (part[len(sample) :] for part in sampler.fit_resample(matrix, sample.label))
    if not len(label):
        return sample
    columns = []
    for (scale, column), new in zip(pairs, made.T, strict=True):
        if isinstance(scale, NumericScale):
            new = (
                (new * scale.spread[0] + scale.centre[0]) * scale.unit
                if scale.powers[0]
                else new * np.nan
            )
        columns.append(
            replace(column, values=np.append(column.values, new.astype(column.values.dtype)))
        )
    weight = np.full(len(label), sample.weight[sample.label == label[0]].mean())
    return Sample(tuple(columns), np.append(sample.label, label), np.append(sample.weight, weight))
