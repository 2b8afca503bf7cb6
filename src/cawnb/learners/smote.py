"""SMOTE before another method: add synthetic minority rows until the classes are balanced."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from cawnb.features.numbers import Power
from cawnb.features.scaling import Scaler, Scaling
from cawnb.learners.learner import Count, Fit, Learner
from cawnb.notes import info
from cawnb.table.sample import Sample


@dataclass(frozen=True)
class SmoteLearner:
    """A learner that oversamples the minority class with SMOTE, and then fits `base`."""

    base: Any
    neighbours: Count = 5
    missing_as_category: bool = False

    @property
    def preparation(self) -> Scaling:
        return Scaling("standard", 1, self.missing_as_category)

    def import_libraries(self) -> None:
        import_module("imblearn.over_sampling")

    def fit(self, sample: Sample, prepared: Scaler, balances: Sequence[float], seed: int) -> Fit:
        minority_rows = min(sample.label.sum(), (~sample.label).sum())
        neighbours = min(self.neighbours, minority_rows - 1)
        notes = []
        if neighbours < self.neighbours:
            notes.append(info("fewer_neighbours"))
        if neighbours:
            sample = oversampled(sample, prepared, int(neighbours), seed)
            sample = sample.with_even_classes(
                total=2 * np.bincount(sample.label, sample.weight).max()
            )
        base: Learner = replace(self.base, missing_as_category=self.missing_as_category)
        fit = base.fit(sample, base.preparation.fit(sample), balances, seed)
        return replace(fit, notes=notes)


def oversampled(sample: Sample, scaler: Scaler, neighbours: int, seed: int) -> Sample:
    """Return the sample with synthetic rows of the minority class appended.

    Distances are measured on standardised numbers. The real rows are kept as they are.
    """
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    scales = {f.attribute: f for f in scaler.features if isinstance(f, Power)}
    nominal = [j for j in range(len(sample.columns)) if j not in scales]
    matrix = np.column_stack(
        [scales[j].of(c.values) if j in scales else c.values for j, c in enumerate(sample.columns)]
    )
    settings = {"k_neighbors": neighbours, "random_state": seed}
    if 0 < len(nominal) < len(sample.columns):
        sampler = SMOTENC(nominal, **settings)
    else:
        sampler = SMOTEN(**settings) if nominal else SMOTE(**settings)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        synthetic, label = (
            part[len(sample) :] for part in sampler.fit_resample(matrix, sample.label)
        )
    if not len(label):
        return sample
    columns = []
    for j, (column, new) in enumerate(zip(sample.columns, synthetic.T, strict=True)):
        if scale := scales.get(j):
            # Undo the scaling. A constant column is uninformative, so its new values are missing.
            new = (new * scale.spread + scale.centre) * scale.unit if scale.power else new * np.nan
        columns.append(
            replace(column, values=np.append(column.values, new.astype(column.values.dtype)))
        )
    weight = np.full(len(label), sample.weight[sample.label == label[0]].mean())
    return Sample(tuple(columns), np.append(sample.label, label), np.append(sample.weight, weight))
