"""The observed cumulative risk over time, in a few bands of predicted risk."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from cawnb.analyses.analysis import Analysis, DatasetResult
from cawnb.study.fitted import FittedStudy
from cawnb.table.schema import Horizon

# The bands end at these proportions of the rows, from the lowest risk.
BAND_ENDS = (0, 0.4, 0.7, 0.9, 1)
# The curves run on past the horizon, to this multiple of it.
HORIZON_MULTIPLE = 1.25
POINTS = 51


class Incidence(NamedTuple):
    """One band of predicted risk.

    It holds a `proportion` of the rows, with this mean `risk`. `curve` has the points
    (time, observed cumulative risk).
    """

    proportion: float
    risk: float
    curve: list[tuple[float, float]]

    @property
    def observed(self) -> float:
        """The observed risk at the horizon."""
        return self.curve[round((POINTS - 1) / HORIZON_MULTIPLE)][1]


@dataclass(frozen=True)
class CumulativeRisk(Analysis):
    """The best method's bands of risk on the answer's basis, from the lowest up.

    `overall` is the risk in the whole table, whatever the attributes: Kaplan and Meier's estimate
    or, with competing events, Aalen and Johansen's.
    """

    horizon: Horizon
    bands: list[Incidence]
    overall: float

    section = "horizon.html"

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        *_, (scores, data) = study.methods[result.answer.best.name].scores_with_data()
        horizon, risk = data.description.schema.horizon, scores.rows.risk
        if horizon is None or data.cohort is None:
            return None
        is_tested = ~np.isnan(risk)
        risk = risk[is_tested]
        weight = data.sample.weight[is_tested]
        events = np.column_stack(data.cohort.events())[is_tested]
        ends = np.unique(np.quantile(risk, BAND_ENDS[1:], weights=weight, method="inverted_cdf"))
        times = np.linspace(0, HORIZON_MULTIPLE * horizon.length, POINTS)
        bands = []
        for low, high in pairwise([-1, *ends]):
            is_inside = (low < risk) & (risk <= high)
            total = weight[is_inside].sum()
            event_time, factor = events[is_inside].T
            observed = [(weight[is_inside] * factor) @ (event_time <= t) / total for t in times]
            curve = list(zip(times.tolist(), np.minimum(observed, 1).tolist(), strict=True))
            mean_risk = float(risk[is_inside] @ weight[is_inside] / total)
            bands.append(Incidence(float(total / weight.sum()), mean_risk, curve))
        cohort = data.cohort
        with_event = cohort.sample.label / cohort.kaplan_meier(
            np.minimum(cohort.times, horizon.length)
        )
        return cls(
            horizon,
            bands,
            float(np.average(with_event, weights=cohort.cases * cohort.sample.weight)),
        )
