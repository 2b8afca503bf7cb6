"""How each method compares with the incumbent: the rule or model that is in use."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from cawnb.analyses.analysis import METHOD, Analysis, DatasetResult, Row
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.paired import BETTER, PairedComparison, Swaps, paired, verdict_of
from cawnb.learners.methods import INCUMBENT
from cawnb.study.fitted import FittedStudy
from cawnb.study.scoring import holm_adjusted
from cawnb.table.dataset import Incumbent
from cawnb.table.incumbent import MOST_GRADES


@dataclass(frozen=True)
class AgainstIncumbent(Analysis):
    """The paired comparisons by method and basis, and how the incumbent's values were read.

    Its `direction` and the values that are `flagged` were learned on all the rows. If many values
    are flagged, only the lowest and highest are kept. `handicap` is what calibrating it from its
    ranks alone costs its score. `corrected` holds the comparisons on the answer's basis, with that
    and any selection bias taken from the gain, and `verdict` is on the best method.
    """

    incumbent: Incumbent
    measured: dict[tuple[str, str], PairedComparison]
    corrected: dict[str, PairedComparison]
    verdict: str
    comparisons: list[Row]
    direction: int
    flagged: list[float]
    folds_with_reversed_sign: int
    handicap: float

    headers: ClassVar = {
        "swaps": (*METHOD, "basis", *Swaps._fields, *(f"own_{name}" for name in Swaps._fields))
    }
    section = "incumbent.html"

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        fits, incumbent, answer = study.incumbent, result.description.incumbent, result.answer
        if fits is None or incumbent is None or study.data.in_use is None:
            return None
        splits, goal, measured, differences = fits.splits, result.goal, {}, {}
        names = [variant.name for variant in result.variants]
        theirs = [fit.headline for fit in fits.trained.folds]
        for name in names:
            trained = study.trained[name]
            # Score the method again, on only the folds and rows where the incumbent has a value.
            ours = [
                fit.headline.take(splits.kept[splits.whole.rows(*place)[1]])
                for place, fit in zip(splits.whole.places(), trained.folds, strict=True)
                if place.fold in splits.folds
            ]
            pair, differences[name, INCUMBENT] = paired(
                ours, theirs, study.data.sample, splits, goal
            )
            measured[name, splits.basis] = replace(pair, theirs_has_seen=incumbent.has_seen_rows)
            if trained.holdout and fits.test and fits.trained.holdout:
                ours = [trained.holdout.headline.take(fits.test_rows)]
                pair, _ = paired(
                    ours, [fits.trained.holdout.headline], fits.test.sample, None, goal
                )
                has_seen = (fits.test.description.incumbent or incumbent).has_seen_rows
                measured[name, "test"] = replace(pair, theirs_has_seen=has_seen)

        handicap = 0.0
        if goal.kind == "log_loss":
            # The AIC penalty for the spline's knots, which a score on its own scale might not need.
            knots = np.array([max(len(rule.spline.knots) - 2, 0) for rule in fits.rules])
            handicap = float(np.mean(knots / [2 * len(train) for train, _ in splits]))
        # Without a test file, the same folds chose the method.
        correction = handicap + (0 if result.has_test else answer.optimism)
        corrected = {name: _less(measured[name, answer.basis], correction) for name in names}
        values = np.unique(study.data.in_use[splits.kept])
        flagged = values[fits.final_rule.flags(values)].tolist()
        direction = fits.final_rule.direction
        return cls(
            incumbent,
            measured,
            corrected,
            verdict_of(corrected[answer.best.name], goal),
            # Adjusted apart from the other pairs, so that an incumbent changes no other p-value.
            [[*pair, result.protocol_of(pair)] for pair in holm_adjusted(differences)],
            direction,
            flagged if len(flagged) <= MOST_GRADES else [flagged[0], flagged[-1]],
            sum(rule.direction != direction for rule in fits.rules),
            handicap,
        )

    @property
    def stays(self) -> bool:
        """Whether the best method was not shown to beat the incumbent."""
        return self.verdict != BETTER

    def rows(self) -> Iterator[tuple[str, Row]]:
        for comparison in self.comparisons:
            yield "comparisons", comparison
        for method_and_basis, pair in self.measured.items():
            yield "swaps", [*method_and_basis, *pair.swaps, *pair.swaps_at_ours]


def _less(pair: PairedComparison, correction: float) -> PairedComparison:
    value, sd, low, high = pair.gain
    return replace(pair, gain=Estimate(value - correction, sd, low - correction, high - correction))
