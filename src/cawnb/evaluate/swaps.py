"""Which positives a method and the incumbent catch, at the same number of alarms."""

from typing import NamedTuple

import numpy as np

from cawnb.evaluate.ranking import riskiest
from cawnb.table.sample import Sample


class Swaps(NamedTuple):
    flagged: float
    caught_by_both: float
    caught_only_by_method: float
    caught_only_by_incumbent: float
    missed_by_both: float

    @property
    def positives(self) -> float:
        return sum(self[1:])


def swaps(probability: np.ndarray, theirs: np.ndarray, test: Sample) -> Swaps:
    """`theirs` are the incumbent's flags. Tied rows count as if each side drew its own lots."""
    alarms, positive = float(theirs @ test.weight), test.weight * test.label
    ours = riskiest(probability, test.weight, alarms / test.weight.sum())[1]
    theirs = theirs.astype(float)
    cells = ours * theirs, ours * (1 - theirs), (1 - ours) * theirs, (1 - ours) * (1 - theirs)
    return Swaps(alarms, *(float(cell @ positive) for cell in cells))
